//! The beans that monitoring scripts read from Hadoop's ResourceManager.

use howdah_web::jmx::Bean;
use howdah_yarn::Resource;
use howdah_yarn::node_state::{DECOMMISSIONING, RUNNING, UNHEALTHY};
use serde_json::json;

use super::census::Census;

const PREFIX: &str = "Hadoop:service=ResourceManager,name=";

pub fn all(census: &Census) -> Vec<Bean> {
    let Resource { memory_mb, vcores } = census.capacity();
    let cluster = json!({
        "tag.ClusterMetrics": "ResourceManager",
        "NumActiveNMs": census.count_nodes(RUNNING),
        "NumDecommissioningNMs": census.count_nodes(DECOMMISSIONING),
        "NumUnhealthyNMs": census.count_nodes(UNHEALTHY),
        // A node that has gone is forgotten.
        "NumDecommissionedNMs": 0,
        "NumLostNMs": 0,
        "NumRebootedNMs": 0,
        "NumShutdownNMs": 0,
        "CapabilityMB": memory_mb,
        "CapabilityVirtualCores": vcores,
    });
    let mut beans = vec![
        Bean::new(format!("{PREFIX}ClusterMetrics"), cluster),
        Bean::new(format!("{PREFIX}RMInfo"), json!({"State": "ACTIVE"})),
        queue(census, None, census.used()),
    ];
    let queues = census.status.queues.iter();
    beans.extend(queues.map(|report| queue(census, Some(&report.name), report.used.into())));
    beans
}

fn queue(census: &Census, name: Option<&str>, used: Resource) -> Bean {
    let (tally, free) = (census.tally(name), census.capacity() - census.used());
    let mut attributes = json!({
        "tag.Queue": name.map_or("root".into(), |name| format!("root.{name}")),
        "AppsSubmitted": tally.submitted,
        "AppsPending": tally.waiting,
        "AppsRunning": tally.running,
        "AppsCompleted": tally.succeeded,
        "AppsFailed": tally.failed,
        "AppsKilled": tally.killed,
        "ActiveApplications": tally.running,
        "AllocatedMB": used.memory_mb,
        "AllocatedVCores": used.vcores,
        "AvailableMB": free.memory_mb,
        "AvailableVCores": free.vcores,
        "PendingMB": tally.pending.memory_mb,
        "PendingVCores": tally.pending.vcores,
    });
    if name.is_none() {
        attributes["AllocatedContainers"] = census.containers().into();
    }
    let child = name.map(|name| format!(",q1={name}")).unwrap_or_default();
    Bean::new(format!("{PREFIX}QueueMetrics,q0=root{child}"), attributes)
}
