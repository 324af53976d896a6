//! The DataNodes that have registered since this NameNode started.

use std::net::IpAddr;
use std::num::NonZeroU16;
use std::ops::{Index, IndexMut};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use howdah_namespace::BlockId;

/// A DataNode's place in [`DataNodes`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeIndex(NonZeroU16);

/// One connection of a DataNode. What arrives on an earlier one is ignored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Session {
    pub node: NodeIndex,
    pub(super) serial: u64,
}

/// What a DataNode declares about itself.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Registration {
    pub uuid: String,
    pub storage_id: String,
    pub ip_address: String,
    pub host_name: String,
    pub transfer_port: u32,
    pub http_port: u32,
    pub ipc_port: u32,
    pub topology_node: String,
    pub instance_name: String,
}

/// A DataNode's last heartbeat, or the sum of several.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    pub capacity: u64,
    pub used: u64,
    pub remaining: u64,
    pub transfers: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Liveness {
    /// Connected, and its first full report is still to come.
    Reporting,
    Live,
    /// Disconnected or silent, as during a pod's restart. Its replicas still count.
    Away,
    /// Away for so long that its replicas are being replaced.
    Dead,
}

#[derive(Debug)]
pub(crate) struct DataNode {
    pub registration: Registration,
    pub usage: Usage,
    pub liveness: Liveness,
    pub heard_at: Instant,
    /// Good replicas of complete blocks.
    pub replicas: u64,
    pub(super) ip: Option<IpAddr>,
    pub attached_at: Instant,
    pub(super) serial: u64,
    /// Counts full reports, to tell what the latest has not mentioned.
    pub(super) report: u32,
    /// While a full report arrives: a bit for each block index that it has confirmed.
    pub(super) confirmed: Option<Vec<u64>>,
    /// Replicas to delete, with their newest stamp to go, until the DataNode says that they are gone.
    pub(super) doomed: HashMap<BlockId, u64>,
    /// Those of `doomed` of which it has not been told.
    pub(super) untold: Vec<BlockId>,
    /// Grows with each block placed here, the slower the more room there is.
    pub(super) pass: f64,
}

impl DataNode {
    pub fn is_live(&self) -> bool {
        self.liveness == Liveness::Live
    }

    pub fn is_connected(&self) -> bool {
        matches!(self.liveness, Liveness::Reporting | Liveness::Live)
    }

    pub(super) fn has_been_live_for(&self, time: Duration, now: Instant) -> bool {
        self.is_live() && now.duration_since(self.attached_at) >= time
    }

    pub(super) fn doom(&mut self, block: BlockId, stamp: u64) {
        // A DataNode that is away reports what it has when it returns.
        if self.is_connected() && self.doomed.insert(block, stamp).is_none() {
            self.untold.push(block);
        }
    }

    pub(super) fn confirm(&mut self, index: usize) {
        if let Some(bits) = &mut self.confirmed {
            bits.resize(bits.len().max(index / 64 + 1), 0);
            bits[index / 64] |= 1 << (index % 64);
        }
    }

    pub(super) fn disconnect(&mut self, liveness: Liveness) {
        self.serial += 1;
        (self.liveness, self.confirmed) = (liveness, None);
        (self.doomed, self.untold) = Default::default();
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "a NameNode takes at most 65535 DataNodes: restart it to make it forget those that are gone"
)]
pub(crate) struct TooManyDataNodes;

#[derive(Default)]
pub(crate) struct DataNodes {
    nodes: Vec<DataNode>,
    by_uuid: HashMap<String, NodeIndex>,
}

impl DataNodes {
    pub fn find(&self, uuid: &str) -> Option<NodeIndex> {
        self.by_uuid.get(uuid).copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (NodeIndex, &DataNode)> {
        self.indexes().zip(&self.nodes)
    }

    pub fn live(&self) -> impl Iterator<Item = (NodeIndex, &DataNode)> {
        self.iter().filter(|(_, node)| node.is_live())
    }

    pub fn total(&self) -> Usage {
        self.live().fold(Usage::default(), |sum, (_, node)| Usage {
            capacity: sum.capacity.saturating_add(node.usage.capacity),
            used: sum.used.saturating_add(node.usage.used),
            remaining: sum.remaining.saturating_add(node.usage.remaining),
            transfers: sum.transfers.saturating_add(node.usage.transfers),
        })
    }

    pub fn is_current(&self, session: Session) -> bool {
        self[session.node].serial == session.serial
    }

    pub(super) fn indexes(&self) -> impl Iterator<Item = NodeIndex> + use<> {
        (1..=u16::MAX).filter_map(NonZeroU16::new).map(NodeIndex).take(self.nodes.len())
    }

    pub(super) fn session(&self, node: NodeIndex) -> Session {
        Session { node, serial: self[node].serial }
    }

    pub(super) fn attach(
        &mut self,
        registration: Registration,
        usage: Usage,
        now: Instant,
    ) -> Result<Session, TooManyDataNodes> {
        // Starting level with the others keeps a newcomer from getting every block.
        let pass = self.live().map(|(_, node)| node.pass).reduce(f64::min).unwrap_or_default();
        let mut node = DataNode {
            ip: registration.ip_address.parse().ok(),
            registration,
            usage,
            liveness: Liveness::Reporting,
            heard_at: now,
            replicas: 0,
            attached_at: now,
            serial: 0,
            report: 0,
            confirmed: None,
            doomed: HashMap::default(),
            untold: Vec::new(),
            pass,
        };
        if let Some(index) = self.find(&node.registration.uuid) {
            let before = &mut self[index];
            (node.replicas, node.serial, node.report) =
                (before.replicas, before.serial + 1, before.report);
            *before = node;
            return Ok(self.session(index));
        }
        let number = u16::try_from(self.nodes.len() + 1).ok().and_then(NonZeroU16::new);
        let index = NodeIndex(number.ok_or(TooManyDataNodes)?);
        self.by_uuid.insert(node.registration.uuid.clone(), index);
        self.nodes.push(node);
        Ok(self.session(index))
    }
}

impl Index<NodeIndex> for DataNodes {
    type Output = DataNode;

    fn index(&self, index: NodeIndex) -> &DataNode {
        &self.nodes[usize::from(index.0.get()) - 1]
    }
}

impl IndexMut<NodeIndex> for DataNodes {
    fn index_mut(&mut self, index: NodeIndex) -> &mut DataNode {
        &mut self.nodes[usize::from(index.0.get()) - 1]
    }
}
