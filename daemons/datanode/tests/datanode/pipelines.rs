use std::net::TcpListener;

use howdah_config::keys::client::SOCKET_TIMEOUT;
use howdah_hadoop_wire::proto::hdfs::OpTransferBlockProto;
use howdah_hadoop_wire::proto::hdfs::Status::{self, Success};
use howdah_hadoop_wire::proto::hdfs::op_write_block_proto::BlockConstructionStage as Stage;
use howdah_hadoop_wire::transfer::{HEARTBEAT_SEQNO, Op, PacketHeader};

use crate::client::{Client, ID, ask, bytes, info};
use crate::cluster::{Cluster, NEWEST_STAMP};

#[test]
fn every_datanode_of_a_pipeline_stores_and_reports_the_block() {
    let cluster = Cluster::new();
    let nodes = ["a", "b", "c"].map(|name| cluster.start(name));
    let mut client = Client::new(&cluster);
    client.put(&nodes.each_ref(), 2_500_000);
    for node in &nodes {
        node.expect_finalized(ID, 1, 2_500_000);
        assert!(client.read(node, 0..2_500_000).unwrap() == bytes(2_500_000));
    }
    let again = client.open(&[&nodes[0].address], Stage::PipelineSetupCreate, 0..0);
    assert_eq!(again.unwrap_err().status(), Status::ErrorExists);
}

#[test]
fn flushed_bytes_are_visible_at_once_and_an_unaligned_append_follows_them() {
    let cluster = Cluster::new();
    let (a, b, mut client) = (cluster.start("a"), cluster.start("b"), Client::new(&cluster));
    let mut pipeline = client.create(&[&a, &b]);
    for range in [0..100, 0..700, 512..900] {
        assert_eq!(pipeline.send(range.clone()), [Success, Success]);
        let heartbeat = PacketHeader { seqno: HEARTBEAT_SEQNO, ..Default::default() };
        assert_eq!(pipeline.exchange(heartbeat, &[], &[]), [Success, Success]);
        for node in [&a, &b] {
            assert_eq!(client.visible_length(node).unwrap(), range.end as u64);
            assert_eq!(client.read(node, 0..range.end).unwrap(), bytes(range.end));
        }
    }
    pipeline.close(900);

    let mut pipeline =
        client.open(&[&b.address, &a.address], Stage::PipelineSetupAppend, 900..900).unwrap();
    for range in [900..950, 900..1024, 1024..3000] {
        assert_eq!(pipeline.send(range), [Success, Success]);
    }
    pipeline.close(3000);
    for node in [&a, &b] {
        node.expect_finalized(ID, 2, 3000);
        assert_eq!(client.read(node, 0..3000).unwrap(), bytes(3000));
    }
}

#[test]
fn a_datanode_that_dies_is_named_and_replaced_and_the_write_goes_on() {
    let cluster = Cluster::new();
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| cluster.start(name));
    let (mut client, dead) = (Client::new(&cluster), c.address.clone());
    let mut pipeline = client.create(&[&a, &b, &c]);
    pipeline.send(0..1000);
    cluster.stop(c);
    assert_eq!(pipeline.send(512..2000), [Success, Success, Status::Error]);
    assert_eq!(client.visible_length(&a).unwrap(), 1000);

    let stage = Stage::PipelineSetupStreamingRecovery;
    let refused = client.open(&[&a.address, &b.address, &dead], stage, 1000..2000).unwrap_err();
    assert_eq!(refused.first_bad_link(), format!("127.0.0.1:{}", dead.transfer_port));

    let transfer = OpTransferBlockProto {
        header: client.header(1000),
        targets: vec![info(&d.address)],
        ..Default::default()
    };
    assert_eq!(ask(&a.address, Op::TransferBlock(transfer)).1.status(), Success);
    let mut pipeline =
        client.open(&[&a.address, &b.address, &d.address], stage, 1000..2000).unwrap();
    assert_eq!(pipeline.send(512..2000), [Success; 3]);
    assert_eq!(pipeline.send(1536..2100), [Success; 3]);
    assert_eq!(pipeline.close(2100), [Success; 3]);
    for node in [&a, &b, &d] {
        assert_eq!(client.read(node, 0..2100).unwrap(), bytes(2100));
    }
}

#[test]
fn a_close_is_recovered_whether_or_not_the_last_packet_arrived() {
    let cluster = Cluster::new();
    let (a, b, mut client) = (cluster.start("a"), cluster.start("b"), Client::new(&cluster));
    client.put(&[&a], 800);
    client.create(&[&b]).send(0..800);
    client.open(&[&a.address, &b.address], Stage::PipelineCloseRecovery, 800..800).unwrap();
    a.expect_finalized(ID, 2, 800);
    b.expect_finalized(ID, 2, 800);
}

#[test]
fn a_damaged_packet_is_refused_and_leaves_no_trace() {
    let cluster = Cluster::new();
    let (a, b, mut client) = (cluster.start("a"), cluster.start("b"), Client::new(&cluster));
    let mut pipeline = client.create(&[&a, &b]);
    pipeline.send(0..512);
    let header = PacketHeader { offset: 512, seqno: 2, data_len: 3, ..Default::default() };
    assert_eq!(pipeline.exchange(header, &[0; 4], b"bad"), [Status::ErrorChecksum]);
    client
        .open(&[&a.address, &b.address], Stage::PipelineSetupStreamingRecovery, 512..512)
        .unwrap();
}

#[test]
fn an_append_may_keep_its_stamp_but_not_invent_one() {
    let cluster = Cluster::new();
    let (node, mut client) = (cluster.start("a"), Client::new(&cluster));
    client.put(&[&node], 100);

    client.step = NEWEST_STAMP;
    let refused = client.open(&[&node.address], Stage::PipelineSetupAppend, 100..100);
    assert_eq!(refused.unwrap_err().status(), Status::ErrorAccessToken);

    client.step = 0;
    let mut pipeline = client.open(&[&node.address], Stage::PipelineSetupAppend, 100..100).unwrap();
    pipeline.send(100..200);
    pipeline.close(200);
    node.expect_finalized(ID, 1, 200);
    assert_eq!(client.read(&node, 0..200).unwrap(), bytes(200));
}

#[test]
fn a_datanode_that_hangs_is_named() {
    let cluster = Cluster::new();
    let node = cluster.start_with("a", cluster.conf("a").with(SOCKET_TIMEOUT, 1000));
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut address = node.address.clone();
    address.transfer_port = silent.local_addr().unwrap().port().into();

    let refused = Client::new(&cluster)
        .open(&[&node.address, &address], Stage::PipelineSetupCreate, 0..0)
        .unwrap_err();
    assert_eq!(refused.first_bad_link(), silent.local_addr().unwrap().to_string());
    assert!(refused.message().contains("did not answer in time"));
}
