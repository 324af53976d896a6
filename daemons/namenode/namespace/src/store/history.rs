//! Snapshots, as undo records.
//!
//! Taking a snapshot copies nothing. The first change to an inode afterwards leaves a record of
//! how it was in the directory's latest snapshot. So an inode's state in a snapshot is in the
//! first record that this or a later snapshot has of it, and is the live state if none has one.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{InodeId, Usage};

/// Names, and the inode that each stood for, if any.
pub(crate) type Entries = BTreeMap<Vec<u8>, Option<InodeId>>;

/// The snapshots of one directory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct History {
    /// Oldest first.
    pub snapshots: Vec<Arc<Snapshot>>,
    /// What has left the tree and is still in a snapshot. It counts in the directory's usage.
    pub retained: Usage,
}

impl History {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.snapshots.iter().position(|snapshot| snapshot.name == name)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub id: u32,
    pub name: String,
    /// The inodes that changed before the next snapshot. `None` for one that was not in the tree.
    pub records: BTreeMap<InodeId, Option<Frozen>>,
}

/// An inode as it was. It holds a reference to its attributes, and pins its blocks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Frozen {
    pub parent: InodeId,
    pub name: Vec<u8>,
    pub modification_time: u64,
    pub access_time: u64,
    pub attributes: u32,
    pub content: FrozenContent,
    /// It was deleted or moved out of the tree, so this record is whole and the last word.
    pub departed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum FrozenContent {
    /// Each block's slot, and its length then: an append may have added to it since.
    File(Vec<(u32, u64)>),
    /// The names that changed, and what each was. All of them once the directory has departed.
    Directory(Entries),
}

impl Frozen {
    /// Takes in the record of the following snapshot, which is being deleted.
    pub fn absorb(&mut self, later: &Self) {
        if self.departed {
            return;
        }
        self.departed = later.departed;
        if let (FrozenContent::Directory(own), FrozenContent::Directory(entries)) =
            (&mut self.content, &later.content)
        {
            for (name, id) in entries {
                own.entry(name.clone()).or_insert(*id);
            }
        }
    }
}
