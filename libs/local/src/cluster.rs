//! Starts the manifests' clusters, and waits until they serve.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use howdah_cluster_rpc::hdfs::StatusRequest;
use howdah_cluster_rpc::hdfs::status_service_client::StatusServiceClient;
use howdah_cluster_rpc::yarn::ClusterStatusRequest;
use howdah_cluster_rpc::yarn::client_service_client::ClientServiceClient;
use howdah_cluster_rpc::{Backoff, Tls};
use howdah_config::keys::yarn::NM_CLASS_ARCHIVE_DIR;
use howdah_config::{Configuration, client_variables, exports, keys::node};
use howdah_identity::{DEFAULT_USER, KeyStore, Role, write_private};
use howdah_platform::tell;
use howdah_resources::render::{Hdfs, Network, Yarn, update_users};
use howdah_resources::{HdfsCluster, Manifests, YarnCluster, port};

use crate::Error;
use crate::loopback::Loopback;
use crate::plan::name;
use crate::state::{State, write_conf};
use crate::supervisor::{Supervisor, Tier};

/// A file system that is still not whole by then has lost data, and its owner needs it up to look.
const WHOLE_WITHIN: Duration = Duration::from_secs(30);

/// A running `HdfsCluster`.
pub(crate) struct FileSystem {
    pub hdfs: Hdfs,
    pub keys: KeyStore,
    /// Exists once the NameNode has formatted its directory.
    formatted: PathBuf,
}

/// The running clusters, by name.
pub(crate) struct Clusters {
    pub network: Loopback,
    pub file_systems: BTreeMap<String, FileSystem>,
    pub yarns: BTreeMap<String, Yarn>,
    /// The first `HdfsCluster`, and the first `YarnCluster`, which a command is a client of.
    first: (String, Option<String>),
}

impl FileSystem {
    /// `conf` as that of one daemon. Instances with the same `ordinal` count as sharing a machine.
    pub fn instance(
        &self,
        mut conf: Configuration,
        role: Role,
        certified_as: &str,
        name: &str,
        ordinal: u16,
    ) -> Result<Configuration, Error> {
        conf.extend(self.keys.daemon_conf(role, certified_as)?.iter());
        Ok(conf
            .with(node::INSTANCE_NAME, name)
            .with(node::TOPOLOGY_NODE, format!("node-{ordinal}")))
    }

    /// `conf` with the operator's certificate.
    pub fn as_operator(&self, conf: Configuration) -> Result<Configuration, Error> {
        self.instance(conf, Role::Operator, "local", "local", 0)
    }

    async fn wait_until_ready(&self) -> Result<(), Error> {
        let hdfs = &self.hdfs;
        let tls = Tls::from_conf(&self.as_operator(hdfs.client())?)?;
        let addresses = hdfs.members.iter().map(|member| member.host.address(member.ports.grpc));
        let mut channels = addresses
            .map(|address| tls.channel(&address, Role::NameNode))
            .collect::<Result<Vec<_>, _>>()?;
        let mut backoff = Backoff::default();
        let mut first_answer = None;
        loop {
            // Any of the NameNodes may be the active one.
            channels.rotate_left(1);
            let mut client = StatusServiceClient::new(channels[0].clone());
            if let Ok(status) =
                client.get_status(StatusRequest {}).await.map(|reply| reply.into_inner())
            {
                if !self.formatted.exists() {
                    write_private(&self.formatted, "")?;
                }
                let (live, wanted) =
                    (status.live_data_nodes, u32::from(hdfs.spec.data_nodes.replicas()));
                if status.active && status.safe_mode.is_none() && live >= wanted {
                    return Ok(());
                }
                if first_answer.get_or_insert_with(Instant::now).elapsed() > WHOLE_WITHIN {
                    let reason = status
                        .safe_mode
                        .unwrap_or(format!("{live} of {wanted} DataNodes are live"));
                    tell!("HdfsCluster {} is not ready: {reason}", hdfs.name);
                    return Ok(());
                }
            }
            backoff.wait().await;
        }
    }
}

