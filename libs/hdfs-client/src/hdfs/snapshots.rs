//! The calls on snapshots.

use howdah_hadoop_wire::proto::hdfs as proto;

use super::{Hdfs, convert};
use crate::{Error, FileStatus, FileSystem, Path, Result};

/// A directory of which snapshots may be taken.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SnapshottableDirectory {
    /// The directory.
    pub status: FileStatus,
    /// How many snapshots it has.
    pub snapshots: u32,
    /// How many it may have.
    pub snapshot_quota: u32,
}

/// One snapshot of a directory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Snapshot {
    /// The snapshot's root, under `.snapshot`.
    pub status: FileStatus,
    /// Its number, which is greater for later snapshots.
    pub id: u32,
}

/// One way in which two snapshots differ.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    /// What changed, relative to the snapshots' directory.
    pub path: String,
    /// How.
    pub change: Change,
}

/// What happened to a path between two snapshots.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    /// It is new.
    Created,
    /// It is gone.
    Deleted,
    /// Its contents or its metadata are different.
    Modified,
    /// It now has this relative path.
    Renamed(String),
}

impl Hdfs {
    /// Lets snapshots be taken of a directory.
    pub fn allow_snapshot(&self, directory: &Path) -> Result<()> {
        self.call(&proto::AllowSnapshotRequestProto { snapshot_root: self.src(directory)? })
            .map(drop)
    }

    /// Undoes [`allow_snapshot`](Self::allow_snapshot), once the directory has no snapshots.
    pub fn disallow_snapshot(&self, directory: &Path) -> Result<()> {
        self.call(&proto::DisallowSnapshotRequestProto { snapshot_root: self.src(directory)? })
            .map(drop)
    }

    /// Takes a snapshot, by default named after the time, and returns its path.
    pub fn create_snapshot(&self, directory: &Path, name: Option<&str>) -> Result<Path> {
        let (snapshot_root, snapshot_name) = (self.src(directory)?, name.map(String::from));
        let reply =
            self.call(&proto::CreateSnapshotRequestProto { snapshot_root, snapshot_name })?;
        Ok(self.qualify(&Path::plain(&reply.snapshot_path)))
    }

    /// Deletes a snapshot.
    pub fn delete_snapshot(&self, directory: &Path, name: &str) -> Result<()> {
        let (snapshot_root, snapshot_name) = (self.src(directory)?, name.into());
        self.call(&proto::DeleteSnapshotRequestProto { snapshot_root, snapshot_name }).map(drop)
    }

    /// Renames a snapshot.
    pub fn rename_snapshot(&self, directory: &Path, old: &str, new: &str) -> Result<()> {
        let request = proto::RenameSnapshotRequestProto {
            snapshot_root: self.src(directory)?,
            snapshot_old_name: old.into(),
            snapshot_new_name: new.into(),
        };
        self.call(&request).map(drop)
    }

    /// The user's directories of which snapshots may be taken. The superuser sees everybody's.
    pub fn snapshottable_directories(&self) -> Result<Vec<SnapshottableDirectory>> {
        let reply = self.call(&proto::GetSnapshottableDirListingRequestProto {})?;
        let listing = reply.snapshottable_dir_list.unwrap_or_default().snapshottable_dir_listing;
        let directory = |entry: proto::SnapshottableDirectoryStatusProto| SnapshottableDirectory {
            status: convert::file_status(&self.absolute(&entry.parent_fullpath), entry.dir_status),
            snapshots: entry.snapshot_number,
            snapshot_quota: entry.snapshot_quota,
        };
        Ok(listing.into_iter().map(directory).collect())
    }

    /// The snapshots of a directory.
    pub fn snapshots(&self, directory: &Path) -> Result<Vec<Snapshot>> {
        let reply = self
            .call(&proto::GetSnapshotListingRequestProto { snapshot_root: self.src(directory)? })?;
        let parent = self.qualify(directory).join(".snapshot");
        let snapshot = |entry: proto::SnapshotStatusProto| Snapshot {
            status: convert::file_status(&parent, entry.dir_status),
            id: entry.snapshot_id,
        };
        Ok(reply
            .snapshot_list
            .unwrap_or_default()
            .snapshot_listing
            .into_iter()
            .map(snapshot)
            .collect())
    }

    /// What changed between two snapshots. An empty name stands for the directory as it is now.
    pub fn snapshot_diff(&self, directory: &Path, from: &str, to: &str) -> Result<Vec<Difference>> {
        let request = proto::GetSnapshotDiffReportRequestProto {
            snapshot_root: self.src(directory)?,
            from_snapshot: from.into(),
            to_snapshot: to.into(),
        };
        let difference = |entry: proto::SnapshotDiffReportEntryProto| {
            let change = match entry.modification_label.as_str() {
                "+" => Change::Created,
                "-" => Change::Deleted,
                "M" => Change::Modified,
                "R" => Change::Renamed(String::from_utf8_lossy(entry.target_path()).into()),
                label => {
                    return Err(Error::other(format!(
                        "the NameNode reports an unknown change, {label:?}"
                    )));
                }
            };
            Ok(Difference { path: String::from_utf8_lossy(&entry.fullpath).into(), change })
        };
        self.call(&request)?.diff_report.diff_report_entries.into_iter().map(difference).collect()
    }

    fn absolute(&self, path: &[u8]) -> Path {
        self.qualify(&Path::root().join(&String::from_utf8_lossy(path)))
    }
}
