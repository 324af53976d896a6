//! The differences between two states of a snapshottable tree.
//!
//! Only inodes and names with an undo record between the two can differ, so nothing else is looked at.

use std::ops::Range;

use crate::error::{error, refuse};
use crate::node::{Epoch, Node, Past};
use crate::path::DOT_SNAPSHOT;
use crate::resolve::Intent;
use crate::store::history::{EntryKey, History};
use crate::store::names;
use crate::{Access, Caller, Difference, InodeId, Namespace, Result};

impl Namespace {
    /// What changed at or below `path` from one snapshot to another. An empty name is the present.
    pub fn snapshot_diff(
        &self,
        caller: &Caller,
        path: &str,
        from: &str,
        to: &str,
    ) -> Result<Vec<Difference>> {
        // A path that is barred, or is a file, fails as it would on the way into a snapshot.
        self.resolve(caller, &format!("{path}/{DOT_SNAPSHOT}"), Intent::Read)?;
        let resolved = self.resolve(caller, path, Intent::Read)?;
        let deepest = Some(resolved.deepest()).filter(|node| node.epoch.is_none());
        let Some(top) = deepest.and_then(|node| self.snapshottable_above(node.slot())) else {
            refuse!(
                Snapshot,
                "The path {path} is neither snapshottable nor under a snapshot root!"
            );
        };
        let scope = resolved.directory()?;
        let (history, top_path) = (&self.histories[&top], self.full_path(top));
        let position = |name: &str| match name {
            "" => Ok(history.snapshots.len()),
            _ => history.position(name).ok_or_else(|| {
                error!(
                    Snapshot,
                    "Cannot find the snapshot of directory {top_path} with name {name}"
                )
            }),
        };
        let (first, second) = (position(from)?, position(to)?);
        let [earlier, later] = [first.min(second), first.max(second)].map(|index| Side {
            namespace: self,
            top,
            scope,
            name: history.snapshots.get(index).map(|snapshot| &*snapshot.name),
            epoch: history.snapshots.get(index).map(|it| Past { history, top, snapshot: it.id }),
        });
        earlier.check_readable(caller)?;
        later.check_readable(caller)?;
        // A directory that has come back may have names that no record shows yet.
        if let Some(recorded) = self.with_arrivals_recorded(top) {
            return recorded.snapshot_diff(caller, path, from, to);
        }

        let [start, end] = [earlier, later].map(|it| it.epoch.map_or(u32::MAX, |it| it.snapshot));
        let between = start..end;
        let recorded = history.inodes.iter().filter(|version| between.contains(&version.until));
        let mut ids: Vec<_> = recorded.map(|version| version.key).collect();
        ids.dedup();
        let change = |id| compare(earlier, later, id, || recorded_names(history, id, &between));
        let mut changes: Vec<_> = ids.into_iter().filter_map(change).collect();
        changes.sort_by(|(a, _), (b, _)| a.split('/').cmp(b.split('/')));
        let lines = changes
            .into_iter()
            .flat_map(|(path, entries)| [Difference::Modified(path)].into_iter().chain(entries));
        Ok(if first <= second { lines.collect() } else { lines.map(reverse).collect() })
    }
}

/// The directory that is being compared, at one of the two times.
#[derive(Clone, Copy)]
struct Side<'a> {
    namespace: &'a Namespace,
    /// The snapshottable directory at or above `scope`.
    top: u32,
    scope: Node<'a>,
    /// The snapshot's.
    name: Option<&'a str>,
    epoch: Epoch<'a>,
}

impl<'a> Side<'a> {
    /// The inode and its path from `base`, if it was in that tree.
    fn find_below(self, base: InodeId, id: InodeId) -> Option<(Node<'a>, String)> {
        let namespace = self.namespace;
        let existed = match self.epoch {
            Some(past) => match past.history.inodes.get(&id, past.snapshot) {
                Some(version) => version.value.is_some(),
                None => past.reads_live(namespace, id),
            },
            None => namespace.is_inside(id, self.top),
        };
        let node = existed.then(|| self.scope.at(self.epoch).peer(id))?;
        let (mut parts, mut step) = (Vec::new(), node);
        while step.id != base {
            if step.id == namespace.id_of(self.top) {
                return None;
            }
            parts.push(step.name());
            step = step.peer(step.parent_id());
        }
        parts.reverse();
        Some((node, names::text(&parts.join(&b'/'))))
    }

    fn find(self, id: InodeId) -> Option<(Node<'a>, String)> {
        self.find_below(self.scope.id, id)
    }

    fn check_readable(self, caller: &Caller) -> Result<()> {
        let Some((_, below)) = self.find_below(self.namespace.id_of(self.top), self.scope.id)
        else {
            return Ok(());
        };
        let snapshot = self.name.map(|name| format!("{DOT_SNAPSHOT}/{name}")).unwrap_or_default();
        let path = format!("{}/{snapshot}/{below}", self.namespace.full_path(self.top));
        self.namespace.resolve(caller, &path, Intent::Read)?.check_tree(Access::READ)
    }
}

/// The names in a directory that changed after one of these snapshots, in order.
fn recorded_names(history: &History, directory: InodeId, snapshots: &Range<u32>) -> Vec<Vec<u8>> {
    let versions = history.entries.iter_from(&EntryKey::new(directory, b""));
    let own = versions.take_while(|version| version.key.directory == directory);
    let mut names: Vec<_> =
        own.filter(|it| snapshots.contains(&it.until)).map(|it| it.key.name()).collect();
    names.dedup();
    names
}

/// If the inode was modified: its earlier path, and what happened to its entries.
fn compare(
    earlier: Side,
    later: Side,
    id: InodeId,
    changed_names: impl FnOnce() -> Vec<Vec<u8>>,
) -> Option<(String, Vec<Difference>)> {
    let ((old, path), (new, _)) = (earlier.find(id)?, later.find(id)?);
    let changed = changed_names();
    let entry_path = |entry: Node| {
        let name = names::text(entry.name());
        if path.is_empty() { name } else { format!("{path}/{name}") }
    };
    let lacks = |directory: Node, entry: &Node| {
        directory.child(entry.name()).is_none_or(|other| other.id != entry.id)
    };
    let mut entries = Vec::new();
    let mut modified = old.attributes() != new.attributes() || !content(old).eq(content(new));
    for entry in changed.iter().filter_map(|name| new.child(name)).filter(|entry| lacks(old, entry))
    {
        modified = true;
        if earlier.find(entry.id).is_none() {
            entries.push(Difference::Created(entry_path(entry)));
        }
    }
    for entry in changed.iter().filter_map(|name| old.child(name)).filter(|entry| lacks(new, entry))
    {
        modified = true;
        entries.push(match later.find(entry.id) {
            Some((_, destination)) => Difference::Renamed(entry_path(entry), destination),
            None => Difference::Deleted(entry_path(entry)),
        });
    }
    modified.then_some((path, entries))
}

fn content(file: Node) -> impl Iterator<Item = (crate::BlockId, u64)> {
    file.blocks()
        .map(|placed| (placed.block.id, placed.block.length))
        .filter(|&(_, length)| length > 0)
}

fn reverse(line: Difference) -> Difference {
    match line {
        Difference::Created(path) => Difference::Deleted(path),
        Difference::Deleted(path) => Difference::Created(path),
        Difference::Renamed(from, to) => Difference::Renamed(to, from),
        modified @ Difference::Modified(_) => modified,
    }
}
