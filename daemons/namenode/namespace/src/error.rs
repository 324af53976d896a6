//! Why a call was refused.

use serde::{Deserialize, Serialize};

/// The result of a command or a query.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refusal. Scripts and test suites match on Hadoop's texts, so the message is Hadoop's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// What clients dispatch on.
    pub kind: ErrorKind,
    /// What people read.
    pub message: String,
}

/// The kinds of refusal, one for each exception that HDFS raises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    /// A refusal for which Hadoop has no class of its own.
    Io,
    /// The path does not exist, or is not the file that the call needs.
    FileNotFound,
    /// The path is taken.
    FileAlreadyExists,
    /// An ancestor of the path is a file.
    ParentNotDirectory,
    /// The call needs a directory.
    PathIsNotDirectory,
    /// A directory with entries needs a recursive delete.
    PathIsNotEmptyDirectory,
    /// The path is malformed or reserved.
    InvalidPath,
    /// An argument makes no sense.
    IllegalArgument,
    /// The caller lacks a permission.
    AccessControl,
    /// Snapshots are read-only.
    SnapshotAccessControl,
    /// A snapshot is missing, or in the way.
    Snapshot,
    /// The ACL is malformed.
    Acl,
    /// The extended attribute is not set.
    XattrNotFound,
    /// Another writer has the file open.
    AlreadyBeingCreated,
    /// The file's last block is being recovered.
    RecoveryInProgress,
    /// The caller does not have the file open.
    LeaseExpired,
    /// A directory's quota of names is used up.
    NameQuotaExceeded,
    /// A directory's quota of bytes is used up.
    SpaceQuotaExceeded,
    /// A name is longer than the limit.
    PathComponentTooLong,
    /// A directory is full.
    MaxDirectoryItemsExceeded,
}

impl ErrorKind {
    /// The exception's class. Clients unwrap a remote exception by its exact name.
    pub fn java_class(self) -> &'static str {
        match self {
            Self::Io => "java.io.IOException",
            Self::FileNotFound => "java.io.FileNotFoundException",
            Self::FileAlreadyExists => "org.apache.hadoop.fs.FileAlreadyExistsException",
            Self::ParentNotDirectory => "org.apache.hadoop.fs.ParentNotDirectoryException",
            Self::PathIsNotDirectory => "org.apache.hadoop.fs.PathIsNotDirectoryException",
            Self::PathIsNotEmptyDirectory => {
                "org.apache.hadoop.fs.PathIsNotEmptyDirectoryException"
            }
            Self::InvalidPath => "org.apache.hadoop.fs.InvalidPathException",
            Self::IllegalArgument => "org.apache.hadoop.HadoopIllegalArgumentException",
            Self::AccessControl => "org.apache.hadoop.security.AccessControlException",
            Self::SnapshotAccessControl => {
                "org.apache.hadoop.hdfs.protocol.SnapshotAccessControlException"
            }
            Self::Snapshot => "org.apache.hadoop.hdfs.protocol.SnapshotException",
            Self::Acl => "org.apache.hadoop.hdfs.protocol.AclException",
            Self::XattrNotFound => "org.apache.hadoop.hdfs.protocol.XAttrNotFoundException",
            Self::AlreadyBeingCreated => {
                "org.apache.hadoop.hdfs.protocol.AlreadyBeingCreatedException"
            }
            Self::RecoveryInProgress => {
                "org.apache.hadoop.hdfs.protocol.RecoveryInProgressException"
            }
            Self::LeaseExpired => "org.apache.hadoop.hdfs.server.namenode.LeaseExpiredException",
            Self::NameQuotaExceeded => "org.apache.hadoop.hdfs.protocol.NSQuotaExceededException",
            Self::SpaceQuotaExceeded => "org.apache.hadoop.hdfs.protocol.DSQuotaExceededException",
            Self::PathComponentTooLong => {
                "org.apache.hadoop.hdfs.protocol.FSLimitException$PathComponentTooLongException"
            }
            Self::MaxDirectoryItemsExceeded => {
                "org.apache.hadoop.hdfs.protocol.FSLimitException$MaxDirectoryItemsExceededException"
            }
        }
    }
}

/// Builds an [`Error`] from a kind and a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error { kind: $crate::ErrorKind::$kind, message: format!($($message)+) }
    };
}

/// Returns an [`Error`] from the enclosing function.
macro_rules! refuse {
    ($($error:tt)+) => {
        return Err($crate::error::error!($($error)+))
    };
}

pub(crate) use {error, refuse};
