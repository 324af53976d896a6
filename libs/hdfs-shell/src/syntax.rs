//! Hadoop's command-line syntax: whole-word options with one dash, before the operands.

use crate::failure::{Failure, Outcome};

/// What a command accepts.
#[derive(Clone, Copy)]
pub(crate) struct Syntax {
    flags: &'static [&'static str],
    valued: &'static [&'static str],
    min: usize,
    max: usize,
    dashed_operands: bool,
}

/// A command line, taken apart.
#[derive(Debug, Default)]
pub(crate) struct Parsed<'a> {
    pub(crate) flags: Vec<&'a str>,
    values: Vec<(&'a str, &'a str)>,
    pub(crate) operands: Vec<&'a str>,
}

impl Syntax {
    /// A syntax with at least `min` operands, and these flags, named without their first dash.
    pub(crate) const fn new(min: usize, flags: &'static [&'static str]) -> Self {
        Self { flags, valued: &[], min, max: usize::MAX, dashed_operands: false }
    }

    pub(crate) const fn at_most(self, max: usize) -> Self {
        Self { max, ..self }
    }

    /// Adds options that take the next word as their value, if there is one to spare.
    pub(crate) const fn valued(self, valued: &'static [&'static str]) -> Self {
        Self { valued, ..self }
    }

    /// Treats unknown options as operands, as `chmod -w` needs.
    pub(crate) const fn dashed_operands(self) -> Self {
        Self { dashed_operands: true, ..self }
    }

    pub(crate) fn parse<'a>(self, args: &[&'a str]) -> Outcome<Parsed<'a>> {
        let mut parsed = Parsed::default();
        let mut rest = args;
        while let [word, tail @ ..] = rest {
            let Some(name) = word.strip_prefix('-').filter(|name| !name.is_empty()) else { break };
            rest = tail;
            if name == "-" {
                break;
            } else if self.flags.contains(&name) {
                if !parsed.has(name) {
                    parsed.flags.push(name);
                }
            } else if self.valued.contains(&name) {
                match rest {
                    [value, tail @ ..] if rest.len() > self.min && !value.starts_with('-') => {
                        parsed.values.push((name, value));
                        rest = tail;
                    }
                    _ => parsed.values.push((name, "")),
                }
            } else if self.dashed_operands {
                parsed.operands.push(word);
            } else {
                return Err(Failure::usage(format!("Illegal option {word}")));
            }
        }
        parsed.operands.extend(rest);
        let (got, Self { min, max, .. }) = (parsed.operands.len(), self);
        if got < min {
            return Err(Failure::usage(format!(
                "Not enough arguments: expected {min} but got {got}"
            )));
        }
        if got > max {
            return Err(Failure::usage(format!(
                "Too many arguments: expected {max} but got {got}"
            )));
        }
        Ok(parsed)
    }
}

impl<'a> Parsed<'a> {
    pub(crate) fn has(&self, flag: &str) -> bool {
        self.flags.contains(&flag)
    }

    pub(crate) fn value(&self, option: &str) -> Option<&'a str> {
        self.values.iter().rev().find(|(name, _)| *name == option).map(|(_, value)| *value)
    }

    /// The operands, or `default` alone if there are none.
    pub(crate) fn operands_or(&self, default: &'a str) -> Vec<&'a str> {
        if self.operands.is_empty() { vec![default] } else { self.operands.clone() }
    }
}

/// Removes `flag` from wherever it stands before `--`, and says whether it was there.
pub(crate) fn take_flag(args: &mut Vec<&str>, flag: &str) -> bool {
    position(args, flag).map(|at| args.remove(at)).is_some()
}

/// Removes `option` and its value from wherever they stand before `--`.
pub(crate) fn take_option<'a>(args: &mut Vec<&'a str>, option: &str) -> Outcome<Option<&'a str>> {
    let Some(at) = position(args, option) else { return Ok(None) };
    if at + 1 == args.len() {
        return Err(Failure::usage(format!("option {option} requires 1 argument.")));
    }
    Ok(args.drain(at..at + 2).next_back())
}

fn position(args: &[&str], word: &str) -> Option<usize> {
    args.iter().take_while(|arg| **arg != "--").position(|arg| *arg == word)
}

/// A number in a command line.
pub(crate) fn number<T: std::str::FromStr>(text: &str) -> Outcome<T> {
    text.parse().map_err(|_| Failure::usage(format!("For input string: \"{text}\"")))
}

/// Some of Hadoop's commands `end` these messages with a full stop.
pub(crate) fn require_one_path(operands: &[&str], end: &str) -> Outcome {
    match operands.len() {
        0 => Err(Failure::usage(format!("<path> is missing{end}"))),
        1 => Ok(()),
        _ => Err(Failure::usage(format!("Too many arguments{end}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PUT: Syntax = Syntax::new(1, &["f"]).valued(&["t"]);

    #[test]
    fn options_end_at_the_first_operand_or_at_two_dashes() {
        assert_eq!(PUT.parse(&["-f", "a", "-f"]).unwrap().operands, ["a", "-f"]);
        assert_eq!(PUT.parse(&["--", "-f"]).unwrap().operands, ["-f"]);
        assert_eq!(PUT.parse(&["-", "a"]).unwrap().operands, ["-", "a"]);
    }

    #[test]
    fn an_option_does_not_take_a_needed_operand_as_its_value() {
        assert_eq!(PUT.parse(&["-t", "4", "a"]).unwrap().value("t"), Some("4"));
        assert_eq!(PUT.parse(&["-t", "a"]).unwrap().value("t"), Some(""));
    }

    #[test]
    fn unknown_options_and_wrong_counts_are_refused() {
        assert_eq!(PUT.parse(&["-x", "a"]).unwrap_err(), Failure::usage("Illegal option -x"));
        assert!(PUT.parse(&["-f"]).is_err());
        assert!(PUT.at_most(1).parse(&["a", "b"]).is_err());
    }
}
