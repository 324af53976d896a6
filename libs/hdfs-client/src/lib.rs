//! The file-system interface, over HDFS and local files.
//!
//! [`FileSystems`] gives the [`FileSystem`] that holds a [`Path`]. That is a [`LocalFileSystem`] or
//! an [`Hdfs`], which acts as an [`Identity`] and also has the calls that only HDFS knows.
//! Everything blocks, and needs no runtime.

mod acl;
pub mod at_once;
mod error;
mod file_system;
mod file_systems;
mod glob;
mod hdfs;
mod identity;
mod local;
mod path;
mod status;
pub mod trash;
mod xattr;

pub use acl::{Access, AclChange, AclEntry, AclKind, AclStatus};
pub use error::{Error, Result};
pub use file_system::{CreateOptions, FileReader, FileSystem, FileWriter, RenameMode};
pub use file_systems::{FileSystems, file_system};
pub use glob::NamePattern;
pub use hdfs::{
    AdminState, BlockReport, BlockStats, Change, DataNodeFilter, DataNodeReport, Difference,
    FileBlocks, FileChecksum, Hdfs, Quota, Replica, SafeModeAction, ServerDefaults, Snapshot,
    SnapshottableDirectory,
};
pub use identity::Identity;
pub use local::LocalFileSystem;
pub use path::Path;
pub use status::{
    BlockLocation, Capacity, ContentCounts, ContentSummary, FileStatus, QuotaUsage, mode_text,
};
pub use xattr::{XAttr, XAttrEncoding, XAttrMode};
