//! A tool's table of commands, the help that is made from it, and the running of one.

use howdah_config::Configuration;

use crate::Console;
use crate::failure::{Failure, Outcome};
use crate::shell::{MISUSE, Shell};

const GENERIC_OPTIONS: &str = "\
Generic options, which come before the command:
  -D <property=value>    Set a property.
  -conf <file>           Read properties from a file.
  -fs <uri>              Use this file system in place of fs.defaultFS.
";

pub(crate) struct Command {
    /// The name, without its dash.
    pub(crate) name: &'static str,
    pub(crate) arguments: &'static str,
    pub(crate) help: &'static str,
    pub(crate) run: fn(&mut Shell<'_>, &[&str]) -> Outcome,
}

/// A command of Hadoop 1 that is now another with a flag.
pub(crate) struct OldName {
    pub(crate) name: &'static str,
    pub(crate) command: &'static str,
    pub(crate) flag: &'static str,
    pub(crate) advice: &'static str,
}

pub(crate) struct Manual {
    pub(crate) prefix: &'static str,
    pub(crate) commands: &'static [Command],
    pub(crate) old_names: &'static [OldName],
    /// Whether a complaint about the command line begins `-ls:` or `ls:`.
    pub(crate) dashed_complaints: bool,
    pub(crate) failure_status: i32,
}

impl Command {
    fn synopsis(&self) -> String {
        format!("-{} {}", self.name, self.arguments).trim_end().to_owned()
    }

    fn page(&self) -> String {
        let body: String = self.help.lines().map(|line| format!("  {line}\n")).collect();
        format!("{} :\n{body}", self.synopsis())
    }
}

impl Manual {
    /// Runs the command that `args` begin with.
    pub(crate) fn run(&self, conf: &Configuration, args: &[&str], mut console: Console<'_>) -> i32 {
        let Some((word, args)) = args.split_first() else {
            console.tell(&self.summary());
            return MISUSE;
        };
        let typed = word.strip_prefix('-').unwrap_or_default();
        let mut shell = Shell::new(conf, console, typed);
        let (mut name, mut args) = (typed, args.to_vec());
        if let Some(old) = self.old_names.iter().find(|old| old.name == typed) {
            shell.warn(&format!("DEPRECATED: Please use '{}' instead.", old.advice));
            name = old.command;
            args.insert(0, old.flag);
        }
        let label = if self.dashed_complaints { word } else { typed };
        let Some(command) = self.find(name) else {
            let hint = match self.find(word) {
                Some(_) => format!("Did you mean -{word}?  This command begins with a dash.\n"),
                None => String::new(),
            };
            let label = if label.is_empty() { word } else { label };
            shell.console.tell(&format!("{label}: Unknown command\n{hint}{}", self.summary()));
            return MISUSE;
        };
        let outcome = (command.run)(&mut shell, &args);
        match shell.finish(outcome) {
            Some(complaint) => {
                shell.console.tell(&format!("{label}: {complaint}\n{}", self.usage(command)));
                MISUSE
            }
            None if shell.failed => self.failure_status,
            None => 0,
        }
    }

    fn find(&self, name: &str) -> Option<&'static Command> {
        self.commands.iter().find(|command| command.name == name)
    }

    fn usage(&self, command: &Command) -> String {
        format!("{} {}\n", self.prefix, command.synopsis())
    }

    /// One line for each command.
    fn summary(&self) -> String {
        let lines: String =
            self.commands.iter().map(|c| format!("\t[{}]\n", c.synopsis())).collect();
        format!("{}\n{lines}\n{GENERIC_OPTIONS}", self.prefix)
    }

    /// `-usage [cmd ...]`.
    pub(crate) fn print_usage(&self, shell: &mut Shell<'_>, names: &[&str]) -> Outcome {
        if names.is_empty() {
            write!(shell.console.out, "{}", self.summary())?;
        }
        names
            .iter()
            .try_for_each(|name| write!(shell.console.out, "{}", self.usage(self.named(name)?)))
    }

    /// `-help [cmd ...]`.
    pub(crate) fn print_help(&self, shell: &mut Shell<'_>, names: &[&str]) -> Outcome {
        if names.is_empty() {
            write!(shell.console.out, "{}", self.summary())?;
            return self
                .commands
                .iter()
                .try_for_each(|c| write!(shell.console.out, "\n{}", c.page()));
        }
        names.iter().try_for_each(|name| write!(shell.console.out, "{}", self.named(name)?.page()))
    }

    fn named(&self, name: &str) -> Outcome<&'static Command> {
        self.find(name).ok_or_else(|| Failure::usage(format!("`{name}': Unknown command")))
    }
}
