//! Fills a NameNode with one-block files on three DataNodes that store nothing, for the benchmark.
//!
//! `simulated_load KEY_STORE FILES` reads `HADOOP_CONF_DIR`, and prints a line when the files are
//! there. Its DataNodes go on reporting to each restart of the NameNode until it is ended.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use howdah_cluster_rpc::Tls;
use howdah_cluster_rpc::hdfs::data_node_message::Kind;
use howdah_cluster_rpc::hdfs::data_node_service_client::DataNodeServiceClient;
use howdah_cluster_rpc::hdfs::{
    Block, DataNodeAddress, DataNodeMessage, FullReport, Heartbeat, IncrementalReport, Register,
    Replica,
};
use howdah_config::Configuration;
use howdah_config::keys::{client, hdfs};
use howdah_hadoop_wire::ipc;
use howdah_hadoop_wire::proto::hdfs::*;
use howdah_identity::{DEFAULT_USER, KeyStore, Role};
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::transport::Channel;

type Failure = Box<dyn Error + Send + Sync>;

const DATA_NODES: [&str; 3] = ["simulated-0", "simulated-1", "simulated-2"];
const WRITERS: usize = 256;
const FILES_A_DIRECTORY: usize = 1000;
const USAGE: Heartbeat = Heartbeat {
    capacity_bytes: 1 << 50,
    used_bytes: 0,
    remaining_bytes: 1 << 50,
    active_transfers: 0,
};

/// Every DataNode has every block.
type Stored = Arc<Mutex<Vec<Block>>>;

fn main() -> Result<(), Failure> {
    let [key_store, files] = <[String; 2]>::try_from(std::env::args().skip(1).collect::<Vec<_>>())
        .map_err(|_| "usage: simulated_load KEY_STORE FILES")?;
    let (keys, files, conf) =
        (KeyStore::open(key_store.as_ref())?, files.parse()?, Configuration::load()?);
    let (id, grpc_address) = hdfs::name_nodes(&conf)?.remove(0);
    let member = format!("{}.{id}", conf.get(client::NAMESERVICES)?.concat());
    let rpc_address =
        conf.find_suffixed(hdfs::RPC_ADDRESS, &member)?.ok_or("no NameNode is configured")?;

    let (runtime, stored) = (tokio::runtime::Runtime::new()?, Stored::default());
    let (attached, mut all_attached) = mpsc::channel(DATA_NODES.len());
    for name in DATA_NODES {
        let _entered = runtime.enter();
        let tls = Tls::from_conf(&keys.daemon_conf(Role::DataNode, name)?)?;
        runtime.spawn(data_node(
            name,
            tls.channel(&grpc_address, Role::NameNode)?,
            stored.clone(),
            attached.clone(),
        ));
    }
    DATA_NODES.iter().for_each(|_| _ = all_attached.blocking_recv());
    drop(all_attached);

    let (next, token) = (AtomicUsize::new(0), keys.token(DEFAULT_USER)?);
    std::thread::scope(|scope| {
        let writer = || {
            let login = ipc::Login { user: DEFAULT_USER.to_owned(), token: Some(token.clone()) };
            let name_node = ipc::Client::new(rpc_address.to_string(), login);
            let mut numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|&number| number < files);
            numbers.try_for_each(|number| write(&name_node, number, &stored))
        };
        let writers: Vec<_> = (0..WRITERS).map(|_| scope.spawn(writer)).collect();
        writers.into_iter().try_for_each(|writer| writer.join().map_err(|_| "a writer panicked")?)
    })?;
    println!("filled");
    runtime.block_on(std::future::pending())
}

fn write(name_node: &ipc::Client, number: usize, stored: &Stored) -> Result<(), Failure> {
    let (src, client_name) =
        (format!("/files/{}/part-{number:015}", number / FILES_A_DIRECTORY), "load".to_owned());
    name_node.call(&CreateRequestProto {
        src: src.clone(),
        client_name: client_name.clone(),
        masked: FsPermissionProto { perm: 0o644 },
        create_flag: CreateFlagProto::Create as u32,
        create_parent: true,
        replication: DATA_NODES.len() as u32,
        block_size: 128 << 20,
        ..Default::default()
    })?;
    let favored_nodes = DATA_NODES.map(String::from).into();
    let add = AddBlockRequestProto {
        src: src.clone(),
        client_name: client_name.clone(),
        favored_nodes,
        ..Default::default()
    };
    let last = ExtendedBlockProto { num_bytes: Some(1 << 20), ..name_node.call(&add)?.block.b };
    stored.lock().push(Block {
        id: last.block_id,
        generation_stamp: last.generation_stamp,
        length: last.num_bytes(),
    });
    let closed = name_node.call(&CompleteRequestProto {
        src,
        client_name,
        last: Some(last),
        file_id: None,
    })?;
    if closed.result { Ok(()) } else { Err("a file was not closed".into()) }
}

async fn data_node(
    name: &'static str,
    channel: Channel,
    stored: Stored,
    attached: mpsc::Sender<()>,
) {
    loop {
        let (sender, messages) = mpsc::channel(2);
        let say = async |kind| sender.send(DataNodeMessage { kind: Some(kind) }).await.is_ok();
        let address = DataNodeAddress {
            uuid: name.to_owned(),
            host_name: name.to_owned(),
            ..Default::default()
        };
        let (topology_node, instance_name) = (name.to_owned(), name.to_owned());
        say(Kind::Register(Register {
            address: Some(address),
            topology_node,
            instance_name,
            usage: Some(USAGE),
            ..Default::default()
        }))
        .await;
        if let Ok(mut orders) =
            DataNodeServiceClient::new(channel.clone()).attach(ReceiverStream::new(messages)).await
        {
            tokio::select! {
                () = report(&sender, &stored, &attached) => {}
                () = async { while let Ok(Some(_)) = orders.get_mut().message().await {} } => {}
            }
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

/// A full report, and then each block as it is stored.
async fn report(
    sender: &mpsc::Sender<DataNodeMessage>,
    stored: &Stored,
    attached: &mpsc::Sender<()>,
) {
    let (mut told, mut is_full, mut idle_rounds) = (0, true, 0_u32);
    loop {
        let replicas: Vec<_> = stored.lock()[told..]
            .iter()
            .take(50_000)
            .map(|&block| Replica { block: Some(block), state: 0 })
            .collect();
        told += replicas.len();
        let kind = match (is_full, replicas.is_empty()) {
            (true, last) => Kind::FullReport(FullReport { replicas, last }),
            (false, false) => Kind::IncrementalReport(IncrementalReport {
                changed: replicas,
                deleted_block_ids: Vec::new(),
            }),
            (false, true) => {
                tokio::time::sleep(Duration::from_millis(1)).await;
                idle_rounds += 1;
                if !idle_rounds.is_multiple_of(1000) {
                    continue;
                }
                Kind::Heartbeat(USAGE)
            }
        };
        let ends_full_report = matches!(kind, Kind::FullReport(FullReport { last: true, .. }));
        if sender.send(DataNodeMessage { kind: Some(kind) }).await.is_err() {
            return;
        }
        if ends_full_report {
            is_full = false;
            let _ = attached.try_send(());
        }
    }
}
