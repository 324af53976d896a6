//! Reads what a native driver leaves.

use howdah_cluster_rpc::yarn::ApplicationReport;
use howdah_mapreduce::{AttemptReport, JobState};
use howdah_yarn_wire::proto::{Ending, TaskKind};

use crate::job::{Attempt, Counters, Details, Name};

/// The counters are in the report. `tasks` is the driver's file of attempts, or empty.
pub fn details(report: &ApplicationReport, tasks: &[u8]) -> Details {
    let totals = report.progress.iter().flat_map(|progress| &progress.counters);
    let attempts: Vec<AttemptReport> = serde_json::from_slice(tasks).unwrap_or_default();
    Details {
        counters: counters(totals.map(|c| (c.group.as_str(), c.name.as_str(), c.value))),
        attempts: attempts
            .into_iter()
            .map(|ended| attempt(ended, report.start_time as i64))
            .collect(),
        ..Default::default()
    }
}

fn attempt(report: AttemptReport, job_start: i64) -> Attempt {
    let is_map = report.attempt.task.kind == howdah_mapreduce::TaskKind::Map;
    Attempt {
        kind: if is_map { TaskKind::Map } else { TaskKind::Reduce },
        task: report.attempt.task.index as i32,
        number: report.attempt.number as i32,
        ending: match report.state {
            JobState::Succeeded => Ending::Succeeded,
            JobState::Failed => Ending::Failed,
            JobState::Killed | JobState::Running => Ending::Killed,
        },
        host: report.host,
        start_time: job_start.saturating_add(report.started.as_millis() as i64),
        finish_time: job_start.saturating_add(report.finished.as_millis() as i64),
        diagnostics: report.diagnostics,
        counters: counters(report.counters.iter()),
    }
}

fn counters<'a>(totals: impl Iterator<Item = (&'a str, &'a str, i64)>) -> Counters {
    let mut counters = Counters::default();
    for (group, name, total) in totals {
        // The engine knows the labels of its own counters.
        let mut one = howdah_mapreduce::Counters::default();
        one.add(group, name, total);
        for (group_label, label, _) in one.labelled() {
            let named = |id: &str, label: &str| Name { id: id.into(), label: label.into() };
            counters.add(named(group, group_label), named(name, label), total);
        }
    }
    counters
}
