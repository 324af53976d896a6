use std::fs;

use howdah_cluster_rpc::hdfs::data_node_message::Kind as Said;
use howdah_cluster_rpc::hdfs::name_node_message::Kind as Order;
use howdah_cluster_rpc::hdfs::{
    BeginRecovery, Block, DeleteReplicas, FinishRecovery, Replica, ReplicaState, Replicate,
};
use howdah_config::keys::node;
use howdah_hadoop_wire::proto::hdfs::Status;

use crate::client::{Client, ID, bytes};
use crate::cluster::{Cluster, POOL};

fn block(length: u64) -> Block {
    Block { id: ID, generation_stamp: 1, length }
}

#[test]
fn a_replica_is_copied_and_deleted_on_command() {
    let cluster = Cluster::new();
    let (a, b, mut client) = (cluster.start("a"), cluster.start("b"), Client::new(&cluster));
    client.put(&[&a], 1_200_000);
    a.stream.order(Order::Replicate(Replicate {
        block: Some(block(1_200_000)),
        targets: vec![b.address.clone()],
    }));
    b.expect_finalized(ID, 1, 1_200_000);
    assert!(client.read(&b, 0..1_200_000).unwrap() == bytes(1_200_000));

    a.stream.order(Order::Delete(DeleteReplicas { blocks: vec![block(0)] }));
    a.stream.expect(|said| {
        matches!(said, Said::IncrementalReport(it) if it.deleted_block_ids == [ID]).then_some(())
    });
    assert_eq!(client.read(&a, 0..1), Err(Status::Error));
}

#[test]
fn a_damaged_replica_is_reported_and_not_copied() {
    let cluster = Cluster::new();
    let (a, b, mut client) = (cluster.start("a"), cluster.start("b"), Client::new(&cluster));
    client.put(&[&a], 5000);
    let path = a.dir.join(format!("blocks/00/blk_{ID}_1_5000"));
    let mut content = fs::read(&path).unwrap();
    *content.last_mut().unwrap() ^= 1;
    fs::write(&path, content).unwrap();
    assert_eq!(client.read(&a, 0..5000), Err(Status::ErrorChecksum));

    a.stream.order(Order::Replicate(Replicate {
        block: Some(block(5000)),
        targets: vec![b.address.clone()],
    }));
    let (mut reported, mut failed) = (false, false);
    a.stream.expect(|said| {
        reported |= matches!(&said, Said::BadReplica(bad) if bad.block == Some(block(5000)));
        failed |= matches!(said, Said::ReplicationFailed(_));
        (reported && failed).then_some(())
    });
    assert_eq!(client.read(&b, 0..1), Err(Status::Error));
}

#[test]
fn a_replica_that_was_open_at_a_restart_is_recovered() {
    let cluster = Cluster::new();
    let (node, mut client) = (cluster.start("a"), Client::new(&cluster));
    let (uuid, mut pipeline) = (node.address.uuid.clone(), client.create(&[&node]));
    pipeline.send(0..1000);
    cluster.stop(node);

    let node = cluster.start("a");
    let waiting =
        Replica { block: Some(block(1000)), state: ReplicaState::WaitingForRecovery.into() };
    assert_eq!((&node.address.uuid, &node.first_report), (&uuid, &vec![waiting]));
    node.stream
        .order(Order::BeginRecovery(BeginRecovery { block: Some(block(0)), recovery_id: 7 }));
    let begun =
        node.stream.expect(|said| if let Said::RecoveryBegun(it) = said { Some(it) } else { None });
    assert_eq!(begun.replica, Some(waiting));
    node.stream.order(Order::FinishRecovery(FinishRecovery {
        block_id: ID,
        recovery_id: 7,
        length: 900,
        copy_to_block_id: None,
    }));
    let finished = node
        .stream
        .expect(|said| if let Said::RecoveryFinished(it) = said { Some(it) } else { None });
    assert_eq!(finished.error, "");
    assert_eq!(Client { stamp: 7, ..client }.read(&node, 0..900).unwrap(), bytes(900));
}

#[test]
fn a_volume_neither_reports_to_nor_obeys_another_file_system() {
    let cluster = Cluster::new();
    let node = cluster.start("a");
    Client::new(&cluster).put(&[&node], 10);
    cluster.stop(node);

    let refused = cluster.try_start(cluster.conf("a").with(node::CLUSTER_ID, "CID-other"));
    assert!(refused.unwrap_err().to_string().contains("not of CID-other"));

    let _node = cluster.try_start(cluster.conf("a")).unwrap();
    let (impostor, _) = cluster.accept("BP-reformatted");
    impostor.order(Order::Delete(DeleteReplicas { blocks: vec![block(10)] }));
    let (rightful, _) = cluster.accept(POOL);
    let report =
        rightful.expect(|said| if let Said::FullReport(it) = said { Some(it) } else { None });
    assert_eq!(report.replicas.len(), 1);
}
