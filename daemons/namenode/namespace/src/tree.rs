//! The primitive changes to the live tree.
//!
//! None can fail or checks a rule. Each keeps directories' usage and the snapshots' records right,
//! so an operation that is built from them cannot forget either.

use std::sync::Arc;

use crate::store::attributes::Attributes;
use crate::store::children::Position;
use crate::store::inode::{Directory, Inode, Kind, ROOT};
use crate::store::names;
use crate::{InodeId, Namespace, Usage};

impl Namespace {
    pub(crate) fn id_of(&self, slot: u32) -> InodeId {
        InodeId::new(slot, self.inodes[slot].generation)
    }

    pub(crate) fn slot_of(&self, id: InodeId) -> Option<u32> {
        let slot = id.slot();
        let is_used = self.inodes.get(slot)?.kind != Kind::Vacant && self.id_of(slot) == id;
        (is_used && !self.is_cut_off(slot)).then_some(slot)
    }

    pub(crate) fn name_of(&self, slot: u32) -> &[u8] {
        self.names.get(self.inodes[slot].name())
    }

    pub(crate) fn attributes_of(&self, slot: u32) -> &Attributes {
        self.attributes.get(self.inodes[slot].attributes)
    }

    pub(crate) fn directory(&self, slot: u32) -> Option<&Directory> {
        let inode = &self.inodes[slot];
        inode.is_directory().then(|| &self.directories[inode.content])
    }

    /// `slot` is a directory's.
    pub(crate) fn directory_mut(&mut self, slot: u32) -> &mut Directory {
        &mut self.directories[self.inodes[slot].content]
    }

    /// `parent` is a directory's slot.
    pub(crate) fn search(&self, parent: u32, name: &[u8]) -> (Position, Option<u32>) {
        let children = &self.directories[self.inodes[parent].content].children;
        children.search(|child| names::compare(self.name_of(child), name))
    }

