//! Finds a finished job's files in HDFS.

use std::sync::Arc;

use howdah_cluster_rpc::yarn::ApplicationReport;
use howdah_config::{Configuration, keys::yarn};
use howdah_hdfs_client::{Error, FileSystems, Path, Result};
use howdah_yarn::{ApplicationId, history};
use parking_lot::Mutex;

use crate::job::{Details, Job};
use crate::{jhist, native};

pub struct Archive {
    /// As the superuser.
    pub file_systems: FileSystems,
    /// The ResourceManager's reports.
    pub reports: Path,
    /// A directory for each user, with what their jobs' masters have left.
    pub details: Path,
    /// A client asks about one job in many calls.
    latest: Mutex<Option<(ApplicationId, Arc<Job>)>>,
}

impl Archive {
    pub fn new(conf: &Configuration, file_systems: FileSystems) -> Result<Self, crate::Error> {
        Ok(Self {
            file_systems,
            reports: Path::new(&conf.get(yarn::HISTORY_DIR)?)?,
            details: Path::new(&conf.get(yarn::HISTORY_INTERMEDIATE_DIR)?)?,
            latest: Mutex::default(),
        })
    }

    /// `None` if the job has not finished, has expired, or never was.
    pub fn job(&self, id: ApplicationId) -> Result<Option<Arc<Job>>> {
        let path = self.reports.join(&id.to_string());
        let bytes = match self.file_systems.get(&path)?.read(&path) {
            Err(Error::NotFound(_)) => return Ok(None),
            other => other?,
        };
        if let Some((_, job)) = self.latest.lock().as_ref().filter(|(latest, _)| *latest == id) {
            return Ok(Some(job.clone()));
        }
        let unreadable = || Error::other(format!("{path} is damaged, or from a later Howdah"));
        let report = history::decode(&bytes).ok_or_else(unreadable)?;
        let details = self.read_details(id, &report)?;
        // A native driver writes its file after the result is known, so one may yet come.
        let is_final = details.is_some();
        let details = details.unwrap_or_else(|| native::details(&report, &[]));
        let job = Arc::new(Job { report, details });
        *self.latest.lock() = is_final.then(|| (id, job.clone()));
        Ok(Some(job))
    }

    fn read_details(
        &self,
        id: ApplicationId,
        report: &ApplicationReport,
    ) -> Result<Option<Details>> {
        let (dir, job_id) = (self.details.join(&report.user), id.job_id());
        let fs = self.file_systems.get(&dir)?;
        let tasks = dir.join(&format!("{job_id}{}", history::NATIVE_TASKS_SUFFIX));
        if fs.exists(&tasks)? {
            return Ok(Some(native::details(report, &fs.read(&tasks)?)));
        }
        let files = if fs.exists(&dir)? { fs.list(&dir)? } else { Vec::new() };
        let prefix = format!("{job_id}-");
        let is_its =
            |path: &Path| path.name().starts_with(&prefix) && path.name().ends_with(jhist::SUFFIX);
        let Some(file) = files.into_iter().map(|status| status.path).rfind(is_its) else {
            return Ok(None);
        };
        Ok(Some(Details {
            history_file: file.to_string(),
            conf_file: fs.qualify(&dir).join(&format!("{job_id}_conf.xml")).to_string(),
            ..jhist::details(fs.open(&file)?)?
        }))
    }
}
