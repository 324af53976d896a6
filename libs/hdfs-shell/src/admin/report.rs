//! `-report` and `-printTopology`. Scripts read these lines, so they are Hadoop's, including those
//! about caches and erasure coding, which Howdah lacks.

use std::collections::BTreeMap;

use howdah_hdfs_client::{AdminState, DataNodeFilter, DataNodeReport, FileSystem, Path};

use crate::failure::Outcome;
use crate::format::{bytes, long_date, percent};
use crate::shell::Shell;
use crate::syntax::Syntax;

const FLAGS: &[&str] = &["live", "dead", "decommissioning", "enteringmaintenance", "inmaintenance"];
const SECTIONS: [(DataNodeFilter, &str); 5] = [
    (DataNodeFilter::Live, "Live"),
    (DataNodeFilter::Dead, "Dead"),
    (DataNodeFilter::Decommissioning, "Decommissioning"),
    (DataNodeFilter::EnteringMaintenance, "Entering maintenance"),
    (DataNodeFilter::InMaintenance, "In maintenance"),
];

pub(super) fn report(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let options = Syntax::new(0, FLAGS).at_most(0).parse(args)?;
    let hdfs = shell.hdfs(&Path::root())?;
    let (out, space, blocks) =
        (&mut shell.console.out, hdfs.capacity(&Path::root())?, hdfs.block_stats()?);
    let present = space.used.saturating_add(space.remaining);
    if hdfs.is_in_safe_mode()? {
        writeln!(out, "Safe mode is ON")?;
    }
    writeln!(out, "Configured Capacity: {}", bytes(space.total))?;
    writeln!(out, "Present Capacity: {}", bytes(present))?;
    writeln!(out, "DFS Remaining: {}", bytes(space.remaining))?;
    writeln!(out, "DFS Used: {}", bytes(space.used))?;
    writeln!(out, "DFS Used%: {}", percent(space.used, present, 2))?;
    writeln!(out, "Replicated Blocks:")?;
    writeln!(out, "\tUnder replicated blocks: {}", blocks.under_replicated)?;
    writeln!(out, "\tBlocks with corrupt replicas: {}", blocks.corrupt)?;
    writeln!(out, "\tMissing blocks: {}", blocks.missing)?;
    writeln!(
        out,
        "\tMissing blocks (with replication factor 1): {}",
        blocks.missing_with_one_replica
    )?;
    writeln!(
        out,
        "\tLow redundancy blocks with highest priority to recover: {}",
        blocks.most_urgent
    )?;
    writeln!(out, "\tPending deletion blocks: {}", blocks.pending_deletion)?;
    writeln!(
        out,
        "Erasure Coded Block Groups: \n\
         \tLow redundancy block groups: 0\n\
         \tBlock groups with corrupt internal blocks: 0\n\
         \tMissing block groups: 0\n\
         \tLow redundancy blocks with highest priority to recover: 0\n\
         \tPending deletion blocks: 0\n\n\
         -------------------------------------------------"
    )?;
    for (flag, (filter, title)) in FLAGS.iter().zip(SECTIONS) {
        if !options.flags.is_empty() && !options.has(flag) {
            continue;
        }
        let nodes = hdfs.data_nodes(filter)?;
        if !nodes.is_empty() || options.has(flag) {
            writeln!(out, "{title} datanodes ({}):\n", nodes.len())?;
        }
        nodes.iter().try_for_each(|node| writeln!(out, "{}\n\n", describe(node).join("\n")))?;
    }
    Ok(())
}

/// The state's name in a report, and in the topology.
fn state_names(state: AdminState) -> (&'static str, &'static str) {
    match state {
        AdminState::InService => ("Normal", "In Service"),
        AdminState::Decommissioning => ("Decommission in progress", "Decommission In Progress"),
        AdminState::Decommissioned => ("Decommissioned", "Decommissioned"),
        AdminState::EnteringMaintenance => ("Entering maintenance", "Entering Maintenance"),
        AdminState::InMaintenance => ("In maintenance", "In Maintenance"),
    }
}

fn describe(node: &DataNodeReport) -> Vec<String> {
    let block_report = if node.last_block_report == 0 {
        "Never".into()
    } else {
        long_date(node.last_block_report)
    };
    let mut lines =
        vec![format!("Name: {} ({})", node.name, node.host), format!("Hostname: {}", node.host)];
    lines.extend((node.rack != "/default-rack").then(|| format!("Rack: {}", node.rack)));
    lines.extend([
        format!("Decommission Status : {}", state_names(node.state).0),
        format!("Configured Capacity: {}", bytes(node.capacity)),
        format!("DFS Used: {}", bytes(node.used)),
        format!("Non DFS Used: {}", bytes(node.non_dfs_used)),
        format!("DFS Remaining: {}", bytes(node.remaining)),
        format!("DFS Used%: {}", percent(node.used, node.capacity, 2)),
        format!("DFS Remaining%: {}", percent(node.remaining, node.capacity, 2)),
        "Configured Cache Capacity: 0 (0 B)".into(),
        "Cache Used: 0 (0 B)".into(),
        "Cache Remaining: 0 (0 B)".into(),
        "Cache Used%: 100.00%".into(),
        "Cache Remaining%: 0.00%".into(),
        format!("Xceivers: {}", node.transfers),
        format!("Last contact: {}", long_date(node.last_contact)),
        format!("Last Block Report: {block_report}"),
        format!("Num of Blocks: {}", node.blocks),
    ]);
    lines
}

pub(super) fn print_topology(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    Syntax::new(0, &[]).at_most(0).parse(args)?;
    let mut racks = BTreeMap::<_, String>::new();
    for node in shell.hdfs(&Path::root())?.data_nodes(DataNodeFilter::All)? {
        let line = format!("   {} ({}) {}\n", node.name, node.host, state_names(node.state).1);
        racks.entry(node.rack).or_default().push_str(&line);
    }
    racks.iter().try_for_each(|(rack, nodes)| writeln!(shell.console.out, "Rack: {rack}\n{nodes}"))
}
