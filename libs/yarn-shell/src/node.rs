//! `yarn node`. The ResourceManager forgets a node that is gone, so none is listed as lost.

use std::io::Write;

use howdah_cluster_rpc::yarn::NodeReport;
use howdah_yarn::{Resource, node_state};

use crate::cluster::Cluster;
use crate::flags::{Flags, Syntax};
use crate::{Error, table};

pub const SYNTAX: Syntax = Syntax {
    command: "node",
    options: &[
        ("-list", "List the NodeManagers and task pods"),
        ("-all", "With -list: those in any state"),
        ("-states <States> ...", "With -list: those in these states"),
        ("-showDetails", "With -list: add their resources"),
        ("-status <NodeId>", "Describe a node, given its id or its pod's name"),
    ],
};

pub fn run(cluster: &Cluster, flags: &Flags, out: &mut dyn Write) -> Result<(), Error> {
    if let Some(wanted) = flags.value("-status") {
        let is_wanted = |node: &NodeReport| {
            addresses(node).0 == wanted || node.address.as_ref().is_some_and(|a| a.name == wanted)
        };
        let unknown =
            || Error::NotFound(format!("Could not find the node report for node id : {wanted}"));
        status(&cluster.nodes()?.into_iter().find(is_wanted).ok_or_else(unknown)?, out)
    } else if flags.has("-list") {
        list(cluster, flags, out)
    } else {
        Err(flags.refuse("Say what to do"))
    }
}

/// Its id, and its HTTP address.
fn addresses(node: &NodeReport) -> (String, String) {
    let address = node.address.clone().unwrap_or_default();
    (
        format!("{}:{}", address.host, address.port),
        format!("{}:{}", address.host, address.http_port),
    )
}

fn list(cluster: &Cluster, flags: &Flags, out: &mut dyn Write) -> Result<(), Error> {
    let states = flags.list("-states");
    let mut nodes = cluster.nodes()?;
    nodes.retain(|node| {
        states.is_empty()
            || states.iter().any(|wanted| wanted.eq_ignore_ascii_case(node_state::of(node)))
    });
    let widths = [16, 15, 17, 28];
    writeln!(out, "Total Nodes:{}", nodes.len())?;
    table::row(
        out,
        &widths,
        ["Node-Id", "Node-State", "Node-Http-Address", "Number-of-Running-Containers"],
    )?;
    for node in nodes {
        let (id, http) = addresses(&node);
        table::row(
            out,
            &widths,
            [id, node_state::of(&node).into(), http, node.containers.to_string()],
        )?;
        if flags.has("-showDetails") {
            writeln!(out, "Detailed Node Information :")?;
            writeln!(out, "\tConfigured Resources : {}", Resource::from(node.capacity))?;
            writeln!(out, "\tAllocated Resources : {}", Resource::from(node.used))?;
        }
    }
    Ok(())
}

fn status(node: &NodeReport, out: &mut dyn Write) -> Result<(), Error> {
    let ((id, http), address) = (addresses(node), node.address.clone().unwrap_or_default());
    let (used, capacity) = (Resource::from(node.used), Resource::from(node.capacity));
    let fields = [
        ("Node-Id", id),
        ("Rack", "/default-rack".into()),
        ("Node-State", node_state::of(node).into()),
        ("Node-Http-Address", http),
        ("Health-Report", table::printable(&node.problem)),
        ("Containers", node.containers.to_string()),
        ("Memory-Used", format!("{}MB", used.memory_mb)),
        ("Memory-Capacity", format!("{}MB", capacity.memory_mb)),
        ("CPU-Used", format!("{} vcores", used.vcores)),
        ("CPU-Capacity", format!("{} vcores", capacity.vcores)),
        ("Pod", table::printable(&address.name)),
        ("Machine", table::printable(&address.topology_node)),
    ];
    Ok(table::report(out, "Node Report", &fields)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_with_a_problem_is_unhealthy_and_says_why() {
        let (node, mut out) =
            (NodeReport { problem: "has a full disk".into(), ..NodeReport::default() }, Vec::new());
        status(&node, &mut out).unwrap();
        let text = String::from_utf8(out).unwrap();
        assert!(
            text.contains("Node-State : UNHEALTHY") && text.contains("has a full disk"),
            "{text}"
        );
    }
}
