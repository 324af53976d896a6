//! The records of files and directories.

use serde::{Deserialize, Serialize};

use super::children::Children;
use super::names::NameRef;
use crate::{Quota, Usage};

/// The root's slot. The root is its own parent.
pub(crate) const ROOT: u32 = 0;

/// What an inode's `content` means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kind {
    #[default]
    Vacant,
    /// A file without blocks: nothing.
    EmptyFile,
    /// The slot of the file's block.
    OneBlock,
    /// The slot of the file's list of blocks.
    ManyBlocks,
    /// The slot of the [`Directory`].
    Directory,
}

/// Flat, because nested types would be padded.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Inode {
    pub modification_time: u64,
    pub access_time: u64,
    /// How many inodes had this slot before.
    pub generation: u32,
    pub parent: u32,
    pub attributes: u32,
    pub content: u32,
    pub name_index: u32,
    pub name_length: u16,
    pub kind: Kind,
}

const _: () = assert!(size_of::<Inode>() == 40);

impl Inode {
    pub fn name(&self) -> NameRef {
        NameRef { length: self.name_length, index: self.name_index }
    }

    pub fn set_name(&mut self, name: NameRef) {
        (self.name_length, self.name_index) = (name.length, name.index);
    }

    pub fn is_directory(&self) -> bool {
        self.kind == Kind::Directory
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Directory {
    pub children: Children,
    /// Of the whole tree, kept current so that quotas and summaries need no walk.
    pub usage: Usage,
    pub quota: Quota,
}

/// The right to write a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Lease {
    pub holder: String,
    pub machine: String,
    /// Holders' names show in error messages, so knowing one must not be enough to write.
    pub user: String,
}
