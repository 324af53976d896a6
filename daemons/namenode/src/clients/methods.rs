//! The table of calls.

use howdah_hadoop_wire::ipc::{Call, protocol};
use howdah_hadoop_wire::proto::common::{
    CancelDelegationTokenRequestProto, GetDelegationTokenRequestProto,
    GetGroupsForUserRequestProto, GetServiceStatusRequestProto, MonitorHealthRequestProto,
    RenewDelegationTokenRequestProto,
};
use howdah_hadoop_wire::proto::hdfs::*;
use howdah_hadoop_wire::{RemoteError, exception};
use prost::Message;

use super::{Context, Incoming, Result, features};
use crate::node::NameNode;

/// A command is logged before it is judged, so this bounds what a refused one can cost.
const MAX_ARGUMENT_BYTES: usize = 2 << 20;

/// Whether a standby answers for itself.
pub(super) fn is_about_this_name_node(call: &Incoming<'_>) -> bool {
    call.protocol == protocol::HA_SERVICE || call.method == HaServiceStateRequestProto::METHOD
}

fn argument<C: Call>(call: &Incoming<'_>) -> Result<C> {
    if call.protocol != C::PROTOCOL {
        return Err(features::no_such_method(call.protocol, call.method));
    }
    if call.argument.len() > MAX_ARGUMENT_BYTES {
        let message = format!(
            "the argument of {} is larger than the limit of {MAX_ARGUMENT_BYTES} bytes",
            call.method
        );
        return Err(RemoteError::new(exception::HADOOP_ILLEGAL_ARGUMENT, message));
    }
    C::decode_length_delimited(call.argument).map_err(|error| {
        RemoteError::new(
            exception::RPC_SERVER,
            format!("the argument of {} is malformed: {error}", call.method),
        )
    })
}

fn answer<C: Call>(response: Result<C::Response>) -> Result<Vec<u8>> {
    response.map(|response| response.encode_length_delimited_to_vec())
}

/// Calls that may wait are boxed, so that those which never do pay nothing for their size.
macro_rules! methods {
    (immediate { $($request:ty => $method:ident,)* } waiting { $($slow_request:ty => $slow_method:ident,)* }) => {
        pub(super) async fn run(node: &NameNode, call: &Incoming<'_>) -> Result<Vec<u8>> {
            let context = Context::new(node, call);
            match call.method {
                $(<$request>::METHOD => answer::<$request>(context.$method(argument::<$request>(call)?)),)*
                $(<$slow_request>::METHOD => {
                    let running = Box::pin(context.$slow_method(argument::<$slow_request>(call)?));
                    answer::<$slow_request>(running.await)
                })*
                GetListingRequestProto::METHOD => Box::pin(context.get_listing(argument(call)?)).await,
                method => Err(features::no_such_method(call.protocol, method)),
            }
        }
    };
}

methods! {
    immediate {
        GetFileInfoRequestProto => get_file_info,
        GetFileLinkInfoRequestProto => get_file_link_info,
        GetServerDefaultsRequestProto => get_server_defaults,
        GetPreferredBlockSizeRequestProto => get_preferred_block_size,
        IsFileClosedRequestProto => is_file_closed,

        RenewLeaseRequestProto => renew_lease,
        ReportBadBlocksRequestProto => report_bad_blocks,

        CheckAccessRequestProto => check_access,
        GetAclStatusRequestProto => get_acl_status,
        GetXAttrsRequestProto => get_xattrs,
        ListXAttrsRequestProto => list_xattrs,

        GetSnapshottableDirListingRequestProto => get_snapshottable_dir_listing,
        GetSnapshotListingRequestProto => get_snapshot_listing,

        GetFsStatusRequestProto => get_fs_stats,
        GetFsReplicatedBlockStatsRequestProto => get_replicated_block_stats,
        GetDatanodeReportRequestProto => get_datanode_report,
        GetDatanodeStorageReportRequestProto => get_datanode_storage_report,
        ListCorruptFileBlocksRequestProto => list_corrupt_file_blocks,
        ListOpenFilesRequestProto => list_open_files,
        RollEditsRequestProto => roll_edits,
        HaServiceStateRequestProto => get_ha_service_state,
        GetServiceStatusRequestProto => get_service_status,
        GetGroupsForUserRequestProto => get_groups_for_user,

        RenewDelegationTokenRequestProto => renew_delegation_token,
        CancelDelegationTokenRequestProto => cancel_delegation_token,
        SetErasureCodingPolicyRequestProto => set_erasure_coding_policy,
        GetStoragePolicyRequestProto => get_storage_policy,
        GetStoragePoliciesRequestProto => get_storage_policies,
        GetEnclosingRootRequestProto => get_enclosing_root,

        GetDelegationTokenRequestProto => nothing,
        GetEzForPathRequestProto => nothing,
        ListEncryptionZonesRequestProto => nothing,
        GetDataEncryptionKeyRequestProto => nothing,
        GetErasureCodingPolicyRequestProto => nothing,
        GetErasureCodingPoliciesRequestProto => nothing,
        UnsetErasureCodingPolicyRequestProto => nothing,
        GetFsEcBlockGroupStatsRequestProto => nothing,
        GetSlowDatanodeReportRequestProto => nothing,
        RefreshNodesRequestProto => nothing,
        MsyncRequestProto => nothing,
        MonitorHealthRequestProto => nothing,
    }
    waiting {
        GetBlockLocationsRequestProto => get_block_locations,
        GetLocatedFileInfoRequestProto => get_located_file_info,
        GetContentSummaryRequestProto => get_content_summary,
        GetQuotaUsageRequestProto => get_quota_usage,

        CreateRequestProto => create,
        AddBlockRequestProto => add_block,
        CompleteRequestProto => complete,
        AppendRequestProto => append,
        AbandonBlockRequestProto => abandon_block,
        GetAdditionalDatanodeRequestProto => get_additional_datanode,
        UpdateBlockForPipelineRequestProto => update_block_for_pipeline,
        UpdatePipelineRequestProto => update_pipeline,
        FsyncRequestProto => fsync,
        RecoverLeaseRequestProto => recover_lease,
        TruncateRequestProto => truncate,

        MkdirsRequestProto => mkdirs,
        DeleteRequestProto => delete,
        RenameRequestProto => rename,
        Rename2RequestProto => rename2,
        ConcatRequestProto => concat,
        SetPermissionRequestProto => set_permission,
        SetOwnerRequestProto => set_owner,
        SetTimesRequestProto => set_times,
        SetReplicationRequestProto => set_replication,
        SetQuotaRequestProto => set_quota,

        SetAclRequestProto => set_acl,
        ModifyAclEntriesRequestProto => modify_acl_entries,
        RemoveAclEntriesRequestProto => remove_acl_entries,
        RemoveDefaultAclRequestProto => remove_default_acl,
        RemoveAclRequestProto => remove_acl,
        SetXAttrRequestProto => set_xattr,
        RemoveXAttrRequestProto => remove_xattr,

        AllowSnapshotRequestProto => allow_snapshot,
        DisallowSnapshotRequestProto => disallow_snapshot,
        CreateSnapshotRequestProto => create_snapshot,
        RenameSnapshotRequestProto => rename_snapshot,
        DeleteSnapshotRequestProto => delete_snapshot,
        GetSnapshotDiffReportRequestProto => get_snapshot_diff_report,

        SetSafeModeRequestProto => set_safe_mode,
        SaveNamespaceRequestProto => save_namespace,
    }
}
