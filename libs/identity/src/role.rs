//! What a certificate says about its holder.

use std::fmt;

use rustls::pki_types::CertificateDer;
use webpki::EndEntityCert;

const URI_PREFIX: &str = "howdah://";

/// What a daemon is, which decides what it may ask of others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Role {
    /// A NameNode or SecondaryNameNode.
    NameNode,
    /// A DataNode.
    DataNode,
    /// A ResourceManager.
    ResourceManager,
    /// A standing NodeManager. It runs users' code, so it is not trusted.
    NodeManager,
    /// A task pod, named by the one run that it serves.
    Task,
    /// A JobHistoryServer.
    HistoryServer,
    /// The operator.
    Operator,
}

impl Role {
    const ALL: [Self; 7] = [
        Self::NameNode,
        Self::DataNode,
        Self::ResourceManager,
        Self::NodeManager,
        Self::Task,
        Self::HistoryServer,
        Self::Operator,
    ];

    /// The role in lower case, as in the daemon's command.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::NameNode => "namenode",
            Self::DataNode => "datanode",
            Self::ResourceManager => "resourcemanager",
            Self::NodeManager => "nodemanager",
            Self::Task => "task",
            Self::HistoryServer => "historyserver",
            Self::Operator => "operator",
        }
    }

    /// The name that a TLS client expects of any server in this role. Servers are checked by role
    /// and not by host, so that a certificate holds through a port-forward or a new host name.
    pub fn server_name(self) -> String {
        format!("{self}.howdah")
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// The holder of a certificate.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Daemon {
    /// What it is.
    pub role: Role,
    /// Which one it is.
    pub name: String,
}

impl Daemon {
    pub(crate) fn uri(role: Role, name: &str) -> String {
        format!("{URI_PREFIX}{role}/{name}")
    }

    /// Reads a certificate that TLS has already verified.
    pub fn of_certificate(certificate: &CertificateDer<'_>) -> Option<Self> {
        let certificate = EndEntityCert::try_from(certificate).ok()?;
        let (role, name) =
            certificate.valid_uri_names().next()?.strip_prefix(URI_PREFIX)?.split_once('/')?;
        let role = Role::ALL.into_iter().find(|known| known.as_str() == role)?;
        Some(Self { role, name: name.to_owned() })
    }
}
