//! Calls to a cluster's masters, as the operator.

use std::time::Duration;

use howdah_cluster_rpc::hdfs::status_service_client::StatusServiceClient;
use howdah_cluster_rpc::yarn::client_service_client::ClientServiceClient;
use howdah_identity::Role;
use tonic::transport::Channel;
use tonic::{Response, Status};

use crate::build::{Component, Owner};
use crate::context::Context;
use crate::error::Result;
use crate::keys::Keys;

/// A daemon that hangs must not hold up its resource for longer.
const PATIENCE: Duration = Duration::from_secs(10);

pub type ResourceManager = ClientServiceClient<Channel>;

fn channel(
    context: &Context,
    owner: &Owner,
    component: Component,
    port: u16,
    keys: &Keys,
) -> Result<Option<Channel>> {
    let role: Role = component.role();
    let Some(address) = crate::pods::address(&context.pods_of(owner, component), port) else {
        return Ok(None);
    };
    Ok(Some(keys.operator_tls()?.channel(&address, role)?))
}

/// A client of the NameNode, if its pod runs.
pub fn name_node(
    context: &Context,
    owner: &Owner,
    port: u16,
    keys: &Keys,
) -> Result<Option<StatusServiceClient<Channel>>> {
    Ok(channel(context, owner, Component::NameNode, port, keys)?.map(StatusServiceClient::new))
}

/// A client of the ResourceManager, if its pod runs.
pub fn resource_manager(
    context: &Context,
    owner: &Owner,
    port: u16,
    keys: &Keys,
) -> Result<Option<ResourceManager>> {
    Ok(channel(context, owner, Component::ResourceManager, port, keys)?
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
