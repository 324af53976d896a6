//! A cluster's client configuration, with addresses that work from this machine.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use howdah_config::keys::{client, hdfs, yarn};
use howdah_config::{Address, Configuration, Value, client_variables, exports};
use howdah_hdfs_client::Identity;
use howdah_identity::write_private;
use howdah_platform::process::{Signal, shell_status, signal};
use howdah_platform::tell;
use kube::ResourceExt;
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

use crate::cluster::Cluster;
use crate::tunnel::{Destination, Tunnel};
use crate::{Error, Result, print};

/// The addresses that clients call. A nameservice and a member's id may follow each name.
const MASTERS: [&str; 4] = [
    hdfs::RPC_ADDRESS.name,
    hdfs::HTTP_ADDRESS.name,
    yarn::RM_TRACKER_ADDRESS.name,
    yarn::HISTORY_ADDRESS.name,
];
const TOKEN_FILE: &str = "token";
/// Leads a Java program to its token with no variable.
const TOKEN_FILES: &str = "hadoop.token.files";

pub struct Session {
    pub conf: Configuration,
    pub identity: Identity,
    tunnel: Tunnel,
}

impl Session {
    /// For Howdah's own clients.
    pub async fn open(cluster: &Cluster) -> Result<Self> {
        let mut session = Self::forwarding(cluster, Tunnel::forward).await?;
        let proxy = session.tunnel.proxy()?;
        session.conf.set(client::WORKER_PROXY, proxy).unset(client::USE_DATANODE_HOSTNAME);
        Ok(session)
    }

    async fn forwarding(
        cluster: &Cluster,
        forward_name_node: fn(&mut Tunnel, Destination) -> Result<Address>,
    ) -> Result<Self> {
        let (mut conf, identity) = tokio::try_join!(cluster.conf(), cluster.identity())?;
        let masters: Vec<_> = conf
            .iter()
            .filter(|(name, _)| MASTERS.iter().any(|master| name.starts_with(master)))
            .filter_map(|(name, value)| Some((name.to_owned(), Address::parse(value)?)))
            .collect();
        let mut tunnel = Tunnel::new(cluster.client.clone());
        let mut reached = Err(Error::Unavailable("the configuration names no NameNode".into()));
        for (name, address) in masters {
            let destination = Destination::Service(address);
            let is_name_node = name.starts_with(hdfs::RPC_ADDRESS.name);
            // Clients retry for minutes, which is no use if the cluster is down or forbidden.
            if reached.is_err() && is_name_node {
                reached = tunnel.check(&destination).await;
            }
            let forward = if is_name_node { forward_name_node } else { Tunnel::forward };
            conf.set(name, forward(&mut tunnel, destination)?);
        }
        reached.map(|()| Self { conf, identity, tunnel })
    }

    /// Writes the configuration and the token, and returns the variables that lead a client there.
    fn write(&self, dir: &Path) -> std::io::Result<[(&'static str, String); 3]> {
        for (name, text) in self.conf.site_files() {
            std::fs::write(dir.join(name), text)?;
        }
        let token_file = dir.join(TOKEN_FILE);
        write_private(&token_file, self.identity.credentials().to_bytes())
            .map_err(std::io::Error::other)?;
        Ok(client_variables(dir, &token_file, self.identity.user()))
    }

    /// Runs `howdah NAME ARGS` on the cluster.
    pub async fn run_tool(
        &self,
        name: &str,
        args: &[String],
        stop: &CancellationToken,
    ) -> Result<u8> {
        let dir = tempfile::tempdir()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.arg0("howdah").arg(name).args(args).envs(self.write(dir.path())?);
        Ok(wait(&mut command, stop).await?)
    }
}

/// Runs a command to its end. `stop` interrupts it, and it may then still need the tunnel.
pub async fn wait(command: &mut Command, stop: &CancellationToken) -> std::io::Result<u8> {
    let mut child = command.spawn()?;
    if stop.run_until_cancelled(child.wait()).await.is_none() {
        child.id().map(|id| signal(id, Signal::TERM));
    }
    child.wait().await.map(shell_status)
}

/// `kubectl howdah connect`.
pub async fn connect(
    cluster: &Cluster,
    dir: Option<PathBuf>,
    stop: &CancellationToken,
) -> Result<u8> {
    let (namespace, name) = (cluster.client.default_namespace(), cluster.hdfs.name_any());
    let usual = || Some(std::env::home_dir()?.join(".kube/howdah").join(namespace).join(&name));
    let homeless = || Error::Unavailable("there is no home directory: give --dir".into());
    let dir = std::path::absolute(dir.or_else(usual).ok_or_else(homeless)?)?;
    DirBuilder::new().recursive(true).mode(0o700).create(&dir).map_err(Error::file(&dir))?;
    let token_file = dir.join(TOKEN_FILE).display().to_string();
    // Site files that this command did not write may be someone's only copy.
    let is_ours = |conf: Configuration| {
        conf.iter().next().is_none() || conf.raw(TOKEN_FILES) == Some(&token_file)
    };
    if !is_ours(Configuration::from_dir(&dir)?) {
        let dir = dir.display();
        return Err(Error::Unavailable(format!(
            "{dir} holds another configuration: give a new --dir"
        )));
    }

    let mut session = Session::forwarding(cluster, Tunnel::forward_with_data_nodes).await?;
    session.conf.set(TOKEN_FILES, &token_file);
    let variables = session.write(&dir).map_err(Error::file(&dir))?;
    print(&exports(&variables));
    tell!(
        "Connected to {name} as {} until Ctrl-C. For a Java program, put {} on its class path.",
        cluster.user,
        dir.display()
    );
    stop.cancelled().await;
    std::fs::remove_file(dir.join(TOKEN_FILE)).map_err(Error::file(&dir))?;
    Ok(0)
}
