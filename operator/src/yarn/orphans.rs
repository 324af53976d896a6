//! Killing the applications that no job stands for any more.
//!
//! This takes the place of a finalizer: it also catches jobs that were deleted while the operator
//! was down, and it can never hold up the deletion of a namespace.

use howdah_cluster_rpc::yarn::{ApplicationState, KillRequest, ListApplicationsRequest};

use crate::build::Owner;
use crate::context::Context;
use crate::daemons::{self, ResourceManager};
use crate::job::Run;

/// A failure is only logged, since the cluster's next reconcile tries again.
pub async fn kill(context: &Context, owner: &Owner, client: &mut ResourceManager) {
    let states = vec![ApplicationState::Accepted.into(), ApplicationState::Running.into()];
    let request = ListApplicationsRequest { states, ..Default::default() };
    let Ok(listed) = daemons::answer(client.list_applications(request)).await else { return };
    for run in listed.applications.iter().filter_map(|application| Run::parse(&application.run_id))
    {
        // The jobs are read after the applications, so each of those has its job here if it lives.
        let job = context.jobs.store.find(|job| job.metadata.uid.as_ref() == Some(&run.uid));
        if job.is_some_and(|job| !run.is_abandoned_by(&job)) {
            continue;
        }
        let reason = "Its MapReduceJob was deleted, has failed or was given a new runId".to_owned();
        let request = KillRequest { application: Some(run.selector()), reason };
        if let Err(status) = daemons::answer(client.kill(request)).await {
            tracing::warn!(
                namespace = owner.namespace,
                "cannot kill {run}: {}",
                howdah_cluster_rpc::describe(&status)
            );
        } else {
            // Its status has counted this one.
            context.yarn_clusters.wake(&owner.namespace, &owner.name);
        }
    }
}
