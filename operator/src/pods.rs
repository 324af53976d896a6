//! What pods say about themselves: where they are, and why they are not running.

use std::sync::Arc;

use howdah_config::Address;
use k8s_openapi::api::core::v1::{ContainerStateTerminated, ContainerStatus, Event, Pod};
use kube::ResourceExt;
use kube::api::ListParams;

use crate::build::{Component, Kind, Object, Owner, REVISION};
use crate::conditions::{Verdict, abridge};
use crate::context::Context;

/// Where a master listens. The operator dials the pod and not its Service, because a lookup just
/// before the Service has a record would be remembered as failed by cluster DNS.
pub fn address(pod: &Pod, port: u16) -> Option<Address> {
    let status = pod.status.as_ref().filter(|_| pod.metadata.deletion_timestamp.is_none())?;
    let ip = status.pod_ip.as_ref().filter(|_| status.phase.as_deref() == Some("Running"))?;
    Some(Address::new(ip, port))
}

/// What stops a pod from running, if it is more than the time that starting takes.
pub fn problem(pod: &Pod) -> Option<String> {
    let status = pod.status.as_ref().filter(|_| pod.metadata.deletion_timestamp.is_none())?;
    let unscheduled = status
        .conditions
        .iter()
        .flatten()
        .find(|it| it.type_ == "PodScheduled" && it.status == "False");
    let evicted = status.reason.as_ref().map(|reason| explained(reason, status.message.as_deref()));
    let mut containers =
        status.init_container_statuses.iter().chain(&status.container_statuses).flatten();
    let problem = unscheduled
        .map(|condition| explained("cannot be scheduled", condition.message.as_deref()))
        .or(evicted)
        .or_else(|| containers.find_map(container_problem))?;
    Some(format!("pod {}: {problem}", pod.name_any()))
}

fn container_problem(container: &ContainerStatus) -> Option<String> {
    let state = container.state.as_ref()?;
    if let Some(ended) = &state.terminated {
        return (ended.exit_code != 0).then(|| exit(ended));
    }
    let waiting = state.waiting.as_ref()?;
    match (
        waiting.reason.as_deref()?,
        container.last_state.as_ref().and_then(|last| last.terminated.as_ref()),
    ) {
        ("ContainerCreating" | "PodInitializing", _) => None,
        ("CrashLoopBackOff" | "RunContainerError", Some(ended)) => Some(exit(ended)),
        (reason, _) => Some(explained(reason, waiting.message.as_deref())),
    }
}

fn exit(ended: &ContainerStateTerminated) -> String {
    match ended.reason.as_deref() {
        Some("OOMKilled") => "OOMKilled: it went over its memory limit".to_owned(),
        _ => explained(&format!("exited with {}", ended.exit_code), ended.message.as_deref()),
    }
}

fn explained(what: &str, detail: Option<&str>) -> String {
    match detail.map(str::trim).filter(|detail| !detail.is_empty()) {
        Some(detail) => format!("{what}: {}", abridge(detail, 1024)),
        None => what.to_owned(),
    }
}

/// Why the controller of `name` cannot make its pods, such as a quota. Only its Events say.
pub async fn refusal(context: &Context, namespace: &str, kind: Kind, name: &str) -> Option<String> {
    let fields =
        format!("involvedObject.kind={kind:?},involvedObject.name={name},reason=FailedCreate");
    let events =
        context.api::<Event>(namespace).list(&ListParams::default().fields(&fields)).await.ok()?;
    let latest =
        events.into_iter().max_by_key(|event| event.last_timestamp.as_ref().map(|time| time.0))?;
    Some(explained(&format!("{kind:?} {name}"), latest.message.as_deref()))
}

/// How far a role's pods are from what was applied.
#[derive(Debug, Default)]
pub struct Rollout {
    problem: Option<String>,
    /// The first pod that is missing, out of date or not ready, and which of those.
    awaited: Option<String>,
}

