//! The file-system interface, over HDFS and local files.
//!
//! [`FileSystem`] is blocking and object-safe. [`LocalFileSystem`] implements it on this machine's
//! files, and `glob` expands patterns on any implementation.

mod error;
mod file_system;
mod glob;
mod local;
mod path;
mod status;

pub use error::{Error, Result};
pub use file_system::{CreateOptions, FileReader, FileSystem, FileWriter, RenameMode};
pub use glob::NamePattern;
pub use local::LocalFileSystem;
pub use path::Path;
pub use status::{BlockLocation, Capacity, ContentCounts, ContentSummary, FileStatus, QuotaUsage};
