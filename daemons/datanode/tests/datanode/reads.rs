use howdah_hadoop_wire::proto::hdfs::op_write_block_proto::BlockConstructionStage as Stage;
use howdah_hadoop_wire::proto::hdfs::{
    BlockChecksumOptionsProto, BlockChecksumTypeProto, OpBlockChecksumProto, Status,
};
use howdah_hadoop_wire::token::{AccessMode, Token};
use howdah_hadoop_wire::transfer::{ChecksumKind, Op};
use howdah_hadoop_wire::{exception, ipc};

use crate::client::{Client, ID, ask, bytes};
use crate::cluster::Cluster;

const LENGTH: usize = 1_100_001;

#[test]
fn any_range_is_read_and_one_past_the_end_or_of_a_newer_stamp_is_refused() {
    let cluster = Cluster::new();
    let (node, mut client, all) = (cluster.start("a"), Client::new(&cluster), bytes(LENGTH));
    client.put(&[&node], LENGTH);
    for range in [0..1, 511..513, 70_000..135_536, 1_040_000..1_041_000, LENGTH - 1..LENGTH] {
        assert!(client.read(&node, range.clone()).unwrap() == all[range]);
    }
    assert_eq!(client.read(&node, 0..LENGTH + 1), Err(Status::Error));
    assert_eq!(client.read(&node, 1..usize::MAX), Err(Status::Error));
    assert_eq!(Client { stamp: 2, ..client }.read(&node, 0..1), Err(Status::Error));
}

#[test]
fn the_checksum_of_any_prefix_is_the_crc_of_its_bytes() {
    let cluster = Cluster::new();
    let (node, mut client) = (cluster.start("a"), Client::new(&cluster));
    client.put(&[&node], LENGTH);
    for length in [1, 512, 1000, LENGTH] {
        let options = BlockChecksumOptionsProto {
            block_checksum_type: Some(BlockChecksumTypeProto::CompositeCrc.into()),
        };
        let op = OpBlockChecksumProto {
            header: client.header(length).base_header,
            block_checksum_options: Some(options),
        };
        let response = ask(&node.address, Op::BlockChecksum(op)).1.checksum_response.unwrap();
        assert_eq!(response.block_checksum, ChecksumKind::Crc32c.crc(&bytes(length)).to_be_bytes());
    }
}

#[test]
fn a_block_is_closed_to_those_without_its_token() {
    let cluster = Cluster::new();
    let (node, mut owner) = (cluster.start("a"), Client::new(&cluster));
    let missing = owner.visible_length(&node);
    assert!(
        matches!(missing, Err(ipc::Error::Remote(error)) if error.is(exception::REPLICA_NOT_FOUND))
    );
    owner.put(&[&node], 10);

    let other_block = cluster.token(ID + 1, &[AccessMode::Read]);
    let other_cluster = Cluster::new().token(ID, &[AccessMode::Read]);
    for token in [Token::default(), other_block, other_cluster] {
        let stranger = Client { token, ..owner };
        assert_eq!(stranger.read(&node, 0..10), Err(Status::ErrorAccessToken));
        assert!(matches!(stranger.visible_length(&node), Err(ipc::Error::Remote(_))));
    }
    let mut reader = Client { token: cluster.token(ID, &[AccessMode::Read]), ..owner };
    let append = reader.open(&[&node.address], Stage::PipelineSetupAppend, 10..10);
    assert_eq!(append.unwrap_err().status(), Status::ErrorAccessToken);
    let replace = owner.open(&[&node.address], Stage::TransferFinalized, 0..0);
    assert_eq!(replace.unwrap_err().status(), Status::ErrorAccessToken);
}
