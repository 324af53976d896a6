//! The checksum of a block's first bytes, from which clients make a file's checksum.

use howdah_hadoop_wire::proto::hdfs::{
    BlockChecksumOptionsProto, BlockOpResponseProto, ChecksumTypeProto, OpBlockChecksumProto,
    OpBlockChecksumResponseProto,
};
use howdah_hadoop_wire::transfer::BlockDigest;

use super::{Failure, Peer, success};
use crate::node::Node;

pub(super) fn serve(
    node: &Node,
    peer: &mut Peer,
    op: &OpBlockChecksumProto,
) -> Result<(), Failure> {
    let block = &op.header.block;
    let mut reader = node.store.read(block.block_id, block.generation_stamp)?;
    let checksum = reader.checksum();
    // Hadoop counts the whole replica's chunks here, however few bytes were asked for.
    let crc_per_block = reader.block().length.div_ceil(checksum.chunk_len() as u64);
    reader.limit(block.num_bytes())?;
    let kind = op.block_checksum_options.unwrap_or_default().block_checksum_type();
    let (mut digest, mut sums) = (BlockDigest::new(kind, checksum), Vec::new());
    for span in reader.spans(u64::MAX) {
        sums.clear();
        reader.read_sums(&span, &mut sums)?;
        digest.update(&sums, span.end - span.start);
    }
    let response = OpBlockChecksumResponseProto {
        bytes_per_crc: checksum.chunk_len() as u32,
        crc_per_block,
        block_checksum: digest.finish(),
        crc_type: Some(ChecksumTypeProto::from(checksum.kind()).into()),
        block_checksum_options: Some(BlockChecksumOptionsProto {
            block_checksum_type: Some(kind.into()),
        }),
    };
    Ok(peer.answer(&BlockOpResponseProto { checksum_response: Some(response), ..success() })?)
}
