//! TLS servers and channels.

use std::error::Error;
use std::path::PathBuf;
use std::time::Duration;

use howdah_config::{Address, ConfigError, Configuration, Key, keys::node};
use howdah_identity::Role;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tonic::transport::server::{Router, TcpIncoming};
use tonic::transport::{
    Certificate, Channel, ClientTlsConfig, Endpoint, Identity, Server, ServerTlsConfig,
};
use tonic::{Code, Status};

/// A peer that has vanished without closing its socket is noticed within the sum of these.
const PING_INTERVAL: Duration = Duration::from_secs(10);
const PING_TIMEOUT: Duration = Duration::from_secs(20);
/// A Service with no ready pod may drop packets in silence, and a new attempt finds one sooner.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// Why a server or channel cannot be set up.
#[derive(Debug, thiserror::Error)]
pub enum TransportError {
    /// A property is missing or wrong.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// A certificate's file cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The configuration is not a Howdah cluster's.
    #[error(
        "the configuration has no certificate of a Howdah cluster: set HADOOP_CONF_DIR to the cluster's client configuration"
    )]
    NoAuthority,
    /// A server was asked for with no certificate of its own.
    #[error("{} is not set, so this daemon has no certificate to serve with", node::TLS_IDENTITY_FILE.name)]
    NoIdentity,
    /// A certificate or address is malformed, or serving failed.
    #[error("gRPC: {}", causes(.0))]
    Tonic(tonic::transport::Error),
}

/// The authority that a process trusts, and its own certificate if it has one.
#[derive(Clone)]
pub struct Tls {
    authority: Certificate,
    identity: Option<Identity>,
}

impl Tls {
    /// From PEM texts. `identity` holds both a certificate and its key.
    pub fn new(authority: &str, identity: Option<&str>) -> Self {
        Self {
            authority: Certificate::from_pem(authority),
            identity: identity.map(|pem| Identity::from_pem(pem, pem)),
        }
    }

    /// From the `howdah.tls.*` properties.
    pub fn from_conf(conf: &Configuration) -> Result<Self, TransportError> {
        let read = |key: Key<PathBuf>| -> Result<Option<String>, TransportError> {
            let Some(path) = conf.find(key)? else { return Ok(None) };
            std::fs::read_to_string(&path)
                .map(Some)
                .map_err(|cause| TransportError::File { path, cause })
        };
        let authority = match conf.find(node::TLS_CA_PEM)? {
            Some(pem) => pem,
            None => read(node::TLS_CA_FILE)?.ok_or(TransportError::NoAuthority)?,
        };
        Ok(Self::new(&authority, read(node::TLS_IDENTITY_FILE)?.as_deref()))
    }

    /// A server to add services to. It admits callers without a certificate, so every method must
    /// call [`require`](crate::require) or [`caller`](crate::caller), or check a secret of its own.
    pub fn server(&self) -> Result<Server, TransportError> {
        let tls = ServerTlsConfig::new()
            .identity(self.identity.clone().ok_or(TransportError::NoIdentity)?)
            .client_ca_root(self.authority.clone())
            .client_auth_optional(true)
            .timeout(HANDSHAKE_TIMEOUT);
        let server = Server::builder().tls_config(tls).map_err(TransportError::Tonic)?;
        Ok(server
            .http2_keepalive_interval(Some(PING_INTERVAL))
            .http2_keepalive_timeout(Some(PING_TIMEOUT)))
    }

    /// A channel to a server that must prove `role`. It connects when it is first used, and again
    /// after a failure. Call this within a tokio runtime.
    pub fn channel(&self, address: &Address, role: Role) -> Result<Channel, TransportError> {
        let mut tls = ClientTlsConfig::new()
            .ca_certificate(self.authority.clone())
            .domain_name(role.server_name())
            .timeout(HANDSHAKE_TIMEOUT);
        if let Some(identity) = &self.identity {
            tls = tls.identity(identity.clone());
        }
        let endpoint = Endpoint::from_shared(format!("https://{address}"))
            .and_then(|endpoint| endpoint.tls_config(tls))
            .map_err(TransportError::Tonic)?;
        Ok(endpoint
            .connect_timeout(CONNECT_TIMEOUT)
            .http2_keep_alive_interval(PING_INTERVAL)
            .keep_alive_timeout(PING_TIMEOUT)
            .connect_lazy())
    }
}

/// Serves until `stop`, and then closes each connection once its calls have ended. It does not
/// wait for them: a service's streams must end on `stop` too.
pub async fn serve(
    router: Router,
    listener: TcpListener,
    stop: CancellationToken,
) -> Result<(), TransportError> {
    let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
    let server = router.serve_with_incoming_shutdown(incoming, stop.cancelled());
    stop.run_until_cancelled(server).await.unwrap_or(Ok(())).map_err(TransportError::Tonic)
}

/// Whether a call failed because its peer was absent or went away, so that a retry may succeed.
pub fn is_transient(status: &Status) -> bool {
    // Only a status that was made here, from a transport's error, has a source.
    status.source().is_some() || matches!(status.code(), Code::Unavailable | Code::Cancelled)
}

/// A failed call's message with its root cause, for people to read.
pub fn describe(status: &Status) -> String {
    match status.source().map(causes) {
        Some(cause) if !status.message().contains(&cause) => {
            format!("{}: {cause}", status.message())
        }
        _ => status.message().to_owned(),
    }
}

fn causes(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
