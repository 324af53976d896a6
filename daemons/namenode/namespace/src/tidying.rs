//! Dropping the records that only deleted snapshots read. That work grows with the tree, so it is
//! done a step at a time, and no one command holds up the others.

use crate::removal::STEP;
use crate::store::history::{EntryKey, History, Pruning};
use crate::undo::Cover;
use crate::{InodeId, Namespace, Usage};

impl Namespace {
    pub(crate) fn needs_tidying(&self) -> bool {
        !self.abandoned.is_empty() || self.unpruned().is_some()
    }

    /// Does a step of whatever is left. No crossing is under way.
    pub(crate) fn tidy(&mut self) {
        match self.unpruned() {
            Some(top) => self.prune(top),
            None => self.thaw_abandoned(),
        }
    }

    fn unpruned(&self) -> Option<u32> {
        self.histories.iter().find(|(_, history)| history.pruning.is_some()).map(|(&top, _)| top)
    }

    pub(crate) fn start_pruning(&mut self, top: u32) {
        if let Some(history) = self.history_mut(top) {
            history.pruning = Some(Pruning::START);
        }
    }

    /// Takes a snapshot off its directory's list, and does the first step of the rest.
    pub(crate) fn drop_snapshot(&mut self, top: u32, index: usize) {
        let Some(history) = self.history_mut(top) else { return };
        history.snapshots.remove(index);
        if !history.snapshots.is_empty() {
            self.start_pruning(top);
            if self.crossings.iter().all(|crossing| crossing.top != top) {
                self.prune(top);
            }
            return;
        }
        // The directory may be deleted next, so what is left to do must not depend on it.
        let History { inodes, retained, .. } = std::mem::take(history);
        self.charge(top, Usage::NONE - retained);
        self.crossings.retain(|crossing| crossing.top != top);
        self.abandoned.push(inodes);
        self.thaw_abandoned();
    }

    fn thaw_abandoned(&mut self) {
        let Some(mut records) = self.abandoned.pop() else { return };
        for _ in 0..STEP {
            let Some(record) = records.pop() else { return };
            record.into_iter().for_each(|frozen| self.thaw(frozen));
        }
        self.abandoned.push(records);
    }

    /// Whether the inode is now at or below `top`.
    pub(crate) fn is_inside(&self, id: InodeId, top: u32) -> bool {
        self.slot_of(id).is_some_and(|slot| self.is_within(slot, top))
    }

    fn prune(&mut self, top: u32) {
        let mut budget = STEP;
        let mut next = self.history_mut(top).and_then(|history| history.pruning.take());
        if let Some(Pruning::Inodes(from)) = next {
            next = Some(match self.prune_inodes(top, from, &mut budget) {
                Some(id) => Pruning::Inodes(id),
                None => Pruning::Entries(EntryKey::new(InodeId(0), b"")),
            });
        }
        if let Some(Pruning::Entries(from)) = &next {
            next = self.prune_entries(top, from, &mut budget).map(Pruning::Entries);
        }
        if let Some(history) = self.history_mut(top) {
            history.pruning = next;
        }
    }

    fn prune_inodes(&mut self, top: u32, from: InodeId, budget: &mut u64) -> Option<InodeId> {
        let history = &self.histories[&top];
        let (needless, next) = history.inodes.needless(
            &from,
            budget,
            |_, ids| history.has_snapshot(ids),
            |&id, record| record.is_none() && !self.is_inside(id, top),
        );
        let mut retained = Usage::NONE;
        for (id, until) in needless {
            let freed = self.discard(Cover { top, until }, id).unwrap_or(Usage::NONE);
            retained = retained - freed;
            // The record before it, if there is one, is now the last that the inode left.
            if freed != Usage::NONE
                && let Some(until) =
                    self.histories[&top].inodes.before(&id, until).map(|it| it.until)
            {
                retained = retained + self.mark_departed(Cover { top, until }, id);
            }
        }
        self.retain(top, retained);
        next
    }

    fn prune_entries(&mut self, top: u32, from: &EntryKey, budget: &mut u64) -> Option<EntryKey> {
        let present = |key: &EntryKey| {
            let directory = self.is_inside(key.directory, top).then(|| key.directory.slot())?;
            Some(self.id_of(self.search(directory, &key.name()).1?))
        };
        let history = &self.histories[&top];
        let (needless, next) = history.entries.needless(
            from,
            budget,
            |key, ids| history.has_snapshot(ids) && history.has_frozen(key.directory),
            |key, &id| id == present(key),
        );
        let entries = &mut self.history_mut(top)?.entries;
        for (key, until) in needless {
            entries.remove(&key, until);
        }
        next
    }
}
