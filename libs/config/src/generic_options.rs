//! The options that come first on any Hadoop command line.

use std::path::Path;

use crate::{ConfigError, Configuration, keys};

/// The usage of the options that [`Configuration::take_generic_options`] reads.
pub const GENERIC_OPTIONS_HELP: &str = "\
Generic options, which come first:
  -D <property=value>   set a property
  -conf <file>          read another configuration file
  -fs <uri>             use this default file system
  -jt local             run the job in this process
  -files <file,...>     put files in the tasks' working directory";

impl Configuration {
    /// Applies the leading `-D`, `-conf`, `-fs`, `-jt` and `-files`, and returns the other arguments.
    /// Files are read first, so that `-D` wins wherever it stands.
    pub fn take_generic_options<'a>(
        &mut self,
        args: &'a [String],
    ) -> Result<&'a [String], ConfigError> {
        let mut properties = Vec::new();
        let mut rest = args;
        while let [option, tail @ ..] = rest {
            let name = option.strip_prefix("--").or(option.strip_prefix('-')).unwrap_or_default();
            let invalid = |reason| ConfigError::Option { option: option.clone(), reason };
            let (name, value, tail) = match (name, tail) {
                ("D" | "conf" | "fs" | "jt" | "files", [value, tail @ ..]) => {
                    (name, value.as_str(), tail)
                }
                ("D" | "conf" | "fs" | "jt" | "files", []) => return Err(invalid("needs a value")),
                _ if name.starts_with('D') && name.contains('=') => ("D", &name[1..], tail),
                _ => break,
            };
            match name {
                "conf" => self.add_file(Path::new(value))?,
                "fs" => properties.push((keys::client::DEFAULT_FS.name, value)),
                "files" => properties.push((keys::submission::SIDE_FILES.name, value)),
                "jt" if value == "local" => {
                    properties.push((keys::submission::FRAMEWORK.name, value))
                }
                "jt" => {
                    return Err(invalid("takes only `local`: HADOOP_CONF_DIR names the cluster"));
                }
                _ => properties
                    .push(value.split_once('=').ok_or_else(|| invalid("needs property=value"))?),
            }
            rest = tail;
        }
        self.extend(properties);
        Ok(rest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<(Configuration, String), ConfigError> {
        let args: Vec<String> = line.split(' ').map(String::from).collect();
        let mut conf = Configuration::new();
        let rest = conf.take_generic_options(&args)?.join(" ");
        Ok((conf, rest))
    }

    #[test]
    fn options_end_at_the_first_other_argument() {
        let (conf, rest) =
            parse("-D a=b=c -Dmapred.reduce.tasks=3 -fs hdfs://x -ls -D d=e").unwrap();
        let expected = [("a", "b=c"), ("mapreduce.job.reduces", "3"), ("fs.defaultFS", "hdfs://x")];
        assert_eq!(conf, Configuration::from_iter(expected));
        assert_eq!(rest, "-ls -D d=e");
    }

    #[test]
    fn an_incomplete_option_is_named() {
        assert_eq!(parse("-D a").unwrap_err().to_string(), "-D needs property=value");
        assert_eq!(parse("-conf").unwrap_err().to_string(), "-conf needs a value");
    }
}
