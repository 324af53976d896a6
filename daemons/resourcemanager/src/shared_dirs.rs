//! What the ResourceManager keeps in HDFS for others: the directories in which every user's jobs
//! write, and the report of each finished application, for the history server.

use howdah_cluster_rpc::yarn::ApplicationReport;
use howdah_config::{Configuration, keys::yarn};
use howdah_hdfs_client::{CreateOptions, Error, FileSystems, Path, RenameMode, Result};
use howdah_yarn::history;

#[derive(Clone)]
pub struct SharedDirs {
    file_systems: FileSystems,
    open_to_all: Vec<Path>,
    history: Path,
    history_retention_ms: u64,
}

impl SharedDirs {
    pub fn new(conf: &Configuration, file_systems: FileSystems) -> Result<Self, crate::Error> {
        let path = |key| Ok::<_, crate::Error>(Path::new(&conf.get::<String>(key)?)?);
        let open_to_all = [yarn::REMOTE_LOG_DIR, yarn::STAGING_DIR, yarn::HISTORY_INTERMEDIATE_DIR];
        Ok(Self {
            file_systems,
            open_to_all: open_to_all.into_iter().map(path).collect::<Result<_, _>>()?,
            history: path(yarn::HISTORY_DIR)?,
            history_retention_ms: conf.get(yarn::HISTORY_RETENTION)?.as_millis() as u64,
        })
    }

    /// Makes the directories. Else the first user's job would, and shut the other users out.
    pub fn create(&self) -> Result<()> {
        for dir in &self.open_to_all {
            let fs = self.file_systems.get(dir)?;
            let open = || match fs.try_status(dir)? {
                // Anything but a directory that was made here and not yet opened is someone's choice.
                Some(status) if status.permission != 0o700 => Ok(()),
                _ => self.make_private(dir).and_then(|()| fs.set_permission(dir, 0o1777)),
            };
            tolerate_refusal(open(), dir)?;
        }
        tolerate_refusal(self.make_private(&self.history), &self.history)
    }

    fn make_private(&self, dir: &Path) -> Result<()> {
        let fs = self.file_systems.get(dir)?;
        dir.parent().map_or(Ok(()), |parent| fs.mkdirs(&parent))?;
        fs.mkdirs_with_permission(dir, 0o700)
    }

    /// Stores a finished application's report, unless it is there or has expired.
    pub fn archive(&self, report: &ApplicationReport, now: u64) -> Result<()> {
        let fs = self.file_systems.get(&self.history)?;
        let path = self.history.join(&report.application_id);
        if now.saturating_sub(report.finish_time) > self.history_retention_ms || fs.exists(&path)? {
            return Ok(());
        }
        let unfinished = path.with_suffix(&format!(".{now}"));
        let written = fs.write(&unfinished, &CreateOptions::overwrite(), &history::encode(report));
        tolerate_refusal(
            written.and_then(|()| fs.rename_atomic(&unfinished, &path, RenameMode::Overwrite)),
            &path,
        )
    }
}

/// Trying again would not help, and jobs can run without it.
fn tolerate_refusal(result: Result<()>, path: &Path) -> Result<()> {
    match result {
        Err(
            error @ (Error::PermissionDenied(_)
            | Error::ParentNotDirectory(_)
            | Error::AlreadyExists(_)),
        ) => {
            tracing::warn!(%error, %path, "the ResourceManager cannot write here");
            Ok(())
        }
        other => other,
    }
}
