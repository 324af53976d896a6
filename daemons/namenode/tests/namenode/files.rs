//! Writing, reading and changing files.

use std::io::Write;

use howdah_config::keys::{client, hdfs, node};
use howdah_hadoop_wire::proto::hdfs::*;
use howdah_hadoop_wire::{exception, ipc};
use howdah_hdfs_client::CreateOptions;

use crate::cluster::{BLOCK, Cluster, bytes, eventually, path, put};

#[test]
fn a_file_of_several_blocks_is_put_listed_read_renamed_and_deleted() {
    let cluster = Cluster::new();
    let _daemons = cluster.start(2);
    let (fs, data) = (cluster.fs("hadoop"), bytes(3 * BLOCK + 17));
    put(&*fs, "/input/a", &data);
    let listed = fs.list(&path("/input")).unwrap();
    assert_eq!(listed.iter().map(|status| status.len).collect::<Vec<_>>(), [data.len() as u64]);
    assert!(fs.rename(&path("/input/a"), &path("/input/b")).unwrap());
    assert_eq!(fs.read(&path("/input/b")).unwrap(), data);
    eventually(|| {
        let blocks = fs.block_locations(&path("/input/b"), 0, u64::MAX >> 1).unwrap();
        blocks.len() == 4 && blocks.iter().all(|block| block.racks.len() == 2)
    });
    assert!(fs.delete(&path("/input"), true).unwrap());
    eventually(|| cluster.replicas(0).is_empty() && cluster.replicas(1).is_empty());
}

#[test]
fn blocks_of_one_replica_are_spread_evenly() {
    let mut cluster = Cluster::new();
    cluster.conf.set(client::REPLICATION, 1).set(node::TOPOLOGY_NODE, "${howdah.instance.name}");
    let _daemons = cluster.start(2);
    put(&*cluster.fs("hadoop"), "/a", &bytes(10 * BLOCK));
    assert!([0, 1].iter().all(|&number| (4..=6).contains(&cluster.replicas(number).len())));
}

#[test]
fn appending_and_truncating_leave_a_snapshot_as_it_was() {
    let cluster = Cluster::new();
    let _daemons = cluster.start(2);
    let (fs, file, data) = (cluster.fs("hdfs"), path("/d/a"), bytes(BLOCK + 3000));
    put(&*fs, "/d/a", &data[..BLOCK + 1000]);
    let mut writer = fs.append(&file).unwrap();
    writer.write_all(&data[BLOCK + 1000..]).unwrap();
    writer.close().unwrap();
    let (rpc, snapshot_root) = (cluster.rpc(0, "hdfs"), "/d".to_owned());
    rpc.call(&AllowSnapshotRequestProto { snapshot_root: snapshot_root.clone() }).unwrap();
    let taken =
        rpc.call(&CreateSnapshotRequestProto { snapshot_root, snapshot_name: None }).unwrap();
    // The first cut needs a copy of the block, and the second is made in place.
    for length in [BLOCK + 2000, BLOCK + 7] {
        assert!(!fs.truncate(&file, length as u64).unwrap());
        eventually(|| rpc.call(&IsFileClosedRequestProto { src: "/d/a".into() }).unwrap().result);
        assert_eq!(fs.read(&file).unwrap(), data[..length]);
    }
    assert_eq!(fs.read(&path(&format!("{}/a", taken.snapshot_path))).unwrap(), data);
}

#[test]
fn recovering_a_lease_keeps_what_was_flushed_and_shuts_the_writer_out() {
    let cluster = Cluster::new();
    let _daemons = cluster.start(2);
    let (fs, data) = (cluster.fs("hadoop"), bytes(BLOCK + 700));
    let mut writer = fs.create(&path("/log"), &CreateOptions::default()).unwrap();
    writer.write_all(&data).unwrap();
    writer.hflush().unwrap();
    let rpc = cluster.rpc(0, "hadoop");
    assert!(
        !rpc.call(&RecoverLeaseRequestProto { src: "/log".into(), client_name: "other".into() })
            .unwrap()
            .result
    );
    eventually(|| rpc.call(&IsFileClosedRequestProto { src: "/log".into() }).unwrap().result);
    assert!(writer.write_all(b"late").is_err() || writer.close().is_err());
    assert_eq!(fs.read(&path("/log")).unwrap(), data);
}

