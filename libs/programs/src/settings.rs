//! Carries what a program's `main` decided to its tasks, in one property of the job.

use howdah_mapreduce::{Configuration, Error, Job, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) const PROPERTY: &str = "howdah.program.settings";

pub(crate) fn store(job: Job, settings: &impl Serialize) -> Result<Job> {
    Ok(job.set(PROPERTY, serde_json::to_string(settings).map_err(Error::invalid_job)?))
}

/// Reads the raw text, so that `${...}` in a user's command or pattern stays as it was typed.
pub(crate) fn load<T: DeserializeOwned>(conf: &Configuration) -> Result<T> {
    serde_json::from_str(conf.raw(PROPERTY).unwrap_or_default()).map_err(|error| {
        Error::invalid_job(format!("{PROPERTY} is not what the program's main sets: {error}"))
    })
}
