//! Writes the snapshots' undo records as the live tree changes.
//! [`history`](crate::store::history) has the model.

use std::sync::Arc;

use crate::store::history::{EntryKey, Frozen, FrozenContent, History, Way};
use crate::{InodeId, Namespace, Usage};

/// Where a change is recorded: in the history of the directory `top`, for the snapshots up to `until`.
#[derive(Clone, Copy)]
pub(crate) struct Cover {
    pub top: u32,
    pub until: u32,
}

impl Namespace {
    /// The directory, at or above `slot`, that has snapshots.
    pub(crate) fn covering(&self, slot: u32) -> Option<u32> {
        self.cover(slot).map(|cover| cover.top)
    }

    fn cover(&self, slot: u32) -> Option<Cover> {
        if self.histories.is_empty() {
            return None;
        }
        self.lineage(slot)
            .find_map(|top| Some(Cover { top, until: self.histories.get(&top)?.latest()? }))
    }

    /// Whether the inode was in the tree when the latest snapshot above it was taken.
    pub(crate) fn is_in_snapshot(&self, slot: u32) -> bool {
        self.cover(slot).is_some_and(|cover| match self.record(cover, slot) {
            Some(record) => record.is_some(),
            None => !self.is_crossing(Way::In, self.id_of(slot), cover.top, cover.until),
        })
    }

    /// Records the inode as it is, unless the latest snapshot has a record of it already.
    pub(crate) fn preserve(&mut self, slot: u32) {
        self.catch_up(slot);
        if let Some(cover) = self.cover(slot) {
            self.preserve_under(cover, slot);
        }
    }

    /// Notes that `child`, whose parent has been preserved, was just linked or unlinked.
    pub(crate) fn record_entry(&mut self, child: u32, linked: bool) {
        if let Some(cover) = self.cover(self.inodes[child].parent) {
            self.record_entry_under(cover, child, linked);
        }
    }

    /// Notes that a tree has come from nowhere, or from outside the directory that now covers it.
    pub(crate) fn record_arrival(&mut self, root: u32) {
        let Some(cover) = self.cover(root) else { return };
        if self.is_large(root) {
            return self.begin_crossing(Way::In, cover, root);
        }
        for slot in self.subtree(root) {
            self.arrive(cover, slot);
            if slot != root {
                self.record_entry_under(cover, slot, true);
            }
        }
    }

    /// Records all of a tree, because what happens to it next will not be recorded.
    pub(crate) fn record_departure(&mut self, root: u32) {
        let Some(cover) = self.cover(root) else { return };
        if self.is_large(root) {
            return self.begin_crossing(Way::Out, cover, root);
        }
        let mut retained = Usage::NONE;
        // Children go first, while it is still known whether their parent is in any snapshot.
        for slot in self.subtree(root).into_iter().rev() {
            if slot != root {
                self.record_entry_under(cover, slot, false);
            }
            if !self.is_newcomer(cover, slot) {
                retained = retained + self.depart(cover, slot);
                continue;
            }
            // An inode that came after the snapshot leaves no trace.
            while let Some(freed) = self.discard(cover, self.id_of(slot)) {
                retained = retained - freed;
            }
        }
        self.retain(cover.top, retained);
    }

    /// Marks an inode as absent from the snapshots that have no record of it.
    pub(crate) fn arrive(&mut self, Cover { top, until }: Cover, slot: u32) {
        let id = self.id_of(slot);
        if let Some(history) = self.history_mut(top)
            && history.inodes.get(&id, until).is_none()
        {
            history.inodes.insert(id, until, None);
        }
    }

    /// Marks an inode as gone, and returns what that adds to the retained usage.
    pub(crate) fn depart(&mut self, cover: Cover, slot: u32) -> Usage {
        self.preserve_under(cover, slot);
        self.mark_departed(cover, self.id_of(slot))
    }

