//! The conversation with each DataNode.

use std::sync::Arc;
use std::time::Instant;

use futures::StreamExt;
use futures::stream::{self, BoxStream};
use howdah_cluster_rpc::hdfs::data_node_message::Kind as Said;
use howdah_cluster_rpc::hdfs::data_node_service_server::DataNodeService;
use howdah_cluster_rpc::hdfs::name_node_message::Kind as Told;
use howdah_cluster_rpc::hdfs::{self as proto, DataNodeMessage, NameNodeMessage};
use howdah_cluster_rpc::require;
use howdah_identity::Role;
use howdah_namespace::BlockId;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use super::Services;
use super::messages::{block, registration, replica, tell, usage};
use crate::blocks::{Answer, Session};
use crate::node::NameNode;
use crate::state::{Identity, State};

#[tonic::async_trait]
impl DataNodeService for Services {
    type AttachStream = BoxStream<'static, Result<NameNodeMessage, Status>>;

    async fn attach(
        &self,
        request: Request<Streaming<DataNodeMessage>>,
    ) -> Result<Response<Self::AttachStream>, Status> {
        require(&request, &[Role::DataNode])?;
        let mut messages = request.into_inner();
        let Some(Said::Register(register)) =
            messages.message().await?.and_then(|message| message.kind)
        else {
            return Err(Status::invalid_argument("a DataNode must register first"));
        };
        self.started().await?;
        let node = &self.0;
        let identity = node
            .state
            .read()
            .ledger
            .identity
            .clone()
            .ok_or_else(|| Status::unavailable("the NameNode is starting"))?;
        check_volume(&register, &identity)?;
        let (usage, registration) =
            (usage(register.usage.unwrap_or_default()), registration(register)?);
        let name = registration.instance_name.clone();
        tracing::info!(name, uuid = registration.uuid, "a DataNode has attached");

        let (sender, orders) = mpsc::unbounded_channel();
        let session = {
            let mut sessions = node.sessions.lock();
            let session = node.state.write().blocks.attach(registration, usage, Instant::now());
            let session = session.map_err(|full| Status::resource_exhausted(full.to_string()))?;
            sessions.retain(|other, _| other.node != session.node);
            sessions.insert(session, sender);
            session
        };
        tokio::spawn(listen(node.clone(), session, name, messages));

        let Identity { cluster_id, block_pool_id } = identity;
        let registered =
            stream::iter([Told::Registered(proto::Registered { cluster_id, block_pool_id })]);
        let told = registered.chain(UnboundedReceiverStream::new(orders).map(tell));
        Ok(Response::new(super::fence::with_terms(told, node.term.subscribe()).map(Ok).boxed()))
    }
}

fn check_volume(register: &proto::Register, identity: &Identity) -> Result<(), Status> {
    let (theirs, ours) = (
        (&register.cluster_id, &register.block_pool_id),
        (&identity.cluster_id, &identity.block_pool_id),
    );
    if theirs == ours || (theirs.0.is_empty() && theirs.1.is_empty()) {
        return Ok(());
    }
    let message = format!(
        "the volume of {} belongs to file system {} of cluster {}, and the NameNode serves {} of {}. \
         Its blocks are left untouched: mount the right volumes, or empty this one",
        register.instance_name, theirs.1, theirs.0, ours.1, ours.0
    );
    tracing::warn!("{message}");
    Err(Status::failed_precondition(message))
}

async fn listen(
    node: Arc<NameNode>,
    session: Session,
    name: String,
    mut messages: Streaming<DataNodeMessage>,
) {
    while let Some(Ok(Some(message))) = node.stop.run_until_cancelled(messages.message()).await {
        // A later release may say things that this one does not know.
        if message.kind.is_some_and(|said| !hear(&node, session, said)) {
            break;
        }
    }
    node.sessions.lock().remove(&session);
    node.state.write().blocks.detach(session);
    node.review();
    node.recovering.notify_one();
    tracing::info!(name, "a DataNode has detached");
}

/// False when the session is over.
fn hear(node: &NameNode, session: Session, said: Said) -> bool {
    let (from, now) = (session.node, Instant::now());
    let mut state = node.state.write();
    let State { namespace, blocks, .. } = &mut *state;
    if !blocks.hear(session, now) {
        return false;
    }
    let (mut is_news, is_heartbeat) = (false, matches!(said, Said::Heartbeat(_)));
    match said {
        Said::Register(_) => return false,
        Said::Heartbeat(heartbeat) => blocks.heartbeat(from, usage(heartbeat)),
        Said::Stopping(_) => blocks.stopping(from),
        Said::FullReport(report) => {
            blocks.report_all(
                namespace,
                from,
                report.replicas.into_iter().filter_map(replica),
                report.last,
            );
            is_news = true;
        }
        Said::IncrementalReport(report) => {
            report
                .deleted_block_ids
                .into_iter()
                .for_each(|id| blocks.report_deleted(namespace, from, BlockId(id)));
            report
                .changed
                .into_iter()
                .filter_map(replica)
                .for_each(|replica| blocks.report(namespace, from, replica));
        }
        Said::BadReplica(proto::BadReplica { block: bad, reason }) => {
            let bad = block(bad.unwrap_or_default());
            tracing::warn!(block = %bad, reason, on = blocks.nodes()[from].registration.instance_name, "a replica is damaged");
            blocks.report_corrupt(namespace, from, bad);
        }
        Said::ReplicationFailed(failed) => {
            tracing::info!(
                block = failed.block_id,
                reason = failed.reason,
                "a block was not copied"
            );
            blocks.copy_failed(from, BlockId(failed.block_id), now);
        }
        Said::RecoveryBegun(begun) => {
            let answer = begun.replica.and_then(replica).map_or(Answer::HasNone, Answer::Has);
            blocks.recovery_answered(
                namespace,
                from,
                BlockId(begun.block_id),
                begun.recovery_id,
                unless_failed(answer, &begun.error),
            );
            node.recovering.notify_one();
        }
        Said::RecoveryFinished(finished) => {
            blocks.recovery_answered(
                namespace,
                from,
                BlockId(finished.block_id),
                finished.recovery_id,
                unless_failed(Answer::Finished, &finished.error),
            );
            node.recovering.notify_one();
        }
    }
    drop(state);
    if is_news {
        node.review();
    }
    if !is_heartbeat {
        node.reported.notify_waiters();
    }
    true
}

fn unless_failed(answer: Answer, error: &str) -> Answer {
    if error.is_empty() {
        return answer;
    }
    tracing::warn!(error, "a DataNode failed in a block's recovery");
    Answer::Failed
}
