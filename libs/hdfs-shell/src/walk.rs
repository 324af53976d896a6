//! Going through operands and the trees below them, with a page of each directory in memory.
//!
//! A command that makes a call for each path has two halves. `ask` makes the call, for many paths
//! at once. `tell` is then given each answer in the paths' order, so the output is always the same.

use std::collections::{HashSet, VecDeque};

use howdah_hdfs_client::{FileStatus, FileSystem, trash};

use crate::failure::Outcome;
use crate::operand::{Entry, Operand};
use crate::parallel;
use crate::shell::Shell;

/// How many answers may wait to be told.
pub(crate) const BATCH: usize = 500;

/// A directory's entries, fetched as they are taken.
pub(crate) struct Children {
    directory: Entry,
    fetched: VecDeque<FileStatus>,
    /// The name after which the next page starts, if there is one.
    after: Option<String>,
}

impl Children {
    pub(crate) fn of(directory: &Entry) -> Self {
        Self { directory: directory.clone(), fetched: VecDeque::new(), after: Some(String::new()) }
    }

    /// The next `count`, or as many as are left.
    pub(crate) fn take(&mut self, count: usize) -> Outcome<Vec<Entry>> {
        let mut entries = Vec::new();
        while entries.len() < count {
            if let Some(status) = self.fetched.pop_front() {
                entries.push(self.directory.child(status));
                continue;
            }
            let Some(after) = self.after.take() else { break };
            let (page, remaining) = self.directory.fs.list_page(self.directory.path(), &after)?;
            self.after = page.last().filter(|_| remaining > 0).map(|it| it.path.name().to_owned());
            self.fetched = page.into();
        }
        Ok(entries)
    }
}

/// Whether to list an entry of a listing could give something, if only an error. HDFS says how many
/// entries a directory has, though Hadoop's count for a snapshot is that of the present.
pub(crate) fn is_worth_listing(fs: &dyn FileSystem, status: &FileStatus) -> bool {
    let is_known_empty = || {
        fs.as_hdfs().is_some_and(|hdfs| {
            let needed = if status.owner == hdfs.user() { 0o500 } else { 0o055 };
            status.children == 0
                && status.permission & needed == needed
                && !status.has_acl
                && !status.path.path().contains("/.snapshot")
        })
    };
    status.is_dir && !is_known_empty()
}

/// The `tell` of a command that prints nothing when it succeeds.
pub(crate) fn silence<T>(_: &mut Shell<'_>, _: &T, (): ()) -> Outcome {
    Ok(())
}

/// Whether none of the paths is another, lies below another, or is in the trash, where the others
/// may be going.
fn are_independent(operands: &[Operand]) -> bool {
    let depth = |operand: &Operand| operand.path.components().count();
    let mut seen = HashSet::new();
    operands.iter().all(|it| {
        depth(it) == depth(&operands[0])
            && it.path.components().all(|name| name != trash::ROOT)
            && seen.insert(it.path.path())
    })
}

impl Shell<'_> {
    /// Asks about all of `items`, whose calls must not depend on each other, and tells the answers.
    pub(crate) fn each_at_once<T: Sync, R: Send>(
        &mut self,
        items: &[T],
        ask: impl Fn(&T) -> Outcome<R> + Sync,
        mut tell: impl FnMut(&mut Self, &T, R) -> Outcome,
    ) -> Outcome {
        items.chunks(BATCH).try_for_each(|batch| {
            let answers = batch.iter().zip(parallel::map(batch, &ask));
            self.each(answers, |shell, (item, answer)| tell(shell, item, answer?))
        })
    }

    /// The same for operands. They take turns if one might see what is done to another.
    pub(crate) fn each_operand<R: Send>(
        &mut self,
        operands: &[Operand],
        ask: impl Fn(&Operand) -> Outcome<R> + Sync,
        mut tell: impl FnMut(&mut Self, &Operand, R) -> Outcome,
    ) -> Outcome {
        operands
            .chunks(if are_independent(operands) { usize::MAX } else { 1 })
            .try_for_each(|together| self.each_at_once(together, &ask, &mut tell))
    }

    /// Does `action` to everything that `args` match, which must exist.
    pub(crate) fn each_entry(
        &mut self,
        args: &[&str],
        action: impl FnMut(&mut Self, &Entry) -> Outcome,
    ) -> Outcome {
        self.walk(args, false, action)
    }

    /// Does `action` to everything that `args` match and, if `recursive`, to all below, top down.
    pub(crate) fn walk(
        &mut self,
        args: &[&str],
        recursive: bool,
        mut action: impl FnMut(&mut Self, &Entry) -> Outcome,
    ) -> Outcome {
        let operands = self.expand(args)?;
        self.each(operands, |shell, operand| {
            let entry = operand.existing()?;
            action(shell, &entry)?;
            if !(recursive && entry.status.is_dir) {
                return Ok(());
            }
            let nothing = |batch: &[Entry]| batch.iter().map(|_| Ok(())).collect();
            shell.descend(&entry, nothing, |shell, entry, ()| action(shell, entry))
        })
    }

    /// A [`walk`](Self::walk) that asks about a directory's entries at once.
    pub(crate) fn walk_at_once<R: Send>(
        &mut self,
        args: &[&str],
        recursive: bool,
        ask: impl Fn(&Entry) -> Outcome<R> + Sync,
        mut tell: impl FnMut(&mut Self, &Entry, R) -> Outcome,
    ) -> Outcome {
        let operands = self.expand(args)?;
        let ask_operand = |operand: &Operand| {
            let entry = operand.clone().existing()?;
            Ok((ask(&entry)?, entry))
        };
        self.each_operand(&operands, ask_operand, |shell, _, (answer, entry)| {
            tell(shell, &entry, answer)?;
            if !(recursive && entry.status.is_dir) {
                return Ok(());
            }
            shell.descend(&entry, |batch| parallel::map(batch, &ask), &mut tell)
        })
    }

    /// A tree may be too deep to recurse.
    fn descend<R>(
        &mut self,
        top: &Entry,
        ask_all: impl Fn(&[Entry]) -> Vec<Outcome<R>>,
        mut tell: impl FnMut(&mut Self, &Entry, R) -> Outcome,
    ) -> Outcome {
        let mut levels = vec![(Children::of(top), VecDeque::new())];
        while let Some((children, answered)) = levels.last_mut() {
            if answered.is_empty() {
                let batch = self.recover(children.take(BATCH))?.unwrap_or_default();
                let answers = ask_all(&batch);
                answered.extend(batch.into_iter().zip(answers));
            }
            let Some((entry, answer)) = answered.pop_front() else {
                levels.pop();
                continue;
            };
            let told = answer.and_then(|answer| tell(self, &entry, answer));
            if self.recover(told)?.is_some() && is_worth_listing(&*entry.fs, &entry.status) {
                levels.push((Children::of(&entry), VecDeque::new()));
            }
        }
        Ok(())
    }
}
