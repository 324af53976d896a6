//! What `/metrics` shows.

use std::fmt;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric};
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use super::status::cluster_status;
use crate::journal::Journal;
use crate::node::NameNode;

/// Something that has figures to show.
pub(crate) trait Measured: Send + Sync + 'static {
    fn measure(&self, encoder: &mut DescriptorEncoder<'_>) -> fmt::Result;
}

/// The HTTP port answers while a large checkpoint is still loading, so its subject comes later.
pub(crate) fn registry(prefix: &str, subject: Arc<OnceLock<Arc<impl Measured>>>) -> Registry {
    let mut registry = Registry::with_prefix(prefix);
    registry.register_collector(Box::new(Late(subject)));
    registry
}

struct Late<T>(Arc<OnceLock<Arc<T>>>);

impl<T> fmt::Debug for Late<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the NameNode's metrics")
    }
}

impl<T: Measured> Collector for Late<T> {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        self.0.get().map_or(Ok(()), |subject| subject.measure(&mut encoder))
    }
}

fn put(
    encoder: &mut DescriptorEncoder<'_>,
    name: &str,
    help: &str,
    metric: impl EncodeMetric,
) -> fmt::Result {
    metric.encode(encoder.encode_descriptor(name, help, None, metric.metric_type())?)
}

impl Measured for Journal {
    fn measure(&self, encoder: &mut DescriptorEncoder<'_>) -> fmt::Result {
        put(
            encoder,
            "applied_index",
            "The last entry of the log that was applied",
            ConstGauge::new(self.applied_index()),
        )?;
        let Some(age) = self.checkpoint_age() else { return Ok(()) };
        put(
            encoder,
            "checkpoint_age_seconds",
            "The time since the last checkpoint",
            ConstGauge::new(age.as_secs()),
        )
    }
}

impl Measured for NameNode {
    fn measure(&self, encoder: &mut DescriptorEncoder<'_>) -> fmt::Result {
        let status = cluster_status(self);
        for (name, help, value) in [
            ("active", "Whether this NameNode is the active one", status.active.into()),
            (
                "safe_mode",
                "Whether the file system is read-only",
                status.safe_mode.is_some().into(),
            ),
            (
                "live_data_nodes",
                "DataNodes that are attached and have reported",
                status.live_data_nodes.into(),
            ),
            ("capacity_bytes", "The size of live DataNodes' volumes", status.capacity_bytes),
            ("used_bytes", "What replicas take on live DataNodes", status.used_bytes),
            ("remaining_bytes", "What is free on live DataNodes", status.remaining_bytes),
            ("files_and_directories", "Files and directories", status.files_and_directories),
            ("blocks", "Blocks", status.blocks),
            ("missing_blocks", "Blocks with no good replica", status.missing_blocks),
            (
                "under_replicated_blocks",
                "Blocks with too few replicas",
                status.under_replicated_blocks,
            ),
            (
                "unknown_replicas",
                "Replicas of blocks that the namespace never had",
                status.unknown_replicas,
            ),
        ] {
            put(encoder, name, help, ConstGauge::<u64>::new(value))?;
        }
        put(
            encoder,
            "calls",
            "Calls from clients",
            ConstCounter::new(self.calls.load(Ordering::Relaxed)),
        )?;
        self.journal.measure(encoder)
    }
}
