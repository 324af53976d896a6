//! Shortening a file.

use super::Context;
use super::lease::Purpose;
use crate::error::refuse;
use crate::resolve::Intent;
use crate::{Access, Namespace, Result, Writer};

impl Namespace {
    pub(crate) fn truncate(
        &mut self,
        cx: Context,
        path: &str,
        length: u64,
        writer: &Writer,
    ) -> Result<bool> {
        let resolved = self.resolve(cx.caller, path, Intent::Write)?;
        resolved.check(Access::WRITE)?;
        let slot = resolved.file()?.slot();
        let current = self.usage_of(slot).length;
        if self
            .last_block_of(slot)
            .and_then(|last| self.blocks.unfinished(last))
            .is_some_and(|state| state.truncating)
        {
            if length == current {
                return Ok(false);
            }
            refuse!(
                AlreadyBeingCreated,
                "{} {path} is being truncated.",
                Purpose::Truncate.failure(path, writer)
            );
        }
        self.require_closed(cx, Purpose::Truncate, slot, writer)?;
        if length > current {
            refuse!(
                IllegalArgument,
                "Cannot truncate to a larger file size. Current size: {current}, truncate size: {length}."
            );
        }
        if length == current {
            return Ok(true);
        }
        let kept: Vec<_> =
            self.node(slot).blocks().take_while(|block| block.offset < length).collect();
        let cut = kept
            .last()
            .map(|last| (last.block, length - last.offset))
            .filter(|(block, rest)| *rest < block.length);
        self.modify(slot, |this| {
            this.inodes[slot].modification_time = cx.time;
            this.drop_blocks(slot, kept.len());
            if let Some((block, rest)) = cut {
                let last = this.cut_last_block(slot, block.id.slot(), rest);
                this.begin_recovery(last, cx.time);
                this.grant_lease(cx, slot, writer);
            }
        });
        Ok(cut.is_none())
    }

    /// Gives the file a last block of `length` bytes: `block` itself, or a copy if it is pinned.
    fn cut_last_block(&mut self, slot: u32, block: u32, length: u64) -> u32 {
        let source = self.blocks.pin_of(block).map(|_| block);
        let last = if source.is_some() {
            self.blocks.pin(block, self.attributes_of(slot).replication);
            self.drop_blocks(slot, self.blocks_of(slot).len() - 1);
            let copy = self.blocks.allocate(slot, length);
            self.change_blocks(slot, |list| list.push(copy));
            copy
        } else {
            self.blocks.set_version(block, self.blocks.get(block).stamp, length);
            block
        };
        let state = self.blocks.unfinished_mut(last);
        (state.truncating, state.source) = (true, source);
        last
    }
}
