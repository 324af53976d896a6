//! Hadoop's words for how a node stands.

use howdah_cluster_rpc::yarn::NodeReport;

/// It takes work.
pub const RUNNING: &str = "RUNNING";
/// It has a problem, and takes no new work.
pub const UNHEALTHY: &str = "UNHEALTHY";
/// It goes once its applications have ended.
pub const DECOMMISSIONING: &str = "DECOMMISSIONING";

/// The word for a node.
pub fn of(node: &NodeReport) -> &'static str {
    match (node.draining, node.problem.is_empty()) {
        (true, _) => DECOMMISSIONING,
        (false, false) => UNHEALTHY,
        (false, true) => RUNNING,
    }
}
