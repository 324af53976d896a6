//! From a path to the file system that holds it.

use std::collections::HashMap;
use std::sync::Arc;

use howdah_config::{Configuration, keys};
use parking_lot::Mutex;

use crate::{Error, FileSystem, Hdfs, Identity, LocalFileSystem, Path, Result};

/// The file system of `path`, for the user of this process. Each call makes new connections:
/// to share them, keep a [`FileSystems`].
pub fn file_system(path: &Path, conf: &Configuration) -> Result<Arc<dyn FileSystem>> {
    FileSystems::new(conf).get(path)
}

/// One user's file systems. Clones share them, and their connections.
#[derive(Debug, Clone)]
pub struct FileSystems(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    conf: Configuration,
    identity: Option<Identity>,
    /// By authority. The local file system has none.
    open: Mutex<HashMap<Option<String>, Arc<dyn FileSystem>>>,
}

impl FileSystems {
    /// For the user of this process: see [`Identity::from_environment`].
    pub fn new(conf: &Configuration) -> Self {
        Self(Arc::new(Shared { conf: conf.clone(), identity: None, open: Mutex::default() }))
    }

    /// For another user.
    pub fn with_identity(conf: &Configuration, identity: Identity) -> Self {
        Self(Arc::new(Shared {
            conf: conf.clone(),
            identity: Some(identity),
            open: Mutex::default(),
        }))
    }

    /// The file system that `path` names, or `fs.defaultFS` if it names none.
    /// No connection is made until it is used.
    pub fn get(&self, path: &Path) -> Result<Arc<dyn FileSystem>> {
        let Shared { conf, identity, open } = &*self.0;
        let authority = hdfs_authority(path, conf)?;
        let mut open = open.lock();
        if let Some(fs) = open.get(&authority) {
            return Ok(fs.clone());
        }
        let fs: Arc<dyn FileSystem> = match (&authority, identity) {
            (None, _) => Arc::new(LocalFileSystem::new()?),
            (Some(authority), Some(identity)) => Arc::new(Hdfs::new(authority, conf, identity)?),
            (Some(authority), None) => {
                Arc::new(Hdfs::new(authority, conf, &Identity::from_environment()?)?)
            }
        };
        open.insert(authority, fs.clone());
        Ok(fs)
    }
}

/// The nameservice or NameNode of `path`, or `None` for a local path.
fn hdfs_authority(path: &Path, conf: &Configuration) -> Result<Option<String>> {
    let default = match conf.get(keys::client::DEFAULT_FS)? {
        // Hadoop 1 wrote a bare address.
        text if !text.contains('/') => Path::new(&format!("hdfs://{text}"))?,
        text => Path::new(&text)?,
    };
    match path.scheme().or(default.scheme()) {
        None | Some("file") => match path.authority() {
            None => Ok(None),
            Some(_) => Err(Error::InvalidArgument(format!(
                "Wrong FS: {path}, expected: file:/// (a local path has three slashes)"
            ))),
        },
        Some("hdfs") => {
            let implied = default.authority().filter(|_| default.scheme() == Some("hdfs"));
            match path.authority().or(implied) {
                Some(authority) => Ok(Some(authority.to_owned())),
                None => Err(Error::other(format!("Incomplete HDFS URI, no host: {path}"))),
            }
        }
        Some(scheme) => Err(Error::Unsupported(format!("No FileSystem for scheme \"{scheme}\""))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(default: &str, path: &str) -> Result<Option<String>> {
        let conf = Configuration::new().with(keys::client::DEFAULT_FS, default);
        hdfs_authority(&Path::new(path).unwrap(), &conf)
    }

    #[test]
    fn the_default_file_system_supplies_what_a_path_leaves_out() {
        assert_eq!(resolve("hdfs://ns", "a"), Ok(Some("ns".into())));
        assert_eq!(resolve("hdfs://ns", "hdfs:///a"), Ok(Some("ns".into())));
        assert_eq!(resolve("master:9000", "/a"), Ok(Some("master:9000".into())));
        assert_eq!(resolve("hdfs://ns", "hdfs://other:1/a"), Ok(Some("other:1".into())));
        assert_eq!(resolve("hdfs://ns", "file:///a"), Ok(None));
        assert_eq!(resolve("file:///", "/a"), Ok(None));
    }

    #[test]
    fn paths_that_name_no_usable_file_system_are_refused() {
        for path in ["hdfs:///a", "s3a://bucket/a", "file://tmp/a"] {
            assert!(resolve("file:///", path).is_err(), "{path}");
        }
    }
}
