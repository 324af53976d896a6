//! The ResourceManager's state, as files in one HDFS directory.
//!
//! A record is written to a new file, `<application id>.<number>`, and only then is the one before
//! it removed, so a crash at any point leaves a whole one. The empty directory `epoch-<number>`
//! counts starts without needing a DataNode.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use howdah_hdfs_client::{CreateOptions, Error, FileSystem, Path, Result};
use howdah_yarn::ApplicationId;
use parking_lot::Mutex;

use crate::record_format::{self, Unreadable};
use crate::scheduler::Record;

const EPOCH_PREFIX: &str = "epoch-";

/// Calls block, and may be repeated after an error. Those for one application must not overlap.
pub struct Store {
    fs: Arc<dyn FileSystem>,
    dir: Path,
    next_number: AtomicU64,
    /// Each application's files, the newest last.
    files: Mutex<BTreeMap<ApplicationId, Vec<u64>>>,
}

impl Store {
    pub fn new(fs: Arc<dyn FileSystem>, dir: Path) -> Self {
        Self { fs, dir, next_number: AtomicU64::new(0), files: Mutex::default() }
    }

    /// Reads every record, and begins a new epoch, whose number comes with them.
    pub fn recover(&self) -> Result<(u32, Vec<Record>)> {
        if let Some(parent) = self.dir.parent() {
            self.fs.mkdirs(&parent)?;
        }
        // Records hold users' programs and settings.
        self.fs.mkdirs_with_permission(&self.dir, 0o700)?;
        let mut epochs = Vec::new();
        let mut found = BTreeMap::<ApplicationId, BTreeMap<u64, u64>>::new();
        for status in self.fs.list(&self.dir)? {
            let name = status.path.name();
            epochs.extend(name.strip_prefix(EPOCH_PREFIX).and_then(|n| n.parse::<u32>().ok()));
            if let Some((id, number)) = parse_name(name) {
                found.entry(id).or_default().insert(number, status.len);
                self.next_number.fetch_max(number.saturating_add(1), Ordering::Relaxed);
            }
        }
        let mut records = Vec::new();
        for (id, lengths) in found {
            self.files.lock().insert(id, lengths.keys().copied().collect());
            match self.newest_whole(id, &lengths)? {
                Some(record) => records.push(record),
                None => self.forget(id)?,
            }
        }
        let epoch = epochs.iter().max().map_or(0, |last| last + 1);
        let marker = |epoch| self.dir.join(&format!("{EPOCH_PREFIX}{epoch}"));
        self.fs.mkdirs(&marker(epoch))?;
        for earlier in epochs {
            self.fs.delete(&marker(earlier), false)?;
        }
        Ok((epoch, records))
    }

    /// A file that is empty or cut short was never acknowledged, so the one before it counts.
    fn newest_whole(
        &self,
        id: ApplicationId,
        lengths: &BTreeMap<u64, u64>,
    ) -> Result<Option<Record>> {
        for (number, _) in lengths.iter().rev().filter(|(_, len)| **len > 0) {
            let path = self.path(id, *number);
            let stuck = |cause: &dyn std::fmt::Display| {
                Error::other(format!(
                    "cannot read {path}: {cause}. If it is lost for good, delete it"
                ))
            };
            match record_format::decode(&self.fs.read(&path).map_err(|error| stuck(&error))?) {
                Ok(record) => return Ok(Some(record)),
                Err(Unreadable::Damaged) => tracing::warn!(%path, "skipping an unfinished record"),
                Err(later) => return Err(stuck(&later)),
            }
        }
        Ok(None)
    }

    /// Makes a record durable. [`Store::prune`] then removes the one that it replaces.
    pub fn save(&self, record: &Record) -> Result<()> {
        let number = self.next_number.fetch_add(1, Ordering::Relaxed);
        let path = self.path(record.id, number);
        let bytes = record_format::encode(record.clone());
        let written = self.fs.write(&path, &CreateOptions::default(), &bytes);
        // While HDFS has no DataNode, each try would leave an empty file.
        if written.is_ok() || self.fs.delete(&path, false).is_err() {
            self.files.lock().entry(record.id).or_default().push(number);
        }
        written
    }

    /// Removes all but the application's newest file.
    pub fn prune(&self, id: ApplicationId) -> Result<()> {
        self.remove_all_but(id, 1)
    }

    /// Removes the application.
    pub fn forget(&self, id: ApplicationId) -> Result<()> {
        self.remove_all_but(id, 0)?;
        self.files.lock().remove(&id);
        Ok(())
    }

    /// Oldest first, so that a crash cannot bring an older record back to life.
    fn remove_all_but(&self, id: ApplicationId, keep: usize) -> Result<()> {
        let mut numbers = self.files.lock().get(&id).cloned().unwrap_or_default();
        let kept = numbers.split_off(numbers.len().saturating_sub(keep));
        for number in numbers {
            self.fs.delete(&self.path(id, number), false)?;
        }
        self.files.lock().insert(id, kept);
        Ok(())
    }

    fn path(&self, id: ApplicationId, number: u64) -> Path {
        self.dir.join(&format!("{id}.{number}"))
    }
}

fn parse_name(name: &str) -> Option<(ApplicationId, u64)> {
    let (id, number) = name.split_once('.')?;
    Some((id.parse().ok()?, number.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use howdah_hdfs_client::LocalFileSystem;

    use super::*;
    use crate::record_format::tests::sample;

    fn open(dir: &tempfile::TempDir) -> Store {
        Store::new(Arc::new(LocalFileSystem::new().unwrap()), Path::local(dir.path()).unwrap())
    }

    #[test]
    fn the_newest_whole_record_survives_a_crash_during_the_next_write() {
        let dir = tempfile::tempdir().unwrap();
        let store = open(&dir);
        assert_eq!(store.recover(), Ok((0, vec![])));
        store.save(&sample(1)).unwrap();
        store.save(&sample(2)).unwrap();
        let cut = &record_format::encode(sample(3))[..20];
        std::fs::write(dir.path().join("application_7_0002.2"), cut).unwrap();
        std::fs::write(dir.path().join("application_7_0003.3"), "").unwrap();

        let store = open(&dir);
        assert_eq!(store.recover(), Ok((1, vec![sample(2)])));
        store.save(&sample(4)).unwrap();
        store.prune(sample(4).id).unwrap();
        let entries = std::fs::read_dir(&dir).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        assert_eq!(names, ["application_7_0002.4", "epoch-1"]);

        store.forget(sample(4).id).unwrap();
        assert_eq!(open(&dir).recover(), Ok((2, vec![])));
    }
}
