//! Hadoop's path: a URI whose scheme and authority are optional, and in which nothing is escaped.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The name of a file, such as `hdfs://master:9000/input`, `file:/tmp/a`, `/input` or `input`.
///
/// A path is always normal: it has no repeated or trailing slash and no `.`, and `..` stands only
/// at its start. It prints as Hadoop prints it, and is serialized as that text.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Path {
    scheme: Option<String>,
    authority: Option<String>,
    /// Empty for the working directory, and for a bare `hdfs://host`.
    path: String,
}

impl Path {
    /// Parses a path as a user types it.
    pub fn new(text: &str) -> Result<Self> {
        if text.is_empty() {
            return Err(Error::InvalidArgument(
                "Can not create a Path from an empty string".into(),
            ));
        }
        let (scheme, rest) = match text.split_once(':') {
            Some((scheme, rest)) if !scheme.contains('/') => (Some(scheme), rest),
            _ => (None, text),
        };
        let (authority, path) = match rest.strip_prefix("//") {
            Some(tail) if !tail.is_empty() => tail.split_at(tail.find('/').unwrap_or(tail.len())),
            _ => ("", rest),
        };
        if scheme.is_some_and(|s| !is_scheme(s) || authority.is_empty() && !path.starts_with('/')) {
            return Err(Error::InvalidArgument(format!(
                "Relative path in absolute URI: {text} (write ./{text} if the colon is part of the name)"
            )));
        }
        Ok(Self {
            scheme: scheme.map(str::to_ascii_lowercase),
            authority: (!authority.is_empty()).then(|| authority.to_owned()),
            path: normalize(path),
        })
    }

    /// The root directory, of no file system in particular.
    pub fn root() -> Self {
        Self::plain("/")
    }

    /// A path with no scheme or authority. Colons in `path` are ordinary characters.
    pub fn plain(path: &str) -> Self {
        Self { scheme: None, authority: None, path: normalize(path) }
    }

    /// The `file:` path of a local file, which is taken from the working directory if relative.
    pub fn local(path: impl AsRef<std::path::Path>) -> Result<Self> {
        let path = path.as_ref();
        let absolute = std::path::absolute(path).map_err(|e| Error::io(path.display(), e))?;
        let text = absolute.to_str().ok_or_else(|| {
            Error::InvalidPath(format!("{}: the name is not UTF-8", absolute.display()))
        })?;
        Ok(Self::in_file_system("file", None, text))
    }

    pub(crate) fn in_file_system(scheme: &str, authority: Option<&str>, path: &str) -> Self {
        Self {
            scheme: Some(scheme.to_owned()),
            authority: authority.map(str::to_owned),
            path: normalize(path),
        }
    }

    /// `hdfs` in `hdfs://master:9000/input`.
    pub fn scheme(&self) -> Option<&str> {
        self.scheme.as_deref()
    }

    /// `master:9000` in `hdfs://master:9000/input`.
    pub fn authority(&self) -> Option<&str> {
        self.authority.as_deref()
    }

    /// `/input` in `hdfs://master:9000/input`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The last component, which is empty for the root.
    pub fn name(&self) -> &str {
        self.path.rsplit_once('/').map_or(&self.path, |(_, name)| name)
    }

    /// The components, from the top down.
    pub fn components(&self) -> impl Iterator<Item = &str> {
        self.path.split('/').filter(|component| !component.is_empty())
    }

    /// Whether the path starts at the root rather than at the working directory.
    pub fn is_absolute(&self) -> bool {
        self.path.starts_with('/')
    }

    /// Whether this is the root directory.
    pub fn is_root(&self) -> bool {
        self.path == "/"
    }

    /// The directory that holds this path. The root and the working directory have none.
    pub fn parent(&self) -> Option<Self> {
        if self.name().is_empty() {
            return None;
        }
        Some(self.with_path(&self.path[..self.path.len() - self.name().len()]))
    }

    /// The path of `relative`, one or more components, below this one.
    #[must_use]
    pub fn join(&self, relative: &str) -> Self {
        if self.path.is_empty() && self.authority.is_none() {
            self.with_path(relative)
        } else {
            self.with_path(&[&self.path, "/", relative].concat())
        }
    }

