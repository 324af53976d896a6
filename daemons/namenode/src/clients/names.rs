//! Calls that change names, owners, times and quotas.

use howdah_hadoop_wire::proto::hdfs::*;
use howdah_hadoop_wire::{RemoteError, exception};
use howdah_namespace::{Mode, Operation, QuotaChange};

use super::context::flag;
use super::{Context, Result, convert, features};

fn quota_change(value: u64) -> Result<QuotaChange> {
    match value as i64 {
        i64::MAX => Ok(QuotaChange::Keep),
        -1 => Ok(QuotaChange::Clear),
        0.. => Ok(QuotaChange::Set(value)),
        negative => Err(RemoteError::new(
            exception::ILLEGAL_ARGUMENT,
            format!("Illegal value for a quota: {negative}"),
        )),
    }
}

impl Context<'_> {
    pub async fn mkdirs(&self, request: MkdirsRequestProto) -> Result<MkdirsResponseProto> {
        // Jobs make sure of directories that are there all the time, and that need not cost a sync.
        let found =
            self.query(|namespace, caller| namespace.file_info(caller, &request.src, false));
        let is_plain = !request.src.contains("/.") && !request.src.contains(':');
        if !(is_plain
            && self.node.condition().safe_mode.is_none()
            && matches!(found, Ok(Some(status)) if status.is_directory))
        {
            let mode = convert::create_mode(request.masked, request.unmasked);
            self.change(Operation::Mkdirs {
                path: request.src,
                mode,
                create_parent: request.create_parent,
            })
            .await?;
        }
        Ok(MkdirsResponseProto { result: true })
    }

    pub async fn delete(&self, request: DeleteRequestProto) -> Result<DeleteResponseProto> {
        let deleted = self
            .change_once(Operation::Delete { path: request.src, recursive: request.recursive })
            .await?;
        Ok(DeleteResponseProto { result: flag(deleted)? })
    }

    pub async fn rename(&self, request: RenameRequestProto) -> Result<RenameResponseProto> {
        let renamed = self
            .change_once(Operation::Rename { source: request.src, destination: request.dst })
            .await?;
        Ok(RenameResponseProto { result: flag(renamed)? })
    }

    pub async fn rename2(&self, request: Rename2RequestProto) -> Result<Rename2ResponseProto> {
        let (overwrite, to_trash) = (request.overwrite_dest, request.move_to_trash());
        self.change_once(Operation::Rename2 {
            source: request.src,
            destination: request.dst,
            overwrite,
            to_trash,
        })
        .await?;
        Ok(Rename2ResponseProto {})
    }

    pub async fn concat(&self, request: ConcatRequestProto) -> Result<ConcatResponseProto> {
        self.change_once(Operation::Concat { target: request.trg, sources: request.srcs }).await?;
        Ok(ConcatResponseProto {})
    }

    pub async fn set_permission(
        &self,
        request: SetPermissionRequestProto,
    ) -> Result<SetPermissionResponseProto> {
        self.change(Operation::SetPermission {
            path: request.src,
            mode: Mode::new(request.permission.perm),
        })
        .await?;
        Ok(SetPermissionResponseProto {})
    }

    pub async fn set_owner(&self, request: SetOwnerRequestProto) -> Result<SetOwnerResponseProto> {
        let [owner, group] =
            [request.username, request.groupname].map(|name| name.filter(|name| !name.is_empty()));
        self.change(Operation::SetOwner { path: request.src, owner, group }).await?;
        Ok(SetOwnerResponseProto {})
    }

    pub async fn set_times(&self, request: SetTimesRequestProto) -> Result<SetTimesResponseProto> {
        let [modification_time, access_time] =
            [request.mtime, request.atime].map(|time| i64::try_from(time).is_ok().then_some(time));
        self.change(Operation::SetTimes { path: request.src, modification_time, access_time })
            .await?;
        Ok(SetTimesResponseProto {})
    }

    pub async fn set_replication(
        &self,
        request: SetReplicationRequestProto,
    ) -> Result<SetReplicationResponseProto> {
        let is_file = self
            .change(Operation::SetReplication {
                path: request.src,
                replication: request.replication,
            })
            .await?;
        Ok(SetReplicationResponseProto { result: flag(is_file)? })
    }

    pub async fn set_quota(&self, request: SetQuotaRequestProto) -> Result<SetQuotaResponseProto> {
        if request.storage_type.is_some() {
            return Err(features::unsupported("quotas by storage type"));
        }
        let (names, space) =
            (quota_change(request.namespace_quota)?, quota_change(request.storagespace_quota)?);
        self.change(Operation::SetQuota { path: request.path, names, space }).await?;
        Ok(SetQuotaResponseProto {})
    }
}
