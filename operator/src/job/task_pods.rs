//! The life of a run's pods: made, replaced by Kubernetes, and removed some time after the run.

use std::time::Duration;

use howdah_resources::{JobPhase, MapReduceJob};
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use kube::runtime::controller::Action;

use super::prerequisites::Cluster;
use super::status::Standing;
use super::{Run, build};
use crate::build::{Component, Kind, Object, Owner};
use crate::conditions::Verdict;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::pods;

/// Applies a run's objects. One that the API server calls invalid will stay so.
pub async fn create(owner: &Owner, objects: Vec<Object>, context: &Context) -> Result<()> {
    context.applier.apply_all(owner, objects).await.map_err(|error| match error.api_status() {
        // Fields that do not fit a pod's schema at all come back as an internal error.
        Some(status)
            if matches!(status.code, 400 | 422)
                || status.message.contains("typed patch object") =>
        {
            Error::invalid("spec.taskPods", &status.message)
        }
        _ => error,
    })
}

/// Sees that an unfinished run has pods, and adds to its `standing` why it has not.
pub async fn tend(
    job: &MapReduceJob,
    run: &Run,
    standing: Standing,
    context: &Context,
) -> Result<Standing> {
    let Some(wanted) = job.task_pods() else { return Ok(standing) };
    let owner = Owner::of(job);
    let name = run.object_name(&owner.name);
    let mut pods = context.pods_of(&owner, Component::Task);
    pods.retain(|pod| pod.labels().get("batch.kubernetes.io/job-name") == Some(&name));
    let (stranded, pods): (Vec<_>, Vec<_>) =
        pods.into_iter().partition(|pod| is_stranded(pod, Timestamp::now()));
    let count = |phase| pods.iter().filter(|pod| has_phase(pod, phase)).count();
    if count("Running") >= wanted.count().into() {
        return Ok(standing);
    }
    let mut problem = pods.iter().find_map(|pod| pods::problem(pod));
    if count("Running") + count("Pending") == 0 {
        match context.get::<Job>(&owner.namespace, &name).await? {
            Some(batch) if has_condition(&batch, "Failed") => {
                let cause = problem.unwrap_or_else(|| "they were deleted".to_owned());
                return Ok(Standing::failed(
                    "TaskPodsFailed",
                    format!("Task pods failed too often: {cause}"),
                ));
            }
            // Kubernetes replaces neither pods that ended well before the run was over, nor those
            // that a lost node never reports on. The next reconcile makes a new Job.
            Some(batch)
                if has_condition(&batch, "Complete")
                    || stranded.iter().any(|pod| is_owned_by(pod, &batch)) =>
            {
                context.applier.delete(&owner, Kind::Job, &name).await?
            }
            Some(_) if problem.is_none() => {
                problem = pods::refusal(context, &owner.namespace, Kind::Job, &name).await
            }
            Some(_) => {}
            None => {
                if let Ok(cluster) = Cluster::find(job, context).await? {
                    create(
                        &owner,
                        build::objects(job, run, &cluster.yarn, &cluster.keys, &context.options)?,
                        context,
                    )
                    .await?;
                }
            }
        }
    }
    Ok(match problem {
        Some(problem) if standing.phase == JobPhase::Pending || count("Running") == 0 => {
            Standing::new(standing.phase, Verdict::no("PodProblem", problem))
        }
        Some(problem) => Standing::new(
            standing.phase,
            Verdict::no(standing.verdict.reason, format!("Running on fewer pods: {problem}")),
        ),
        None => standing,
    })
}

/// Whether a pod has outlived its grace period by far, as one does whose node is gone.
fn is_stranded(pod: &Pod, now: Timestamp) -> bool {
    pod.metadata
        .deletion_timestamp
        .as_ref()
        .is_some_and(|due| now.duration_since(due.0).as_secs() > 10)
}

fn is_owned_by(pod: &Pod, batch: &Job) -> bool {
    pod.owner_references().iter().any(|owner| Some(&owner.uid) == batch.metadata.uid.as_ref())
}

fn has_phase(pod: &Pod, phase: &str) -> bool {
    pod.status.as_ref().and_then(|status| status.phase.as_deref()) == Some(phase)
}

fn has_condition(job: &Job, type_: &str) -> bool {
    let mut conditions = job.status.iter().flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| condition.type_ == type_ && condition.status == "True")
}

/// Removes a finished job's pods once their time is up.
pub async fn expire(job: &MapReduceJob, context: &Context) -> Result<Action> {
    let ended = job.status.as_ref().and_then(|status| status.completion_time.as_ref());
    let age =
        ended.and_then(|ended| Duration::try_from(Timestamp::now().duration_since(ended.0)).ok());
    let left = job.spec.pod_lifetime().saturating_sub(age.unwrap_or_default());
    if !left.is_zero() {
        return Ok(Action::requeue(left));
    }
    if job.task_pods().is_some() {
        remove(job, context).await?;
    }
    Ok(Action::await_change())
}

/// Removes the pods and the key of the run that the job's status describes.
pub async fn remove(job: &MapReduceJob, context: &Context) -> Result<()> {
    let Some(status) = job.status.as_ref().filter(|status| status.start_time.is_some()) else {
        return Ok(());
    };
    let owner = Owner::of(job);
    let name = Run::new(job, status).object_name(&owner.name);
    for kind in [Kind::Job, Kind::Secret] {
        context.applier.delete(&owner, kind, &name).await?;
    }
    context.applier.forget(&owner.uid);
    Ok(())
}