    /// The inode, its parent, and so on up to the root.
    pub(crate) fn lineage(&self, slot: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(slot), |&slot| (slot != ROOT).then(|| self.inodes[slot].parent))
    }

    /// Whether `slot` is `top` or below it.
    pub(crate) fn is_within(&self, slot: u32, top: u32) -> bool {
        self.lineage(slot).any(|ancestor| ancestor == top)
    }

    /// The inode and all below it, parents first. A list, because a tree can be too deep to recurse.
    pub(crate) fn subtree(&self, top: u32) -> Vec<u32> {
        let mut slots = vec![top];
        let mut next = 0;
        while let Some(&slot) = slots.get(next) {
            slots.extend(
                self.directory(slot).into_iter().flat_map(|directory| directory.children.iter()),
            );
            next += 1;
        }
        slots
    }

    pub(crate) fn full_path(&self, slot: u32) -> String {
        let below_root: Vec<_> = self.lineage(slot).filter(|&slot| slot != ROOT).collect();
        let parts: Vec<_> = below_root.iter().rev().map(|&slot| self.name_of(slot)).collect();
        format!("/{}", names::text(&parts.join(&b'/')))
    }

    /// Where a file or directory is now.
    pub fn path_of(&self, id: InodeId) -> Option<String> {
        self.slot_of(id).map(|slot| self.full_path(slot))
    }

    /// The slots of a file's blocks.
    pub(crate) fn blocks_of(&self, slot: u32) -> &[u32] {
        let inode = &self.inodes[slot];
        match inode.kind {
            Kind::OneBlock => std::slice::from_ref(&inode.content),
            Kind::ManyBlocks => &self.block_lists[inode.content],
            Kind::Vacant | Kind::EmptyFile | Kind::Directory => &[],
        }
    }

    pub(crate) fn last_block_of(&self, slot: u32) -> Option<u32> {
        self.blocks_of(slot).last().copied()
    }

    pub(crate) fn usage_of(&self, slot: u32) -> Usage {
        if let Some(directory) = self.directory(slot) {
            return directory.usage;
        }
        let attributes = self.attributes_of(slot);
        let unfinished =
            self.last_block_of(slot).filter(|&last| self.blocks.unfinished(last).is_some());
        let blocks = self.blocks_of(slot).iter().map(|&block| {
            let length = self.blocks.get(block).length;
            (length, if unfinished == Some(block) { attributes.block_size } else { length })
        });
        Usage::of_file(blocks, attributes.replication)
    }

    /// Adds to the usage of a directory and its ancestors.
    pub(crate) fn charge(&mut self, mut slot: u32, change: Usage) {
        if change == Usage::NONE {
            return;
        }
        loop {
            let directory = self.directory_mut(slot);
            directory.usage = directory.usage + change;
            if slot == ROOT {
                break;
            }
            slot = self.inodes[slot].parent;
        }
    }

    /// Changes an inode in place: its times, its attributes or a file's blocks.
    pub(crate) fn modify<T>(&mut self, slot: u32, change: impl FnOnce(&mut Self) -> T) -> T {
        self.preserve(slot);
        let before = self.usage_of(slot);
        let result = change(self);
        self.charge(self.inodes[slot].parent, self.usage_of(slot) - before);
        result
    }

    /// Moves the modification time forward.
    pub(crate) fn touch(&mut self, slot: u32, time: u64) {
        self.preserve(slot);
        let inode = &mut self.inodes[slot];
        inode.modification_time = inode.modification_time.max(time);
    }

    pub(crate) fn modify_attributes(&mut self, slot: u32, change: impl FnOnce(&mut Attributes)) {
        let mut attributes = self.attributes_of(slot).clone();
        change(&mut attributes);
        self.modify(slot, |this| {
            let new = this.attributes.intern(attributes);
            let old = std::mem::replace(&mut this.inodes[slot].attributes, new);
            this.attributes.release(old);
        });
    }

    /// Changes which blocks a file has. For use inside [`modify`](Self::modify).
    pub(crate) fn change_blocks<T>(
        &mut self,
        slot: u32,
        change: impl FnOnce(&mut Vec<u32>) -> T,
    ) -> T {
        let mut list = match self.inodes[slot].kind {
            Kind::ManyBlocks => self.block_lists.remove(self.inodes[slot].content),
            _ => self.blocks_of(slot).to_vec(),
        };
        let result = change(&mut list);
        let (kind, content) = match list[..] {
            [] => (Kind::EmptyFile, 0),
            [block] => (Kind::OneBlock, block),
            _ => (Kind::ManyBlocks, self.block_lists.insert(list)),
        };
        let inode = &mut self.inodes[slot];
        (inode.kind, inode.content) = (kind, content);
        result
    }

    /// Drops the blocks after the first `keep`. For use inside [`modify`](Self::modify).
    pub(crate) fn drop_blocks(&mut self, slot: u32, keep: usize) {
        for block in self.change_blocks(slot, |list| list.split_off(keep)) {
            self.blocks.disown(block);
            self.recover_orphan(block);
        }
    }

    /// An inode that is in no directory yet.
    pub(crate) fn allocate_inode(
        &mut self,
        name: &str,
        attributes: Attributes,
        is_directory: bool,
        time: u64,
    ) -> u32 {
        let slot = self.inodes.allocate();
        let mut inode = Inode {
            modification_time: time,
            generation: self.inodes[slot].generation,
            attributes: self.attributes.intern(attributes),
            ..Inode::default()
        };
        inode.set_name(self.names.insert(name.as_bytes()));
        if is_directory {
            inode.kind = Kind::Directory;
            inode.content = self
                .directories
                .insert(Directory { usage: Usage::DIRECTORY, ..Directory::default() });
        } else {
            (inode.kind, inode.access_time) = (Kind::EmptyFile, time);
        }
        self.inodes[slot] = inode;
        self.inode_count += 1;
        slot
    }

    /// Adds an empty file or directory under a name that is free.
    pub(crate) fn add_inode(
        &mut self,
        parent: u32,
        name: &str,
        attributes: Attributes,
        is_directory: bool,
        time: u64,
    ) -> u32 {
        self.finish_crossings(Some(parent), None);
        let slot = self.allocate_inode(name, attributes, is_directory, time);
        self.link(parent, slot, time);
        self.record_arrival(slot);
        slot
    }

    /// Moves a tree to a name that is free, and not within it.
    pub(crate) fn move_inode(&mut self, slot: u32, parent: u32, name: &str, time: u64) {
        self.finish_crossings(Some(parent), Some(slot));
        let crosses = self.covering(slot) != self.covering(parent);
        if crosses {
            self.record_departure(slot);
        } else {
            self.preserve(slot);
        }
        self.unlink(slot, time);
        self.names.remove(self.inodes[slot].name());
        let name = self.names.insert(name.as_bytes());
        self.inodes[slot].set_name(name);
        self.link(parent, slot, time);
        if crosses {
            self.record_arrival(slot);
        }
    }

    pub(crate) fn drop_lease(&mut self, slot: u32) {
        if self.leases.contains_key(&slot) {
            Arc::make_mut(&mut self.leases).remove(&slot);
        }
    }

    fn link(&mut self, parent: u32, slot: u32, time: u64) {
        self.touch(parent, time);
        self.inodes[slot].parent = parent;
        let (position, _) = self.search(parent, self.name_of(slot));
        self.directory_mut(parent).children.insert(position, slot);
        self.record_entry(slot, true);
        self.charge(parent, self.usage_of(slot));
    }

    pub(crate) fn unlink(&mut self, slot: u32, time: u64) {
        let parent = self.inodes[slot].parent;
        self.touch(parent, time);
        let (position, _) = self.search(parent, self.name_of(slot));
        self.directory_mut(parent).children.remove(position);
        self.record_entry(slot, false);
        self.charge(parent, Usage::NONE - self.usage_of(slot));
    }
}
