//! The calls of administrators: quotas, safe mode and reports.

use std::time::Duration;

use howdah_hadoop_wire::ipc::Call;
use howdah_hadoop_wire::proto::hdfs::{
    self as proto, DatanodeReportTypeProto, SafeModeActionProto, datanode_info_proto,
};

use super::{Hdfs, convert};
use crate::{Path, QuotaUsage, Result};

/// The settings that a NameNode offers its clients.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ServerDefaults {
    /// The size of a block.
    pub block_size: u64,
    /// The number of replicas.
    pub replication: u32,
    /// How long the trash keeps things. Unless it is zero, it overrides the client's setting.
    pub trash_interval: Duration,
}

/// A new limit for a directory. `None` removes the limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quota {
    /// On files and directories.
    Names(Option<u64>),
    /// On bytes, counting every replica.
    Space(Option<u64>),
}

/// What to do about safe mode.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SafeModeAction {
    /// Only ask.
    Get,
    /// Refuse changes from now on.
    Enter,
    /// Accept changes again.
    Leave,
    /// The same, even if DataNodes hold blocks that are newer than the namespace.
    ForceExit,
}

/// Which DataNodes to report on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DataNodeFilter {
    /// Every one that is known.
    All,
    /// Those that are in touch.
    Live,
    /// Those that have been silent for too long.
    Dead,
    /// Those that are handing over their blocks for good.
    Decommissioning,
    /// Those that are about to leave for a while.
    EnteringMaintenance,
    /// Those that have left for a while.
    InMaintenance,
}

/// What an administrator has asked of a DataNode.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AdminState {
    /// Nothing.
    InService,
    /// To hand over its blocks.
    Decommissioning,
    /// The same, and it has.
    Decommissioned,
    /// To prepare for a short absence.
    EnteringMaintenance,
    /// The same, and it is ready.
    InMaintenance,
}

/// A DataNode, as the NameNode last heard of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DataNodeReport {
    /// Its data-transfer address, as `ip:port`.
    pub name: String,
    /// Its host name.
    pub host: String,
    /// Its place in the network.
    pub rack: String,
    /// What has been asked of it.
    pub state: AdminState,
    /// Bytes on its volumes.
    pub capacity: u64,
    /// Bytes that replicas take.
    pub used: u64,
    /// Bytes that other files take.
    pub non_dfs_used: u64,
    /// Bytes that replicas may still take.
    pub remaining: u64,
    /// Transfers under way.
    pub transfers: u32,
    /// Its replicas.
    pub blocks: u32,
    /// When it was last heard from, in milliseconds since the epoch.
    pub last_contact: u64,
    /// When it last listed its replicas, or zero.
    pub last_block_report: u64,
}

/// How many blocks are in each kind of trouble.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BlockStats {
    /// With fewer replicas than they should have.
    pub under_replicated: u64,
    /// Of those, the ones that one more failure would lose.
    pub most_urgent: u64,
    /// With a corrupt replica.
    pub corrupt: u64,
    /// With no good replica.
    pub missing: u64,
    /// Of those, the ones that were meant to have only one.
    pub missing_with_one_replica: u64,
    /// Waiting to be deleted.
    pub pending_deletion: u64,
}

impl Hdfs {
    /// The NameNode's defaults, which are asked for once.
    pub fn server_defaults(&self) -> Result<ServerDefaults> {
        if let Some(defaults) = self.0.server_defaults.get() {
            return Ok(*defaults);
        }
        let reply = self.call(&proto::GetServerDefaultsRequestProto {})?.server_defaults;
        Ok(*self.0.server_defaults.get_or_init(|| ServerDefaults {
            block_size: reply.block_size,
            replication: reply.replication,
            trash_interval: Duration::from_secs(reply.trash_interval().saturating_mul(60)),
        }))
    }

    /// A directory's limits, and what counts against them.
    pub fn quota_usage(&self, path: &Path) -> Result<QuotaUsage> {
        let usage = self.call(&proto::GetQuotaUsageRequestProto { path: self.src(path)? })?.usage;
        Ok(QuotaUsage {
            names: usage.file_and_directory_count,
            name_quota: convert::quota(usage.quota),
            space_consumed: usage.space_consumed,
            space_quota: convert::quota(usage.space_quota),
        })
    }

