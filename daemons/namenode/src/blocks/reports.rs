//! Keeps the picture true as DataNodes come, report and go, and as the namespace changes.

use std::time::Instant;

use howdah_namespace::{Block, BlockId, BlockInfo, BlockState, Effects, Namespace};

use super::health::Health;
use super::layout::Layout;
use super::locations::{Holders, Locations};
use super::nodes::{Liveness, NodeIndex, Registration, Session, TooManyDataNodes, Usage};
use super::roll_call::RollCall;
use super::{BlockManager, Other, Replica};

/// The id of a removed block never returns, so every version of it may go. Stamps are Java longs.
pub(super) const ANY_STAMP: u64 = i64::MAX as u64;

impl BlockManager {
    pub fn attach(
        &mut self,
        registration: Registration,
        usage: Usage,
        now: Instant,
    ) -> Result<Session, TooManyDataNodes> {
        self.nodes.attach(registration, usage, now)
    }

    pub fn detach(&mut self, session: Session) {
        if self.nodes.is_current(session) {
            self.nodes[session.node].disconnect(Liveness::Away);
        }
    }

    /// Notes a sign of life. False if the session is over, and its messages must be dropped.
    pub fn hear(&mut self, session: Session, now: Instant) -> bool {
        let current = self.nodes.is_current(session);
        if current {
            self.nodes[session.node].heard_at = now;
        }
        current
    }

    pub fn heartbeat(&mut self, node: NodeIndex, usage: Usage) {
        let before = std::mem::replace(&mut self.nodes[node].usage, usage);
        if usage.remaining / 2 > before.remaining {
            self.nodes.level(node);
        }
    }

    /// The DataNode is about to go away.
    pub fn stopping(&mut self, node: NodeIndex) {
        self.nodes[node].is_stopping = true;
    }

    pub fn set_layout(&mut self, namespace: &Namespace, layout: Layout) {
        self.slow_count.forget();
        let retired = self.nodes.set_layout(layout);
        self.bury(namespace, &retired);
    }

    /// Ends the sessions of silent DataNodes, and gives up the replicas of those long gone.
    pub fn expire_nodes(&mut self, namespace: &Namespace, now: Instant) {
        let mut dead = Vec::new();
        for index in self.nodes.indexes() {
            let node = &mut self.nodes[index];
            node.restart_wish
                .take_if(|wish| now.duration_since(wish.last) >= self.policy.stale_after);
            let silence = now.duration_since(node.heard_at);
            let is_lost = node.is_retired || silence >= self.policy.dead_after;
            if node.liveness != Liveness::Dead && is_lost {
                dead.push(index);
            } else if node.is_connected() && silence >= self.policy.stale_after {
                node.disconnect(Liveness::Away);
            }
        }
        self.bury(namespace, &dead);
    }

    /// Takes them together, since it scans every block and a zone's DataNodes die at once.
    fn bury(&mut self, namespace: &Namespace, dead: &[NodeIndex]) {
        if dead.is_empty() {
            return;
        }
        dead.iter().for_each(|&node| self.nodes.declare_dead(node));
        let nodes = &self.nodes;
        self.others.retain(|_, others| {
            others.retain(|other| nodes[other.node].liveness != Liveness::Dead);
            !others.is_empty()
        });
        let lost: Vec<usize> = self.locations.held_by(dead).collect();
        for info in lost.into_iter().filter_map(|index| namespace.block_at(index)) {
            for node in self.good(info) {
                if self.nodes[node].liveness == Liveness::Dead {
                    self.remove_good(info, node);
                }
            }
        }
    }

    /// One part of a full report. After the last, whatever was not mentioned is forgotten.
    pub fn report_all(
        &mut self,
        namespace: &Namespace,
        node: NodeIndex,
        replicas: impl Iterator<Item = Replica>,
        last: bool,
    ) {
        let reporter = &mut self.nodes[node];
        if reporter.roll.is_none() {
            reporter.roll = Some(RollCall::new(reporter.replicas));
            reporter.report += 1;
        }
        replicas.for_each(|replica| self.report(namespace, node, replica));
        if let Some(roll) = self.nodes[node].roll.take_if(|_| last) {
            self.forget_unconfirmed(namespace, node, &roll);
            self.nodes[node].liveness = Liveness::Live;
        }
    }

    pub fn report(&mut self, namespace: &Namespace, node: NodeIndex, replica: Replica) {
        let Block { id, stamp, .. } = replica.block;
        self.newest_stamp = self.newest_stamp.max(stamp);
        match self.nodes[node].doomed.get(&id) {
            // The report crossed our order. Counting the replica could cost another its place.
            Some(&doomed) if stamp <= doomed => return,
            Some(_) => drop(self.nodes[node].doomed.remove(&id)),
            None => {}
        }
        let corrupt = self.take_other(id, node).is_some_and(|before| before.corrupt);
        match namespace.block(id) {
            Some(info) if !corrupt && counts(info, replica) => return self.add_good(info, node),
            Some(info) => self.remove_good(info, node),
            None if namespace.was_removed(id) => return self.nodes[node].doom(id, ANY_STAMP),
            None => {}
        }
        self.add_other(node, replica, corrupt);
    }

