//! Which DataNodes hold each complete block, in seven bytes a block.

use std::ops::Range;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::health::Health;
use super::nodes::NodeIndex;

const INLINE: usize = 3;

pub(crate) type Holders = SmallVec<[NodeIndex; 8]>;

/// Tables indexed by the namespace's dense block index.
#[derive(Default)]
pub(super) struct Locations {
    /// Filled from the front.
    first: Vec<[Option<NodeIndex>; INLINE]>,
    /// Used only where `first` is full.
    further: HashMap<usize, Vec<NodeIndex>>,
    health: Vec<u8>,
    /// By health. The count of settled blocks is not kept.
    counts: [u64; Health::KINDS],
    located: u64,
}

impl Locations {
    pub fn get(&self, index: usize) -> Holders {
        let mut holders: Holders =
            self.first.get(index).into_iter().flatten().flatten().copied().collect();
        if holders.len() == INLINE
            && let Some(further) = self.further.get(&index)
        {
            holders.extend_from_slice(further);
        }
        holders
    }

    pub fn has(&self, index: usize) -> bool {
        self.first.get(index).is_some_and(|holders| holders[0].is_some())
    }

    pub fn set(&mut self, index: usize, holders: &[NodeIndex], health: Health) {
        if index >= self.first.len() {
            if holders.is_empty() {
                return;
            }
            self.first.resize(index + 1, [None; INLINE]);
            self.health.resize(index + 1, Health::Settled as u8);
        }
        let before = std::mem::replace(
            &mut self.first[index],
            std::array::from_fn(|at| holders.get(at).copied()),
        );
        if holders.len() > INLINE {
            self.further.insert(index, holders[INLINE..].to_vec());
        } else if before[INLINE - 1].is_some() {
            self.further.remove(&index);
        }
        self.located =
            self.located + u64::from(!holders.is_empty()) - u64::from(before[0].is_some());

        let before = std::mem::replace(&mut self.health[index], health as u8);
        self.counts[usize::from(before)] -= u64::from(before != Health::Settled as u8);
        self.counts[health as usize] += u64::from(health != Health::Settled);
    }

    /// The number of blocks that have a replica.
    pub fn located(&self) -> u64 {
        self.located
    }

    pub fn count(&self, health: Health) -> u64 {
        self.counts[health as usize]
    }

    pub fn is(&self, index: usize, health: Health) -> bool {
        self.health.get(index) == Some(&(health as u8))
    }

    /// Each block of this health once, beginning at `start` and wrapping around.
    pub fn with_health(&self, health: Health, start: usize) -> impl Iterator<Item = usize> {
        let (head, tail) = self.health.split_at(start.min(self.health.len()));
        let after = memchr::memchr_iter(health as u8, tail).map(move |at| at + head.len());
        after.chain(memchr::memchr_iter(health as u8, head)).take(self.count(health) as usize)
    }

    /// Each block that any of `nodes` holds, once. It is a scan, since lists by DataNode would
    /// triple the memory for what only a loss, a drain or a restart needs.
    pub fn held_by(&self, nodes: &[NodeIndex]) -> impl Iterator<Item = usize> {
        self.held_within(0..usize::MAX, nodes)
    }

    pub fn held_within(
        &self,
        indexes: Range<usize>,
        nodes: &[NodeIndex],
    ) -> impl Iterator<Item = usize> {
        let mut is_sought = vec![false; usize::from(u16::MAX) + 1];
        nodes.iter().for_each(|node| is_sought[node.number()] = true);
        let end = if nodes.is_empty() { 0 } else { indexes.end };
        let first = self.first.iter().enumerate().take(end).skip(indexes.start);
        first.filter_map(move |(index, holders)| {
            let has_further = || {
                let further = self.further.get(&index);
                further.is_some_and(|nodes| nodes.iter().any(|node| is_sought[node.number()]))
            };
            let is_held = holders.iter().any(|node| is_sought[node.map_or(0, NodeIndex::number)])
                || (!self.further.is_empty() && has_further());
            is_held.then_some(index)
        })
    }
}