    /// This path with `suffix` added to its last component.
    #[must_use]
    pub fn with_suffix(&self, suffix: &str) -> Self {
        self.with_path(&format!("{}{suffix}", self.path))
    }

    /// Another path in the same file system.
    #[must_use]
    pub fn with_path(&self, path: &str) -> Self {
        Self {
            scheme: self.scheme.clone(),
            authority: self.authority.clone(),
            path: normalize(path),
        }
    }

    /// Whether this path is `ancestor` or lies below it, whatever file systems the two name.
    pub fn starts_with(&self, ancestor: &Path) -> bool {
        self.path
            .strip_prefix(ancestor.path.trim_end_matches('/'))
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
}

fn normalize(path: &str) -> String {
    let is_name = |component| !matches!(component, "" | "." | "..");
    if path.strip_prefix('/').unwrap_or(path).split('/').all(is_name) {
        return path.to_owned();
    }
    let mut components = Vec::new();
    for component in path.split('/') {
        match component {
            "" | "." => {}
            ".." if components.last().is_some_and(|last| *last != "..") => drop(components.pop()),
            name => components.push(name),
        }
    }
    let root = if path.starts_with('/') { "/" } else { "" };
    root.to_owned() + &components.join("/")
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(scheme) = &self.scheme {
            write!(f, "{scheme}:")?;
        }
        if let Some(authority) = &self.authority {
            write!(f, "//{authority}")?;
        } else if self.path.is_empty() {
            f.write_str(".")?;
        } else if self.path.split('/').next().is_some_and(|first| first.contains(':')) {
            // Otherwise the text would be read back as a scheme.
            f.write_str("./")?;
        }
        f.write_str(&self.path)
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Path({self})")
    }
}

impl FromStr for Path {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::new(text)
    }
}

impl TryFrom<String> for Path {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::new(&text)
    }
}

impl From<Path> for String {
    fn from(path: Path) -> Self {
        path.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(text: &str) -> Path {
        Path::new(text).unwrap()
    }

    #[test]
    fn paths_print_in_normal_form_and_read_back_the_same() {
        for (typed, printed) in [
            ("/", "/"),
            ("//", "/"),
            ("/a//b/", "/a/b"),
            ("a/./b/../c", "a/c"),
            ("../../a", "../../a"),
            ("a/..", "."),
            ("file:///tmp/a b", "file:/tmp/a b"),
            ("HDFS://master:9000", "hdfs://master:9000"),
            ("hdfs://master:9000/", "hdfs://master:9000/"),
            ("hdfs:///a%20b?c#d", "hdfs:/a%20b?c#d"),
            ("./12:30", "./12:30"),
            ("/logs/12:30", "/logs/12:30"),
        ] {
            assert_eq!(path(typed).to_string(), printed);
            assert_eq!(path(printed), path(typed));
        }
    }

    #[test]
    fn an_empty_path_and_a_relative_uri_are_refused() {
        for text in ["", "a:b", "12:30", "hdfs:", ":/a"] {
            assert!(matches!(Path::new(text), Err(Error::InvalidArgument(_))), "{text}");
        }
    }

    #[test]
    fn join_and_parent_keep_the_file_system() {
        let file = path("hdfs://nn:1").join("a/b:c");
        assert_eq!(file.to_string(), "hdfs://nn:1/a/b:c");
        assert_eq!(file.name(), "b:c");
        let root = file.parent().unwrap().parent().unwrap();
        assert_eq!(root, path("hdfs://nn:1/"));
        assert_eq!(root.parent(), None);
        assert_eq!(path("a").parent(), Some(path(".")));
        assert_eq!(path(".").join("a"), path("a"));
    }

    #[test]
    fn ancestry_goes_by_whole_components() {
        assert!(path("/a/b").starts_with(&path("/a")));
        assert!(path("/a").starts_with(&path("/")));
        assert!(!path("/ab").starts_with(&path("/a")));
    }
}
