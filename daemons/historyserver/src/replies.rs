//! A job, in the messages of Hadoop's history protocol.

use std::collections::BTreeMap;

use howdah_cluster_rpc::yarn::ApplicationState;
use howdah_yarn_wire::proto::completion_event::Status;
use howdah_yarn_wire::proto::{
    self, CompletionEvent, Ending, JobId, JobReport, Priority, TaskAttemptId, TaskId, TaskKind,
    TaskReport,
};

use crate::job::{Attempt, Counters, Job};

pub fn job_report(job_id: JobId, job: &Job) -> JobReport {
    let Job { report, details } = job;
    let state = match report.state() {
        ApplicationState::Succeeded => Ending::Succeeded,
        ApplicationState::Killed => Ending::Killed,
        _ => Ending::Failed,
    };
    JobReport {
        job_id,
        state: state.into(),
        // Hadoop shows every finished job as complete, however it ended.
        map_progress: 1.0,
        reduce_progress: 1.0,
        cleanup_progress: 1.0,
        setup_progress: 1.0,
        start_time: report.start_time as i64,
        finish_time: report.finish_time as i64,
        user: report.user.clone(),
        name: report.name.clone(),
        tracking_url: "N/A".into(),
        diagnostics: report.diagnostics.clone(),
        job_file: details.conf_file.clone(),
        submit_time: report.submit_time as i64,
        priority: Priority { priority: report.priority },
        history_file: details.history_file.clone(),
    }
}

pub fn counters(counters: &Counters) -> proto::Counters {
    let groups = counters.0.iter().map(|(group, totals)| {
        let entries = totals.iter().map(|(name, &value)| proto::counter_group::Entry {
            name: name.id.clone(),
            counter: proto::Counter {
                name: name.id.clone(),
                display_name: name.label.clone(),
                value,
            },
        });
        let (name, display_name) = (group.id.clone(), group.label.clone());
        let group =
            proto::CounterGroup { name: name.clone(), display_name, counters: entries.collect() };
        proto::counters::Entry { name, group }
    });
    proto::Counters { groups: groups.collect() }
}

pub fn attempt_id(job_id: JobId, attempt: &Attempt) -> TaskAttemptId {
    let task_id = TaskId { job_id, kind: attempt.kind.into(), index: attempt.task };
    TaskAttemptId { task_id, number: attempt.number }
}

/// A task ended as the attempt that succeeded did, or else as its last.
pub fn task_reports(job_id: JobId, job: &Job, kind: TaskKind) -> Vec<TaskReport> {
    let mut tasks = BTreeMap::<_, Vec<_>>::new();
    for attempt in job.details.attempts.iter().filter(|attempt| attempt.kind == kind) {
        tasks.entry(attempt.task).or_default().push(attempt);
    }
    let report = |attempts: Vec<&Attempt>| {
        let winner = attempts.iter().rfind(|attempt| attempt.ending == Ending::Succeeded);
        let decisive = winner.or(attempts.last())?;
        let diagnostics = attempts.iter().map(|attempt| attempt.diagnostics.clone());
        Some(TaskReport {
            task_id: attempt_id(job_id, decisive).task_id,
            state: decisive.ending.into(),
            progress: 1.0,
            start_time: attempts.iter().map(|attempt| attempt.start_time).min()?,
            finish_time: decisive.finish_time,
            counters: counters(&decisive.counters),
            successful_attempt: winner.map(|winner| attempt_id(job_id, winner)),
            diagnostics: diagnostics.filter(|text| !text.is_empty()).collect(),
        })
    };
    tasks.into_values().filter_map(report).collect()
}

pub fn completion_events(job_id: JobId, job: &Job) -> impl Iterator<Item = CompletionEvent> {
    (0..).zip(&job.details.attempts).map(move |(event_id, attempt)| {
        let status = match attempt.ending {
            Ending::Succeeded => Status::Succeeded,
            Ending::Failed => Status::Failed,
            Ending::Killed => Status::Killed,
        };
        CompletionEvent {
            attempt_id: attempt_id(job_id, attempt),
            status: status.into(),
            host: attempt.host.clone(),
            run_time: attempt.finish_time.saturating_sub(attempt.start_time) as i32,
            event_id,
        }
    })
}
