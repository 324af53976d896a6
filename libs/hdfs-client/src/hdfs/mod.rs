//! HDFS, over Hadoop's own protocols.
//!
//! `name_node` makes calls and rides out restarts, and `data_node` makes connections. `namespace`
//! implements [`FileSystem`] with them, through `read` and `write` for the data. The other modules
//! add what only HDFS can do.

mod admin;
mod attributes;
mod backoff;
mod blocks;
mod checksum;
mod convert;
mod data_node;
mod name_node;
mod namespace;
mod read;
mod settings;
mod snapshots;
mod write;

use std::fmt;
use std::sync::{Arc, OnceLock};

use howdah_config::{Configuration, keys};
use howdah_hadoop_wire::ipc::Call;

pub use self::admin::{
    AdminState, BlockStats, DataNodeFilter, DataNodeReport, Quota, SafeModeAction, ServerDefaults,
};
pub use self::blocks::{BlockReport, FileBlocks, Replica};
pub use self::checksum::FileChecksum;
use self::data_node::IdleConnections;
use self::name_node::NameNodes;
use self::settings::Settings;
pub use self::snapshots::{Change, Difference, Snapshot, SnapshottableDirectory};
use self::write::Renewer;
use crate::{Error, FileSystem, Identity, Path, Result};

/// A client of one HDFS, as one user. Clones share connections.
#[derive(Clone)]
pub struct Hdfs(Arc<Client>);

struct Client {
    name_nodes: NameNodes,
    settings: Settings,
    user: String,
    home: Path,
    idle: IdleConnections,
    renewer: Renewer,
    server_defaults: OnceLock<ServerDefaults>,
}

impl Hdfs {
    /// A client of the nameservice, or the NameNode's `host[:port]`, in `hdfs://authority`.
    /// No connection is made until it is used.
    pub fn new(authority: &str, conf: &Configuration, identity: &Identity) -> Result<Self> {
        let home = format!("/{}/{}", conf.get(keys::client::HOME_PREFIX)?, identity.user());
        Ok(Self(Arc::new(Client {
            name_nodes: NameNodes::new(authority, conf, identity)?,
            settings: Settings::new(conf)?,
            user: identity.user().to_owned(),
            home: Path::in_file_system("hdfs", Some(authority), &home),
            idle: IdleConnections::default(),
            renewer: Renewer::default(),
            server_defaults: OnceLock::new(),
        })))
    }

    /// The name under which this client acts.
    pub fn user(&self) -> &str {
        &self.0.user
    }

    fn call<C: Call>(&self, request: &C) -> Result<C::Response> {
        self.0.name_nodes.call(request)
    }

    /// `path` as the NameNode wants it: absolute, and with no scheme.
    fn src(&self, path: &Path) -> Result<String> {
        if path.scheme().is_some_and(|scheme| scheme != "hdfs") {
            return Err(Error::InvalidArgument(format!("Wrong FS: {path}, expected: {self:?}")));
        }
        let qualified = self.qualify(path);
        if qualified.components().any(|name| name == ".." || name.contains(':')) {
            return Err(Error::InvalidArgument(format!(
                "Pathname {} from {path} is not a valid DFS filename.",
                qualified.path()
            )));
        }
        Ok(qualified.path().to_owned())
    }
}

impl fmt::Debug for Hdfs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "hdfs://{}", self.0.home.authority().unwrap_or_default())
    }
}

/// Another HDFS may hold files whose blocks are not simply their bytes.
fn unsupported_layout(src: &str) -> Error {
    Error::Unsupported(format!(
        "{src} is erasure-coded or encrypted, which Howdah does not support"
    ))
}