impl Rollout {
    /// Looks at the pods of each of `components` that has a StatefulSet among `objects`.
    pub async fn observe(
        context: &Context,
        owner: &Owner,
        components: &[Component],
        objects: &[Object],
    ) -> Self {
        let mut all = Self::default();
        for component in components {
            let name = owner.name_of(*component);
            let Some(set) = objects
                .iter()
                .find(|object| object.kind == Kind::StatefulSet && object.name() == name)
            else {
                continue;
            };
            let pods = context.pods_of(owner, *component);
            let mut one = Self::of(set, &pods);
            if one.problem.is_none()
                && set.json["spec"]["replicas"].as_u64() > Some(pods.len() as u64)
            {
                one.problem = refusal(context, &owner.namespace, Kind::StatefulSet, &name).await;
            }
            all =
                Self { problem: all.problem.or(one.problem), awaited: all.awaited.or(one.awaited) };
        }
        all
    }

    fn of(set: &Object, pods: &[Arc<Pod>]) -> Self {
        let spec = &set.json["spec"];
        let revision = spec["template"]["metadata"]["annotations"][REVISION].as_str();
        let awaited = (0..spec["replicas"].as_u64().unwrap_or_default()).find_map(|index| {
            let name = format!("{}-{index}", set.name());
            let state = match pods.iter().find(|pod| pod.metadata.name.as_ref() == Some(&name)) {
                None => "be created",
                Some(pod) if pod.metadata.deletion_timestamp.is_some() => "be replaced",
                Some(pod) if pod.annotations().get(REVISION).map(String::as_str) != revision => {
                    "be updated"
                }
                Some(pod) if !is_ready(pod) => "be ready",
                Some(_) => return None,
            };
            Some(format!("Waiting for pod {name} to {state}"))
        });
        Self { problem: pods.iter().find_map(|pod| problem(pod)), awaited }
    }

    /// A cluster's verdict, given what its daemons report. A pod's own problem explains the most.
    pub fn verdict(&self, reported: Verdict) -> Verdict {
        match (&self.problem, &self.awaited) {
            (Some(problem), _) => Verdict::no("PodProblem", problem),
            (None, Some(awaited)) if reported.holds => Verdict::no("Progressing", awaited),
            _ => reported,
        }
    }
}

/// Keeps a StatefulSet at its one pod while that is out of date.
///
/// New NameNodes cannot be ready until the first knows their addresses, and a StatefulSet updates
/// its first pod only after the others are ready.
pub fn update_before_growing(set: &mut Object, pods: &[Arc<Pod>]) {
    let spec = &mut set.json["spec"];
    let revision = spec["template"]["metadata"]["annotations"][REVISION].as_str();
    let is_outdated =
        matches!(pods, [only] if only.annotations().get(REVISION).map(String::as_str) != revision);
    if is_outdated && pods[0].name_any().ends_with("-0") && spec["replicas"].as_u64() > Some(1) {
        spec["replicas"] = 1.into();
    }
}

fn is_ready(pod: &Pod) -> bool {
    let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn said(container: Value) -> Option<String> {
        let mut status =
            json!({"name": "c", "image": "", "imageID": "", "ready": false, "restartCount": 0});
        crate::build::overlay(&mut status, &container);
        problem(
            &serde_json::from_value(
                json!({"metadata": {"name": "p"}, "status": {"containerStatuses": [status]}}),
            )
            .unwrap(),
        )
    }

    #[test]
    fn a_problem_is_named_and_a_normal_start_is_none() {
        assert_eq!(said(json!({"state": {"waiting": {"reason": "ContainerCreating"}}})), None);
        assert_eq!(said(json!({"state": {"terminated": {"exitCode": 0}}})), None);
        let unpullable =
            json!({"state": {"waiting": {"reason": "ErrImagePull", "message": "no such image"}}});
        assert_eq!(said(unpullable).unwrap(), "pod p: ErrImagePull: no such image");
        let crashing = json!({
            "state": {"waiting": {"reason": "CrashLoopBackOff"}},
            "lastState": {"terminated": {"exitCode": 1, "message": "the volume is empty\n"}},
        });
        assert_eq!(said(crashing).unwrap(), "pod p: exited with 1: the volume is empty");
        let killed = json!({"state": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}});
        assert!(said(killed).unwrap().contains("memory limit"));
    }
}
