//! The controller of `YarnCluster`s.

mod build;
mod orphans;

use howdah_cluster_rpc::describe;
use howdah_cluster_rpc::yarn::{ClusterStatus, ClusterStatusRequest};
use howdah_resources::{
    Condition, HdfsCluster, YarnCluster, YarnClusterSpec, YarnClusterStatus, render,
};
use k8s_openapi::jiff::Timestamp;
use kube::runtime::controller::Action;

use crate::build::{Component, Kind, Object, Owner};
use crate::conditions::{PAUSED, Verdict, recheck_after};
use crate::context::Context;
use crate::daemons;
use crate::error::Result;
use crate::pods::Rollout;

const COMPONENTS: [Component; 3] =
    [Component::ResourceManager, Component::NodeManager, Component::HistoryServer];

pub async fn reconcile(cached: &YarnCluster, context: &Context) -> Result<Action> {
    let Some(cluster) = context.latest(cached).await? else { return Ok(Action::await_change()) };
    let (old, owner) = (cluster.status.clone().unwrap_or_default(), Owner::of(&cluster));
    let mut status = YarnClusterStatus {
        observed_generation: cluster.metadata.generation,
        warnings: warnings(&cluster.spec),
        node_manager_pods: context.pods_of(&owner, Component::NodeManager).len().try_into().ok(),
        node_manager_selector: Some(owner.selector_text(Component::NodeManager)),
        ..Default::default()
    };
    let verdict = match converge(&cluster, &owner, context, &mut status).await {
        Err(error) if error.is_race() => return Err(error),
        result => result.unwrap_or_else(|error| error.verdict()),
    };
    let now = Timestamp::now();
    status.conditions = vec![verdict.condition(
        Condition::READY,
        &old.conditions,
        cluster.metadata.generation,
        now,
    )];
    if status != old {
        context.write_status(&cluster, &status).await?;
        context.announce(&cluster, &old.conditions, &status.conditions).await;
    }
    Ok(Action::requeue(recheck_after(&status.conditions, now)))
}

async fn converge(
    cluster: &YarnCluster,
    owner: &Owner,
    context: &Context,
    status: &mut YarnClusterStatus,
) -> Result<Verdict> {
    let hdfs_name = &cluster.spec.hdfs_ref;
    let Some(hdfs) = context.hdfs_clusters.get(&owner.namespace, hdfs_name) else {
        let message = format!(
            "Waiting for HdfsCluster {hdfs_name}, which does not exist in namespace {}",
            owner.namespace
        );
        return Ok(Verdict::no("WaitingForHdfs", message));
    };
    // An address in its status means that its Services are there for these pods to look up.
    let has_services = hdfs.status.as_ref().is_some_and(|status| status.address.is_some());
    let Some(keys) = context.keys(&owner.namespace, hdfs_name).await?.filter(|_| has_services)
    else {
        return Ok(waiting_for(&hdfs));
    };
    let yarn = context.place(cluster, &hdfs, &keys);
    let issued = context.issued(owner, &COMPONENTS).await?;

    let objects = build::objects(cluster, &yarn, &keys, &issued, &context.options)?;
    if !cluster.spec.paused {
        apply(cluster, owner, &objects, context).await?;
        if cluster.spec.stopped {
            return Ok(Verdict::stopped());
        }
    }

    let mut report = Err("its pod is not running yet".to_owned());
    if let Some(mut client) =
        daemons::resource_manager(context, owner, yarn.resource_manager_ports.tracker, &keys)?
    {
        report = daemons::answer(client.get_cluster_status(ClusterStatusRequest {}))
            .await
            .map_err(|status| describe(&status));
        if let Ok(report) = &report {
            let unfinished =
                i64::from(report.applications_accepted) + i64::from(report.applications_running);
            (status.live_node_managers, status.running_applications) =
                (Some(report.node_managers.into()), Some(unfinished));
            status.queues = report
                .queues
                .iter()
                .map(|queue| (queue.name.clone(), queue.applications.into()))
                .collect();
            if unfinished > 0 {
                orphans::kill(context, owner, &mut client).await;
            }
        }
    }
    let rollout = Rollout::observe(context, owner, &COMPONENTS, &objects).await;
    Ok(rollout.verdict(verdict(&cluster.spec, &hdfs, &report)))
}

async fn apply(
    cluster: &YarnCluster,
    owner: &Owner,
    objects: &[Object],
    context: &Context,
) -> Result<()> {
    context.applier.apply_all(owner, objects.to_vec()).await?;
    if cluster.spec.network_policy == Some(false) {
        context
            .applier
            .delete(owner, Kind::NetworkPolicy, &build::network_policy_name(owner))
            .await?;
    }
    context.applier.prune_services(owner, objects).await
}

fn waiting_for(hdfs: &HdfsCluster) -> Verdict {
    let ready = hdfs
        .status
        .as_ref()
        .and_then(|status| Condition::find(&status.conditions, Condition::READY));
    let why = ready.map_or("it is being set up", |ready| &ready.message);
    Verdict::no(
        "WaitingForHdfs",
        format!("Waiting for HdfsCluster {}: {why}", Owner::of(hdfs).name),
    )
}

fn verdict(
    spec: &YarnClusterSpec,
    hdfs: &HdfsCluster,
    report: &Result<ClusterStatus, String>,
) -> Verdict {
    if !hdfs.takes_writes() {
        return waiting_for(hdfs);
    }
    match report {
        Err(cause) => Verdict::no(
            "ResourceManagerUnavailable",
            format!("Waiting for the ResourceManager: {cause}"),
        ),
        Ok(report) => {
            let wanted = u32::from(spec.node_managers.replicas());
            let live = format!("{} of {wanted} NodeManagers are live", report.node_managers);
            if report.node_managers < wanted {
                Verdict::no("NodeManagersMissing", live)
            } else {
                Verdict::yes("Serving", live)
            }
        }
    }
}

fn warnings(spec: &YarnClusterSpec) -> Vec<String> {
    let mut warnings = render::warnings(&spec.config);
    if spec.paused {
        warnings.push(PAUSED.to_owned());
    }
    warnings
}
