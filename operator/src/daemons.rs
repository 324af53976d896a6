//! Calls to a cluster's masters, as the operator.

use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use howdah_cluster_rpc::describe;
use howdah_cluster_rpc::hdfs::status_service_client::StatusServiceClient;
use howdah_cluster_rpc::hdfs::{ClusterStatus, StatusRequest};
use howdah_cluster_rpc::yarn::client_service_client::ClientServiceClient;
use tonic::transport::Channel;
use tonic::{Response, Status};

use crate::build::{Component, Owner};
use crate::context::Context;
use crate::error::Result;
use crate::keys::Keys;

/// A daemon that hangs must not hold up its resource for longer.
const PATIENCE: Duration = Duration::from_secs(10);

pub type ResourceManager = ClientServiceClient<Channel>;

/// A channel to each running pod of a role.
fn channels(
    context: &Context,
    owner: &Owner,
    component: Component,
    port: u16,
    keys: &Keys,
) -> Result<Vec<Channel>> {
    let pods = context.pods_of(owner, component);
    let addresses = pods.iter().filter_map(|pod| crate::pods::address(pod, port));
    addresses.map(|address| Ok(keys.operator_tls()?.channel(&address, component.role())?)).collect()
}

/// The active NameNode's report, or else another's, or why there is none.
pub async fn ask_name_nodes(
    context: &Context,
    owner: &Owner,
    port: u16,
    keys: &Keys,
) -> Result<Result<ClusterStatus, String>> {
    let ask = async |channel| {
        answer(StatusServiceClient::new(channel).get_status(StatusRequest {})).await
    };
    let mut answers: FuturesUnordered<_> =
        channels(context, owner, Component::NameNode, port, keys)?.into_iter().map(ask).collect();
    let mut best = Err("its pod is not running yet".to_owned());
    while let Some(answer) = answers.next().await {
        match answer {
            Ok(report) if report.active => return Ok(Ok(report)),
            Ok(report) => best = Ok(report),
            Err(status) => best = best.map_err(|_| describe(&status)),
        }
    }
    Ok(best)
}

/// A client of the ResourceManager, if its pod runs.
pub fn resource_manager(
    context: &Context,
    owner: &Owner,
    port: u16,
    keys: &Keys,
) -> Result<Option<ResourceManager>> {
    Ok(channels(context, owner, Component::ResourceManager, port, keys)?
        .pop()
        .map(ClientServiceClient::new))
}

/// The answer to a call, within a bounded time.
pub async fn answer<T>(
    call: impl Future<Output = Result<Response<T>, Status>>,
) -> Result<T, Status> {
    let answer = tokio::time::timeout(PATIENCE, call)
        .await
        .map_err(|_| Status::unavailable("it does not answer"))?;
    answer.map(Response::into_inner)
}
