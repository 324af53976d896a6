//! The binary under the name of one of Hadoop's scripts. Most of their commands are spelled as
//! Howdah's are, so only the rest is dealt with here.

use std::os::unix::process::CommandExt;
use std::path::Path;

use super::program;

const SCRIPTS: [&str; 4] = ["hadoop", "hdfs", "yarn", "mapred"];

/// Runs the command line, if it is one that only a Hadoop script has.
pub fn run_as_script() -> Option<anyhow::Result<u8>> {
    let words: Vec<_> =
        std::env::args_os().map(|word| word.into_string().ok()).collect::<Option<_>>()?;
    let (name, args) = words.split_first()?;
    SCRIPTS.iter().find(|script| Path::new(name).ends_with(script))?;
    let (command, rest) = args.split_first()?;
    let java = |class| howdah_yarn_shell::run_class(class, rest) as u8;
    Some(Ok(match (command.as_str(), rest) {
        ("--config", [dir, rest @ ..]) => return Some(with_conf_dir(name, dir, rest)),
        ("distcp", _) => program::run("distcp", rest),
        // Scripts read the version to choose their jars, so it is that of the jars, if there are any.
        ("version", _) if howdah_yarn_shell::has_hadoop() => {
            java("org.apache.hadoop.util.VersionInfo")
        }
        (class, _) if class.contains('.') && !class.starts_with('-') => java(class),
        _ => return None,
    }))
}

fn with_conf_dir(name: &str, dir: &str, args: &[String]) -> anyhow::Result<u8> {
    let mut command = std::process::Command::new(std::env::current_exe()?);
    Err(command.arg0(name).args(args).env("HADOOP_CONF_DIR", dir).exec().into())
}
