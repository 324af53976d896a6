//! What a driver or a worker finds when a NodeManager starts it.

use std::path::Path;
use std::str::FromStr;

use howdah_config::Configuration;
use howdah_submission::Submission;
use howdah_yarn::{ContainerId, environment};

use crate::Error;

/// This process's container.
pub(crate) struct Container {
    pub id: ContainerId,
    /// Shared by the application's containers, and known to NodeManagers.
    pub secret: String,
    /// The host at which other nodes reach this one.
    pub host: String,
    pub submission: Submission,
    /// The cluster's properties, with the job's on top.
    pub conf: Configuration,
    /// The cluster's alone. They say where things are, which a job cannot change.
    pub cluster: Configuration,
}

impl Container {
    pub fn load() -> Result<Self, Error> {
        let id = variable(environment::CONTAINER_ID)?;
        let submission = Submission::read(Path::new("."))?;
        let cluster = Configuration::load()?;
        let mut conf = cluster.clone();
        conf.extend(submission.config.iter());
        let (secret, host) =
            (variable(environment::APPLICATION_SECRET)?, variable(environment::NM_HOST)?);
        Ok(Self { id, secret, host, submission, conf, cluster })
    }
}

pub(crate) fn variable<T: FromStr>(name: &'static str) -> Result<T, Error> {
    std::env::var(name).ok().and_then(|text| text.parse().ok()).ok_or(Error::Environment(name))
}

/// Control traffic is light, and the cores are for tasks.
pub(crate) fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
