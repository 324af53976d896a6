//! The block manager's view: blocks by id and by index.

use crate::{BlockId, BlockInfo, BlockState, Namespace};

impl Namespace {
    /// The block, if a file or a snapshot has it.
    pub fn block(&self, id: BlockId) -> Option<BlockInfo<'_>> {
        self.blocks.find(id).map(|slot| self.block_info(slot))
    }

    /// The block whose [`BlockId::index`] this is.
    pub fn block_at(&self, index: usize) -> Option<BlockInfo<'_>> {
        u32::try_from(index)
            .ok()
            .filter(|&slot| self.blocks.is_used(slot))
            .map(|slot| self.block_info(slot))
    }

    /// Every block, by index.
    pub fn blocks(&self) -> impl Iterator<Item = BlockInfo<'_>> {
        (0..self.block_slots()).filter_map(|index| self.block_at(index))
    }

    /// A bound on the indexes of blocks. It never shrinks.
    pub fn block_slots(&self) -> usize {
        self.blocks.slots()
    }

    /// The number of blocks.
    pub fn block_count(&self) -> u64 {
        self.blocks.count()
    }

    /// The number of blocks that are not complete.
    pub fn unfinished_block_count(&self) -> u64 {
        self.blocks.all_unfinished().len() as u64
    }

    /// Whether this namespace once had the block and dropped it, so that its replicas may go.
    ///
    /// A block that neither exists nor was removed is from a future that this state has not seen.
    pub fn was_removed(&self, id: BlockId) -> bool {
        self.blocks.was_removed(id)
    }

    /// The highest generation stamp that has been issued.
    pub fn last_stamp(&self) -> u64 {
        self.blocks.last_stamp()
    }

    pub(super) fn block_info(&self, slot: u32) -> BlockInfo<'_> {
        let (file, unfinished) = (self.blocks.file(slot), self.blocks.unfinished(slot));
        let for_file = file.map_or(0, |file| self.attributes_of(file).replication);
        BlockInfo {
            block: self.blocks.get(slot),
            state: match unfinished {
                None => BlockState::Complete,
                Some(state) if state.recovery.is_none() => BlockState::UnderConstruction,
                Some(_) => BlockState::UnderRecovery,
            },
            replication: for_file.max(self.blocks.pin_of(slot).map_or(0, |pin| pin.replication)),
            file: file.map(|file| self.id_of(file)),
            pipeline: unfinished.map_or(&[], |state| &state.pipeline),
        }
    }
}
