//! The HDFS namespace as a deterministic state machine.
//!
//! A [`Namespace`] holds the tree, the blocks of its files, leases and snapshots. It changes only
//! through [`Namespace::apply`], and a [`Command`] carries the time, the caller and the placement
//! that it depends on. So the same log gives the same state, down to the bytes of its image. It
//! does no I/O and has no clock. Where replicas are, who has renewed a lease and whether the
//! NameNode is in safe mode are the NameNode's to know.
//!
//! From the bottom up:
//!
//! - `store`: compact copy-on-write tables of inodes, names, attributes and blocks. `image` saves
//!   and loads them.
//! - `tree`: the primitive changes, which keep usage current and, through `undo`, snapshots intact.
//!   `crossing` spreads the records for a large tree over many commands. `removal` frees what is
//!   deleted, and `tidying` what snapshots no longer need.
//! - `node`, `resolve` and `permission`: reading an inode now or in a snapshot, finding it by its
//!   path, and checking the caller's rights to it.
//! - `operations`: HDFS's calls, with Hadoop's rules and messages.

mod access;
mod acl;
mod command;
mod crossing;
mod error;
mod ids;
mod image;
mod limits;
mod namespace;
mod node;
mod operations;
mod outcome;
mod path;
mod permission;
mod removal;
mod resolve;
#[cfg(test)]
mod simulation;
mod status;
mod store;
mod tidying;
mod tree;
mod undo;
mod xattr;

pub use access::{Access, Caller, CreateMode, Mode};
pub use acl::{AclEdit, AclEntry, AclKind, AclScope};
pub use command::{Command, Create, FileHandle, Operation, QuotaChange, Writer};
pub use error::{Error, ErrorKind, Result};
pub use ids::{Block, BlockId, InodeId};
pub use image::ImageError;
pub use limits::{Limits, MAX_BLOCK_SIZE, MAX_NAME_LENGTH, MAX_PATH_DEPTH, MAX_PATH_LENGTH};
pub use namespace::Namespace;
pub use outcome::{Applied, Effects, Outcome, Recovery};
pub use status::{
    AclStatus, BlockInfo, BlockState, ContentSummary, Difference, FileBlock, FileBlocks,
    FileStatus, Listing, OpenFile, Quota, SnapshotStatus, SnapshottableDirectory, Usage,
};
pub use xattr::{Xattr, XattrName, XattrNamespace};
