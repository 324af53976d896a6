//! A NameNode and DataNodes, with blocks and packets so small that a test crosses many.

use std::net::TcpListener;

use howdah_config::Configuration;
use howdah_config::keys::{client, datanode, hdfs, node};
use howdah_hadoop_wire::token::{Credentials, Token};
use howdah_hdfs_client::{Hdfs, Identity};
use howdah_identity::{KeyStore, Role};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};

pub const BLOCK: usize = 64 << 10;
pub const PACKET: usize = 4 << 10;

pub fn bytes(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    StdRng::seed_from_u64(0).fill_bytes(&mut bytes);
    bytes
}

/// Below the range that the system gives out, so that it stays free while its daemon is down.
fn free_address() -> String {
    let mut addresses =
        std::iter::repeat_with(|| format!("127.0.0.1:{}", rand::random_range(12_000..30_000)));
    addresses.find(|address| TcpListener::bind(address).is_ok()).unwrap()
}

pub struct Cluster {
    pub conf: Configuration,
    name_node: Option<howdah_namenode::Handle>,
    data_nodes: Vec<howdah_datanode::Handle>,
    runtime: Runtime,
    keys: KeyStore,
    dir: TempDir,
}

impl Cluster {
    pub fn start(data_nodes: usize) -> Self {
        let dir = TempDir::new().unwrap();
        let conf = Configuration::new()
            .with(client::BLOCK_SIZE, BLOCK)
            .with(client::WRITE_PACKET_SIZE, PACKET)
            .with(client::REPLICATION, 2)
            .with(hdfs::MIN_BLOCK_SIZE, 512)
            .with(hdfs::SAFE_MODE_EXTENSION, 0)
            .with(hdfs::RPC_ADDRESS, free_address())
            .with(hdfs::GRPC_ADDRESS, free_address())
            .with(hdfs::HTTP_ADDRESS, "127.0.0.1:0");
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let keys = KeyStore::open(&dir.path().join("keys")).unwrap();
        let mut cluster =
            Self { conf, name_node: None, data_nodes: Vec::new(), runtime, keys, dir };
        cluster.start_name_node();
        (0..data_nodes).for_each(|number| cluster.start_data_node(&format!("dn{number}")));
        cluster
    }

    fn daemon_conf(&self, role: Role, name: &str) -> Configuration {
        let mut conf = self.keys.daemon_conf(role, name).unwrap();
        conf.extend(self.conf.iter());
        conf.with(node::INSTANCE_NAME, name)
    }

    pub fn start_name_node(&mut self) {
        let conf = self
            .daemon_conf(Role::NameNode, "nn0")
            .with(hdfs::NAME_DIR, self.dir.path().join("nn0").display());
        self.name_node = Some(self.runtime.block_on(howdah_namenode::start(conf)).unwrap());
    }

    pub fn stop_name_node(&mut self) {
        self.runtime.block_on(self.name_node.take().unwrap().shutdown()).unwrap();
    }

    fn start_data_node(&mut self, name: &str) {
        let mut conf = self
            .daemon_conf(Role::DataNode, name)
            .with(datanode::DATA_DIR, self.dir.path().join(name).display());
        for key in [datanode::ADDRESS, datanode::IPC_ADDRESS, datanode::HTTP_ADDRESS] {
            conf.set(key, "127.0.0.1:0");
        }
        let handle = self.runtime.block_on(howdah_datanode::start(conf)).unwrap();
        self.runtime.block_on(handle.ready());
        self.data_nodes.push(handle);
    }

    pub fn stop_data_node(&mut self, address: &str) {
        let index =
            self.data_nodes.iter().position(|node| node.transfer_address().to_string() == address);
        self.runtime.block_on(self.data_nodes.remove(index.unwrap()).shutdown());
    }

    /// Changes the last byte of every replica on the first DataNode.
    pub fn corrupt_replicas(&self) {
        let entries = |dir| std::fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
        for replica in entries(self.dir.path().join("dn0/blocks")).flat_map(entries) {
            let mut bytes = std::fs::read(&replica).unwrap();
            *bytes.last_mut().unwrap() ^= 1;
            std::fs::write(replica, bytes).unwrap();
        }
    }

    pub fn address(&self) -> String {
        self.conf.get(hdfs::RPC_ADDRESS).unwrap().to_string()
    }

    pub fn identity(&self) -> Identity {
        let mut credentials = Credentials::default();
        credentials
            .add(Token { service: "ha-hdfs:test".into(), ..self.keys.token("hadoop").unwrap() });
        Identity::new("hadoop", credentials)
    }

    pub fn client(&self) -> Hdfs {
        let conf =
            self.conf.clone().with(format!("{}.test", hdfs::RPC_ADDRESS.name), self.address());
        Hdfs::new("test", &conf, &self.identity()).unwrap()
    }
}
