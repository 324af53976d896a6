//! The DataNode's figures, for `/metrics`.

use std::fmt;
use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::registry::Registry;

use crate::node::Node;

#[derive(Debug, Default)]
pub struct Metrics {
    pub read_bytes: Counter,
    pub written_bytes: Counter,
    pub scrubbed_bytes: Counter,
    pub failed_transfers: Counter,

    pub active_transfers: Gauge,
}

pub fn registry(node: &Arc<Node>) -> Registry {
    let (mut registry, metrics) = (Registry::with_prefix("howdah_datanode"), &node.metrics);
    for (name, help, counter) in [
        ("read_bytes", "Data sent to readers and other DataNodes", &metrics.read_bytes),
        ("written_bytes", "Data received", &metrics.written_bytes),
        ("scrubbed_bytes", "Data checked in the background", &metrics.scrubbed_bytes),
        (
            "failed_transfers",
            "Reads and writes that were refused or broke off",
            &metrics.failed_transfers,
        ),
        ("bad_replicas", "Damaged replicas reported to the NameNode", &node.store.damaged),
    ] {
        registry.register(name, help, counter.clone());
    }
    registry.register(
        "active_transfers",
        "Reads and writes in progress",
        metrics.active_transfers.clone(),
    );
    registry.register_collector(Box::new(Storage(node.clone())));
    registry
}

/// Measures the volume at each scrape.
#[derive(Debug)]
struct Storage(Arc<Node>);

impl Collector for Storage {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let usage = self.0.store.usage();
        for (name, help, value) in [
            ("replicas", "Replicas on the volume.", self.0.store.replicas()),
            ("capacity_bytes", "The size of the volume.", usage.capacity),
            ("used_bytes", "Data in finalized replicas.", usage.used),
            ("remaining_bytes", "Room for more.", usage.remaining),
        ] {
            let metric = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            ConstGauge::new(value as i64).encode(metric)?;
        }
        Ok(())
    }
}