impl Clusters {
    /// `manifests` has an `HdfsCluster`, and its references resolve.
    pub async fn start(
        manifests: &Manifests,
        state: &State,
        supervisor: &mut Supervisor,
    ) -> Result<Self, Error> {
        let first_yarn =
            manifests.yarn_clusters.first().map(|yarn| name(&yarn.metadata.name).to_owned());
        let mut clusters = Self {
            network: Loopback::default(),
            file_systems: BTreeMap::new(),
            yarns: BTreeMap::new(),
            first: (name(&manifests.hdfs_clusters[0].metadata.name).to_owned(), first_yarn),
        };
        for cluster in &manifests.hdfs_clusters {
            clusters.start_hdfs(cluster, state, supervisor)?;
        }
        for file_system in clusters.file_systems.values() {
            file_system.wait_until_ready().await?;
            let Hdfs { name, name_node_host: host, name_node_ports: ports, .. } = &file_system.hdfs;
            tell!("HdfsCluster {name} is at hdfs://{}", host.address(ports.rpc));
        }
        for cluster in &manifests.yarn_clusters {
            clusters.start_yarn(cluster, state, supervisor)?;
        }
        for yarn in clusters.yarns.values() {
            clusters.wait_for_node_managers(yarn).await?;
            tell!(
                "YarnCluster {} is at {}",
                yarn.name,
                yarn.resource_manager_host.address(yarn.resource_manager_ports.client)
            );
        }
        Ok(clusters)
    }

    fn start_hdfs(
        &mut self,
        cluster: &HdfsCluster,
        state: &State,
        supervisor: &mut Supervisor,
    ) -> Result<(), Error> {
        let cluster_name = name(&cluster.metadata.name);
        let dir = state.dir(format!("clusters/{cluster_name}"))?;
        let mut keys = KeyStore::open(&dir)?;
        let mut users = keys.users().clone();
        update_users(&cluster.spec, &mut users);
        keys.set_users(users)?;
        let hdfs = Hdfs::new(cluster, keys.authority().certificate_pem(), &mut self.network);
        let file_system = FileSystem { hdfs, keys, formatted: dir.join("formatted") };
        let hdfs = &file_system.hdfs;

        for member in &hdfs.members {
            let name = member.hostname.clone();
            let conf = hdfs
                .name_node(member, &state.data_dir(&name)?)
                .with(node::CLUSTER_FORMATTED, file_system.formatted.exists());
            let conf = file_system.instance(conf, Role::NameNode, &name, &name, 0)?;
            supervisor.spawn("namenode", &name, Tier::Storage, &conf, false)?;
        }
        if hdfs.spec.secondary_name_node.enabled {
            let (name, spec) =
                (format!("{cluster_name}-secondarynamenode-0"), &hdfs.spec.secondary_name_node);
            let http_port = self.network.port(spec.http_port, port::SECONDARY_NAME_NODE_HTTP);
            let conf = hdfs.secondary_name_node(&state.data_dir(&name)?, http_port);
            let conf = file_system.instance(conf, Role::NameNode, &name, &name, 0)?;
            supervisor.spawn("secondarynamenode", &name, Tier::Storage, &conf, false)?;
        }
        if hdfs.spec.backup.enabled {
            let name = format!("{cluster_name}-backup-0");
            let conf =
                hdfs.backup(&state.data_dir(&name)?, self.network.port(None, port::BACKUP_HTTP));
            let conf = file_system.instance(conf, Role::NameNode, &name, &name, 0)?;
            supervisor.spawn("backup", &name, Tier::Storage, &conf, false)?;
        }
        for ordinal in 0..hdfs.spec.data_nodes.replicas() {
            let name = format!("{cluster_name}-datanode-{ordinal}");
            let conf =
                hdfs.data_node(&state.data_dir(&name)?, hdfs.data_node_ports(&mut self.network));
            let conf = file_system.instance(conf, Role::DataNode, &name, &name, ordinal)?;
            supervisor.spawn("datanode", &name, Tier::Storage, &conf, false)?;
        }
        self.file_systems.insert(cluster_name.to_owned(), file_system);
        Ok(())
    }