#[test]
fn the_file_of_a_writer_that_never_reached_a_data_node_is_closed_at_the_hard_limit() {
    let mut cluster = Cluster::new();
    let (name_node, _data_nodes) = cluster.start(2);
    let (rpc, src, client_name) = (cluster.rpc(0, "hadoop"), "/a".to_owned(), "gone".to_owned());
    let create = CreateRequestProto {
        src: src.clone(),
        client_name: client_name.clone(),
        ..create_request()
    };
    rpc.call(&create).unwrap();
    rpc.call(&AddBlockRequestProto { src: src.clone(), client_name, ..Default::default() })
        .unwrap();
    drop(name_node);
    cluster.conf.set(hdfs::LEASE_HARD_LIMIT, "100ms");
    let _name_node = cluster.name_node(0);
    cluster.await_status(0, |status| status.blocks == 0);
    assert!(cluster.rpc(0, "hadoop").call(&IsFileClosedRequestProto { src }).unwrap().result);
}

pub fn create_request() -> CreateRequestProto {
    let masked = FsPermissionProto { perm: 0o644 };
    CreateRequestProto {
        masked,
        create_flag: 1,
        replication: 2,
        block_size: BLOCK as u64,
        ..Default::default()
    }
}

pub fn class<T: std::fmt::Debug>(result: Result<T, ipc::Error>) -> String {
    match result {
        Err(ipc::Error::Remote(error)) => error.class.into_owned(),
        other => panic!("not refused: {other:?}"),
    }
}

#[test]
fn a_listing_with_locations_is_paged_by_replicas_and_a_huge_argument_is_refused() {
    let mut cluster = Cluster::new();
    cluster.conf.set(hdfs::LISTING_LIMIT, 3);
    let _daemons = cluster.start(1);
    let (fs, rpc) = (cluster.fs("hadoop"), cluster.rpc(0, "hadoop"));
    (0..4).for_each(|number| put(&*fs, &format!("/d/{number}"), &bytes(BLOCK + 1)));
    let page = |need_location| {
        let request =
            GetListingRequestProto { src: "/d".into(), start_after: Vec::new(), need_location };
        let page = rpc.call(&request).unwrap().dir_list.unwrap();
        (page.partial_listing.len(), page.remaining_entries)
    };
    assert_eq!([page(false), page(true)], [(3, 1), (1, 3)]);
    assert_eq!(fs.list_located(&path("/d")).unwrap().len(), 4);
    let huge = DeleteRequestProto { src: "a".repeat(3 << 20), recursive: false };
    assert_eq!(class(rpc.call(&huge)), exception::HADOOP_ILLEGAL_ARGUMENT);
}

#[test]
fn erasure_coding_is_refused_as_unsupported() {
    let cluster = Cluster::new();
    let _daemons = cluster.start(0);
    let rpc = cluster.rpc(0, "hdfs");
    let policy = |name: &str| SetErasureCodingPolicyRequestProto {
        src: "/".into(),
        ec_policy_name: Some(name.into()),
    };
    assert_eq!(class(rpc.call(&policy("RS-6-3-1024k"))), exception::UNSUPPORTED_OPERATION);
    rpc.call(&policy("replication")).unwrap();
}

#[test]
fn the_emptier_deletes_what_has_been_in_the_trash_for_the_interval() {
    let mut cluster = Cluster::new();
    cluster.conf.set(client::TRASH_INTERVAL, 0.02);
    let _daemons = cluster.start(0);
    let fs = cluster.fs("hadoop");
    fs.mkdirs(&path("/user/hadoop/.Trash/Current/old")).unwrap();
    eventually(|| fs.list(&path("/user/hadoop/.Trash")).unwrap().is_empty());
}
