//! Copying a replica to another DataNode: to restore a block's replication, or to bring a DataNode
//! into a pipeline.
//!
//! A copy is a write whose packets are not acknowledged. A second response says, at the end,
//! whether the target has it durably.

use howdah_hadoop_wire::proto::hdfs::op_write_block_proto::BlockConstructionStage as Stage;
use howdah_hadoop_wire::proto::hdfs::{
    BaseHeaderProto, ClientOperationHeaderProto, OpTransferBlockProto, OpWriteBlockProto, Status,
};
use howdah_hadoop_wire::transfer::{Checksum, PacketReader};

use super::{Failure, Peer, Target, read, success, verify};
use crate::node::Node;
use crate::storage::Reader;

pub(super) fn is_copy(op: &OpWriteBlockProto) -> bool {
    matches!(op.stage(), Stage::TransferRbw | Stage::TransferFinalized)
}

/// A client asks for a copy on the DataNodes that it is adding to its pipeline.
pub(super) fn serve_transfer(
    node: &Node,
    peer: &mut Peer,
    op: &OpTransferBlockProto,
) -> Result<(), Failure> {
    let block = &op.header.base_header.block;
    let reader = node.store.read(block.block_id, block.generation_stamp)?;
    op.targets.iter().try_for_each(|target| send_copy(node, &reader, &Target::from(&target.id)))?;
    Ok(peer.answer(&success())?)
}

/// Returns once the target has the replica on disk.
pub fn send_copy(node: &Node, reader: &Reader, target: &Target) -> Result<(), Failure> {
    let block = node.extended(reader.block());
    let base_header = BaseHeaderProto { token: Some(node.access.copy_token(&block).into()), block };
    let stage = if reader.is_finalized() { Stage::TransferFinalized } else { Stage::TransferRbw };
    let op = OpWriteBlockProto {
        header: ClientOperationHeaderProto { base_header, client_name: String::new() },
        stage: stage.into(),
        requested_checksum: reader.checksum().into(),
        ..Default::default()
    };
    let stream = target.open(node, op)?;
    let whole = 0..reader.block().length;
    let outcome =
        match read::send_packets(node, &stream, reader, whole, reader.checksum(), Vec::new()) {
            // A target that hung up may have said why.
            Err(Failure::Connection(error)) => {
                target.expect_success(&stream).and(Err(target.unreachable(error)))
            }
            sent => sent.and_then(|()| target.expect_success(&stream)),
        };
    if let Err(Failure::Downstream { status: Status::ErrorChecksum, .. }) = outcome {
        // The disk or the network is to blame. A scan tells which, and reports the former.
        reader.scan(|_| Ok(()))?;
    }
    outcome
}

pub(super) fn receive(node: &Node, peer: &mut Peer, op: &OpWriteBlockProto) -> Result<(), Failure> {
    let block = &op.header.base_header.block;
    let checksum = Checksum::try_from(op.requested_checksum)?;
    let mut writer = node.store.receive_copy(block.block_id, block.generation_stamp, checksum)?;
    peer.answer(&success())?;
    peer.answered = false;
    let mut packets = PacketReader::default();
    loop {
        let packet = packets.read(&mut peer.input)?;
        verify(&packet, checksum)?;
        writer.write(packet.header.offset, packet.data, Some((checksum, packet.sums)))?;
        node.metrics.written_bytes.inc_by(packet.data.len() as u64);
        if packet.header.last {
            break;
        }
    }
    match op.stage() {
        Stage::TransferRbw => writer.keep_open()?,
        _ => writer.finalize(block.num_bytes(), true)?,
    }
    Ok(peer.answer(&success())?)
}
