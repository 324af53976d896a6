//! The block manager: where replicas are, and what to do about it. It does no I/O and reads no clock.
//!
//! None of this is in the log. Every NameNode builds it from DataNodes' reports and from the
//! effects of commands, which may arrive in either order. So a replica is always in one of two
//! places, and moves whenever its report or its block changes:
//!
//! - [`locations`], if it is finalized and matches a complete block. Nearly all are.
//! - `others`, with what was reported: it is being written, stale, corrupt, or of no known block.
//!
//! [`reports`] keeps that picture true, and [`health`] says what each block needs, given the
//! DataNodes' [`layout`]. The rest gives orders, and only the active NameNode calls it:
//!
//! - [`redundancy`] copies blocks to where [`placement`] says, and [`balance`] to emptier DataNodes.
//! - [`deletion`] removes what is then surplus. So a block moves without ever having fewer replicas.
//! - [`drain`] and [`restart`] say when a DataNode may go, and move its [`writers`] off it.
//!   A drain's progress comes from [`tally`].
//! - [`recovery`] closes blocks whose writers are gone, and [`checks`] tests what readers report.

mod balance;
mod checks;
mod deletion;
mod drain;
mod health;
mod layout;
mod locations;
mod nodes;
mod placement;
mod recovery;
mod redundancy;
mod reports;
mod restart;
mod roll_call;
mod tally;
#[cfg(test)]
mod tests;
mod writers;

use std::time::{Duration, Instant};

use foldhash::HashMap;
use howdah_namespace::{Block, BlockId, BlockInfo, BlockState, Namespace};

use self::health::Health;
pub(crate) use self::layout::Layout;
pub(crate) use self::locations::Holders;
use self::locations::Locations;
pub(crate) use self::nodes::{
    AdminState, DataNode, DataNodes, Liveness, NodeIndex, Registration, Session, Usage,
};
pub(crate) use self::placement::{Client, Wanted};
pub(crate) use self::recovery::Answer;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Policy {
    /// A DataNode that is silent for this long is away.
    pub stale_after: Duration,
    pub dead_after: Duration,
    /// How long to wait for the rest of the picture after a NameNode or DataNode has started.
    pub settle: Duration,
    /// Copies of large blocks that one DataNode sends, or receives, at a time.
    pub streams: usize,
    pub copy_timeout: Duration,
    /// The bytes a second that balancing moves to or from one DataNode. Zero turns it off.
    pub balance_rate: u64,
    /// How much fuller or emptier than the average a DataNode may be, as a share of its space.
    pub balance_threshold: f64,
    /// How long a DataNode's restart or removal waits for a writer that does not move off it.
    pub writer_patience: Duration,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            stale_after: Duration::from_secs(30),
            dead_after: Duration::from_secs(630),
            settle: Duration::from_secs(30),
            streams: 4,
            copy_timeout: Duration::from_secs(300),
            balance_rate: 32 << 20,
            balance_threshold: 0.1,
            writer_patience: Duration::from_secs(120),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ReplicaState {
    Finalized,
    BeingWritten,
    WaitingForRecovery,
    UnderRecovery,
}

/// A replica as its DataNode describes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Replica {
    pub block: Block,
    pub state: ReplicaState,
}

impl Replica {
    pub fn finalized(block: Block) -> Self {
        Self { block, state: ReplicaState::Finalized }
    }
}

/// A replica that does not count towards a complete block.
#[derive(Debug, Clone, Copy)]
struct Other {
    node: NodeIndex,
    replica: Replica,
    corrupt: bool,
    /// The DataNode's count of full reports when this was last mentioned.
    report: u32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Order {
    Delete(Vec<Block>),
    Replicate {
        block: Block,
        targets: Vec<Registration>,
    },
    BeginRecovery {
        block: Block,
        stamp: u64,
    },
    /// `result` is what the replica of `block` becomes.
    FinishRecovery {
        block: BlockId,
        result: Block,
    },
    /// Has the block's writer build its pipeline again, so as not to depend on this DataNode.
    ReleaseWriter(BlockId),
    /// Has the DataNode read its replica through, and report it if it is damaged.
    Check(Block),
}

/// Where a block can be read.
#[derive(Default)]
pub(crate) struct Located {
    pub holders: Holders,
    /// There is no good replica, and the holders have bad ones.
    pub corrupt: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Census {
    pub complete: u64,
    pub missing: u64,
    pub under_replicated: u64,
    /// Those of the under-replicated that have one replica.
    pub last_copies: u64,
    /// With enough replicas, on fewer Kubernetes nodes or zones than they could be.
    pub badly_spread: u64,
}

/// The replicas that do not count, by why.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Oddities {
    pub blocks_with_corrupt_replicas: u64,
    pub unknown_replicas: u64,
    /// In replicas that were written after the namespace's last change.
    pub future_bytes: u64,
    pub pending_deletions: u64,
}

#[derive(Default)]
pub(crate) struct BlockManager {
    policy: Policy,
    nodes: DataNodes,
    locations: Locations,
    others: HashMap<BlockId, Vec<Other>>,
    newest_stamp: u64,
    copies: HashMap<BlockId, redundancy::Copying>,
    /// The replicas that balancing has copied elsewhere, and that are to go.
    vacated: HashMap<BlockId, NodeIndex>,
    survey: health::Survey,
    balancer: balance::Balancer,
    departures_counted_at: Option<Instant>,
    slow_count: tally::SlowCount,
    /// When each open block's writer was last told to move.
    released: HashMap<BlockId, Instant>,
    /// By health: the block index at which the next plan goes on.
    cursors: [usize; Health::KINDS],
    recoveries: HashMap<BlockId, recovery::Attempt>,
    orders: Vec<(Session, Order)>,
    /// When this NameNode became active, while it is.
    active_since: Option<Instant>,
}

impl BlockManager {
    pub fn new(policy: Policy) -> Self {
        Self { policy, ..Self::default() }
    }

