//! Calls that look at names and blocks.

use howdah_hadoop_wire::proto::hdfs::*;
use howdah_hadoop_wire::token::AccessMode;
use howdah_hadoop_wire::{RemoteError, exception};
use howdah_namespace::Operation;
use howdah_platform::clock::now_millis;

use super::context::{in_safe_mode, refused};
use super::{Context, Result, convert};
use crate::safe_mode::Reason;
use crate::state::State;

/// Hadoop's "no quota" is -1 in an unsigned field.
const NO_QUOTA: u64 = u64::MAX;
/// The most inodes that a summary looks at while changes wait: about a millisecond's worth.
const QUICK_SUMMARY: u64 = 10_000;

fn lacks_locations(file: &LocatedBlocksProto) -> bool {
    file.blocks.iter().any(|block| block.locs.is_empty())
}

pub(super) fn status_lacks_locations(status: &HdfsFileStatusProto) -> bool {
    status.locations.as_ref().is_some_and(lacks_locations)
}

impl Context<'_> {
    /// Just after a start, a block without locations is not missing but not yet reported.
    pub(super) async fn once_reported<T>(
        &self,
        path: &str,
        look: impl Fn(&State) -> Result<T>,
        is_lacking: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let is_starting = |safe_mode| matches!(safe_mode, Some(Reason::Starting { .. }));
        let was_starting = is_starting(self.node.condition().safe_mode);
        let found = look(&self.node.state.read())?;
        if !was_starting || !is_lacking(&found) {
            return Ok(found);
        }
        let safe_mode =
            self.after_start(|condition| !is_starting(condition.safe_mode)).await.safe_mode;
        let found = look(&self.node.state.read())?;
        match safe_mode {
            Some(reason) if is_starting(safe_mode) && is_lacking(&found) => {
                Err(in_safe_mode(&format!("locate the blocks of {path}"), reason))
            }
            _ => Ok(found),
        }
    }

    pub async fn get_block_locations(
        &self,
        request: GetBlockLocationsRequestProto,
    ) -> Result<GetBlockLocationsResponseProto> {
        let GetBlockLocationsRequestProto { src, offset, length } = request;
        for (what, value) in [("offset", offset), ("length", length)] {
            if i64::try_from(value).is_err() {
                return Err(RemoteError::new(
                    exception::ILLEGAL_ARGUMENT,
                    format!("Negative {what} is not supported. File: {src}"),
                ));
            }
        }
        let look = |state: &State| {
            let file = state
                .namespace
                .block_locations(&self.caller, &src, offset, length)
                .map_err(refused)?;
            Ok((
                self.located_blocks(state, &file, Some(AccessMode::Read)),
                self.is_access_time_stale(state, &src),
            ))
        };
        let (locations, is_stale) =
            self.once_reported(&src, look, |(file, _)| lacks_locations(file)).await?;
        if is_stale && self.node.condition().safe_mode.is_none() {
            // The read succeeds whether or not this does.
            let touch = Operation::SetTimes {
                path: src,
                modification_time: None,
                access_time: Some(now_millis()),
            };
            let _ = Box::pin(self.node.operate(touch)).await;
        }
        Ok(GetBlockLocationsResponseProto { locations: Some(locations) })
    }

    fn is_access_time_stale(&self, state: &State, path: &str) -> bool {
        let precision = self.node.settings.access_time_precision.as_millis() as u64;
        let accessed =
            || Some(state.namespace.file_info(&self.caller, path, false).ok()??.access_time);
        precision > 0
            && accessed().is_some_and(|accessed| now_millis().saturating_sub(accessed) > precision)
            && !path.split('/').any(|name| name == ".snapshot")
    }

    pub async fn get_located_file_info(
        &self,
        request: GetLocatedFileInfoRequestProto,
    ) -> Result<GetLocatedFileInfoResponseProto> {
        let access = request.need_block_token().then_some(AccessMode::Read);
        let look = |state: &State| {
            let found =
                state.namespace.file_info(&self.caller, request.src(), true).map_err(refused)?;
            Ok(found.map(|found| self.located_status(state, found, access)))
        };
        let fs = self
            .once_reported(request.src(), look, |found| found.iter().any(status_lacks_locations))
            .await?;
        Ok(GetLocatedFileInfoResponseProto { fs })
    }

    fn status(&self, path: &str) -> Result<Option<HdfsFileStatusProto>> {
        Ok(self
            .query(|namespace, caller| namespace.file_info(caller, path, false))?
            .map(convert::status))
    }

    pub fn get_file_info(
        &self,
        request: GetFileInfoRequestProto,
    ) -> Result<GetFileInfoResponseProto> {
        Ok(GetFileInfoResponseProto { fs: self.status(&request.src)? })
    }

    pub fn get_file_link_info(
        &self,
        request: GetFileLinkInfoRequestProto,
    ) -> Result<GetFileLinkInfoResponseProto> {
        Ok(GetFileLinkInfoResponseProto { fs: self.status(&request.src)? })
    }

    pub fn get_server_defaults(
        &self,
        _: GetServerDefaultsRequestProto,
    ) -> Result<GetServerDefaultsResponseProto> {
        Ok(GetServerDefaultsResponseProto {
            server_defaults: self.node.settings.server_defaults.clone(),
        })
    }

    pub async fn get_content_summary(
        &self,
        request: GetContentSummaryRequestProto,
    ) -> Result<GetContentSummaryResponseProto> {
        let quick = self.query(|namespace, caller| {
            let is_quick = namespace.summary_effort(caller, &request.path) <= QUICK_SUMMARY;
            is_quick.then(|| namespace.content_summary(caller, &request.path)).transpose()
        })?;
        let found = match quick {
            Some(found) => found,
            None => {
                self.survey(move |namespace, caller| {
                    namespace.content_summary(caller, &request.path)
                })
                .await?
            }
        };
        let (usage, in_snapshots) = (found.usage, found.in_snapshots);
        let summary = ContentSummaryProto {
            length: usage.length,
            file_count: usage.files,
            directory_count: usage.directories,
            space_consumed: usage.space,
            quota: found.quota.names.unwrap_or(NO_QUOTA),
            space_quota: found.quota.space.unwrap_or(NO_QUOTA),
            snapshot_length: Some(in_snapshots.length),
            snapshot_file_count: Some(in_snapshots.files),
            snapshot_directory_count: Some(in_snapshots.directories),
            snapshot_space_consumed: Some(in_snapshots.space),
            erasure_coding_policy: Some(
                if usage.directories == 0 { "Replicated" } else { "" }.to_owned(),
            ),
        };
        Ok(GetContentSummaryResponseProto { summary })
    }

    pub async fn get_quota_usage(
        &self,
        request: GetQuotaUsageRequestProto,
    ) -> Result<GetQuotaUsageResponseProto> {
        let summary = self
            .get_content_summary(GetContentSummaryRequestProto { path: request.path })
            .await?
            .summary;
        let usage = QuotaUsageProto {
            file_and_directory_count: summary.file_count + summary.directory_count,
            quota: summary.quota,
            space_consumed: summary.space_consumed,
            space_quota: summary.space_quota,
        };
        Ok(GetQuotaUsageResponseProto { usage })
    }

    pub fn get_preferred_block_size(
        &self,
        request: GetPreferredBlockSizeRequestProto,
    ) -> Result<GetPreferredBlockSizeResponseProto> {
        let bsize = self
            .query(|namespace, caller| namespace.preferred_block_size(caller, &request.filename))?;
        Ok(GetPreferredBlockSizeResponseProto { bsize })
    }

    pub fn is_file_closed(
        &self,
        request: IsFileClosedRequestProto,
    ) -> Result<IsFileClosedResponseProto> {
        Ok(IsFileClosedResponseProto {
            result: self
                .query(|namespace, caller| namespace.is_file_closed(caller, &request.src))?,
        })
    }
}