    pub fn report_deleted(&mut self, namespace: &Namespace, node: NodeIndex, id: BlockId) {
        self.nodes[node].doomed.remove(&id);
        self.take_other(id, node);
        if let Some(info) = namespace.block(id) {
            self.remove_good(info, node);
        }
    }

    /// The DataNode found this version of the replica damaged.
    pub fn report_corrupt(&mut self, namespace: &Namespace, node: NodeIndex, block: Block) {
        let Some(info) = namespace.block(block.id).filter(|info| info.block.stamp <= block.stamp)
        else {
            return;
        };
        if self.good(info).contains(&node) {
            self.remove_good(info, node);
            self.add_other(node, Replica::finalized(info.block), true);
        } else if let Some(other) = self.take_other(block.id, node) {
            self.add_other(
                node,
                other.replica,
                other.corrupt || other.replica.block.stamp <= block.stamp,
            );
        }
    }

    /// Follows a command. `namespace` is the state after it.
    pub fn follow(&mut self, namespace: &Namespace, effects: Effects, now: Instant) {
        for block in effects.removed {
            let mut holders = self.take_good(block.id);
            holders.extend(
                self.others.remove(&block.id).into_iter().flatten().map(|other| other.node),
            );
            holders.into_iter().for_each(|node| self.nodes[node].doom(block.id, ANY_STAMP));
            self.copies.remove(&block.id);
            self.vacated.remove(&block.id);
            self.recoveries.remove(&block.id);
        }
        for info in effects.changed.into_iter().filter_map(|id| namespace.block(id)) {
            self.follow_block(info, now);
        }
        for recovery in effects.recoveries {
            self.begin_recovery(namespace, recovery, now);
        }
    }

    fn follow_block(&mut self, info: BlockInfo<'_>, now: Instant) {
        let id = info.block.id;
        if info.state != BlockState::Complete {
            for node in self.take_good(id) {
                self.add_other(node, Replica::finalized(info.block), false);
            }
            return;
        }
        self.recoveries.remove(&id);
        self.set_good(info, &self.good(info));
        let Some(others) = self.others.remove(&id) else { return };
        for other in others {
            if !other.corrupt && counts(info, other.replica) {
                self.add_good(info, other.node);
            } else {
                self.others.entry(id).or_default().push(other);
            }
        }
        self.await_pipeline(info, now);
    }

    /// Starts again on a namespace that replaced the old one, from which only the DataNodes are kept.
    /// Their sessions end, so that each reports anew.
    pub fn forget_replicas(&mut self) {
        self.locations = Locations::default();
        self.others.clear();
        for index in self.nodes.indexes() {
            let node = &mut self.nodes[index];
            node.replicas = 0;
            if node.is_connected() {
                node.disconnect(Liveness::Away);
            }
        }
    }

    /// Scans only if it must: after a NameNode's start or a break in the network, all report at once.
    fn forget_unconfirmed(&mut self, namespace: &Namespace, node: NodeIndex, roll: &RollCall) {
        let report = self.nodes[node].report;
        if report > 1 {
            self.others.retain(|_, others| {
                others.retain(|other| other.node != node || other.report == report);
                !others.is_empty()
            });
        }
        if roll.unconfirmed == 0 {
            return;
        }
        let gone: Vec<usize> =
            self.locations.held_by(&[node]).filter(|&index| !roll.has(index)).collect();
        for info in gone.into_iter().filter_map(|index| namespace.block_at(index)) {
            self.remove_good(info, node);
        }
    }

    fn add_good(&mut self, info: BlockInfo<'_>, node: NodeIndex) {
        let (index, mut holders) = (info.block.id.index(), self.good(info));
        let was_known = holders.contains(&node);
        if let Some(roll) = &mut self.nodes[node].roll {
            roll.confirm(index, was_known);
        }
        if !was_known {
            holders.push(node);
            self.set_good(info, &holders);
            self.nodes[node].replicas += 1;
            self.copy_arrived(info, node, holders.len());
        }
    }

    pub(super) fn remove_good(&mut self, info: BlockInfo<'_>, node: NodeIndex) {
        let mut holders = self.good(info);
        if let Some(position) = holders.iter().position(|&holder| holder == node) {
            holders.remove(position);
            self.set_good(info, &holders);
            self.nodes[node].replicas -= 1;
        }
    }

    fn take_good(&mut self, id: BlockId) -> Holders {
        let holders = self.locations.get(id.index());
        self.locations.set(id.index(), &[], Health::Settled);
        holders.iter().for_each(|&node| self.nodes[node].replicas -= 1);
        holders
    }

    fn add_other(&mut self, node: NodeIndex, replica: Replica, corrupt: bool) {
        let other = Other { node, replica, corrupt, report: self.nodes[node].report };
        self.others.entry(replica.block.id).or_default().push(other);
    }

    pub(super) fn take_other(&mut self, id: BlockId, node: NodeIndex) -> Option<Other> {
        let others = self.others.get_mut(&id)?;
        let other = others.remove(others.iter().position(|other| other.node == node)?);
        if others.is_empty() {
            self.others.remove(&id);
        }
        Some(other)
    }
}

fn counts(info: BlockInfo<'_>, replica: Replica) -> bool {
    info.state == BlockState::Complete && replica == Replica::finalized(info.block)
}
