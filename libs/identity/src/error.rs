//! Why credentials cannot be loaded, and why a caller's are refused.

use std::path::{Path, PathBuf};

/// A fault in this process's own keys or files.
#[derive(Debug, thiserror::Error)]
pub enum IdentityError {
    /// A key that names a file is missing or wrong.
    #[error(transparent)]
    Config(#[from] howdah_config::ConfigError),
    /// A file cannot be read or written.
    #[error("cannot use {}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// Stored text is not what it should be.
    #[error("the cluster's {what} is damaged: {reason}")]
    Malformed {
        /// What the text should hold.
        what: &'static str,
        /// What is wrong with it.
        reason: String,
    },
    /// A certificate cannot be made.
    #[error("cannot make a certificate: {0}")]
    Certificate(#[from] rcgen::Error),
    /// A token was asked for someone who is not a user.
    #[error("{0} is not one of the cluster's users")]
    UnknownUser(String),
}

impl IdentityError {
    pub(crate) fn file(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        |cause| Self::File { path: path.into(), cause }
    }
}

pub(crate) fn read(path: &Path) -> Result<String, IdentityError> {
    std::fs::read_to_string(path).map_err(IdentityError::file(path))
}

/// Why a token does not let its holder in.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// It is malformed, or another key signed it.
    #[error("the token was not issued by this cluster: use the one in the cluster's client Secret")]
    Foreign,
    /// Its user was removed, or given a new token.
    #[error("the token has been revoked: get a new one from the user's Secret")]
    Revoked,
    /// It belongs to a job that is over.
    #[error("the token belongs to a job that has ended")]
    JobEnded,
}
