//! Writes the snapshots' undo records as the live tree changes, and merges them when a snapshot
//! goes. [`history`](crate::store::history) has the model.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use crate::store::history::{Frozen, FrozenContent, History};
use crate::{InodeId, Namespace, Usage};

type Records = BTreeMap<InodeId, Option<Frozen>>;

impl Namespace {
    /// The directory, at or above `slot`, that has snapshots.
    pub(crate) fn covering(&self, slot: u32) -> Option<u32> {
        if self.histories.is_empty() {
            return None;
        }
        self.lineage(slot).find(|top| {
            self.histories.get(top).is_some_and(|history| !history.snapshots.is_empty())
        })
    }

    /// Whether the inode was in the tree when the latest snapshot above it was taken.
    pub(crate) fn is_in_snapshot(&self, slot: u32) -> bool {
        self.covering(slot).is_some_and(|top| !matches!(self.latest_record(top, slot), Some(None)))
    }

    /// Records the inode as it is, unless the latest snapshot has a record of it already.
    pub(crate) fn preserve(&mut self, slot: u32) {
        if let Some(top) = self.covering(slot) {
            self.preserve_under(top, slot);
        }
    }

    /// Notes that `child`, whose parent has been preserved, was just linked or unlinked.
    pub(crate) fn record_entry(&mut self, child: u32, linked: bool) {
        let parent = self.inodes[child].parent;
        let Some(top) = self.covering(parent) else { return };
        let (name, id, parent) =
            (self.name_of(child).to_vec(), self.id_of(child), self.id_of(parent));
        let (before, now) = if linked { (None, Some(id)) } else { (Some(id), None) };
        if let Some(records) = self.latest_records(top)
            && let Some(Some(Frozen {
                content: FrozenContent::Directory(entries),
                departed: false,
                ..
            })) = records.get_mut(&parent)
        {
            match entries.entry(name) {
                Entry::Vacant(entry) => drop(entry.insert(before)),
                Entry::Occupied(entry) if *entry.get() == now => drop(entry.remove()),
                Entry::Occupied(_) => {}
            }
        }
    }

    /// Notes that a tree has come from nowhere, or from outside the directory that now covers it.
    pub(crate) fn record_arrival(&mut self, slot: u32) {
        let Some(top) = self.covering(slot) else { return };
        let ids: Vec<_> = self.subtree(slot).into_iter().map(|slot| self.id_of(slot)).collect();
        if let Some(records) = self.latest_records(top) {
            for id in ids {
                records.entry(id).or_insert(None);
            }
        }
    }

    /// Makes the records of a tree whole, because what happens to it next will not be recorded.
    pub(crate) fn record_departure(&mut self, slot: u32) {
        let Some(top) = self.covering(slot) else { return };
        let mut retained = Usage::NONE;
        for slot in self.subtree(slot) {
            self.preserve_under(top, slot);
            let id = self.id_of(slot);
            // An inode that came after the snapshot leaves no trace.
            let Some(mut frozen) =
                self.latest_records(top).and_then(|records| records.remove(&id)).flatten()
            else {
                continue;
            };
            if !std::mem::replace(&mut frozen.departed, true) {
                if let (FrozenContent::Directory(entries), Some(live)) =
                    (&mut frozen.content, self.directory(slot))
                {
                    for child in live.children.iter() {
                        entries
                            .entry(self.name_of(child).to_vec())
                            .or_insert(Some(self.id_of(child)));
                    }
                }
                retained = retained + self.frozen_usage(&frozen);
            }
            self.put_record(top, id, frozen);
        }
        self.retain(top, retained);
    }

