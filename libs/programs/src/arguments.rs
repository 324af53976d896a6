//! Reads command lines in the style of Hadoop's examples, where long options have one dash.

use std::str::FromStr;

use howdah_mapreduce::{Error, Invocation, Job, Result, keys};

/// A command line's options, each with its values, and its other arguments.
pub(crate) struct Arguments<'a> {
    options: Vec<(&'a str, &'a [String])>,
    pub rest: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    /// `known` has each option, and how many values follow it.
    pub fn parse(mut args: &'a [String], known: &[(&str, usize)]) -> Result<Self> {
        let (mut options, mut rest) = (Vec::new(), Vec::new());
        while let [arg, tail @ ..] = args {
            args = tail;
            if !arg.starts_with('-') {
                rest.push(arg.as_str());
                continue;
            }
            let name = if arg.starts_with("--") { &arg[1..] } else { arg };
            let Some(&(_, count)) = known.iter().find(|(known, _)| *known == name) else {
                let known = known.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(" ");
                return Err(Error::usage(format!(
                    "Unknown option {arg}. Generic options such as -D come first, and the others are: {known}"
                )));
            };
            let values;
            (values, args) = tail
                .split_at_checked(count)
                .ok_or_else(|| Error::usage(format!("{arg} lacks a value")))?;
            options.push((name, values));
        }
        Ok(Self { options, rest })
    }

    /// The values of the option's last use.
    pub fn values(&self, name: &str) -> Option<&'a [String]> {
        self.options.iter().rfind(|(known, _)| *known == name).map(|(_, values)| *values)
    }

    pub fn has(&self, name: &str) -> bool {
        self.values(name).is_some()
    }

    pub fn value(&self, name: &str) -> Option<&'a str> {
        self.all(name).last()
    }

    /// The values of all the option's uses.
    pub fn all(&self, name: &str) -> impl Iterator<Item = &'a str> {
        self.options
            .iter()
            .filter(move |(known, _)| *known == name)
            .flat_map(|(_, values)| *values)
            .map(String::as_str)
    }

    /// Applies the options that give the number of reducers and the input and output formats.
    pub fn configure(&self, mut job: Job, [reducers, input, output]: [&str; 3]) -> Result<Job> {
        if let Some(count) = self.value(reducers) {
            job = job.reducers(number(reducers, count)?);
        }
        let formats =
            [(keys::INPUT_FORMAT, self.value(input)), (keys::OUTPUT_FORMAT, self.value(output))];
        Ok(formats.into_iter().fold(job, |job, (key, class)| {
            class.into_iter().fold(job, |job, class| job.set(key, class))
        }))
    }
}

pub(crate) fn number<T: FromStr>(what: &str, text: &str) -> Result<T> {
    text.parse()
        .map_err(|_| Error::usage(format!("{what} must be a whole number in range, not {text:?}")))
}

/// A Java class without its package.
pub(crate) fn simple_name(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class)
}

/// For a program that takes its other arguments first, then each input, then the output.
pub(crate) fn paths_last(invocation: &Invocation) -> Vec<String> {
    invocation.args.iter().chain(&invocation.input).chain(&invocation.output).cloned().collect()
}
