//! Large trees that leave a directory with snapshots, or come into one.
//!
//! Every inode of such a tree needs a record. The move or the deletion takes effect at once, and
//! sweeps write the records a step at a time. Until they have, snapshots read a tree that left as
//! if it were still there, and do not see one that came. An inode that changes meanwhile is recorded
//! first, and a change to the tree's shape has all of it recorded first.

use crate::removal::STEP;
use crate::resolve::Intent;
use crate::store::history::{Crossing, Way};
use crate::undo::Cover;
use crate::{Caller, InodeId, Namespace, Operation, Usage};

impl Namespace {
    /// Whether a large tree that has moved, or has been deleted, still lacks some of its records.
    pub fn has_crossings(&self) -> bool {
        !self.crossings.is_empty()
    }

    /// Whether the operation might have to record the rest of a large tree that has just moved,
    /// which [`Operation::Sweep`]s would do without holding up other commands.
    pub fn should_sweep_before(&self, operation: &Operation) -> bool {
        if !self.has_crossings() {
            return false;
        }
        let (added, removed) = match operation {
            Operation::Mkdirs { path, .. } => (Some(path), None),
            Operation::Create(create) => (Some(&create.path), None),
            Operation::Concat { target, .. } => (Some(target), None),
            Operation::Delete { path, .. } => (None, Some(path)),
            Operation::Rename { source, destination }
            | Operation::Rename2 { source, destination, .. } => (Some(destination), Some(source)),
            _ => return false,
        };
        let anyone = Caller::superuser("");
        let resolve = |path: Option<&String>| self.resolve(&anyone, path?, Intent::Write).ok();
        let parent = resolve(added).map(|resolved| resolved.deepest().slot());
        let tree = resolve(removed).and_then(|resolved| Some(resolved.target()?.slot()));
        self.reshaped(parent, tree).is_some()
    }

    /// Begins the records of the tree at `root`, with that of its root.
    pub(crate) fn begin_crossing(&mut self, way: Way, Cover { top, until }: Cover, root: u32) {
        self.crossings.push(Crossing { way, top, until, root, recorded: root });
        self.catch_up(root);
    }

    /// Gives an inode that is about to change the records that sweeps have yet to give it.
    pub(crate) fn catch_up(&mut self, slot: u32) {
        for index in 0..self.crossings.len() {
            let crossing = self.crossings[index];
            if self.is_within(slot, crossing.root) {
                let retained = self.record_crossed(crossing, slot);
                self.retain(crossing.top, retained);
            }
        }
    }

    /// Finishes the crossings that a new entry in `parent`, or the removal of `tree`, would upset.
    pub(crate) fn finish_crossings(&mut self, parent: Option<u32>, tree: Option<u32>) {
        while let Some(index) = self.reshaped(parent, tree) {
            self.advance_crossing(index);
        }
    }

    /// A copy in which every tree that is coming into `top` has its records, if one lacks them here.
    pub(crate) fn with_arrivals_recorded(&self, top: u32) -> Option<Self> {
        let arrival =
            |it: &Self| it.crossings.iter().position(|it| it.way == Way::In && it.top == top);
        let mut copy = arrival(self).map(|_| self.clone())?;
        while let Some(index) = arrival(&copy) {
            copy.advance_crossing(index);
        }
        Some(copy)
    }

    /// Whether an inode is in a tree that crossed the edge of `top` after a snapshot, and may have
    /// no record of that.
    pub(crate) fn is_crossing(&self, way: Way, id: InodeId, top: u32, snapshot: u32) -> bool {
        self.crossings.iter().any(|crossing| {
            (crossing.way, crossing.top) == (way, top)
                && snapshot <= crossing.until
                && self.id_of(id.slot()) == id
                && self.is_within(id.slot(), crossing.root)
        })
    }

    pub(crate) fn advance_crossing(&mut self, index: usize) {
        let crossing @ Crossing { way, top, until, root, recorded } = self.crossings[index];
        let slots: Vec<_> = self.slots_after(root, recorded).take(STEP as usize).collect();
        let mut retained = Usage::NONE;
        for &slot in &slots {
            retained = retained + self.record_crossed(crossing, slot);
            let (key, id) = (self.entry_of(slot), self.id_of(slot));
            if let Some(history) = self.history_mut(top)
                && !history.came_after(key.directory, until)
                && history.entries.get(&key, until).is_none()
            {
                history.entries.insert(key, until, (way == Way::Out).then_some(id));
            }
        }
        self.retain(top, retained);
        if let Some(&slot) = slots.get(STEP as usize - 1) {
            self.crossings[index].recorded = slot;
        } else {
            self.crossings.remove(index);
            // Some of the records may have become needless.
            self.start_pruning(top);
        }
    }

    /// Returns what that adds to the retained usage.
    fn record_crossed(&mut self, crossing: Crossing, slot: u32) -> Usage {
        let cover = Cover { top: crossing.top, until: crossing.until };
        match crossing.way {
            Way::Out => self.depart(cover, slot),
            Way::In => {
                self.arrive(cover, slot);
                Usage::NONE
            }
        }
    }

    fn reshaped(&self, parent: Option<u32>, tree: Option<u32>) -> Option<usize> {
        self.crossings.iter().position(|&Crossing { root, .. }| {
            parent.into_iter().chain(tree).any(|slot| self.is_within(slot, root))
                || tree.is_some_and(|tree| self.is_within(root, tree))
        })
    }

    /// The inodes after `last` in the tree at `root`, with parents before their children.
    fn slots_after(&self, root: u32, last: u32) -> impl Iterator<Item = u32> {
        let above = self.lineage(last).take_while(|&slot| slot != root);
        let mut levels: Vec<_> = above
            .map(|slot| self.node(self.inodes[slot].parent).children_after(self.name_of(slot)))
            .collect();
        levels.reverse();
        levels.push(self.node(last).children_after(b""));
        std::iter::from_fn(move || {
            loop {
                if let Some(node) = levels.last_mut()?.next() {
                    levels.extend(node.is_directory().then(|| node.children_after(b"")));
                    return Some(node.slot());
                }
                levels.pop();
            }
        })
    }
}
