//! The block manager's types, to and from the messages that DataNodes exchange with it.

use howdah_cluster_rpc::hdfs::name_node_message::Kind as Told;
use howdah_cluster_rpc::hdfs::{self as proto, DataNodeAddress};
use howdah_namespace::{Block, BlockId};
use tonic::Status;

use crate::blocks::{Order, Registration, Replica, ReplicaState, Usage};

pub(super) fn tell(order: Order) -> Told {
    let message = |block: Block| proto::Block {
        id: block.id.0,
        generation_stamp: block.stamp,
        length: block.length,
    };
    match order {
        Order::Delete(blocks) => Told::Delete(proto::DeleteReplicas {
            blocks: blocks.into_iter().map(message).collect(),
        }),
        Order::Replicate { block, targets } => Told::Replicate(proto::Replicate {
            block: Some(message(block)),
            targets: targets.iter().map(address).collect(),
        }),
        Order::BeginRecovery { block, stamp } => Told::BeginRecovery(proto::BeginRecovery {
            block: Some(message(block)),
            recovery_id: stamp,
        }),
        Order::FinishRecovery { block, result } => Told::FinishRecovery(proto::FinishRecovery {
            block_id: block.0,
            recovery_id: result.stamp,
            length: result.length,
            copy_to_block_id: (result.id != block).then_some(result.id.0),
        }),
        Order::Check(block) => {
            Told::Replicate(proto::Replicate { block: Some(message(block)), targets: Vec::new() })
        }
        Order::ReleaseWriter(id) => Told::ReleaseWriter(proto::ReleaseWriter { block_id: id.0 }),
    }
}

pub(super) fn block(block: proto::Block) -> Block {
    Block { id: BlockId(block.id), stamp: block.generation_stamp, length: block.length }
}

pub(super) fn replica(replica: proto::Replica) -> Option<Replica> {
    let state = match proto::ReplicaState::try_from(replica.state) {
        Ok(proto::ReplicaState::Finalized) => ReplicaState::Finalized,
        Ok(proto::ReplicaState::BeingWritten) => ReplicaState::BeingWritten,
        Ok(proto::ReplicaState::WaitingForRecovery) => ReplicaState::WaitingForRecovery,
        Ok(proto::ReplicaState::UnderRecovery) | Err(_) => ReplicaState::UnderRecovery,
    };
    Some(Replica { block: block(replica.block?), state })
}

pub(super) fn usage(heartbeat: proto::Heartbeat) -> Usage {
    Usage {
        capacity: heartbeat.capacity_bytes,
        used: heartbeat.used_bytes,
        remaining: heartbeat.remaining_bytes,
        transfers: heartbeat.active_transfers,
    }
}

pub(super) fn registration(register: proto::Register) -> Result<Registration, Status> {
    let address = register.address.filter(|address| !address.uuid.is_empty());
    let DataNodeAddress {
        uuid,
        ip_address,
        host_name,
        transfer_port,
        http_port,
        ipc_port,
        storage_id,
    } = address.ok_or_else(|| Status::invalid_argument("a DataNode must give its UUID"))?;
    let proto::Register { topology_node, instance_name, .. } = register;
    Ok(Registration {
        uuid,
        storage_id,
        ip_address,
        host_name,
        transfer_port,
        http_port,
        ipc_port,
        topology_node,
        instance_name,
    })
}

pub(super) fn address(registration: &Registration) -> DataNodeAddress {
    let Registration {
        uuid,
        storage_id,
        ip_address,
        host_name,
        transfer_port,
        http_port,
        ipc_port,
        ..
    } = registration.clone();
    DataNodeAddress { uuid, ip_address, host_name, transfer_port, http_port, ipc_port, storage_id }
}
