//! The controller of `HdfsCluster`s.

mod build;
mod fetch;
mod status;
mod volumes;

use howdah_resources::render::Hdfs;
use howdah_resources::{HdfsCluster, HdfsClusterStatus};
use k8s_openapi::jiff::Timestamp;
use kube::runtime::controller::Action;

use crate::build::{Component, Kind, Object, Owner};
use crate::conditions::{PAUSED, Verdict, recheck_after};
use crate::context::Context;
use crate::daemons;
use crate::error::Result;
use crate::pods::{Rollout, update_before_growing};

const COMPONENTS: [Component; 3] =
    [Component::NameNode, Component::DataNode, Component::SecondaryNameNode];

pub async fn reconcile(cached: &HdfsCluster, context: &Context) -> Result<Action> {
    let Some(cluster) = context.latest(cached).await? else { return Ok(Action::await_change()) };
    let old = cluster.status.clone().unwrap_or_default();
    let mut status = HdfsClusterStatus {
        address: old.address.clone(),
        cluster_id: old.cluster_id.clone(),
        ..Default::default()
    };
    let verdict = match converge(&cluster, context, &mut status).await {
        Err(error) if error.is_race() => return Err(error),
        result => result.unwrap_or_else(|error| error.verdict()),
    };
    let now = Timestamp::now();
    status::conclude(&mut status, &cluster, &verdict, now);
    if status != old {
        context.write_status(&cluster, &status).await?;
        context.announce(&cluster, &old.conditions, &status.conditions).await;
    }
    Ok(Action::requeue(recheck_after(&status.conditions, now)))
}

async fn converge(
    cluster: &HdfsCluster,
    context: &Context,
    status: &mut HdfsClusterStatus,
) -> Result<Verdict> {
    let owner = Owner::of(cluster);
    let mut fetched = fetch::fetch(cluster, &owner, context).await?;
    let hdfs = Hdfs::new(
        cluster,
        fetched.keys.authority.certificate_pem(),
        &mut context.network(&owner.namespace),
    );

    // The NameNode is asked first, so that the cluster is never Ready before its formatting is on
    // record, both in the keys and in the configuration that the NameNode would restart with.
    let report =
        daemons::ask_name_nodes(context, &owner, hdfs.name_node_ports.grpc, &fetched.keys).await?;
    fetched.keys.formatted |=
        report.as_ref().is_ok_and(|report| report.cluster_id == fetched.keys.cluster_id);

    if let Ok(report) = &report {
        status::record(status, report);
    }

    let objects = build::objects(cluster, &hdfs, &fetched.keys, &fetched.issued, &context.options)?;
    if cluster.spec.paused {
        status.warnings.push(PAUSED.to_owned());
        return Ok(status::verdict(&cluster.spec, &report));
    }
    fetched.save_keys(&owner, context).await?;
    apply(context, &owner, &objects).await?;
    status.address =
        Some(format!("hdfs://{}:{}", cluster.name_node_hostname(), hdfs.name_node_ports.rpc));
    status.cluster_id = Some(fetched.keys.cluster_id.clone());
    // A class that cannot grow its volumes does not stop the file system from serving.
    let not_grown = volumes::grow(context, &owner, &cluster.spec, &fetched.claims).await.err();
    status.warnings.extend(not_grown.map(|error| error.to_string()));

    if cluster.spec.stopped {
        return Ok(Verdict::stopped());
    }
    let rollout = Rollout::observe(context, &owner, &COMPONENTS, &objects).await;
    Ok(rollout.verdict(status::verdict(&cluster.spec, &report)))
}

async fn apply(context: &Context, owner: &Owner, objects: &[Object]) -> Result<()> {
    let mut applied = objects.to_vec();
    let name = owner.name_of(Component::NameNode);
    for set in applied
        .iter_mut()
        .filter(|object| object.kind == Kind::StatefulSet && object.name() == name)
    {
        update_before_growing(set, &context.pods_of(owner, Component::NameNode));
    }
    context.applier.apply_all(owner, applied).await?;
    context.applier.prune_services(owner, objects).await?;
    let secondary = owner.name_of(Component::SecondaryNameNode);
    let is_wanted =
        objects.iter().any(|object| object.kind == Kind::StatefulSet && object.name() == secondary);
    if !is_wanted && !context.pods_of(owner, Component::SecondaryNameNode).is_empty() {
        for kind in [Kind::StatefulSet, Kind::ConfigMap, Kind::Secret] {
            context.applier.delete(owner, kind, &secondary).await?;
        }
    }
    Ok(())
}
