//! An inode for reading, as it is now or as it was in a snapshot.

use std::cmp::Ordering;

use crate::store::attributes::Attributes;
use crate::store::children::Children;
use crate::store::history::{EntryKey, Frozen, FrozenContent, History, Way};
use crate::store::names;
use crate::{Block, FileBlock, FileBlocks, FileStatus, InodeId, Namespace, Usage};

/// How many changed names a page of a directory in a snapshot counts past its end. To count them
/// all for each page would take a time that grows with the square of their number.
const COUNTED: usize = 2000;

/// A point in time. `None` is the present.
pub(crate) type Epoch<'a> = Option<Past<'a>>;

/// A snapshot of the directory `top`.
#[derive(Clone, Copy)]
pub(crate) struct Past<'a> {
    pub history: &'a History,
    pub top: u32,
    pub snapshot: u32,
}

impl Past<'_> {
    /// Whether the live inode stands for whatever this snapshot has no record of.
    pub fn reads_live(self, namespace: &Namespace, id: InodeId) -> bool {
        let went = |way| namespace.is_crossing(way, id, self.top, self.snapshot);
        if namespace.is_inside(id, self.top) { !went(Way::In) } else { went(Way::Out) }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    namespace: &'a Namespace,
    pub id: InodeId,
    pub epoch: Epoch<'a>,
    /// Absent if the live inode is the one to read.
    frozen: Option<&'a Frozen>,
}

impl Namespace {
    pub(crate) fn node(&self, slot: u32) -> Node<'_> {
        Node { namespace: self, id: self.id_of(slot), epoch: None, frozen: None }
    }
}

impl<'a> Node<'a> {
    /// The same inode at another time, when it also existed.
    pub fn at(self, epoch: Epoch<'a>) -> Self {
        let frozen =
            epoch.and_then(|past| past.history.inodes.get(&self.id, past.snapshot)?.value.as_ref());
        Self { epoch, frozen, ..self }
    }

    /// Another inode that existed at the same time.
    pub fn peer(self, id: InodeId) -> Self {
        Self { id, ..self }.at(self.epoch)
    }

    /// Meaningful in the present.
    pub fn slot(self) -> u32 {
        self.id.slot()
    }

