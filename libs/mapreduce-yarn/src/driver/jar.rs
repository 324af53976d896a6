//! The first container of a job whose program is a Hadoop jar: it prepares, and becomes the JVM.

use std::os::unix::process::CommandExt;
use std::process::Command;

use howdah_config::keys::mapreduce;
use howdah_hdfs_client::FileSystems;
use howdah_submission::Jar;

use super::stage::stage;
use crate::Error;
use crate::container::Container;

/// Returns only if the jar cannot be started. Its exit status is the application's result.
pub(super) fn run(container: &Container, jar: &Jar) -> Result<(), Error> {
    let submission = &container.submission;
    let mut conf = container.conf.clone();
    stage(&FileSystems::new(&conf), submission, &container.id.to_string())?;

    // Only a `main` that uses ToolRunner takes -D, and every one reads the site files.
    if let Some(reducers) = submission.reducers {
        conf.set(mapreduce::REDUCES, reducers);
    }
    let conf_dir = std::env::current_dir()?.join(".howdah/conf");
    std::fs::create_dir_all(&conf_dir)?;
    for (name, text) in conf.site_files() {
        std::fs::write(conf_dir.join(name), text)?;
    }

    let mut command = Command::new(std::env::current_exe()?);
    command.env("HADOOP_CONF_DIR", conf_dir).args(["jar", &jar.path]).args(&jar.main_class);
    Err(command
        .args(&submission.args)
        .args(&submission.input)
        .args(&submission.output)
        .exec()
        .into())
}
