//! Quotas and content summaries.

use super::Context;
use crate::error::refuse;
use crate::node::Node;
use crate::resolve::Intent;
use crate::{Access, Caller, ContentSummary, Namespace, Quota, QuotaChange, Result, Usage};

impl Namespace {
    /// What a tree holds, and its quotas. The caller must be able to list all of it.
    pub fn content_summary(&self, caller: &Caller, path: &str) -> Result<ContentSummary> {
        let resolved = self.resolve(caller, path, Intent::Read)?;
        let Some(top) = resolved.target() else {
            refuse!(FileNotFound, "File does not exist: {}", resolved.path);
        };
        resolved.check_tree(Access::READ_EXECUTE)?;
        if top.epoch.is_some() {
            return Ok(ContentSummary {
                usage: add_up(top),
                in_snapshots: Usage::NONE,
                quota: Quota::default(),
            });
        }
        Ok(ContentSummary {
            usage: self.usage_of(top.slot()),
            in_snapshots: self
                .snapshottables_within(top.slot())
                .map(|(_, history)| history.retained)
                .sum(),
            quota: self.directory(top.slot()).map(|directory| directory.quota).unwrap_or_default(),
        })
    }

    /// About how many inodes [`content_summary`](Self::content_summary) may have to look at.
    pub fn summary_effort(&self, caller: &Caller, path: &str) -> u64 {
        let resolved = self.resolve(caller, path, Intent::Read).ok();
        let Some(top) = resolved.and_then(|resolved| resolved.target()) else { return 0 };
        match top.epoch {
            Some(_) if top.is_flat() => top.child_count().into(),
            // The directory's usage may leave out a tree that has just left it.
            Some(past) if self.crossings.iter().any(|it| it.top == past.top) => u64::MAX,
            Some(past) => self.usage_of(past.top).names(),
            None if caller.superuser || top.is_flat() => 0,
            None => self.usage_of(top.slot()).names(),
        }
    }

    pub(crate) fn set_quota(
        &mut self,
        cx: Context,
        path: &str,
        names: QuotaChange,
        space: QuotaChange,
    ) -> Result<()> {
        cx.require_superuser(match (names, space) {
            (QuotaChange::Clear, QuotaChange::Keep) => "clearQuota",
            (QuotaChange::Keep, QuotaChange::Clear) => "clearSpaceQuota",
            (_, QuotaChange::Keep) => "setQuota",
            _ => "setSpaceQuota",
        })?;
        let slot = self.resolve(cx.caller, path, Intent::Write)?.directory()?.slot();
        let Quota { names: old_names, space: old_space } = &mut self.directory_mut(slot).quota;
        for (quota, change) in [(old_names, names), (old_space, space)] {
            match change {
                QuotaChange::Keep => {}
                QuotaChange::Clear => *quota = None,
                QuotaChange::Set(limit) => *quota = Some(limit),
            }
        }
        Ok(())
    }

    /// Whether each replica of a file may take `bytes` more.
    pub(super) fn check_growth(&self, file: u32, bytes: u64) -> Result<()> {
        let space = bytes.saturating_mul(self.attributes_of(file).replication.into());
        self.check_quota(self.inodes[file].parent, 0, space, None)
    }

    /// Whether a directory and its ancestors have room. Those that hold `moved` already need none.
    pub(super) fn check_quota(
        &self,
        directory: u32,
        names: u64,
        space: u64,
        moved: Option<u32>,
    ) -> Result<()> {
        for (slot, directory) in
            self.lineage(directory).filter_map(|slot| Some((slot, self.directory(slot)?)))
        {
            if directory.quota == Quota::default()
                || moved.is_some_and(|moved| self.is_within(moved, slot))
            {
                continue;
            }
            if let Some((quota, count)) =
                exceeded(directory.quota.names, directory.usage.names(), names)
            {
                refuse!(
                    NameQuotaExceeded,
                    "The NameSpace quota (directories and files) of directory {} is exceeded: quota={quota} file count={count}",
                    self.full_path(slot)
                );
            }
            if let Some((quota, count)) =
                exceeded(directory.quota.space, directory.usage.space, space)
            {
                refuse!(
                    SpaceQuotaExceeded,
                    "The DiskSpace quota of {} is exceeded: quota = {quota} B = {} but diskspace consumed = {count} B = {}",
                    self.full_path(slot),
                    with_unit(quota),
                    with_unit(count)
                );
            }
        }
        Ok(())
    }
}

/// The quota and the total that would break it.
fn exceeded(quota: Option<u64>, used: u64, more: u64) -> Option<(u64, u64)> {
    let total = used.saturating_add(more);
    quota.filter(|&quota| more > 0 && total > quota).map(|quota| (quota, total))
}

fn add_up(top: Node) -> Usage {
    let (mut pending, mut sum) = (vec![top.id], top.own_usage());
    while let Some(directory) = pending.pop() {
        for child in top.peer(directory).children() {
            sum = sum + child.own_usage();
            pending.extend((child.child_count() > 0).then_some(child.id));
        }
    }
    sum
}

fn with_unit(bytes: u64) -> String {
    let power = bytes.max(1).ilog2() / 10;
    let (unit, name) =
        (1u64 << (power * 10), ["B", "KB", "MB", "GB", "TB", "PB", "EB"][power as usize]);
    if bytes.is_multiple_of(unit) {
        format!("{} {name}", bytes / unit)
    } else {
        format!("{:.2} {name}", bytes as f64 / unit as f64)
    }
}
