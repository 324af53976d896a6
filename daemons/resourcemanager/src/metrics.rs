//! The cluster's totals, for Prometheus.

use std::fmt;
use std::sync::{Arc, OnceLock};

use howdah_yarn::Resource;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;

use crate::manager::Manager;
use crate::scheduler::Scheduler;

/// There are no totals until the state has been recovered.
pub fn registry(manager: Arc<OnceLock<Arc<Manager>>>) -> Registry {
    let mut registry = Registry::with_prefix("howdah_resourcemanager");
    registry.register_collector(Box::new(Totals(manager)));
    registry
}

struct Totals(Arc<OnceLock<Arc<Manager>>>);

impl fmt::Debug for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Totals")
    }
}

impl Collector for Totals {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let Some(manager) = self.0.get() else { return Ok(()) };
        let status = manager.read(Scheduler::status);
        let (capacity, used) = (Resource::from(status.capacity), Resource::from(status.used));
        let bytes = |resource: Resource| resource.memory_mb.saturating_mul(1 << 20);
        let gauges: [(_, _, u64); 9] = [
            ("nodemanagers", "Standing NodeManagers", status.node_managers.into()),
            ("task_pods", "Task pods", status.task_pods.into()),
            ("slot_memory_bytes", "Memory of the standing task slots", bytes(capacity)),
            ("slot_memory_used_bytes", "Memory granted of the standing task slots", bytes(used)),
            ("slot_cores", "Cores of the standing task slots", capacity.vcores.into()),
            ("slot_cores_used", "Cores granted of the standing task slots", used.vcores.into()),
            ("applications_accepted", "Waiting applications", status.applications_accepted.into()),
            ("applications_running", "Running applications", status.applications_running.into()),
            ("applications_finished", "Remembered results", status.applications_finished.into()),
        ];
        for (name, help, value) in gauges {
            encoder.encode_descriptor(name, help, None, MetricType::Gauge)?.encode_gauge(&value)?;
        }
        Ok(())
    }
}