    pub(crate) fn mark_departed(&mut self, cover: Cover, id: InodeId) -> Usage {
        let history = Arc::make_mut(&mut self.histories).get_mut(&cover.top);
        match history.and_then(|history| history.inodes.get_mut(&id, cover.until)) {
            Some(Some(frozen)) if !frozen.departed => {
                frozen.departed = true;
                frozen.usage(&self.attributes)
            }
            _ => Usage::NONE,
        }
    }

    /// Drops a record, if there is one, and returns what that takes from the retained usage.
    pub(crate) fn discard(&mut self, cover: Cover, id: InodeId) -> Option<Usage> {
        let Some(frozen) = self.history_mut(cover.top)?.inodes.remove(&id, cover.until)? else {
            return Some(Usage::NONE);
        };
        let freed = if frozen.departed { frozen.usage(&self.attributes) } else { Usage::NONE };
        self.thaw(frozen);
        Some(freed)
    }

    /// Lets go of what a record holds.
    pub(crate) fn thaw(&mut self, frozen: Frozen) {
        self.attributes.release(frozen.attributes);
        if let FrozenContent::File(blocks) = &frozen.content {
            blocks.iter().for_each(|&(block, _)| self.blocks.unpin(block));
        }
    }

    pub(crate) fn history_mut(&mut self, top: u32) -> Option<&mut History> {
        Arc::make_mut(&mut self.histories).get_mut(&top)
    }

    pub(crate) fn retain(&mut self, top: u32, change: Usage) {
        if let Some(history) = self.history_mut(top) {
            history.retained = history.retained + change;
            self.charge(top, change);
        }
    }

    /// The inode's name in its directory.
    pub(crate) fn entry_of(&self, slot: u32) -> EntryKey {
        EntryKey::new(self.id_of(self.inodes[slot].parent), self.name_of(slot))
    }

    fn record_entry_under(&mut self, Cover { top, until }: Cover, child: u32, linked: bool) {
        let (key, id) = (self.entry_of(child), self.id_of(child));
        let (before, now) = if linked { (None, Some(id)) } else { (Some(id), None) };
        let Some(history) = self.history_mut(top) else { return };
        if history.came_after(key.directory, until) {
            return;
        }
        match history.entries.get(&key, until).map(|version| version.value) {
            None => history.entries.insert(key, until, before),
            // Later records are those of deleted snapshots, and must not take this one's place.
            Some(then) if then == now => while history.entries.remove(&key, until).is_some() {},
            Some(_) => {}
        }
    }

    fn record(&self, cover: Cover, slot: u32) -> Option<&Option<Frozen>> {
        Some(&self.histories.get(&cover.top)?.inodes.get(&self.id_of(slot), cover.until)?.value)
    }

    fn is_newcomer(&self, cover: Cover, slot: u32) -> bool {
        matches!(self.record(cover, slot), Some(None))
    }

    fn preserve_under(&mut self, cover: Cover, slot: u32) {
        if self.record(cover, slot).is_none() {
            let (id, frozen) = (self.id_of(slot), self.freeze(slot));
            if let Some(history) = self.history_mut(cover.top) {
                history.inodes.insert(id, cover.until, Some(frozen));
            }
        }
    }

    fn freeze(&mut self, slot: u32) -> Frozen {
        let inode = self.inodes[slot];
        self.attributes.retain(inode.attributes);
        let content = if let Some(directory) = self.directory(slot) {
            FrozenContent::Directory(directory.children.len())
        } else {
            let lengths =
                self.blocks_of(slot).iter().map(|&block| (block, self.blocks.get(block).length));
            let blocks: Box<[_]> = lengths.filter(|&(_, length)| length > 0).collect();
            let replication = self.attributes_of(slot).replication;
            blocks.iter().for_each(|&(block, _)| self.blocks.pin(block, replication));
            FrozenContent::File(blocks)
        };
        Frozen {
            parent: self.id_of(inode.parent),
            name: self.name_of(slot).into(),
            modification_time: inode.modification_time,
            access_time: inode.access_time,
            attributes: inode.attributes,
            content,
            departed: false,
        }
    }
}