    pub fn name(self) -> &'a [u8] {
        self.frozen.map_or_else(|| self.namespace.name_of(self.slot()), |frozen| &frozen.name[..])
    }

    pub fn parent_id(self) -> InodeId {
        let live = || self.namespace.id_of(self.namespace.inodes[self.slot()].parent);
        self.frozen.map_or_else(live, |frozen| frozen.parent)
    }

    pub fn attributes(self) -> &'a Attributes {
        match self.frozen {
            Some(frozen) => self.namespace.attributes.get(frozen.attributes),
            None => self.namespace.attributes_of(self.slot()),
        }
    }

    pub fn is_directory(self) -> bool {
        match self.frozen {
            Some(frozen) => matches!(frozen.content, FrozenContent::Directory(_)),
            None => self.namespace.inodes[self.slot()].is_directory(),
        }
    }

    /// The snapshot in which this is read, if the inode has changed since.
    fn changed_since(self) -> Epoch<'a> {
        self.frozen.and(self.epoch)
    }

    /// The entries that lie under the recorded changes.
    fn live_children(self) -> Option<&'a Children> {
        let is_read =
            self.changed_since().is_none_or(|past| past.reads_live(self.namespace, self.id));
        Some(&self.namespace.directory(is_read.then(|| self.slot())?)?.children)
    }

    fn changed_names(
        self,
        after: &'a [u8],
    ) -> impl Iterator<Item = (&'a EntryKey, Option<Option<InodeId>>)> {
        self.changed_since().into_iter().flat_map(move |past| {
            past.history.changed_names(EntryKey::new(self.id, after), past.snapshot)
        })
    }

    fn order(self, name: &'a [u8]) -> impl Fn(u32) -> Ordering {
        move |slot| names::compare(self.namespace.name_of(slot), name)
    }

    pub fn child(self, name: &[u8]) -> Option<Self> {
        let recorded = self.changed_since().and_then(|past| {
            past.history.entries.get(&EntryKey::new(self.id, name), past.snapshot)
        });
        let id = match recorded {
            Some(version) => version.value?,
            None => self.namespace.id_of(self.live_children()?.search(self.order(name)).1?),
        };
        Some(self.peer(id))
    }

    /// The entries after a name.
    pub fn children_after(self, after: &'a [u8]) -> impl Iterator<Item = Self> {
        let namespace = self.namespace;
        let live = self.live_children().map(|children| children.after(self.order(after)));
        let mut live = live.into_iter().flatten().peekable();
        let mut changed = self.changed_names(after).peekable();
        // Neighbours often have ids in a row, and one search for a record then serves them all.
        let mut unrecorded = InodeId(0)..InodeId(0);
        std::iter::from_fn(move || {
            loop {
                let order = match (changed.peek(), live.peek()) {
                    (Some((key, _)), Some(&slot)) => key.compare(namespace.name_of(slot)),
                    (Some(_), None) => Ordering::Less,
                    (None, Some(_)) => Ordering::Greater,
                    (None, None) => return None,
                };
                let now = live.next_if(|_| order.is_ge()).map(|slot| namespace.id_of(slot));
                let then = changed.next_if(|_| order.is_le()).and_then(|(_, then)| then);
                let Some(id) = then.unwrap_or(now) else { continue };
                if !unrecorded.contains(&id) {
                    unrecorded = id..self.next_recorded(id);
                }
                let live = Self { id, frozen: None, ..self };
                return Some(if unrecorded.is_empty() { self.peer(id) } else { live });
            }
        })
    }

    /// The first id from this one on that has a record in any snapshot.
    fn next_recorded(self, id: InodeId) -> InodeId {
        let next = self.epoch.and_then(|past| past.history.inodes.iter_from(&id).next());
        next.map_or(InodeId(u64::MAX), |version| version.key)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.children_after(b"")
    }

    /// How many entries come after a name. Where more than `enough` do, it may be too few.
    pub fn count_after(self, after: &'a [u8], enough: usize) -> usize {
        if after.is_empty() {
            return self.child_count() as usize;
        }
        let live = self.live_children();
        let mut count = live.map_or(0, |children| children.count_after(self.order(after)));
        for (number, (key, then)) in self.changed_names(after).enumerate() {
            if number == COUNTED {
                return self.children_after(after).take(enough.saturating_add(COUNTED)).count();
            }
            if let Some(then) = then {
                let now = live.and_then(|children| children.search(self.order(&key.name())).1);
                count = count + usize::from(then.is_some()) - usize::from(now.is_some());
            }
        }
        count
    }

    pub fn child_count(self) -> u32 {
        match self.frozen.map(|frozen| &frozen.content) {
            Some(FrozenContent::Directory(count)) => *count,
            Some(FrozenContent::File(_)) => 0,
            None => self.live_children().map_or(0, Children::len),
        }
    }

    /// Whether it is known, without a look at its entries, to have only files.
    pub fn is_flat(self) -> bool {
        self.child_count() == 0
            || self.frozen.is_none() && self.namespace.usage_of(self.slot()).directories == 1
    }

    /// A file's blocks, at their places in it.
    pub fn blocks(self) -> impl Iterator<Item = FileBlock> {
        let table = &self.namespace.blocks;
        let (frozen, live): (&[_], &[_]) = match self.frozen.map(|frozen| &frozen.content) {
            Some(FrozenContent::File(blocks)) => (&blocks[..], &[]),
            Some(FrozenContent::Directory(_)) => (&[], &[]),
            None => (&[], self.namespace.blocks_of(self.slot())),
        };
        let present = self.epoch.is_none();
        let frozen = frozen.iter().map(|&(slot, length)| Block { length, ..table.get(slot) });
        let live = live
            .iter()
            .map(|&slot| table.get(slot))
            .filter(move |block| present || block.length > 0);
        frozen.chain(live).scan(0u64, move |end, block| {
            let offset = std::mem::replace(end, end.saturating_add(block.length));
            let unfinished = table.unfinished(block.id.slot()).filter(|_| present);
            let pipeline =
                unfinished.map(|unfinished| unfinished.pipeline.clone()).unwrap_or_default();
            Some(FileBlock { block, offset, complete: unfinished.is_none(), pipeline })
        })
    }

    /// What this inode alone takes up.
    pub fn own_usage(self) -> Usage {
        match self.frozen {
            Some(frozen) => frozen.usage(&self.namespace.attributes),
            None if self.is_directory() => Usage::DIRECTORY,
            None => self.namespace.usage_of(self.slot()),
        }
    }

    /// The blocks that overlap a range of the file.
    pub fn blocks_in(self, offset: u64, length: u64) -> FileBlocks {
        let end = offset.saturating_add(length);
        let (mut blocks, mut last) = (Vec::new(), None);
        for block in self.blocks() {
            let block_end = block.offset.saturating_add(block.block.length);
            // As in HDFS, the block at `offset` comes even for an empty range, and so does an
            // empty block that a writer has just begun there.
            let starts_here = block.offset <= offset && (offset < block_end || offset == 0);
            if (starts_here && blocks.is_empty())
                || (offset < block.offset && block.offset < end && !blocks.is_empty())
            {
                blocks.push(block.clone());
            }
            last = Some(block);
        }
        let length = last.as_ref().map_or(0, |last| {
            last.offset.saturating_add(if last.complete { last.block.length } else { 0 })
        });
        let under_construction =
            self.epoch.is_none() && self.namespace.leases.contains_key(&self.slot());
        FileBlocks { length, under_construction, blocks, last }
    }

    pub fn status(self, name: String, with_blocks: bool) -> FileStatus {
        let attributes = self.attributes();
        let is_directory = self.is_directory();
        let (modification_time, access_time) = match self.frozen {
            Some(frozen) => (frozen.modification_time, frozen.access_time),
            None => {
                let inode = &self.namespace.inodes[self.slot()];
                (inode.modification_time, inode.access_time)
            }
        };
        let length = self.own_usage().length;
        FileStatus {
            id: self.id,
            name,
            is_directory,
            length,
            replication: attributes.replication,
            block_size: attributes.block_size,
            modification_time,
            access_time,
            mode: attributes.permissions.mode,
            owner: attributes.owner.clone(),
            group: attributes.group.clone(),
            children: if is_directory { self.child_count() } else { 0 },
            has_acl: !attributes.permissions.acl.is_empty(),
            snapshottable: self.epoch.is_none()
                && self.namespace.histories.contains_key(&self.slot()),
            blocks: (with_blocks && !is_directory).then(|| self.blocks_in(0, length)),
        }
    }
}
