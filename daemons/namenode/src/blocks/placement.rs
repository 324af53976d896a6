//! Where new replicas go, which to give up, and which to read first.

use std::cmp::Reverse;
use std::net::IpAddr;

use super::locations::Holders;
use super::nodes::{DataNode, DataNodes, NodeIndex};

/// What is known of where a client runs.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Client<'a> {
    pub ip: Option<IpAddr>,
    /// Kubernetes nodes, host names or `host:port`s that the client asks for.
    pub favoured: &'a [String],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    SameHost,
    /// Most pod networks give each Kubernetes node a /24 or a /64 of its own.
    SameSubnet,
    Far,
}

impl Client<'_> {
    fn favours(&self, node: &DataNode) -> bool {
        let own = &node.registration;
        let is_host = |host: &str| host == own.host_name || host == own.ip_address;
        self.favoured.iter().any(|name| {
            *name == own.topology_node
                || is_host(name)
                || name.rsplit_once(':').is_some_and(|(host, port)| {
                    is_host(host) && port.parse() == Ok(own.transfer_port)
                })
        })
    }

    fn distance(&self, node: &DataNode) -> Distance {
        match (self.ip.map(|ip| ip.to_canonical()), node.ip) {
            (Some(a), Some(b)) if a == b => Distance::SameHost,
            (Some(IpAddr::V4(a)), Some(IpAddr::V4(b))) if a.octets()[..3] == b.octets()[..3] => {
                Distance::SameSubnet
            }
            (Some(IpAddr::V6(a)), Some(IpAddr::V6(b))) if a.octets()[..8] == b.octets()[..8] => {
                Distance::SameSubnet
            }
            _ => Distance::Far,
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Wanted<'a> {
    pub count: usize,
    pub bytes: u64,
    /// DataNodes that have the block already.
    pub holders: &'a [NodeIndex],
    pub excluded: &'a [NodeIndex],
    pub writer: Client<'a>,
}

impl DataNodes {
    /// How many of `holders` are on the same Kubernetes node as `node`.
    fn neighbours(&self, node: &DataNode, holders: &[NodeIndex]) -> usize {
        let topology = &node.registration.topology_node;
        holders
            .iter()
            .filter(|&&holder| self[holder].registration.topology_node == *topology)
            .count()
    }

    /// Up to `count` DataNodes, on as many Kubernetes nodes as there are, the first near the writer.
    /// Among equals they take turns, in proportion to their free space.
    pub(super) fn place(&mut self, wanted: Wanted<'_>) -> Holders {
        let mut all = Holders::from_slice(wanted.holders);
        for _ in 0..wanted.count {
            let rank = |node: &DataNode| {
                let distance =
                    if all.is_empty() { wanted.writer.distance(node) } else { Distance::Far };
                (self.neighbours(node, &all), !wanted.writer.favours(node), distance)
            };
            let best = self
                .live()
                .filter(|(index, _)| !all.contains(index) && !wanted.excluded.contains(index))
                .filter(|(_, node)| node.usage.remaining >= wanted.bytes)
                .map(|(index, node)| (rank(node), node.pass, index))
                .min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            let Some((.., index)) = best else { break };
            let node = &mut self[index];
            node.pass += 1.0 / node.usage.remaining.max(1) as f64;
            all.push(index);
        }
        Holders::from_slice(&all[wanted.holders.len()..])
    }

    /// The replica whose loss matters least: one that shares a Kubernetes node, on the fullest disk.
    pub(super) fn most_dispensable(&self, holders: &[NodeIndex]) -> Option<NodeIndex> {
        let rank =
            |node: &DataNode| (self.neighbours(node, holders), Reverse(node.usage.remaining));
        holders.iter().copied().max_by_key(|&holder| rank(&self[holder]))
    }

    /// Puts those that answer first, and of them the nearest. `turn` spreads readers over equals.
    pub fn sort_for_reading(&self, holders: &mut [NodeIndex], reader: Client<'_>, turn: u64) {
        if holders.len() > 1 {
            holders.rotate_left(turn as usize % holders.len());
            holders.sort_by_key(|&holder| {
                (!self[holder].is_connected(), reader.distance(&self[holder]))
            });
        }
    }
}
