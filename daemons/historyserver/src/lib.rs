//! The JobHistoryServer: it answers for finished jobs, native and stock, and expires their files.
//!
//! It keeps no state. `archive` reads a `job` from HDFS: the ResourceManager's last report, and
//! the master's details through `native` or `jhist`. `service` and `replies` speak Hadoop's history
//! protocol, and `retention` removes what is old.

mod archive;
mod jhist;
mod job;
mod native;
mod replies;
mod retention;
mod service;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use archive::Archive;
use howdah_config::{Authentication as Mode, Configuration, keys};
use howdah_hadoop_wire::ipc::{self, Authentication};
use howdah_hadoop_wire::token::{Credentials, Token};
use howdah_hdfs_client::{FileSystems, Identity};
use howdah_identity::Authenticator;
use howdah_platform::net::listen;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::registry::Registry;
use retention::Retention;
use service::History;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

/// Why the history server cannot run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A property is missing or wrong.
    #[error(transparent)]
    Config(#[from] howdah_config::ConfigError),
    /// The cluster's key or users cannot be read.
    #[error(transparent)]
    Identity(#[from] howdah_identity::IdentityError),
    /// A directory's setting is not a path.
    #[error(transparent)]
    FileSystem(#[from] howdah_hdfs_client::Error),
    /// A port cannot be had.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// A running history server.
pub struct Handle {
    /// Where it serves Hadoop's job clients.
    pub rpc_address: SocketAddr,
    /// Where it serves HTTP.
    pub http_address: SocketAddr,
    stop: CancellationToken,
    tasks: JoinSet<()>,
}

impl Handle {
    /// Stops it.
    pub async fn shutdown(self) {
        self.stop.cancel();
        self.tasks.join_all().await;
    }
}

/// Runs a history server until `stop`.
pub async fn run(conf: Configuration, stop: CancellationToken) -> Result<(), Error> {
    let handle = start(conf).await?;
    stop.cancelled().await;
    handle.shutdown().await;
    Ok(())
}

/// Binds the ports and serves.
pub async fn start(conf: Configuration) -> Result<Handle, Error> {
    let authenticator = Arc::new(Authenticator::from_conf(&conf)?);
    let users = authenticator.users();
    // Under simple authentication the superuser may be a mere name.
    let token = users.token(&users.superuser, authenticator.key()).unwrap_or_default();
    let archive = Arc::new(Archive::new(&conf, file_systems(&conf, &users.superuser, token))?);
    let retention = Retention::new(&conf, &archive)?;
    let interval = conf.get(keys::yarn::HISTORY_CLEANER_INTERVAL)?;
    let host = conf.get(keys::node::BIND_HOST)?;
    let rpc = listen(&host, conf.get(keys::yarn::HISTORY_ADDRESS)?.port)?;
    let http = listen(&host, conf.get(keys::yarn::HISTORY_HTTP_ADDRESS)?.port)?;
    let (rpc_address, http_address) = (rpc.local_addr()?, http.local_addr()?);

    let (expired, mut metrics) =
        (Counter::default(), Registry::with_prefix("howdah_historyserver"));
    metrics.register("expired", "Files and directories removed for their age", expired.clone());
    let mode = authenticator.mode();
    let history = Arc::new(History { archive, authenticator, conf: Arc::new(conf) });
    let authentication = match mode {
        Mode::Simple => Authentication::Simple,
        Mode::Token => Authentication::Token(history.clone()),
    };
    let (stop, mut tasks) = (CancellationToken::new(), JoinSet::new());
    tasks.spawn(ipc::serve(rpc, history, authentication, stop.clone()));
    tasks.spawn(howdah_web::serve(http, howdah_web::probes(|| Ok(()), metrics), stop.clone()));
    let cleaner = stop.clone().run_until_cancelled_owned(expire(retention, interval, expired));
    tasks.spawn(async { cleaner.await.unwrap_or_default() });
    Ok(Handle { rpc_address, http_address, stop, tasks })
}

async fn expire(retention: Retention, interval: Duration, expired: Counter) {
    loop {
        tokio::time::sleep(interval).await;
        let (retention, now) = (retention.clone(), UNIX_EPOCH.elapsed().unwrap_or_default());
        match howdah_yarn::detached(move || retention.sweep(now)).await.unwrap_or(Ok(0)) {
            Ok(removed) => _ = expired.inc_by(removed),
            Err(error) => tracing::warn!(%error, "cannot remove old history and logs"),
        }
    }
}

fn file_systems(conf: &Configuration, user: &str, token: Token) -> FileSystems {
    let mut credentials = Credentials::default();
    credentials.add(token);
    FileSystems::with_identity(conf, Identity::new(user, credentials))
}
