//! The cluster's figures at one moment.

use howdah_cluster_rpc::yarn::{ApplicationReport, ApplicationState, ClusterStatus, NodeReport};
use howdah_yarn::{Resource, node_state};

use crate::scheduler::Scheduler;

pub struct Census {
    pub status: ClusterStatus,
    pub nodes: Vec<NodeReport>,
    /// Those that the ResourceManager remembers, oldest first.
    pub applications: Vec<ApplicationReport>,
}

pub fn take(scheduler: &Scheduler) -> Census {
    let (status, nodes) = (scheduler.status(), scheduler.node_reports());
    Census { status, nodes, applications: scheduler.summaries().collect() }
}

/// The applications of one queue, or of all.
#[derive(Default)]
pub struct Tally {
    pub submitted: usize,
    pub waiting: usize,
    pub running: usize,
    pub succeeded: usize,
    pub failed: usize,
    pub killed: usize,
    pub pending: Resource,
}

impl Census {
    pub fn tally(&self, queue: Option<&str>) -> Tally {
        let mut tally = Tally::default();
        let is_counted =
            |report: &&ApplicationReport| queue.is_none_or(|name| name == report.queue);
        for report in self.applications.iter().filter(is_counted) {
            tally.submitted += 1;
            tally.pending += report.pending.into();
            *match report.state() {
                ApplicationState::Accepted => &mut tally.waiting,
                ApplicationState::Running => &mut tally.running,
                ApplicationState::Succeeded => &mut tally.succeeded,
                ApplicationState::Failed => &mut tally.failed,
                ApplicationState::Killed => &mut tally.killed,
            } += 1;
        }
        tally
    }

    /// The slots of the standing NodeManagers.
    pub fn capacity(&self) -> Resource {
        self.status.capacity.into()
    }

    pub fn used(&self) -> Resource {
        self.status.used.into()
    }

    /// On task pods too.
    pub fn containers(&self) -> u32 {
        self.nodes.iter().map(|node| node.containers).sum()
    }

    pub fn count_nodes(&self, state: &str) -> usize {
        self.nodes.iter().filter(|node| node_state::of(node) == state).count()
    }

    /// The percentage of the slots that `used` takes, by whichever of memory and cores is scarcer.
    pub fn percent(&self, used: Resource) -> f64 {
        let total = self.capacity();
        let memory = used.memory_mb as f64 / total.memory_mb.max(1) as f64;
        100.0 * memory.max(f64::from(used.vcores) / f64::from(total.vcores.max(1)))
    }
}