    pub fn nodes(&self) -> &DataNodes {
        &self.nodes
    }

    /// Starts or stops being the one NameNode that gives orders.
    pub fn set_active(&mut self, since: Option<Instant>) {
        self.active_since = since;
        self.copies.clear();
        self.vacated.clear();
        self.balancer = balance::Balancer::default();
        self.slow_count.forget();
        self.recoveries.clear();
        self.orders.clear();
    }

    /// Whether DataNodes that are running may still be on their way to this NameNode.
    pub fn is_settling(&self, now: Instant) -> bool {
        self.active_since.is_none_or(|since| now.duration_since(since) < self.policy.settle)
    }

    pub fn take_orders(&mut self) -> Vec<(Session, Order)> {
        std::mem::take(&mut self.orders)
    }

    pub fn place(&mut self, wanted: Wanted<'_>) -> Holders {
        self.nodes.place(wanted)
    }

    /// More DataNodes for a pipeline that has lost some. Java never forgives a DataNode that failed
    /// it, so when its last one is about to go, it gets one that it has excluded rather than none.
    pub fn extend_pipeline(&mut self, wanted: Wanted<'_>) -> Holders {
        let is_going =
            |node: &DataNode| node.is_stopping || node.restart_wish.is_some() || node.is_leaving();
        let added = self.place(wanted);
        match wanted.holders {
            &[last] if added.is_empty() && is_going(&self.nodes[last]) => {
                self.place(Wanted { excluded: &[], ..wanted })
            }
            _ => added,
        }
    }

    /// The highest generation stamp reported. One that the namespace has yet to give out shows that
    /// the namespace is older than the data.
    pub fn newest_stamp(&self) -> u64 {
        self.newest_stamp
    }

    /// Whether some DataNode has finalized exactly this version of the block.
    pub fn is_stored(&self, namespace: &Namespace, block: Block) -> bool {
        self.others(block.id)
            .iter()
            .any(|other| !other.corrupt && other.replica == Replica::finalized(block))
            || namespace
                .block(block.id)
                .is_some_and(|info| info.block == block && !self.good(info).is_empty())
    }

    pub fn locate(&self, info: BlockInfo<'_>) -> Located {
        if info.state != BlockState::Complete {
            return Located { holders: self.writing(info.block, info.pipeline), corrupt: false };
        }
        let good = self.good(info);
        if !good.is_empty() {
            return Located { holders: good, corrupt: false };
        }
        let others = self
            .others(info.block.id)
            .iter()
            .filter(|other| other.replica.block.stamp >= info.block.stamp);
        let holders: Holders = others.map(|other| other.node).collect();
        Located { corrupt: !holders.is_empty(), holders }
    }

    /// The DataNodes of an unfinished block: its pipeline in order, then any that reported it.
    pub fn writing(&self, block: Block, pipeline: &[String]) -> Holders {
        let mut holders: Holders =
            pipeline.iter().filter_map(|uuid| self.nodes.find(uuid)).collect();
        for other in self.others(block.id) {
            if !other.corrupt
                && other.replica.block.stamp >= block.stamp
                && !holders.contains(&other.node)
            {
                holders.push(other.node);
            }
        }
        holders.retain(|&mut node| self.nodes[node].liveness != Liveness::Dead);
        holders
    }

    pub fn census(&self, namespace: &Namespace) -> Census {
        let complete = namespace.block_count() - namespace.unfinished_block_count();
        let last_copies = self.locations.count(Health::LastCopy);
        Census {
            complete,
            missing: complete.saturating_sub(self.locations.located()),
            under_replicated: last_copies + self.locations.count(Health::Short),
            last_copies,
            badly_spread: self.locations.count(Health::Crowded),
        }
    }

    pub fn oddities(&self, namespace: &Namespace) -> Oddities {
        let pending_deletions = self.nodes.iter().map(|(_, node)| node.doomed.len() as u64).sum();
        let mut oddities = Oddities { pending_deletions, ..Oddities::default() };
        for (&id, others) in &self.others {
            let future = others
                .iter()
                .map(|other| other.replica.block)
                .filter(|block| block.stamp > namespace.last_stamp());
            oddities.future_bytes += future.map(|block| block.length).max().unwrap_or_default();
            match namespace.block(id) {
                Some(_) => {
                    oddities.blocks_with_corrupt_replicas +=
                        u64::from(others.iter().any(|other| other.corrupt))
                }
                None => oddities.unknown_replicas += others.len() as u64,
            }
        }
        oddities
    }

    /// Complete blocks that have no good replica, from a block index on.
    pub fn missing<'a>(
        &'a self,
        namespace: &'a Namespace,
        start: usize,
    ) -> impl Iterator<Item = BlockInfo<'a>> {
        let end = if self.census(namespace).missing == 0 { 0 } else { namespace.block_slots() };
        let unlocated = (start..end).filter(|&index| !self.locations.has(index));
        let blocks = unlocated.filter_map(|index| namespace.block_at(index));
        blocks.filter(|info| info.state == BlockState::Complete)
    }

    fn good(&self, info: BlockInfo<'_>) -> Holders {
        self.locations.get(info.block.id.index())
    }

    fn others(&self, id: BlockId) -> &[Other] {
        self.others.get(&id).map_or(&[], Vec::as_slice)
    }

    fn order(&mut self, node: NodeIndex, order: Order) {
        self.orders.push((self.nodes.session(node), order));
    }
}
