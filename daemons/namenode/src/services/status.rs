//! The cluster's status, for the operator.

use futures::StreamExt;
use futures::stream::BoxStream;
use howdah_cluster_rpc::caller;
use howdah_cluster_rpc::hdfs::status_service_server::StatusService;
use howdah_cluster_rpc::hdfs::{ClusterStatus, DataNodeStatus, Heartbeat, StatusRequest};
use tokio_stream::wrappers::WatchStream;
use tonic::{Request, Response, Status};

use super::Services;
use super::messages::address;
use crate::blocks::Usage;
use crate::node::{NameNode, Role};

pub(super) fn cluster_status(node: &NameNode) -> ClusterStatus {
    let (condition, checkpoint_age) = (node.review(), node.journal.checkpoint_age());
    let state = node.state.read();
    let (nodes, census) = (state.blocks.nodes(), state.blocks.census(&state.namespace));
    let total = nodes.total();
    let data_nodes = nodes.iter().map(|(_, node)| {
        let Usage { capacity, used, remaining, transfers } = node.usage;
        DataNodeStatus {
            address: Some(address(&node.registration)),
            instance_name: node.registration.instance_name.clone(),
            topology_node: node.registration.topology_node.clone(),
            live: node.is_live(),
            usage: Some(Heartbeat {
                capacity_bytes: capacity,
                used_bytes: used,
                remaining_bytes: remaining,
                active_transfers: transfers,
            }),
            replicas: node.replicas,
        }
    });
    ClusterStatus {
        cluster_id: state
            .ledger
            .identity
            .as_ref()
            .map(|identity| identity.cluster_id.clone())
            .unwrap_or_default(),
        active: condition.role == Role::Active,
        safe_mode: condition.safe_mode.map(|reason| reason.to_string()),
        live_data_nodes: nodes.live().count() as u32,
        capacity_bytes: total.capacity,
        used_bytes: total.used,
        remaining_bytes: total.remaining,
        files_and_directories: state.namespace.inode_count(),
        blocks: state.namespace.block_count(),
        missing_blocks: census.missing,
        under_replicated_blocks: census.under_replicated,
        unknown_replicas: state.blocks.oddities(&state.namespace).unknown_replicas,
        checkpoint_age_seconds: checkpoint_age.map(|age| age.as_secs()),
        data_nodes: data_nodes.collect(),
        is_voter: node.journal.is_voter(),
        backups: node.backup_report(),
    }
}

impl Services {
    async fn admit(&self, request: Request<StatusRequest>) -> Result<(), Status> {
        self.started().await?;
        let is_running = |user: &str, application: &str| {
            self.0.state.read().ledger.has_job_token(user, application)
        };
        caller(&request, &self.0.authenticator, is_running).map(drop)
    }
}

#[tonic::async_trait]
impl StatusService for Services {
    type WatchStatusStream = BoxStream<'static, Result<ClusterStatus, Status>>;

    async fn get_status(
        &self,
        request: Request<StatusRequest>,
    ) -> Result<Response<ClusterStatus>, Status> {
        self.admit(request).await?;
        Ok(Response::new(cluster_status(&self.0)))
    }

    async fn watch_status(
        &self,
        request: Request<StatusRequest>,
    ) -> Result<Response<Self::WatchStatusStream>, Status> {
        self.admit(request).await?;
        let node = self.0.clone();
        let changes =
            WatchStream::new(node.watch()).take_until(node.stop.clone().cancelled_owned());
        Ok(Response::new(changes.map(move |_| Ok(cluster_status(&node))).boxed()))
    }
}
