//! The ways in which a command, or its work on one path, ends badly.

use std::fmt::Display;

use howdah_hdfs_client::Error;

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// The work on one path failed. The command goes on to the next.
    Path(Error),
    /// No other path would fare better.
    Fatal(Error),
    /// The command line is wrong.
    Usage(String),
    /// Whoever read our output has stopped, as `head` does. That is no error.
    OutputClosed,
}

impl Failure {
    /// A complaint about a path, in the form that scripts match.
    pub(crate) fn at(path: impl Display, problem: impl Display) -> Self {
        Self::message(format!("`{path}': {problem}"))
    }

    pub(crate) fn message(text: impl Into<String>) -> Self {
        Self::Path(Error::other(text))
    }

    pub(crate) fn usage(text: impl Into<String>) -> Self {
        Self::Usage(text.into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::InvalidArgument(message) => Self::Usage(message),
            Error::Unreachable(_) | Error::Unauthenticated(_) => Self::Fatal(error),
            _ => Self::Path(error),
        }
    }
}

pub(crate) const NO_SUCH_FILE: &str = "No such file or directory";
pub(crate) const EXISTS: &str = "File exists";
pub(crate) const IS_DIRECTORY: &str = "Is a directory";
pub(crate) const NOT_DIRECTORY: &str = "Is not a directory";
pub(crate) const IO_ERROR: &str = "Input/output error";
