//! One NodeManager.

use std::collections::BTreeSet;

use howdah_cluster_rpc::yarn::NodeAddress;
use howdah_yarn::{ApplicationId, ContainerId, Resource};

use super::Completion;

/// Names a node. Its run is part of its name, so a task pod cannot pose as another's node.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeKey {
    /// The run that a task pod serves, or `None` for a standing NodeManager.
    pub pool: Option<String>,
    pub name: String,
}

/// What a NodeManager says of itself when it attaches.
#[derive(Debug, Clone, Default)]
pub struct Registration {
    pub address: NodeAddress,
    pub capacity: Resource,
    pub max_masters: u32,
    pub incarnation: String,
    pub running: Vec<(ContainerId, Resource)>,
    pub completed: Vec<Completion>,
    pub applications: Vec<ApplicationId>,
}

#[derive(Default)]
pub(super) struct Node {
    pub address: NodeAddress,
    pub capacity: Resource,
    pub max_masters: u32,
    pub incarnation: String,
    pub register_time: u64,
    /// Names its latest stream.
    pub session: u64,
    pub attached: bool,
    /// Its work has been given up.
    pub leaving: bool,
    pub used: Resource,
    pub masters: u32,
    pub containers: BTreeSet<ContainerId>,
    pub applications: BTreeSet<ApplicationId>,
}

impl Node {
    pub fn free(&self) -> Resource {
        self.capacity - self.used
    }

    /// Whether a master's `host` means this node. HDFS spells a topology node as a rack: `/name`.
    pub fn is_at(&self, host: &str) -> bool {
        let NodeAddress { name, topology_node, host: own, .. } = &self.address;
        [name, topology_node, own].iter().any(|known| *known == host.trim_start_matches('/'))
    }
}
