//! Copies what is short, and deletes what is surplus or bad. A block's last copy is never deleted.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use howdah_namespace::{Block, BlockId, BlockInfo, BlockState, Namespace};

use super::locations::{Health, Holders};
use super::nodes::NodeIndex;
use super::reports::ANY_STAMP;
use super::{BlockManager, Order, Other, ReplicaState, Wanted};

/// Bounds the time for which one plan holds up clients.
const BLOCKS_PER_PLAN: usize = 4096;
const DELETIONS_PER_PLAN: usize = 20_000;
/// A block completes on its first replica, and the rest of its pipeline reports within this time.
const PIPELINE_GRACE: Duration = Duration::from_secs(5);
const RETRY_AFTER: Duration = Duration::from_secs(3);

/// Replicas that are on their way, or with no source, a pause before any are ordered.
pub(super) struct Copying {
    source: Option<NodeIndex>,
    targets: Holders,
    deadline: Instant,
}

impl Copying {
    fn pause(deadline: Instant) -> Self {
        Self { source: None, targets: Holders::new(), deadline }
    }
}

impl BlockManager {
    /// Decides on the next copies and deletions. Call it only when active and out of safe mode.
    pub fn plan(&mut self, namespace: &Namespace, now: Instant) {
        let nodes = &self.nodes;
        self.copies.retain(|_, copy| {
            now < copy.deadline
                && copy.source.iter().chain(&copy.targets).all(|&node| nodes[node].is_live())
        });
        if !self.is_settling(now) {
            self.drop_bad_replicas(namespace, now);
            let mut streams = HashMap::default();
            for source in self.copies.values().filter_map(|copy| copy.source) {
                *streams.entry(source).or_default() += 1;
            }
            for health in [Health::LastCopy, Health::Short] {
                self.visit(namespace, health, |this, info| this.copy(info, &mut streams, now));
            }
            self.visit(namespace, Health::Excess, |this, info| this.drop_excess(info, now));
        }
        self.order_deletions();
    }

    /// Whether copies are under way, so that planning again soon keeps DataNodes busy.
    pub fn is_copying(&self) -> bool {
        self.copies.values().any(|copy| copy.source.is_some())
    }

    pub fn copy_failed(&mut self, source: NodeIndex, id: BlockId, now: Instant) {
        if let Some(copy) = self.copies.get_mut(&id).filter(|copy| copy.source == Some(source)) {
            *copy = Copying::pause(now + RETRY_AFTER);
        }
    }

    /// Gives up the replicas of blocks that the namespace never had. Only an administrator asks for this.
    pub fn drop_unknown(&mut self, namespace: &Namespace) {
        for (id, others) in self.others.extract_if(|&id, _| namespace.block(id).is_none()) {
            others
                .iter()
                .for_each(|other| self.nodes[other.node].doom(id, other.replica.block.stamp));
        }
    }

    /// What a standby does in place of planning: it forgets deletions that the active has seen to.
    pub fn forget_finished_deletions(&mut self) {
        for index in self.nodes.indexes() {
            let node = &mut self.nodes[index];
            node.untold.retain(|id| node.doomed.contains_key(id));
        }
    }

    pub(super) fn await_pipeline(&mut self, info: BlockInfo<'_>, now: Instant) {
        if self.active_since.is_some() && self.good(info).len() < info.replication.into() {
            self.copies.entry(info.block.id).or_insert(Copying::pause(now + PIPELINE_GRACE));
        }
    }

    pub(super) fn copy_arrived(&mut self, info: BlockInfo<'_>, node: NodeIndex, replicas: usize) {
        let Some(copy) = self.copies.get_mut(&info.block.id) else { return };
        copy.targets.retain(|target| *target != node);
        if replicas >= info.replication.into() || (copy.source.is_some() && copy.targets.is_empty())
        {
            self.copies.remove(&info.block.id);
        }
    }

