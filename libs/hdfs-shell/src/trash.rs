//! The trash: `.Trash/Current` in the user's home, and the dated checkpoints beside it.

use std::time::Duration;

use howdah_config::{Configuration, keys};
use howdah_hdfs_client::trash::{CURRENT, ROOT, checkpoint_age, checkpoint_name};
use howdah_hdfs_client::{Error, FileSystem, Path, RenameMode, Result};
use howdah_platform::clock::now_millis;
use jiff::Zoned;

pub(crate) struct Trash<'a> {
    fs: &'a dyn FileSystem,
    root: Path,
    /// How long things are kept. Zero turns the trash off.
    retention: Duration,
}

impl<'a> Trash<'a> {
    /// The user's trash in `fs`. A NameNode that sets an interval overrides the client's.
    pub(crate) fn new(fs: &'a dyn FileSystem, conf: &Configuration) -> Result<Self> {
        let mut retention = match fs.as_hdfs() {
            Some(hdfs) => hdfs.server_defaults()?.trash_interval,
            None => Duration::ZERO,
        };
        if retention.is_zero() {
            let minutes = conf.get(keys::client::TRASH_INTERVAL)?;
            retention = Duration::try_from_secs_f64(minutes * 60.0).unwrap_or_default();
        }
        Ok(Self { fs, root: fs.home_directory().join(ROOT), retention })
    }

    /// Moves `path` in, and returns its new name. Returns `None` if the trash is off, or if `path`
    /// is in it already.
    pub(crate) fn take(&self, path: &Path) -> Result<Option<Path>> {
        if self.retention.is_zero() || path.starts_with(&self.root) {
            return Ok(None);
        }
        if self.root.starts_with(path) {
            let problem = format!("Cannot move \"{path}\" to the trash, as it contains the trash");
            return Err(Error::other(problem));
        }
        let directory = self.make_directory_for(path)?;
        let mut target = directory.join(path.name());
        loop {
            let moved = match self.fs.as_hdfs() {
                Some(hdfs) => hdfs.rename_to_trash(path, &target),
                None => self.fs.rename_atomic(path, &target, RenameMode::NoReplace),
            };
            match moved {
                Ok(()) => return Ok(Some(target)),
                Err(Error::AlreadyExists(_)) => {
                    target = directory.join(&format!("{}{}", path.name(), now_millis()));
                }
                Err(error) => {
                    return Err(Error::other(format!(
                        "Failed to move {path} to trash {target}: {error}"
                    )));
                }
            }
        }
    }

    /// Makes the counterpart of `path`'s parent under `Current`.
    fn make_directory_for(&self, path: &Path) -> Result<Path> {
        let parent = path.parent().unwrap_or_else(Path::root);
        let mut directory = self.root.join(CURRENT);
        let plain = directory.join(parent.path());
        if self.fs.mkdirs_with_permission(&plain, 0o700).is_ok() {
            return Ok(plain);
        }
        // A file that was removed earlier may have the name that a directory needs now.
        for name in parent.components() {
            directory = directory.join(name);
            if self.fs.try_status(&directory)?.is_some_and(|status| !status.is_dir) {
                directory = directory.with_suffix(&now_millis().to_string());
            }
        }
        self.fs.mkdirs_with_permission(&directory, 0o700)?;
        Ok(directory)
    }

    /// Gives `Current` the name of the present moment.
    pub(crate) fn checkpoint(&self) -> Result<()> {
        let name = checkpoint_name(&Zoned::now());
        let (current, mut target, mut clashes) =
            (self.root.join(CURRENT), self.root.join(&name), 0);
        loop {
            match self.fs.rename_atomic(&current, &target, RenameMode::NoReplace) {
                Ok(()) | Err(Error::NotFound(_)) => return Ok(()),
                Err(Error::AlreadyExists(_)) => {
                    clashes += 1;
                    target = self.root.join(&format!("{name}-{clashes}"));
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Deletes the checkpoints that have had their time, or all of them.
    pub(crate) fn delete_checkpoints(&self, all: bool) -> Result<()> {
        let entries = match self.fs.list(&self.root) {
            Err(Error::NotFound(_)) => return Ok(()),
            entries => entries?,
        };
        let now = Zoned::now();
        for entry in entries {
            if checkpoint_age(entry.path.name(), &now)
                .is_some_and(|age| all || age > self.retention)
            {
                self.fs.delete(&entry.path, true)?;
            }
        }
        Ok(())
    }
}
