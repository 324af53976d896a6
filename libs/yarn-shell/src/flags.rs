//! Hadoop's options: one dash, a whole word, and the values that follow.

use std::collections::BTreeMap;

use crate::Error;

/// A command's options, each with its values and a sentence. `<A>` is a value that it needs,
/// `[A]` one that it may have, and `...` stands for any number more.
pub struct Syntax {
    pub command: &'static str,
    pub options: &'static [(&'static str, &'static str)],
}

pub struct Flags {
    syntax: &'static Syntax,
    given: BTreeMap<&'static str, Vec<String>>,
}

impl Syntax {
    pub fn help(&self) -> String {
        let width = self.options.iter().map(|(option, _)| option.len()).max().unwrap_or(0);
        let lines = self.options.iter().map(|(option, text)| format!(" {option:width$}  {text}\n"));
        format!("usage: {}\n{}", self.command, lines.collect::<String>())
    }

    fn refuse(&self, problem: &str) -> Error {
        Error::Usage(format!("{problem}\n{}", self.help().trim_end()))
    }

    pub fn parse(&'static self, args: &[String]) -> Result<Flags, Error> {
        let mut given = BTreeMap::new();
        let mut args = args.iter().peekable();
        while let Some(arg) = args.next() {
            let word = arg.strip_prefix('-').filter(|rest| rest.starts_with('-')).unwrap_or(arg);
            let mut specs = self.options.iter().map(|(option, _)| option.split(' '));
            let mut spec = specs
                .find(|spec| spec.clone().next() == Some(word))
                .ok_or_else(|| self.refuse(&format!("Unknown option: {arg}")))?;
            let name = spec.next().unwrap_or_default();
            let mut values = Vec::new();
            for value in spec {
                let mut optional =
                    std::iter::from_fn(|| args.next_if(|next| !next.starts_with('-')));
                match value.chars().next() {
                    Some('[') => values.extend(optional.next().cloned()),
                    Some('.') => values.extend(optional.cloned()),
                    _ => values.push(
                        args.next()
                            .cloned()
                            .ok_or_else(|| self.refuse(&format!("{name} needs {value}")))?,
                    ),
                }
            }
            given.insert(name, values);
        }
        Ok(Flags { syntax: self, given })
    }
}

impl Flags {
    pub fn values(&self, option: &str) -> Option<&[String]> {
        self.given.get(option).map(Vec::as_slice)
    }

    pub fn has(&self, option: &str) -> bool {
        self.given.contains_key(option)
    }

    pub fn value(&self, option: &str) -> Option<&str> {
        self.values(option)?.first().map(String::as_str)
    }

    /// The option's values, each of which may be several with commas between.
    pub fn list(&self, option: &str) -> Vec<&str> {
        let values = self.values(option).unwrap_or_default().iter();
        values.flat_map(|value| value.split(',')).map(str::trim).filter(|v| !v.is_empty()).collect()
    }

    pub fn refuse(&self, problem: &str) -> Error {
        self.syntax.refuse(problem)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SYNTAX: Syntax = Syntax {
        command: "test",
        options: &[("-list [all]", ""), ("-kill <ID> ...", ""), ("-size <BYTES>", "")],
    };

    fn parse(line: &str) -> Result<Flags, Error> {
        SYNTAX.parse(&line.split(' ').map(Into::into).collect::<Vec<_>>())
    }

    #[test]
    fn options_take_the_values_that_their_syntax_says() {
        let flags = parse("-list --kill a,b c -size -5").unwrap();
        assert!(flags.has("-list") && flags.value("-list").is_none());
        assert_eq!((flags.list("-kill"), flags.value("-size")), (vec!["a", "b", "c"], Some("-5")));
    }

    #[test]
    fn a_mistake_is_named_above_the_usage() {
        for (line, problem) in
            [("-lost", "Unknown option: -lost\nusage: test"), ("-size", "-size needs <BYTES>")]
        {
            assert!(parse(line).err().unwrap().to_string().starts_with(problem));
        }
    }
}
