//! The syntax of paths.

use std::fmt;

use crate::error::refuse;
use crate::{MAX_PATH_DEPTH, MAX_PATH_LENGTH, Result};

pub(crate) const DOT_SNAPSHOT: &str = ".snapshot";
pub(crate) const DOT_RESERVED: &str = ".reserved";
pub(crate) const BY_INODE: &str = "/.reserved/.inodes";
pub(crate) const RAW: &str = "/.reserved/raw";

/// An absolute path without empty components.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Path {
    /// Empty for the root.
    text: String,
    /// Where each component ends.
    ends: Vec<usize>,
}

impl Path {
    pub fn parse(text: &str) -> Result<Self> {
        if !text.starts_with('/') {
            refuse!(InvalidPath, "Invalid path name {text}: an absolute path is required");
        }
        let mut path =
            Self { text: String::with_capacity(text.len()), ends: Vec::with_capacity(8) };
        text.split('/').filter(|name| !name.is_empty()).for_each(|name| path.push(name));
        Ok(path)
    }

    pub fn push(&mut self, name: &str) {
        self.text.push('/');
        self.text.push_str(name);
        self.ends.push(self.text.len());
    }

    /// Makes one component of the one at `level` and the next, as `.snapshot/NAME` is one step.
    pub fn join_with_next(&mut self, level: usize) {
        self.ends.remove(level - 1);
    }

    /// The number of components. The root is at level zero.
    pub fn depth(&self) -> usize {
        self.ends.len()
    }

    /// The name at a level, which is empty for the root.
    pub fn name(&self, level: usize) -> &str {
        let end = |level: usize| level.checked_sub(1).map_or(0, |index| self.ends[index]);
        level.checked_sub(1).map_or("", |above| &self.text[end(above) + 1..end(level)])
    }

    pub fn last(&self) -> &str {
        self.name(self.depth())
    }

    /// The path down to a level.
    pub fn prefix(&self, level: usize) -> &str {
        level.checked_sub(1).map_or("/", |index| &self.text[..self.ends[index]])
    }

    pub fn parent(&self) -> &str {
        self.prefix(self.depth().saturating_sub(1))
    }

    pub fn is_below(&self, other: &Self) -> bool {
        self.depth() > other.depth() && strip(&self.text, &other.text).is_some()
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.prefix(self.depth()))
    }
}

/// What follows `prefix`, if that is whole components.
pub(crate) fn strip<'a>(path: &'a str, prefix: &str) -> Option<&'a str> {
    path.strip_prefix(prefix).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub(crate) fn is_valid_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains([':', '/'])
}

/// Whether something may be created at the path.
pub(crate) fn is_valid(path: &str) -> bool {
    path.strip_prefix('/').is_some_and(|rest| rest.split_terminator('/').all(is_valid_name))
}

pub(crate) fn check_length(call: &str, path: &str) -> Result<()> {
    let too_long = path.len() > MAX_PATH_LENGTH && path.encode_utf16().count() > MAX_PATH_LENGTH;
    if too_long || path.split('/').filter(|name| !name.is_empty()).count() > MAX_PATH_DEPTH {
        refuse!(
            Io,
            "{call}: Pathname too long.  Limit {MAX_PATH_LENGTH} characters, {MAX_PATH_DEPTH} levels."
        );
    }
    Ok(())
}
