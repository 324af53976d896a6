//! The limits that the namespace enforces.

use serde::{Deserialize, Serialize};

/// The most characters in a path that is created.
pub const MAX_PATH_LENGTH: usize = 8000;
/// The most levels in a path that is created.
pub const MAX_PATH_DEPTH: usize = 1000;
/// The most bytes in a name, whatever [`Limits::max_component_length`] says.
pub const MAX_NAME_LENGTH: u32 = 8000;
/// The most bytes in a block.
pub const MAX_BLOCK_SIZE: u64 = 1 << 40;

/// Limits that an administrator may change.
///
/// They are part of the state, set by [`Operation::SetLimits`](crate::Operation::SetLimits), so
/// that a log replays the same way under another configuration. The defaults are Hadoop's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// `dfs.namenode.fs-limits.max-component-length`, in bytes. Zero means [`MAX_NAME_LENGTH`].
    pub max_component_length: u32,
    /// `dfs.namenode.fs-limits.max-directory-items`
    pub max_directory_items: u32,
    /// `dfs.namenode.fs-limits.min-block-size`
    pub min_block_size: u64,
    /// `dfs.namenode.fs-limits.max-blocks-per-file`
    pub max_blocks_per_file: u32,
    /// `dfs.namenode.fs-limits.max-xattrs-per-inode`
    pub max_xattrs_per_inode: u32,
    /// `dfs.namenode.fs-limits.max-xattr-size`: name and value together.
    pub max_xattr_size: u32,
    /// `dfs.replication.max`
    pub max_replication: u16,
    /// `dfs.namenode.snapshot.max.limit`: snapshots of one directory.
    pub max_snapshots: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_component_length: 255,
            max_directory_items: 1 << 20,
            min_block_size: 1 << 20,
            max_blocks_per_file: 10_000,
            max_xattrs_per_inode: 32,
            max_xattr_size: 16_384,
            max_replication: 512,
            max_snapshots: 65_536,
        }
    }
}
