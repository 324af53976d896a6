//! The two renames. They differ in what they do about a destination that exists, and in whether a
//! refusal is an error.

use super::Context;
use crate::error::refuse;
use crate::node::Node;
use crate::path;
use crate::resolve::{Intent, Resolved};
use crate::store::inode::ROOT;
use crate::{Access, Namespace, Result, Usage};

impl Namespace {
    pub(crate) fn rename(&mut self, cx: Context, source: &str, destination: &str) -> Result<bool> {
        path::check_length("rename", destination)?;
        let source = self.resolve(cx.caller, source, Intent::Write)?;
        let mut destination = self.resolve(cx.caller, destination, Intent::Create)?;
        source.check_removal()?;
        if destination.target().is_some_and(Node::is_directory) {
            destination.descend(source.path.last())?;
        }
        destination.check_creation()?;
        let Some(slot) = source.target().map(Node::slot).filter(|&slot| slot != ROOT) else {
            return Ok(false);
        };
        self.check_no_snapshots(slot)?;
        if source.path == destination.path {
            return Ok(true);
        }
        let is_free = destination.target().is_none() && !destination.path.is_below(&source.path);
        let Some(parent) = destination.parent().map(Node::slot).filter(|_| is_free) else {
            return Ok(false);
        };
        let path = destination.path;
        self.check_move(slot, parent, path.last(), None)?;
        self.move_inode(slot, parent, path.last(), cx.time);
        Ok(true)
    }

    pub(crate) fn rename2(
        &mut self,
        cx: Context,
        source: &str,
        destination: &str,
        overwrite: bool,
        to_trash: bool,
    ) -> Result<()> {
        path::check_length("rename", destination)?;
        let source = self.resolve(cx.caller, source, Intent::Write)?;
        let destination = self.resolve(cx.caller, destination, Intent::Create)?;
        source.check_removal()?;
        if to_trash {
            source.check_tree(Access::ALL)?;
        }
        destination.check_creation()?;
        let (from, to) = (&source.path, &destination.path);
        let slot = match source.target().map(Node::slot) {
            None => refuse!(FileNotFound, "rename source {from} is not found."),
            Some(ROOT) => refuse!(Io, "rename source cannot be the root"),
            Some(slot) => slot,
        };
        self.check_no_snapshots(slot)?;
        if from == to {
            refuse!(FileAlreadyExists, "The source {from} and destination {to} are the same");
        }
        if to.is_below(from) {
            refuse!(Io, "Rename destination {to} is a directory or file under source {from}");
        }
        if to.depth() == 0 {
            refuse!(Io, "rename destination cannot be the root");
        }
        let replaced = destination.target().map(Node::slot);
        if let Some(replaced) = replaced {
            check_replaceable(&source, &destination, overwrite)?;
            self.check_no_snapshots(replaced)?;
        }
        let Some(parent) = destination.parent().map(Node::slot) else {
            refuse!(FileNotFound, "rename destination parent {to} not found.");
        };
        let path = destination.path;
        self.check_move(slot, parent, path.last(), replaced)?;
        if let Some(replaced) = replaced {
            self.remove_inode(replaced, cx.time);
        }
        self.move_inode(slot, parent, path.last(), cx.time);
        Ok(())
    }

    fn check_move(&self, slot: u32, parent: u32, name: &str, replaced: Option<u32>) -> Result<()> {
        if self.snapshottables_within(slot).next().is_some()
            && self.snapshottable_above(parent).is_some()
        {
            refuse!(
                Snapshot,
                "Unable to rename because {} has snapshottable descendant directories and {} is a descent of a \
                 snapshottable directory, and HDFS does not support nested snapshottable directory.",
                self.full_path(slot),
                self.full_path(parent)
            );
        }
        self.check_name(parent, name)?;
        if parent == self.inodes[slot].parent {
            return Ok(());
        }
        self.check_room(parent)?;
        let (moved, freed) =
            (self.usage_of(slot), replaced.map_or(Usage::NONE, |slot| self.usage_of(slot)));
        let (names, space) =
            (moved.names().saturating_sub(freed.names()), moved.space.saturating_sub(freed.space));
        self.check_quota(parent, names, space, Some(slot))
    }
}

/// Both paths exist.
fn check_replaceable(source: &Resolved, destination: &Resolved, overwrite: bool) -> Result<()> {
    let (from, to) = (&source.path, &destination.path);
    if source.deepest().is_directory() != destination.deepest().is_directory() {
        refuse!(Io, "Source {from} and destination {to} must both be directories");
    }
    if !overwrite {
        refuse!(FileAlreadyExists, "rename destination {to} already exists");
    }
    if destination.deepest().child_count() > 0 {
        refuse!(Io, "rename destination directory is not empty: {to}");
    }
    // HDFS skips this, and so lets anyone replace anyone's file in a sticky directory.
    destination.check_removal()
}
