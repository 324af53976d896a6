//! Which jobs a schedule makes and deletes at a given time.

use std::sync::Arc;

use howdah_resources::{
    ConcurrencyPolicy, JobPhase, MapReduceJob, Schedule, ScheduledMapReduceJob,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use k8s_openapi::jiff::Timestamp;
use kube::{Resource, ResourceExt};

/// What to do now.
#[derive(Debug, Default)]
pub struct Plan {
    /// The job to make, and the time that it stands for.
    pub create: Option<(Timestamp, MapReduceJob)>,
    pub delete: Vec<String>,
}

/// `jobs` are the schedule's own.
pub fn plan(
    scheduled: &ScheduledMapReduceJob,
    schedule: &Schedule,
    jobs: &[Arc<MapReduceJob>],
    now: Timestamp,
) -> Plan {
    let spec = &scheduled.spec;
    let last = scheduled.status.as_ref().and_then(|status| status.last_schedule_time.as_ref());
    let done_until = last.or(scheduled.metadata.creation_timestamp.as_ref()).map(|time| time.0);
    let with_outcome = |outcome| {
        let mut names: Vec<_> =
            jobs.iter().filter(|job| job.outcome() == outcome).map(|job| job.name_any()).collect();
        names.sort_by(|first, second| second.cmp(first));
        names
    };
    let is_too_late = |due| {
        spec.starting_deadline_seconds
            .is_some_and(|limit| now.duration_since(due).as_secs() > limit.into())
    };
    let due = schedule
        .latest_by(now)
        .filter(|due| Some(*due) > done_until && !spec.suspend && !is_too_late(*due));

    let mut plan = Plan::default();
    if let Some(due) = due {
        let job = job_for(scheduled, schedule, due);
        let mut earlier = with_outcome(None);
        earlier.retain(|name| *name != job.name_any());
        if spec.concurrency_policy != ConcurrencyPolicy::Forbid || earlier.is_empty() {
            plan.create = Some((due, job));
        }
        if spec.concurrency_policy == ConcurrencyPolicy::Replace {
            plan.delete = earlier;
        }
    }
    for (outcome, limit) in [
        (JobPhase::Succeeded, spec.successful_jobs_history_limit.unwrap_or(3)),
        (JobPhase::Failed, spec.failed_jobs_history_limit.unwrap_or(1)),
    ] {
        plan.delete.extend(with_outcome(Some(outcome)).into_iter().skip(limit.into()));
    }
    // Until its time is in the status, a job's existence is all that keeps it from being made twice.
    plan.delete.retain(|name| plan.create.as_ref().is_none_or(|(_, job)| job.name_any() != *name));
    plan
}

fn job_for(
    scheduled: &ScheduledMapReduceJob,
    schedule: &Schedule,
    time: Timestamp,
) -> MapReduceJob {
    let mut spec = scheduled.spec.job_template.spec.clone();
    spec.run_id = Some(time.strftime("%Y%m%dT%H%MZ").to_string());
    let staged =
        spec.stage.iter_mut().flat_map(|stage| stage.sub_path.iter_mut().chain([&mut stage.path]));
    for path in spec.input.iter_mut().chain(&mut spec.output).chain(staged) {
        *path = path.replace("$(scheduledDate)", &schedule.date_of(time).to_string());
    }
    let mut job =
        MapReduceJob::new(&format!("{}-{}", scheduled.name_any(), time.as_second() / 60), spec);
    job.labels_mut().insert("howdah.dev/scheduledmapreducejob".to_owned(), scheduled.name_any());
    let owner =
        scheduled.owner_ref(&()).map(|owner| OwnerReference { controller: Some(true), ..owner });
    job.owner_references_mut().extend(owner);
    job
}

#[cfg(test)]
mod tests {
    use howdah_resources::MapReduceJobStatus;
    use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
    use serde_json::{Value, json};

    use super::*;

    /// An hourly schedule, made at 00:30, at 03:05.
    fn planned(mut spec: Value, jobs: &[(&str, JobPhase)]) -> Plan {
        spec["schedule"] = json!("@hourly");
        spec["jobTemplate"] =
            json!({"spec": {"yarnRef": "demo", "program": {}, "output": "/$(scheduledDate)"}});
        let mut scheduled: ScheduledMapReduceJob = crate::testing::resource(spec);
        scheduled.metadata.creation_timestamp =
            Some(Time(Timestamp::from_second(30 * 60).unwrap()));
        let job = |(name, phase): &(&str, JobPhase)| {
            let status = Some(MapReduceJobStatus { phase: Some(*phase), ..Default::default() });
            Arc::new(MapReduceJob { status, ..MapReduceJob::new(name, Default::default()) })
        };
        let jobs: Vec<_> = jobs.iter().map(job).collect();
        plan(
            &scheduled,
            &scheduled.spec.parse_schedule().unwrap(),
            &jobs,
            Timestamp::from_second(185 * 60).unwrap(),
        )
    }

    #[test]
    fn only_the_last_missed_time_gets_a_job() {
        let (_, job) = planned(json!({}), &[]).create.unwrap();
        assert_eq!(
            (job.name_any().as_str(), job.spec.run_id.as_deref()),
            ("demo-180", Some("19700101T0300Z"))
        );
        assert_eq!(job.spec.output.as_deref(), Some("/1970-01-01"));
        assert!(planned(json!({"startingDeadlineSeconds": 60}), &[]).create.is_none());
        assert!(planned(json!({"suspend": true}), &[]).create.is_none());
    }

    #[test]
    fn the_policy_decides_when_runs_would_overlap() {
        let outcome = |policy| {
            let plan =
                planned(json!({"concurrencyPolicy": policy}), &[("demo-120", JobPhase::Running)]);
            (plan.create.is_some(), plan.delete.len())
        };
        assert_eq!(["Forbid", "Allow", "Replace"].map(outcome), [(false, 0), (true, 0), (true, 1)]);
    }

    #[test]
    fn the_oldest_jobs_go_but_never_one_whose_time_is_not_on_record() {
        let jobs = [
            ("demo-100", JobPhase::Failed),
            ("demo-120", JobPhase::Failed),
            ("demo-180", JobPhase::Succeeded),
        ];
        assert_eq!(planned(json!({"successfulJobsHistoryLimit": 0}), &jobs).delete, ["demo-100"]);
    }
}