    fn start_yarn(
        &mut self,
        cluster: &YarnCluster,
        state: &State,
        supervisor: &mut Supervisor,
    ) -> Result<(), Error> {
        let file_system = &self.file_systems[&cluster.spec.hdfs_ref];
        let yarn = Yarn::new(cluster, file_system.hdfs.clone(), &mut self.network);
        let name = format!("{}-resourcemanager-0", yarn.name);
        let conf = file_system.instance(
            yarn.resource_manager(),
            Role::ResourceManager,
            &name,
            &name,
            0,
        )?;
        supervisor.spawn("resourcemanager", &name, Tier::Masters, &conf, false)?;
        let name = format!("{}-historyserver-0", yarn.name);
        let conf = file_system.instance(yarn.client(), Role::HistoryServer, &name, &name, 0)?;
        supervisor.spawn("historyserver", &name, Tier::Masters, &conf, false)?;
        let spec = &yarn.spec.node_managers;
        for ordinal in 0..spec.replicas() {
            let name = format!("{}-nodemanager-{ordinal}", yarn.name);
            let ports = yarn.node_manager_ports(&mut self.network);
            let mut conf =
                yarn.node_manager(&state.data_dir(&name)?, ports, spec.pod.resources.as_ref());
            if conf.raw(NM_CLASS_ARCHIVE_DIR).is_none() {
                conf.set(NM_CLASS_ARCHIVE_DIR, state.dir("classes")?.display());
            }
            let conf = file_system.instance(conf, Role::NodeManager, &name, &name, ordinal)?;
            supervisor.spawn("nodemanager", &name, Tier::Workers, &conf, false)?;
        }
        self.yarns.insert(yarn.name.clone(), yarn);
        Ok(())
    }

    async fn wait_for_node_managers(&self, yarn: &Yarn) -> Result<(), Error> {
        let conf = self.file_systems[&yarn.hdfs.name].as_operator(yarn.client())?;
        let address = yarn.resource_manager_host.address(yarn.resource_manager_ports.tracker);
        let mut client = ClientServiceClient::new(
            Tls::from_conf(&conf)?.channel(&address, Role::ResourceManager)?,
        );
        let (wanted, mut backoff) =
            (u32::from(yarn.spec.node_managers.replicas()), Backoff::default());
        while !client
            .get_cluster_status(ClusterStatusRequest {})
            .await
            .is_ok_and(|status| status.get_ref().node_managers >= wanted)
        {
            backoff.wait().await;
        }
        Ok(())
    }

    /// Writes a client's files, and returns the variables that lead to them.
    pub fn publish_client(&self, state: &State) -> Result<Vec<(&'static str, String)>, Error> {
        let yarn = self.first.1.as_ref().map(|name| &self.yarns[name]);
        let FileSystem { hdfs, keys, .. } =
            &self.file_systems[yarn.map_or(&self.first.0, |yarn| &yarn.hdfs.name)];
        let write_token = |dir: &str, user: &str| -> Result<PathBuf, Error> {
            let (path, token) = (state.dir(dir)?.join("token"), keys.token(user)?);
            let credentials =
                yarn.map_or_else(|| hdfs.credentials(&token), |yarn| yarn.credentials(&token));
            write_private(&path, credentials.to_bytes())?;
            Ok(path)
        };
        let conf_dir = state.dir("client")?;
        write_conf(&conf_dir, &yarn.map_or_else(|| hdfs.client(), Yarn::client))?;
        write_token("superuser", &keys.users().superuser)?;
        for user in &hdfs.spec.users {
            write_token(&format!("users/{}", user.name), &user.name)?;
        }
        let token_file = write_token("client", DEFAULT_USER)?;
        let mut variables = client_variables(&conf_dir, &token_file, DEFAULT_USER).to_vec();
        write_private(&state.env_file(), exports(&variables))?;
        variables.extend(path_with_howdah().map(|path| ("PATH", path)));
        Ok(variables)
    }
}

/// `PATH` with this binary's directory last, so that a command finds `howdah` under `cargo run` too.
fn path_with_howdah() -> Option<String> {
    let path = std::env::var("PATH").ok()?;
    Some(format!("{path}:{}", std::env::current_exe().ok()?.parent()?.to_str()?))
}
