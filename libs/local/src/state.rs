//! The state directory.
//!
//! ```text
//! env                      shell exports for a client, written once the cluster is ready
//! client/                  its HADOOP_CONF_DIR, and its token
//! superuser/token
//! clusters/<name>/         an HdfsCluster's keys
//! daemons/<name>/          conf/, data/, log and pid
//! ```

use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use howdah_config::Configuration;
use tempfile::TempDir;

use crate::Error;

/// Marks a state directory, holds its layout's version, and is locked while it is in use.
const MARKER: &str = "howdah-local.v1";

pub(crate) struct State {
    root: PathBuf,
    _lock: File,
    _temporary: Option<TempDir>,
}

impl State {
    pub fn open(dir: Option<&Path>) -> Result<Self, Error> {
        let (root, temporary) = match dir {
            Some(dir) => (std::path::absolute(dir).map_err(Error::file(dir))?, None),
            None => {
                let temporary =
                    TempDir::with_prefix("howdah-").map_err(Error::file(&std::env::temp_dir()))?;
                (temporary.path().to_owned(), Some(temporary))
            }
        };
        make_dir(&root)?;
        let marker = root.join(MARKER);
        if !marker.exists() && root.read_dir().map_err(Error::file(&root))?.next().is_some() {
            return Err(Error::ForeignDir(root));
        }
        let lock = File::create(&marker).map_err(Error::file(&marker))?;
        lock.try_lock().map_err(|_| Error::DirInUse(root.clone()))?;
        let state = Self { root, _lock: lock, _temporary: temporary };
        // One that a crash left would pass for a sign of readiness.
        let _ = std::fs::remove_file(state.env_file());
        Ok(state)
    }

    pub fn env_file(&self) -> PathBuf {
        self.root.join("env")
    }

    /// A directory of the layout, made private if it is new.
    pub fn dir(&self, relative: impl AsRef<Path>) -> Result<PathBuf, Error> {
        let dir = self.root.join(relative);
        make_dir(&dir).map(|()| dir)
    }

    /// Where a daemon keeps its data.
    pub fn data_dir(&self, daemon: &str) -> Result<PathBuf, Error> {
        self.dir(format!("daemons/{daemon}/data"))
    }
}

impl Drop for State {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(self.env_file());
    }
}

pub(crate) fn make_dir(dir: &Path) -> Result<(), Error> {
    DirBuilder::new().recursive(true).mode(0o700).create(dir).map_err(Error::file(dir))
}

/// Makes `dir` a `HADOOP_CONF_DIR` that holds `conf`.
pub(crate) fn write_conf(dir: &Path, conf: &Configuration) -> Result<(), Error> {
    make_dir(dir)?;
    conf.client_files()
        .into_iter()
        .try_for_each(|(name, text)| std::fs::write(dir.join(name), text).map_err(Error::file(dir)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directory_in_use_or_with_other_files_is_refused() {
        let dir = tempfile::tempdir().unwrap();
        let _first = State::open(Some(&dir.path().join("state"))).unwrap();
        assert!(matches!(State::open(Some(&dir.path().join("state"))), Err(Error::DirInUse(_))));
        assert!(matches!(State::open(Some(dir.path())), Err(Error::ForeignDir(_))));
    }
}
