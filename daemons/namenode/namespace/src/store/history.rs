//! Snapshots, as undo records.
//!
//! Taking a snapshot copies nothing. The first change afterwards to an inode, or to what a name in
//! a directory stands for, leaves a record of how it was. So its state in a snapshot is in its
//! first record from that snapshot on, and is the live state if there is none.
//!
//! Records do not belong to a snapshot. Deleting one only takes it off the list, and what no other
//! reads is pruned a step at a time.

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::attributes::AttributeTable;
use super::versions::Versions;
use crate::{InodeId, Usage};

/// `None` for an inode that was not in the tree.
pub(crate) type InodeRecords = Versions<InodeId, Option<Frozen>>;

/// The snapshots of one directory. Without any, it has no records either.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct History {
    /// Oldest first, which is the order of their ids.
    pub snapshots: Vec<Snapshot>,
    pub inodes: InodeRecords,
    /// `None` for a name that was free. A directory has no names while it is outside the tree.
    pub entries: Versions<EntryKey, Option<InodeId>>,
    /// What has left the tree and is still in a snapshot. It counts in the directory's usage.
    pub retained: Usage,
    /// Where pruning goes on, once no [`Crossing`] is left.
    pub pruning: Option<Pruning>,
}

impl History {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.snapshots.iter().position(|snapshot| *snapshot.name == *name)
    }

    pub fn latest(&self) -> Option<u32> {
        self.snapshots.last().map(|snapshot| snapshot.id)
    }

    pub fn has_snapshot(&self, ids: RangeInclusive<u32>) -> bool {
        let first = self.snapshots.partition_point(|snapshot| snapshot.id < *ids.start());
        self.snapshots.get(first).is_some_and(|snapshot| ids.contains(&snapshot.id))
    }

    /// Whether the inode is known to be in no snapshot up to this one.
    pub fn came_after(&self, id: InodeId, snapshot: u32) -> bool {
        self.inodes
            .get(&id, 0)
            .is_some_and(|first| first.value.is_none() && first.until >= snapshot)
    }

    /// Whether any record says how the inode was, and not just that it was missing.
    pub fn has_frozen(&self, id: InodeId) -> bool {
        let mut versions = self.inodes.iter_from(&id).take_while(|version| version.key == id);
        versions.any(|version| version.value.is_some())
    }

    /// The names in a directory that have records, after one name. With each comes what it stood
    /// for in a snapshot, unless that is what it stands for now.
    pub fn changed_names<'a>(
        &'a self,
        after: EntryKey,
        snapshot: u32,
    ) -> impl Iterator<Item = (&'a EntryKey, Option<Option<InodeId>>)> + use<'a> {
        let mut versions = self.entries.iter_from(&after).peekable();
        while versions.next_if(|version| version.key == after).is_some() {}
        std::iter::from_fn(move || {
            let key = &versions.peek().copied()?.key;
            let mut then = None;
            while let Some(version) = versions.next_if(|version| version.key == *key) {
                then = then.or((version.until >= snapshot).then_some(version.value));
            }
            (key.directory == after.directory).then_some((key, then))
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub id: u32,
    pub name: Arc<str>,
}

/// A name in a directory.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct EntryKey {
    pub directory: InodeId,
    /// Signed, so that keys are in the order of a listing.
    name: Box<[i8]>,
}

impl EntryKey {
    pub fn new(directory: InodeId, name: &[u8]) -> Self {
        Self { directory, name: name.iter().map(|byte| byte.cast_signed()).collect() }
    }

    pub fn name(&self) -> Vec<u8> {
        self.name.iter().map(|byte| byte.cast_unsigned()).collect()
    }

    pub fn compare(&self, name: &[u8]) -> std::cmp::Ordering {
        self.name.iter().copied().cmp(name.iter().map(|byte| byte.cast_signed()))
    }
}

/// An inode as it was. It holds a reference to its attributes, and pins its blocks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Frozen {
    pub parent: InodeId,
    pub name: Box<[u8]>,
    pub modification_time: u64,
    pub access_time: u64,
    pub attributes: u32,
    pub content: FrozenContent,
    /// It was then deleted or moved out of the tree, so it counts as retained.
    pub departed: bool,
}

impl Frozen {
    pub fn usage(&self, attributes: &AttributeTable) -> Usage {
        match &self.content {
            FrozenContent::Directory(_) => Usage::DIRECTORY,
            FrozenContent::File(blocks) => {
                let lengths = blocks.iter().map(|&(_, length)| (length, length));
                Usage::of_file(lengths, attributes.get(self.attributes).replication)
            }
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum FrozenContent {
    /// Each block's slot, and its length then: an append may have added to it since.
    File(Box<[(u32, u64)]>),
    /// The number of its entries.
    Directory(u32),
}

/// A large tree that has left the directory `top`, or come into it. It keeps its shape until all of
/// it has records.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Crossing {
    pub way: Way,
    pub top: u32,
    /// The last snapshot before it crossed.
    pub until: u32,
    pub root: u32,
    /// The last inode that has been recorded, with parents coming before their children.
    pub recorded: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Way {
    /// It was deleted, or moved away.
    Out,
    In,
}

/// The next key to look at. The inodes' turn comes first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Pruning {
    Inodes(InodeId),
    Entries(EntryKey),
}

impl Pruning {
    pub const START: Self = Self::Inodes(InodeId(0));
}
