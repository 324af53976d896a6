//! Daemons that stop, replicas that rot, and clients that are set up wrongly.

use std::io::{Read, Write};

use howdah_hadoop_wire::token::Credentials;
use howdah_hdfs_client::{CreateOptions, Error, FileSystem, FileWriter, Hdfs, Identity, Path};

use crate::cluster::{BLOCK, Cluster, bytes};

fn file() -> Path {
    Path::plain("/tmp/f")
}

fn create(hdfs: &Hdfs, replication: u16) -> Box<dyn FileWriter> {
    hdfs.create(
        &file(),
        &CreateOptions { replication: Some(replication), ..CreateOptions::overwrite() },
    )
    .unwrap()
}

/// The addresses of the DataNodes that hold the first block.
fn holders(hdfs: &Hdfs) -> Vec<String> {
    hdfs.block_locations(&file(), 0, 1).unwrap().remove(0).names
}

#[test]
fn a_write_goes_on_without_any_one_datanode_of_its_pipeline() {
    for (victim, rest) in [(0, 2 * BLOCK), (1, 2 * BLOCK), (2, 2 * BLOCK), (0, 0), (2, 0)] {
        let mut cluster = Cluster::start(3);
        let (hdfs, data) = (cluster.client(), bytes(1000 + rest));
        let mut writer = create(&hdfs, 3);
        writer.write_all(&data[..1000]).unwrap();
        writer.hflush().unwrap();
        cluster.stop_data_node(&holders(&hdfs)[victim]);
        writer.write_all(&data[1000..]).unwrap();
        writer.close().unwrap();
        assert!(hdfs.read(&file()).unwrap() == data, "{victim}, {rest}");
    }
}

#[test]
fn a_replacement_datanode_gets_what_was_written_before_it_joined() {
    let mut cluster = Cluster::start(3);
    cluster.conf.set("dfs.client.block.write.replace-datanode-on-failure.policy", "ALWAYS");
    cluster.conf.set("dfs.client.block.write.replace-datanode-on-failure.best-effort", false);
    let (hdfs, data) = (cluster.client(), bytes(30_000));
    let mut writer = create(&hdfs, 2);
    writer.write_all(&data[..10_001]).unwrap();
    writer.hflush().unwrap();
    let first_two = holders(&hdfs);
    cluster.stop_data_node(&first_two[0]);
    writer.write_all(&data[10_001..]).unwrap();
    writer.close().unwrap();
    cluster.stop_data_node(&first_two[1]);
    assert!(hdfs.read(&file()).unwrap() == data);
}

#[test]
fn a_write_and_a_call_outlast_a_restart_of_the_namenode() {
    let mut cluster = Cluster::start(1);
    let (hdfs, data) = (cluster.client(), bytes(3 * BLOCK));
    let mut writer = create(&hdfs, 1);
    writer.write_all(&data[..BLOCK + 10]).unwrap();
    cluster.stop_name_node();
    std::thread::scope(|scope| {
        scope.spawn(|| hdfs.mkdirs(&Path::plain("/tmp/d")).unwrap());
        scope.spawn(|| writer.write_all(&data[BLOCK + 10..]).unwrap());
        cluster.start_name_node();
    });
    writer.close().unwrap();
    assert!(hdfs.read(&file()).unwrap() == data);
    assert!(hdfs.exists(&Path::plain("/tmp/d")).unwrap());
}

#[test]
fn a_reader_turns_to_another_replica_and_names_the_block_when_none_is_left() {
    let mut cluster = Cluster::start(2);
    cluster.conf.set("dfs.client.max.block.acquire.failures", 1);
    let (hdfs, data) = (cluster.client(), bytes(4 * BLOCK));
    hdfs.write(&file(), &CreateOptions::default(), &data).unwrap();
    let (nodes, reader, mut buffer) =
        (holders(&hdfs), hdfs.open(&file()).unwrap(), vec![0; data.len()]);
    cluster.stop_data_node(&nodes[0]);
    assert!(reader.read_at(0, &mut buffer).unwrap() == data.len() && buffer == data);
    cluster.stop_data_node(&nodes[1]);
    let error = reader.read_at(0, &mut buffer).unwrap_err();
    assert!(
        matches!(&error, Error::BlockMissing(message) if message.contains("file=/tmp/f")),
        "{error}"
    );
}

#[test]
fn corrupt_bytes_are_never_returned() {
    let cluster = Cluster::start(1);
    let (hdfs, data) = (cluster.client(), bytes(BLOCK));
    hdfs.write(&file(), &CreateOptions::default(), &data).unwrap();
    cluster.corrupt_replicas();
    let mut seen = Vec::new();
    let error = hdfs.open(&file()).unwrap().read_to_end(&mut seen).unwrap_err();
    assert!(matches!(error.into(), Error::Checksum(_) | Error::BlockMissing(_)));
    assert!(data.starts_with(&seen) && seen.len() < data.len());
}

#[test]
fn a_reader_never_continues_in_a_file_that_has_taken_its_name() {
    let mut cluster = Cluster::start(2);
    cluster.conf.set("dfs.client.max.block.acquire.failures", 1);
    let (hdfs, single) =
        (cluster.client(), CreateOptions { replication: Some(1), ..CreateOptions::overwrite() });
    hdfs.write(&file(), &single, b"old").unwrap();
    let reader = hdfs.open(&file()).unwrap();
    cluster.stop_data_node(&holders(&hdfs)[0]);
    hdfs.write(&file(), &single, b"new").unwrap();
    assert!(reader.read_at(0, &mut [0; 3]).is_err());
}

#[test]
fn a_writer_whose_file_was_deleted_cannot_close_it() {
    let cluster = Cluster::start(1);
    let hdfs = cluster.client();
    let mut writer = create(&hdfs, 1);
    writer.write_all(b"lost").unwrap();
    hdfs.delete(&file(), false).unwrap();
    assert!(writer.hflush().is_err());
    assert!(writer.close().is_err());
}

#[test]
fn a_token_works_at_an_address_that_it_does_not_name_and_no_token_is_explained() {
    let cluster = Cluster::start(0);
    let at_address = |identity| {
        Hdfs::new(&cluster.address(), &cluster.conf, &identity).unwrap().exists(&Path::root())
    };
    assert_eq!(at_address(cluster.identity()), Ok(true));
    let refusal = at_address(Identity::new("hadoop", Credentials::default()));
    assert!(
        matches!(refusal, Err(Error::Unauthenticated(message)) if message.contains("HADOOP_TOKEN_FILE_LOCATION"))
    );
}

#[test]
fn an_address_at_which_nothing_listens_is_named() {
    let mut cluster = Cluster::start(0);
    cluster.conf.set("howdah.client.failover.timeout", "50ms");
    cluster.stop_name_node();
    let error = cluster.client().exists(&Path::root()).unwrap_err();
    assert!(
        matches!(&error, Error::Unreachable(message) if message.contains(&cluster.address())),
        "{error}"
    );
}
