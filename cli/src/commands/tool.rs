//! Commands whose arguments are Hadoop's.

use std::io::Write;

use howdah_config::Configuration;

/// A command line that its tool reads by itself.
#[derive(Debug, clap::Args)]
#[command(disable_help_flag = true)]
pub struct Tool {
    /// Generic options, then the tool's own arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    pub args: Vec<String>,
}

impl Tool {
    /// Runs `tool` on the installed configuration, and on what follows the generic options.
    pub fn run(self, tool: impl FnOnce(&Configuration, &[String]) -> i32) -> anyhow::Result<u8> {
        let mut conf = Configuration::load()?;
        let status = match conf.take_generic_options(&self.args)? {
            [flag] if flag == "--help" => tool(&conf, &["-help".to_owned()]),
            args => tool(&conf, args),
        };
        // Hadoop's tools exit with -1, which a shell sees as 255.
        Ok(status as u8)
    }
}

/// Prints `text`, and returns success even if nobody is reading.
pub fn print(text: &str) -> u8 {
    let _ = std::io::stdout().write_all(text.as_bytes());
    0
}
