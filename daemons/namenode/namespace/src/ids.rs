//! Ids of inodes and blocks.
//!
//! An id is a slot in an arena and the number of times that the slot was used before. So a lookup
//! needs no map, and an id never comes back.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A slot is retired after this many uses, which keeps ids exact as JSON numbers.
pub(crate) const GENERATIONS: u32 = 1 << 20;

/// Names a file or directory for its whole life, through renames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct InodeId(pub u64);

impl InodeId {
    /// The root directory, with the id that it has in Hadoop.
    pub const ROOT: Self = Self(16385);

    pub(crate) fn new(slot: u32, generation: u32) -> Self {
        Self(Self::ROOT.0 + (u64::from(generation) << 32 | u64::from(slot)))
    }

    pub(crate) fn slot(self) -> u32 {
        self.0.wrapping_sub(Self::ROOT.0) as u32
    }
}

impl fmt::Display for InodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Names a block. Always positive as a Java `long`: clients take negative ids for striped blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BlockId(pub u64);

impl BlockId {
    const FIRST: u64 = (1 << 30) + 1;

    pub(crate) fn new(slot: u32, generation: u32) -> Self {
        Self(Self::FIRST + (u64::from(generation) << 32 | u64::from(slot)))
    }

    pub(crate) fn slot(self) -> u32 {
        self.0.wrapping_sub(Self::FIRST) as u32
    }

    pub(crate) fn generation(self) -> u64 {
        self.0.wrapping_sub(Self::FIRST) >> 32
    }

    /// A dense index, for tables kept beside the namespace.
    ///
    /// It means something only for a block that exists or was just removed: then it is below
    /// [`Namespace::block_slots`](crate::Namespace::block_slots). A later block takes it over.
    pub fn index(self) -> usize {
        self.slot() as usize
    }
}

impl fmt::Display for BlockId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "blk_{}", self.0)
    }
}

/// One version of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    /// Which block.
    pub id: BlockId,
    /// The generation stamp. Replicas with an older one are stale.
    pub stamp: u64,
    /// Its length in bytes.
    pub length: u64,
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.id, self.stamp)
    }
}
