//! `-find`. Hadoop's only operator is "and", so an expression is a list of steps.

use howdah_hdfs_client::NamePattern;

use crate::failure::{Failure, Outcome};
use crate::shell::Shell;
use crate::syntax::Syntax;

enum Step {
    Name(NamePattern),
    NameInAnyCase(NamePattern),
    Print { end: char },
}

pub(super) fn find(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    // -L and -H are about symbolic links, which HDFS lacks and local listings always follow.
    let words = Syntax::new(1, &["L", "H"]).dashed_operands().parse(args)?.operands;
    let (paths, expression) =
        words.split_at(words.iter().take_while(|w| !w.starts_with('-')).count());
    let steps = parse(expression)?;
    shell.walk(if paths.is_empty() { &["."] } else { paths }, true, |shell, entry| {
        let name = entry.path().name();
        for step in &steps {
            match step {
                Step::Name(pattern) if pattern.matches(name) => {}
                Step::NameInAnyCase(pattern) if pattern.matches(&name.to_lowercase()) => {}
                Step::Print { end } => write!(shell.console.out, "{}{end}", entry.text)?,
                _ => break,
            }
        }
        Ok(())
    })
}

fn parse(expression: &[&str]) -> Outcome<Vec<Step>> {
    let (mut steps, mut words) = (Vec::new(), expression.iter());
    while let Some(&word) = words.next() {
        let mut pattern =
            || words.next().ok_or_else(|| Failure::usage(format!("{word} needs a pattern")));
        steps.push(match word {
            "-name" => Step::Name(NamePattern::new(pattern()?)?),
            "-iname" => Step::NameInAnyCase(NamePattern::new(&pattern()?.to_lowercase())?),
            "-print" => Step::Print { end: '\n' },
            "-print0" => Step::Print { end: '\0' },
            "-a" | "-and" | "(" | ")" => continue,
            _ => return Err(Failure::message(format!("Unexpected argument: {word}"))),
        });
    }
    if !steps.iter().any(|step| matches!(step, Step::Print { .. })) {
        steps.push(Step::Print { end: '\n' });
    }
    Ok(steps)
}
