//! What a NameNode serves to other daemons, over gRPC.

mod backups;
mod data_nodes;
mod fence;
mod job_tokens;
mod layout;
mod messages;
mod status;

use std::sync::Arc;

use futures::FutureExt;
use howdah_cluster_rpc::hdfs::backup_service_server::BackupServiceServer;
use howdah_cluster_rpc::hdfs::data_node_service_server::DataNodeServiceServer;
use howdah_cluster_rpc::hdfs::job_token_service_server::JobTokenServiceServer;
use howdah_cluster_rpc::hdfs::layout_service_server::LayoutServiceServer;
use howdah_cluster_rpc::hdfs::status_service_server::StatusServiceServer;
use howdah_cluster_rpc::{Router, Server};
use tonic::Status;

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
        .add_service(BackupServiceServer::new(services.clone()))
        .add_service(JobTokenServiceServer::new(services.clone()))
        .add_service(LayoutServiceServer::new(services.clone()))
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
