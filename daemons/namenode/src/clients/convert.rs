//! Statuses, blocks and DataNodes as Hadoop's messages.

use std::time::Instant;

use howdah_config::Authentication;
use howdah_hadoop_wire::proto::common::TokenProto;
use howdah_hadoop_wire::proto::hdfs::hdfs_file_status_proto::{FileType, Flags};
use howdah_hadoop_wire::proto::hdfs::*;
use howdah_hadoop_wire::token::{AccessMode, BlockTokenIdentifier};
use howdah_namespace::{Block, BlockId, CreateMode, FileBlock, FileBlocks, FileStatus, Mode};
use howdah_platform::clock::now_millis;

use super::Context;
use crate::blocks::{AdminState, Client, DataNode, Located, NodeIndex};
use crate::state::State;

/// Where clients before Hadoop 3 look for the presence of an ACL.
const ACL_BIT: u32 = 1 << 12;

pub(super) fn block(message: &ExtendedBlockProto) -> Block {
    Block {
        id: BlockId(message.block_id),
        stamp: message.generation_stamp,
        length: message.num_bytes(),
    }
}

pub(super) fn create_mode(
    masked: FsPermissionProto,
    unmasked: Option<FsPermissionProto>,
) -> CreateMode {
    CreateMode {
        masked: Mode::new(masked.perm),
        unmasked: unmasked.map(|unmasked| Mode::new(unmasked.perm)),
    }
}

pub(super) fn file_type(status: &FileStatus) -> FileType {
    if status.is_directory { FileType::IsDir } else { FileType::IsFile }
}

pub(super) fn permission(status: &FileStatus) -> u32 {
    u32::from(status.mode.bits()) | (ACL_BIT * u32::from(status.has_acl))
}

pub(super) fn flags(status: &FileStatus) -> u32 {
    (Flags::HasAcl as u32 * u32::from(status.has_acl))
        | (Flags::SnapshotEnabled as u32 * u32::from(status.snapshottable))
}

/// Without locations.
pub(super) fn status(status: FileStatus) -> HdfsFileStatusProto {
    HdfsFileStatusProto {
        file_type: file_type(&status).into(),
        permission: FsPermissionProto { perm: permission(&status) },
        flags: Some(flags(&status)),
        path: status.name.into_bytes(),
        length: status.length,
        owner: (*status.owner).to_owned(),
        group: (*status.group).to_owned(),
        modification_time: status.modification_time,
        access_time: status.access_time,
        block_replication: Some(status.replication.into()),
        blocksize: Some(status.block_size),
        locations: None,
        file_id: Some(status.id.0),
        children_num: Some(status.children as i32),
        storage_policy: Some(0),
    }
}

/// What a reader or writer needs. Its rack is the Kubernetes node.
pub(super) fn data_node(node: &DataNode) -> DatanodeInfoProto {
    let own = &node.registration;
    let id = DatanodeIdProto {
        ip_addr: own.ip_address.clone(),
        host_name: own.host_name.clone(),
        datanode_uuid: own.uuid.clone(),
        xfer_port: own.transfer_port,
        info_port: own.http_port,
        ipc_port: own.ipc_port,
        info_secure_port: None,
    };
    let admin_state = match node.admin_state() {
        AdminState::InService => None,
        AdminState::Decommissioning => {
            Some(datanode_info_proto::AdminState::DecommissionInprogress)
        }
        AdminState::Decommissioned => Some(datanode_info_proto::AdminState::Decommissioned),
    };
    DatanodeInfoProto {
        id,
        admin_state: admin_state.map(Into::into),
        location: Some(["/", &own.topology_node].concat()),
        ..Default::default()
    }
}

