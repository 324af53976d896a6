//! Taking inodes out of the tree, and freeing them.
//!
//! A small tree is freed at once. A large one is only cut off, and each [`Operation::Sweep`] then
//! frees some more of it, so that no one command holds up the others for long. Meanwhile nothing
//! finds it by path or by id, and only its blocks still show.
//!
//! [`Operation::Sweep`]: crate::Operation::Sweep

use std::cmp::Ordering;
use std::sync::Arc;

use crate::Namespace;
use crate::ids::GENERATIONS;
use crate::store::inode::{Inode, ROOT};

/// How many inodes, blocks or records one command deals with. It decides what a replay does, so it
/// is part of the log's format. The simulation's trees are small.
pub(crate) const STEP: u64 = if cfg!(test) { 2 } else { 10_000 };

impl Namespace {
    /// Whether a moved or deleted tree, or a deleted snapshot, still waits for an
    /// [`Operation::Sweep`](crate::Operation::Sweep).
    pub fn needs_sweeping(&self) -> bool {
        self.has_crossings() || !self.cut_off.is_empty() || self.needs_tidying()
    }

    /// Whether a tree is too large for one command to deal with.
    pub(crate) fn is_large(&self, top: u32) -> bool {
        self.usage_of(top).names() > STEP
    }

    /// Removes a tree in which no directory has snapshots.
    pub(crate) fn remove_inode(&mut self, top: u32, time: u64) {
        self.finish_crossings(None, Some(top));
        self.inode_count -= self.usage_of(top).names();
        self.record_departure(top);
        self.unlink(top, time);
        if !self.is_large(top) && self.free_tree(top) {
            return;
        }
        let tables = self.leases.keys().chain(self.histories.keys()).copied();
        for slot in tables.filter(|&slot| self.is_within(slot, top)).collect::<Vec<_>>() {
            self.catch_up(slot);
            self.empty_inode(slot);
        }
        // Its parent may go first, and every lineage must end at the root.
        self.inodes[top].parent = ROOT;
        Arc::make_mut(&mut self.cut_off).insert(top);
    }

    pub(crate) fn sweep(&mut self) {
        // Snapshots may still be reading a tree that has been cut off, so they come first.
        if self.has_crossings() {
            self.advance_crossing(0);
        } else if self.needs_tidying() {
            self.tidy();
        } else if let Some(&top) = self.cut_off.first()
            && self.free_tree(top)
        {
            Arc::make_mut(&mut self.cut_off).remove(&top);
        }
    }

    pub(crate) fn is_cut_off(&self, slot: u32) -> bool {
        !self.cut_off.is_empty() && self.lineage(slot).any(|slot| self.cut_off.contains(&slot))
    }

    /// Frees a step's worth, children before their parents, and says whether that was all.
    fn free_tree(&mut self, top: u32) -> bool {
        let (mut slot, mut work) = (top, 0);
        while work < STEP {
            while let Some(child) = self.directory(slot).and_then(|it| it.children.iter().next()) {
                slot = child;
            }
            let parent = self.inodes[slot].parent;
            work += self.blocks_of(slot).len().max(1) as u64;
            self.free_inode(slot);
            if slot == top {
                return true;
            }
            let siblings = &mut self.directory_mut(parent).children;
            siblings.remove(siblings.search(|_| Ordering::Greater).0);
            slot = parent;
        }
        false
    }

    /// Drops a file's blocks and lease, or a directory's leave to take snapshots.
    fn empty_inode(&mut self, slot: u32) {
        if !self.inodes[slot].is_directory() {
            self.drop_blocks(slot, 0);
            self.drop_lease(slot);
        } else if self.histories.contains_key(&slot) {
            Arc::make_mut(&mut self.histories).remove(&slot);
        }
    }

    fn free_inode(&mut self, slot: u32) {
        self.empty_inode(slot);
        let inode = self.inodes[slot];
        if inode.is_directory() {
            self.directories.remove(inode.content);
        }
        self.names.remove(inode.name());
        self.attributes.release(inode.attributes);
        let generation = inode.generation + 1;
        self.inodes[slot] = Inode { generation, ..Inode::default() };
        if generation < GENERATIONS {
            self.inodes.release(slot);
        }
    }
}
