//! From the NameNode's report to a file system's status.

use howdah_cluster_rpc::hdfs::ClusterStatus;
use howdah_resources::{Condition, HdfsCluster, HdfsClusterSpec, HdfsClusterStatus, render};
use k8s_openapi::jiff::Timestamp;

use crate::conditions::Verdict;

pub fn record(status: &mut HdfsClusterStatus, report: &ClusterStatus) {
    status.live_data_nodes = Some(report.live_data_nodes.into());
    status.capacity = Some(rounded(report.capacity_bytes));
    status.used = Some(rounded(report.used_bytes));
    status.safe_mode = Some(report.safe_mode.is_some() || !report.active);
    status.missing_blocks = report.missing_blocks.try_into().ok();
    status.under_replicated_blocks = report.under_replicated_blocks.try_into().ok();
}

/// Whether the file system serves, given the NameNode's report or the reason why there is none.
pub fn verdict(spec: &HdfsClusterSpec, report: &Result<ClusterStatus, String>) -> Verdict {
    let report = match report {
        Ok(report) if report.active => report,
        Ok(_) => {
            return Verdict::no("NameNodeUnavailable", "Waiting for the NameNode: it is starting");
        }
        Err(cause) => {
            return Verdict::no(
                "NameNodeUnavailable",
                format!("Waiting for the NameNode: {cause}"),
            );
        }
    };
    let wanted = u32::from(spec.data_nodes.replicas());
    let live = format!("{} of {wanted} DataNodes are live", report.live_data_nodes);
    if let Some(why) = &report.safe_mode {
        Verdict::no("SafeMode", format!("The NameNode is in safe mode, and {live}. {why}"))
    } else if report.live_data_nodes < wanted {
        Verdict::no("DataNodesMissing", live)
    } else if report.missing_blocks > 0 {
        Verdict::no(
            "BlocksMissing",
            format!(
                "{} blocks have no copy: `howdah fsck /` names their files",
                report.missing_blocks
            ),
        )
    } else {
        Verdict::yes("Serving", live)
    }
}

pub fn conclude(
    status: &mut HdfsClusterStatus,
    cluster: &HdfsCluster,
    verdict: &Verdict,
    now: Timestamp,
) {
    let previous = cluster.status.as_ref().map_or(&[][..], |status| &status.conditions);
    status.observed_generation = cluster.metadata.generation;
    status.conditions =
        vec![verdict.condition(Condition::READY, previous, cluster.metadata.generation, now)];
    status.warnings.extend(render::warnings(&cluster.spec.config));
}

/// A size to about two digits, so that the status does not change with every write.
fn rounded(bytes: u64) -> String {
    let units = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    let power = bytes.checked_ilog2().unwrap_or(0) / 10;
    let value = bytes as f64 / (1u64 << (10 * power)) as f64;
    let decimals = usize::from(power > 0 && value < 10.0);
    format!("{value:.decimals$}{}", units[power as usize])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_system_is_ready_only_when_it_serves_with_all_its_data_nodes() {
        let reason = |report| verdict(&HdfsClusterSpec::default(), &report).reason;
        let serving = ClusterStatus { active: true, live_data_nodes: 3, ..Default::default() };
        assert_eq!(reason(Err("refused".into())), "NameNodeUnavailable");
        assert_eq!(
            reason(Ok(ClusterStatus { safe_mode: Some("why".into()), ..serving.clone() })),
            "SafeMode"
        );
        assert_eq!(
            reason(Ok(ClusterStatus { live_data_nodes: 2, ..serving.clone() })),
            "DataNodesMissing"
        );
        assert_eq!(
            reason(Ok(ClusterStatus { missing_blocks: 1, ..serving.clone() })),
            "BlocksMissing"
        );
        assert_eq!(reason(Ok(serving)), "Serving");
    }

    #[test]
    fn sizes_are_rounded_quantities() {
        assert_eq!(
            [0, 1023, 1536, 200 << 30, u64::MAX].map(rounded),
            ["0", "1023", "1.5Ki", "200Gi", "16Ei"]
        );
    }
}
