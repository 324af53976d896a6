//! What a NameNode serves to other daemons, over gRPC, and to monitoring, over HTTP.

mod data_nodes;
mod job_tokens;
pub(crate) mod metrics;
mod status;

use std::sync::Arc;

use futures::FutureExt;
use howdah_cluster_rpc::hdfs::data_node_service_server::DataNodeServiceServer;
use howdah_cluster_rpc::hdfs::job_token_service_server::JobTokenServiceServer;
use howdah_cluster_rpc::hdfs::status_service_server::StatusServiceServer;
use tonic::Status;
use tonic::transport::server::{Router, Server};

use crate::clients;
use crate::journal::{NotLeader, PeerService};
use crate::node::{NameNode, Role};

/// How long a call waits for this NameNode to start before its caller is told to try again.
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(10);

#[derive(Clone)]
struct Services(Arc<NameNode>);

pub(crate) fn router(mut server: Server, node: Arc<NameNode>) -> Router {
    let (services, journal) = (Services(node.clone()), node.journal.clone());
    let forward = Box::new(move |call| clients::run_forwarded(node.clone(), call).boxed());
    server
        .add_service(DataNodeServiceServer::new(services.clone()))
        .add_service(JobTokenServiceServer::new(services.clone()))
        .add_service(StatusServiceServer::new(services))
        .add_service(PeerService::server(journal, Some(forward)))
}

impl Services {
    async fn started(&self) -> Result<(), Status> {
        match self.0.until(PATIENCE, |condition| condition.role != Role::Starting).await.role {
            Role::Starting => Err(Status::unavailable("the NameNode is starting")),
            _ => Ok(()),
        }
    }
}

impl From<NotLeader> for Status {
    fn from(error: NotLeader) -> Self {
        Self::unavailable(error.to_string())
    }
}