    /// Sets or removes one of a directory's limits.
    pub fn set_quota(&self, directory: &Path, quota: Quota) -> Result<()> {
        const KEEP: u64 = i64::MAX as u64;
        const REMOVE: u64 = u64::MAX;
        let (namespace_quota, storagespace_quota) = match quota {
            Quota::Names(limit) => (limit.unwrap_or(REMOVE), KEEP),
            Quota::Space(limit) => (KEEP, limit.unwrap_or(REMOVE)),
        };
        let path = self.src(directory)?;
        let request = proto::SetQuotaRequestProto {
            path,
            namespace_quota,
            storagespace_quota,
            storage_type: None,
        };
        self.call(&request).map(drop)
    }

    /// Whether the active NameNode is in safe mode.
    pub fn is_in_safe_mode(&self) -> Result<bool> {
        let action = SafeModeActionProto::SafemodeGet as i32;
        Ok(self.call(&proto::SetSafeModeRequestProto { action, checked: Some(true) })?.result)
    }

    /// Acts on every NameNode. Gives each one's address, and whether it is then in safe mode.
    pub fn set_safe_mode(&self, action: SafeModeAction) -> Vec<(String, Result<bool>)> {
        let action = match action {
            SafeModeAction::Get => SafeModeActionProto::SafemodeGet,
            SafeModeAction::Enter => SafeModeActionProto::SafemodeEnter,
            SafeModeAction::Leave => SafeModeActionProto::SafemodeLeave,
            SafeModeAction::ForceExit => SafeModeActionProto::SafemodeForceExit,
        } as i32;
        self.call_each(&proto::SetSafeModeRequestProto { action, checked: Some(false) }, |reply| {
            reply.result
        })
    }

    /// Has every NameNode write a checkpoint. Gives each one's address, and whether it did.
    pub fn save_namespace(&self) -> Vec<(String, Result<bool>)> {
        self.call_each(&proto::SaveNamespaceRequestProto::default(), |reply| reply.saved())
    }

    fn call_each<C: Call>(
        &self,
        request: &C,
        answer: fn(C::Response) -> bool,
    ) -> Vec<(String, Result<bool>)> {
        self.0
            .name_nodes
            .call_each(request)
            .map(|(address, reply)| (address, reply.map(answer)))
            .collect()
    }

    /// Reports on DataNodes.
    pub fn data_nodes(&self, filter: DataNodeFilter) -> Result<Vec<DataNodeReport>> {
        let r#type = match filter {
            DataNodeFilter::All => DatanodeReportTypeProto::All,
            DataNodeFilter::Live => DatanodeReportTypeProto::Live,
            DataNodeFilter::Dead => DatanodeReportTypeProto::Dead,
            DataNodeFilter::Decommissioning => DatanodeReportTypeProto::Decommissioning,
            DataNodeFilter::EnteringMaintenance => DatanodeReportTypeProto::EnteringMaintenance,
            DataNodeFilter::InMaintenance => DatanodeReportTypeProto::InMaintenance,
        } as i32;
        Ok(self
            .call(&proto::GetDatanodeReportRequestProto { r#type })?
            .di
            .iter()
            .map(report)
            .collect())
    }

    /// Counts the blocks that are in trouble.
    pub fn block_stats(&self) -> Result<BlockStats> {
        let stats = self.call(&proto::GetFsReplicatedBlockStatsRequestProto {})?;
        Ok(BlockStats {
            under_replicated: stats.low_redundancy,
            most_urgent: stats.highest_prio_low_redundancy_blocks(),
            corrupt: stats.corrupt_blocks,
            missing: stats.missing_blocks,
            missing_with_one_replica: stats.missing_repl_one_blocks,
            pending_deletion: stats.pending_deletion_blocks,
        })
    }
}

pub(super) fn report(node: &proto::DatanodeInfoProto) -> DataNodeReport {
    DataNodeReport {
        name: convert::transfer_name(node),
        host: node.id.host_name.clone(),
        rack: node.location().to_owned(),
        state: match node.admin_state() {
            datanode_info_proto::AdminState::Normal => AdminState::InService,
            datanode_info_proto::AdminState::DecommissionInprogress => AdminState::Decommissioning,
            datanode_info_proto::AdminState::Decommissioned => AdminState::Decommissioned,
            datanode_info_proto::AdminState::EnteringMaintenance => AdminState::EnteringMaintenance,
            datanode_info_proto::AdminState::InMaintenance => AdminState::InMaintenance,
        },
        capacity: node.capacity(),
        used: node.dfs_used(),
        non_dfs_used: node.non_dfs_used(),
        remaining: node.remaining(),
        transfers: node.xceiver_count(),
        blocks: node.num_blocks(),
        last_contact: node.last_update(),
        last_block_report: node.last_block_report_time(),
    }
}