    fn visit(
        &mut self,
        namespace: &Namespace,
        health: Health,
        mut act: impl FnMut(&mut Self, BlockInfo<'_>),
    ) {
        let cursor = &mut self.cursors[health as usize];
        let indexes: Vec<usize> =
            self.locations.with_health(health, *cursor).take(BLOCKS_PER_PLAN).collect();
        *cursor = indexes.last().map_or(0, |last| last + 1);
        for info in indexes.into_iter().filter_map(|index| namespace.block_at(index)) {
            act(self, info);
        }
    }

    fn copy(&mut self, info: BlockInfo<'_>, streams: &mut HashMap<NodeIndex, usize>, now: Instant) {
        let (block, holders) = (info.block, self.good(info));
        let load = |node: &NodeIndex| streams.get(node).copied().unwrap_or_default();
        let sources = holders.iter().copied().filter(|&node| self.nodes[node].is_live());
        let Some(source) = sources.min_by_key(load).filter(|node| load(node) < self.policy.streams)
        else {
            return;
        };
        if self.copies.contains_key(&block.id) {
            return;
        }
        let mut excluded: Holders = self.others(block.id).iter().map(|other| other.node).collect();
        excluded.extend(
            self.nodes
                .live()
                .filter(|(_, node)| node.doomed.contains_key(&block.id))
                .map(|(index, _)| index),
        );
        let count = usize::from(info.replication).saturating_sub(holders.len());
        let wanted = Wanted {
            count,
            bytes: block.length,
            holders: &holders,
            excluded: &excluded,
            ..Wanted::default()
        };
        let targets = self.nodes.place(wanted);
        if targets.is_empty() {
            // Only a DataNode with a bad replica is left to take a good one.
            if let Some(&bad) =
                self.others(block.id).iter().find(|other| self.is_deletable(info, other))
            {
                self.drop_other(bad);
            }
            return;
        }
        *streams.entry(source).or_default() += 1;
        let addresses =
            targets.iter().map(|&target| self.nodes[target].registration.clone()).collect();
        self.order(source, Order::Replicate { block, targets: addresses });
        self.copies.insert(
            block.id,
            Copying { source: Some(source), targets, deadline: now + self.policy.copy_timeout },
        );
    }

    fn drop_excess(&mut self, info: BlockInfo<'_>, now: Instant) {
        let mut sure = self.sure_holders(info, now);
        while sure.len() > usize::from(info.replication).max(1)
            && let Some(node) = self.nodes.most_dispensable(&sure)
        {
            sure.retain(|holder| *holder != node);
            self.remove_good(info, node);
            self.nodes[node].doom(info.block.id, info.block.stamp);
        }
    }

    /// The good replicas that may justify a deletion. A DataNode that has just come back may still
    /// be carrying out an order from before.
    fn sure_holders(&self, info: BlockInfo<'_>, now: Instant) -> Holders {
        let mut holders = self.good(info);
        holders.retain(|&mut node| self.nodes[node].has_been_live_for(self.policy.settle, now));
        holders
    }

    fn drop_bad_replicas(&mut self, namespace: &Namespace, now: Instant) {
        let mut bad = Vec::new();
        for (&id, others) in &self.others {
            match namespace.block(id) {
                Some(info)
                    if self.sure_holders(info, now).len()
                        >= usize::from(info.replication).max(1) =>
                {
                    bad.extend(others.iter().filter(|other| self.is_deletable(info, other)));
                }
                None if namespace.was_removed(id) => bad.extend(others),
                _ => {}
            }
        }
        bad.into_iter().for_each(|other| self.drop_other(other));
    }

    /// Whether the replica can never count. One that is still being written may yet be finalized.
    fn is_deletable(&self, info: BlockInfo<'_>, other: &Other) -> bool {
        let finishing = other.replica.state == ReplicaState::BeingWritten
            && other.replica.block.stamp == info.block.stamp;
        info.state == BlockState::Complete
            && self.nodes[other.node].is_live()
            && (other.corrupt || !finishing)
    }

    fn drop_other(&mut self, other: Other) {
        let Block { id, stamp, .. } = other.replica.block;
        self.take_other(id, other.node);
        self.nodes[other.node].doom(id, stamp.min(ANY_STAMP));
    }

    fn order_deletions(&mut self) {
        for index in self.nodes.indexes() {
            let node = &mut self.nodes[index];
            let batch = node.untold.split_off(node.untold.len().saturating_sub(DELETIONS_PER_PLAN));
            let block = |id| node.doomed.get(&id).map(|&stamp| Block { id, stamp, length: 0 });
            let blocks: Vec<Block> = batch.into_iter().filter_map(block).collect();
            if node.doomed.is_empty() {
                (node.doomed, node.untold) = Default::default();
            }
            if !blocks.is_empty() {
                self.order(index, Order::Delete(blocks));
            }
        }
    }
}
