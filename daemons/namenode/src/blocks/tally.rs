//! Counts the complete blocks that keep leaving DataNodes from going.
//!
//! To count millions at once would hold up clients, so a large file system is counted a step at a
//! time. Such a count is only good for saying that blocks are left: zero is always counted afresh.

use std::collections::BTreeMap;
use std::ops::Range;

use howdah_namespace::{BlockId, BlockInfo, Namespace};

use super::BlockManager;
use super::nodes::NodeIndex;

/// Why a block cannot move, the gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cause {
    TooFew,
    Damaged,
    NoSource,
    NoTarget,
    Open,
}

#[derive(Clone, Default)]
pub(super) struct Tally {
    pub blocks_left: u64,
    /// With how many blocks, and one of them.
    pub stuck: BTreeMap<Cause, (u64, BlockId)>,
}

pub(super) type Tallies = BTreeMap<NodeIndex, Tally>;

impl Tally {
    pub fn add(&mut self, id: BlockId, cause: Option<Cause>) {
        self.blocks_left += 1;
        if let Some(cause) = cause {
            self.stuck.entry(cause).or_insert((0, id)).0 += 1;
        }
    }
}

/// The DataNodes that stay.
pub(super) struct Remainder {
    pub count: usize,
    /// Those that can take blocks, the roomiest first.
    pub serving: Vec<NodeIndex>,
    sufficient: usize,
}

impl Remainder {
    /// The replicas that a block must have on them.
    pub fn needs(&self, info: BlockInfo<'_>) -> usize {
        let wanted = usize::from(info.replication).max(1);
        if wanted <= self.count { wanted } else { wanted.min(self.sufficient) }
    }
}

pub(super) struct SlowCount {
    pub blocks_per_step: usize,
    /// The block index at which the pass that is under way goes on.
    next: usize,
    under_way: Tallies,
    last: Tallies,
}

impl Default for SlowCount {
    fn default() -> Self {
        Self { blocks_per_step: 100_000, next: 0, under_way: Tallies::new(), last: Tallies::new() }
    }
}

impl SlowCount {
    pub fn forget(&mut self) {
        *self = Self { blocks_per_step: self.blocks_per_step, ..Self::default() };
    }
}

impl BlockManager {
    pub(super) fn remainder(&self) -> Remainder {
        let serving = self.nodes.staying().filter(|(_, node)| node.is_serving());
        let mut serving: Vec<_> = serving.map(|(index, _)| index).collect();
        serving.sort_by_key(|&node| std::cmp::Reverse(self.nodes[node].usage.remaining));
        let sufficient = self.nodes.layout().sufficient();
        Remainder { count: self.nodes.staying().count(), serving, sufficient }
    }

    /// How many of `holders` are up and staying.
    pub(super) fn lasting(&self, holders: &[NodeIndex]) -> usize {
        self.staying(holders).iter().filter(|&&node| self.nodes[node].is_serving()).count()
    }

    /// One for each DataNode that is leaving.
    pub(super) fn tallies(&mut self, namespace: &Namespace, remainder: &Remainder) -> Tallies {
        let (mut tallies, slots) = (self.blank_tallies(), namespace.block_slots());
        if slots <= self.slow_count.blocks_per_step {
            self.count_complete(namespace, remainder, 0..slots, &mut tallies);
            return tallies;
        }
        let mut known = std::mem::take(&mut self.slow_count.last);
        known.retain(|node, tally| {
            let has_examples = tally.stuck.values().all(|&(_, id)| namespace.block(id).is_some());
            tally.blocks_left > 0 && has_examples && tallies.remove(node).is_some()
        });
        self.count_complete(namespace, remainder, 0..slots, &mut tallies);
        tallies.append(&mut known);
        self.slow_count.last.clone_from(&tallies);
        tallies
    }

    pub(super) fn advance_slow_count(&mut self, namespace: &Namespace) {
        if self.slow_count.last.is_empty() {
            return;
        }
        let (start, mut tallies) = match self.slow_count.next {
            0 => (0, self.blank_tallies()),
            next => (next, std::mem::take(&mut self.slow_count.under_way)),
        };
        let end = start + self.slow_count.blocks_per_step;
        self.count_complete(namespace, &self.remainder(), start..end, &mut tallies);
        let count = &mut self.slow_count;
        if end < namespace.block_slots() {
            (count.next, count.under_way) = (end, tallies);
        } else {
            (count.next, count.last) = (0, tallies);
        }
    }

    fn blank_tallies(&self) -> Tallies {
        let leaving = self.nodes.iter().filter(|(_, node)| node.is_leaving());
        leaving.map(|(index, _)| (index, Tally::default())).collect()
    }

    fn count_complete(
        &self,
        namespace: &Namespace,
        remainder: &Remainder,
        indexes: Range<usize>,
        tallies: &mut Tallies,
    ) {
        let leaving: Vec<_> = tallies.keys().copied().collect();
        let held = self.locations.held_within(indexes, &leaving);
        for info in held.filter_map(|index| namespace.block_at(index)) {
            let (holders, needed) = (self.good(info), remainder.needs(info));
            if self.lasting(&holders) >= needed {
                continue;
            }
            let target = remainder.serving.iter().find(|node| !holders.contains(node));
            let cause = if needed > remainder.count {
                Some(Cause::TooFew)
            } else if !holders.iter().any(|&node| self.nodes[node].is_serving()) {
                Some(Cause::NoSource)
            } else if self.staying(&holders).len() >= needed
                || !target.is_some_and(|&node| self.nodes[node].has_room_for(info.block.length))
            {
                Some(Cause::NoTarget)
            } else {
                None
            };
            for node in holders {
                tallies.entry(node).and_modify(|tally| tally.add(info.block.id, cause));
            }
        }
    }
}