    /// Removes a snapshot. The one before it takes over the records that it was relying on.
    pub(crate) fn drop_snapshot(&mut self, top: u32, index: usize) {
        let Some(history) = self.history_mut(top) else { return };
        let mut snapshots = std::mem::take(&mut history.snapshots);
        let retained_before = history.retained;
        let records = Arc::unwrap_or_clone(snapshots.remove(index)).records;
        let (earlier, later) = snapshots.split_at_mut(index);
        let mut previous = earlier.last_mut().map(|snapshot| &mut Arc::make_mut(snapshot).records);
        for (id, record) in records {
            match previous.as_mut().map(|previous| previous.entry(id)) {
                Some(Entry::Vacant(entry)) => {
                    entry.insert(record);
                    continue;
                }
                Some(Entry::Occupied(mut entry)) => match (entry.get_mut(), &record) {
                    (Some(own), Some(record)) => own.absorb(record),
                    (None, _) => {
                        let is_live =
                            self.slot_of(id).is_some_and(|slot| self.is_within(slot, top));
                        if !is_live
                            && !later.iter().any(|snapshot| snapshot.records.contains_key(&id))
                        {
                            entry.remove();
                        }
                    }
                    (Some(_), None) => {}
                },
                None => {}
            }
            record.into_iter().for_each(|frozen| self.thaw(frozen));
        }
        let frozen = snapshots.iter().flat_map(|snapshot| snapshot.records.values().flatten());
        let retained: Usage =
            frozen.filter(|frozen| frozen.departed).map(|frozen| self.frozen_usage(frozen)).sum();
        if let Some(history) = self.history_mut(top) {
            history.snapshots = snapshots;
        }
        self.retain(top, retained - retained_before);
    }

    pub(crate) fn history_mut(&mut self, top: u32) -> Option<&mut History> {
        Arc::make_mut(&mut self.histories).get_mut(&top)
    }

    pub(crate) fn frozen_usage(&self, frozen: &Frozen) -> Usage {
        match &frozen.content {
            FrozenContent::Directory(_) => Usage::DIRECTORY,
            FrozenContent::File(blocks) => {
                let lengths = blocks.iter().map(|&(_, length)| (length, length));
                Usage::of_file(lengths, self.attributes.get(frozen.attributes).replication)
            }
        }
    }

    fn retain(&mut self, top: u32, change: Usage) {
        if let Some(history) = self.history_mut(top) {
            history.retained = history.retained + change;
            self.charge(top, change);
        }
    }

    fn latest_record(&self, top: u32, slot: u32) -> Option<&Option<Frozen>> {
        self.histories.get(&top)?.snapshots.last()?.records.get(&self.id_of(slot))
    }

    fn latest_records(&mut self, top: u32) -> Option<&mut Records> {
        Some(&mut Arc::make_mut(self.history_mut(top)?.snapshots.last_mut()?).records)
    }

    fn put_record(&mut self, top: u32, id: InodeId, frozen: Frozen) {
        if let Some(records) = self.latest_records(top) {
            records.insert(id, Some(frozen));
        }
    }

    fn preserve_under(&mut self, top: u32, slot: u32) {
        if self.latest_record(top, slot).is_none() {
            let frozen = self.freeze(slot);
            self.put_record(top, self.id_of(slot), frozen);
        }
    }

    fn freeze(&mut self, slot: u32) -> Frozen {
        let inode = self.inodes[slot];
        self.attributes.retain(inode.attributes);
        let content = if inode.is_directory() {
            FrozenContent::Directory(BTreeMap::new())
        } else {
            let lengths =
                self.blocks_of(slot).iter().map(|&block| (block, self.blocks.get(block).length));
            let blocks: Vec<_> = lengths.filter(|&(_, length)| length > 0).collect();
            let replication = self.attributes_of(slot).replication;
            blocks.iter().for_each(|&(block, _)| self.blocks.pin(block, replication));
            FrozenContent::File(blocks)
        };
        Frozen {
            parent: self.id_of(inode.parent),
            name: self.name_of(slot).to_vec(),
            modification_time: inode.modification_time,
            access_time: inode.access_time,
            attributes: inode.attributes,
            content,
            departed: false,
        }
    }

    fn thaw(&mut self, frozen: Frozen) {
        self.attributes.release(frozen.attributes);
        if let FrozenContent::File(blocks) = frozen.content {
            blocks.into_iter().for_each(|(block, _)| self.blocks.unpin(block));
        }
    }
}