/// With its usage, for an administrator.
pub(super) fn data_node_report(node: &DataNode) -> DatanodeInfoProto {
    let (usage, now) = (node.usage, Instant::now());
    let millis =
        |time: Instant| now_millis().saturating_sub(now.duration_since(time).as_millis() as u64);
    DatanodeInfoProto {
        capacity: Some(usage.capacity),
        dfs_used: Some(usage.used),
        block_pool_used: Some(usage.used),
        remaining: Some(usage.remaining),
        non_dfs_used: Some(
            usage.capacity.saturating_sub(usage.used).saturating_sub(usage.remaining),
        ),
        xceiver_count: Some(usage.transfers),
        last_update: Some(millis(node.heard_at)),
        last_block_report_time: Some(millis(node.attached_at)),
        num_blocks: Some(node.replicas.try_into().unwrap_or(u32::MAX)),
        ..data_node(node)
    }
}

impl Context<'_> {
    pub fn client(&self) -> Client<'static> {
        Client { ip: self.ip, favoured: &[] }
    }

    /// With `access`, it carries a token for that.
    pub fn located_block(
        &self,
        state: &State,
        block: Block,
        offset: u64,
        holders: &[NodeIndex],
        access: Option<AccessMode>,
    ) -> LocatedBlockProto {
        let pool_id = state.ledger.block_pool_id().to_owned();
        let nodes = || holders.iter().map(|&holder| &state.blocks.nodes()[holder]);
        LocatedBlockProto {
            block_token: access
                .and_then(|mode| self.block_token(&pool_id, block, mode))
                .unwrap_or_default(),
            b: ExtendedBlockProto {
                pool_id,
                block_id: block.id.0,
                generation_stamp: block.stamp,
                num_bytes: Some(block.length),
            },
            offset,
            corrupt: false,
            locs: nodes().map(data_node).collect(),
            is_cached: vec![false; holders.len()],
            storage_types: vec![StorageTypeProto::Disk.into(); holders.len()],
            storage_i_ds: nodes().map(|node| node.registration.storage_id.clone()).collect(),
        }
    }

    fn block_token(&self, pool_id: &str, block: Block, mode: AccessMode) -> Option<TokenProto> {
        let node = self.node;
        (node.authenticator.mode() == Authentication::Token).then(|| {
            let claims = BlockTokenIdentifier {
                expiry_date: (now_millis() + node.settings.block_token_lifetime.as_millis() as u64)
                    as i64,
                key_id: 0,
                user: self.caller.user.clone(),
                pool_id: pool_id.to_owned(),
                block_id: block.id.0,
                stamp: block.stamp,
                modes: vec![mode],
            };
            node.block_key.sign(&claims).into()
        })
    }

    fn for_reading(
        &self,
        state: &State,
        placed: &FileBlock,
        access: Option<AccessMode>,
    ) -> LocatedBlockProto {
        let found = state.namespace.block(placed.block.id).map(|info| state.blocks.locate(info));
        let Located { mut holders, corrupt } = found.unwrap_or_default();
        state.blocks.nodes().sort_for_reading(&mut holders, self.client(), placed.block.id.0);
        LocatedBlockProto {
            corrupt,
            ..self.located_block(state, placed.block, placed.offset, &holders, access)
        }
    }

    pub fn located_blocks(
        &self,
        state: &State,
        file: &FileBlocks,
        access: Option<AccessMode>,
    ) -> LocatedBlocksProto {
        let blocks: Vec<_> =
            file.blocks.iter().map(|placed| self.for_reading(state, placed, access)).collect();
        let last_block = file.last.as_ref().map(|last| match blocks.last() {
            Some(located) if file.blocks.last() == Some(last) => located.clone(),
            _ => self.for_reading(state, last, access),
        });
        LocatedBlocksProto {
            file_length: file.length,
            under_construction: file.under_construction,
            is_last_block_complete: file.last.as_ref().is_some_and(|last| last.complete),
            blocks,
            last_block,
            ..Default::default()
        }
    }

    pub fn located_status(
        &self,
        state: &State,
        mut found: FileStatus,
        access: Option<AccessMode>,
    ) -> HdfsFileStatusProto {
        let locations = found.blocks.take().map(|file| self.located_blocks(state, &file, access));
        HdfsFileStatusProto { locations, ..status(found) }
    }
}
