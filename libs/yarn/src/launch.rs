//! The rules for a launch spec. The ResourceManager applies them early, for the user's sake, and
//! the NodeManager again, for its own.

use howdah_cluster_rpc::yarn::{LaunchSpec, local_file::Source};

/// The most bytes that a launch spec's inline files may hold together.
pub const MAX_INLINE_BYTES: usize = 8 << 20;
/// The largest gRPC message, which has room for such a launch spec.
pub const MAX_MESSAGE_BYTES: usize = 2 * MAX_INLINE_BYTES;

/// Starts the tag of an application that a container submitted. The container's id follows.
pub const PARENT_TAG: &str = "howdah-parent:";

/// Why a launch spec cannot be run.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum InvalidLaunch {
    /// There is no program.
    #[error("the container has no command")]
    NoCommand,
    /// No shell or program could be given this variable.
    #[error("{0:?} cannot be the name of an environment variable")]
    VariableName(String),
    /// A file would lie outside the working directory.
    #[error("the container's file {0:?} must have a relative name without `..`")]
    FileName(String),
    /// A file has neither content nor a URI.
    #[error("the container's file {0:?} has no source")]
    NoSource(String),
    /// The inline files are too large.
    #[error(
        "the container's inline files hold {0} bytes, and the limit is {MAX_INLINE_BYTES}: \
         put large files in HDFS"
    )]
    TooLarge(usize),
}

/// Checks everything about `spec` that does not depend on the node.
pub fn check(spec: &LaunchSpec) -> Result<(), InvalidLaunch> {
    if spec.command.is_empty() {
        return Err(InvalidLaunch::NoCommand);
    }
    let unusable = |name: &&String| name.is_empty() || name.contains(['=', '\0']);
    if let Some(name) = spec.environment.keys().find(unusable) {
        return Err(InvalidLaunch::VariableName(name.clone()));
    }
    let mut inline = 0;
    for file in &spec.files {
        if !stays_inside(&file.name) {
            return Err(InvalidLaunch::FileName(file.name.clone()));
        }
        match &file.source {
            Some(Source::Content(content)) => inline += content.len(),
            Some(Source::Remote(_)) => {}
            None => return Err(InvalidLaunch::NoSource(file.name.clone())),
        }
    }
    if inline > MAX_INLINE_BYTES { Err(InvalidLaunch::TooLarge(inline)) } else { Ok(()) }
}

fn stays_inside(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('/') && name.split('/').all(|part| part != "..")
}

#[cfg(test)]
mod tests {
    use howdah_cluster_rpc::yarn::LocalFile;

    use super::*;

    fn with_file(name: &str, len: usize) -> LaunchSpec {
        let source = Some(Source::Content(vec![0; len]));
        let file = LocalFile { name: name.into(), source, executable: false };
        LaunchSpec { command: vec!["true".into()], files: vec![file], ..Default::default() }
    }

    #[test]
    fn files_stay_in_the_working_directory_and_within_the_limit() {
        assert_eq!(check(&with_file("a/b..c", MAX_INLINE_BYTES)), Ok(()));
        for name in ["", "/etc/passwd", "../x", "a/../../x"] {
            assert_eq!(check(&with_file(name, 0)), Err(InvalidLaunch::FileName(name.into())));
        }
        let over = MAX_INLINE_BYTES + 1;
        assert_eq!(check(&with_file("a", over)), Err(InvalidLaunch::TooLarge(over)));
        assert_eq!(check(&LaunchSpec::default()), Err(InvalidLaunch::NoCommand));
    }
}
