//! Joining files without moving data.

use std::collections::BTreeSet;

use super::Context;
use crate::error::refuse;
use crate::resolve::Intent;
use crate::{Access, Namespace, Result, Usage};

impl Namespace {
    pub(crate) fn concat(&mut self, cx: Context, target: &str, sources: &[String]) -> Result<()> {
        if sources.is_empty() {
            refuse!(IllegalArgument, "No sources given");
        }
        let resolved = self.resolve(cx.caller, target, Intent::Write)?;
        resolved.check(Access::WRITE)?;
        let slot = resolved.file()?.slot();
        if self.leases.contains_key(&slot) {
            refuse!(IllegalArgument, "concat: target file {target} is under construction");
        }
        let sources = sources
            .iter()
            .map(|source| self.check_source(cx, source, slot, target))
            .collect::<Result<Vec<_>>>()?;
        if BTreeSet::from_iter(&sources).len() < sources.len() {
            refuse!(IllegalArgument, "concat: at least two of the source files are the same");
        }
        let moved: Usage = sources.iter().map(|&source| self.usage_of(source)).sum();
        let space = moved.length.saturating_mul(self.attributes_of(slot).replication.into());
        self.check_quota(self.inodes[slot].parent, 0, space.saturating_sub(moved.space), None)?;

        let mut blocks = Vec::new();
        for source in sources {
            self.modify(source, |this| this.change_blocks(source, |list| blocks.append(list)));
            self.remove_inode(source, cx.time);
        }
        self.modify(slot, |this| {
            this.inodes[slot].modification_time = cx.time;
            blocks.iter().for_each(|&block| this.blocks.set_file(block, slot));
            this.change_blocks(slot, |list| list.append(&mut blocks));
        });
        Ok(())
    }

    fn check_source(
        &self,
        cx: Context,
        source: &str,
        target_slot: u32,
        target: &str,
    ) -> Result<u32> {
        let resolved = self.resolve(cx.caller, source, Intent::Write)?;
        resolved.check(Access::READ)?;
        resolved.check_removal()?;
        let slot = resolved.file()?.slot();
        if self.inodes[slot].parent != self.inodes[target_slot].parent {
            refuse!(
                IllegalArgument,
                "Source file {source} is not in the same directory with the target {target}"
            );
        }
        if self.is_in_snapshot(slot) {
            refuse!(Snapshot, "Concat: the source file {source} is in snapshot");
        }
        if slot == target_slot {
            refuse!(
                IllegalArgument,
                "concat: the src file {source} is the same with the target file {target}"
            );
        }
        if self.leases.contains_key(&slot) || self.blocks_of(slot).is_empty() {
            refuse!(
                IllegalArgument,
                "concat: source file {source} is invalid or empty or underConstruction"
            );
        }
        let (size, most) =
            (self.attributes_of(slot).block_size, self.attributes_of(target_slot).block_size);
        if size > most {
            refuse!(
                IllegalArgument,
                "concat: source file {source} has preferred block size {size} which is greater than the target \
                 file's preferred block size {most}"
            );
        }
        Ok(slot)
    }
}
