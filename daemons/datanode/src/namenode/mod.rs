//! The DataNode's conversation with each NameNode: it registers, reports everything, and from
//! then on sends heartbeats and changes, and takes `commands`. When the stream breaks it starts
//! over.

mod commands;
mod messages;

use std::sync::Arc;
use std::time::Duration;

use howdah_cluster_rpc::hdfs::data_node_message::Kind as Said;
use howdah_cluster_rpc::hdfs::data_node_service_client::DataNodeServiceClient;
use howdah_cluster_rpc::hdfs::name_node_message::Kind as Heard;
use howdah_cluster_rpc::hdfs::{DataNodeMessage, NameNodeMessage, Register};
use howdah_cluster_rpc::{Backoff, describe, is_transient};
use tokio::sync::{mpsc, watch};
use tokio::time::MissedTickBehavior;
use tokio_stream::wrappers::ReceiverStream;
use tonic::transport::Channel;
use tonic::{Status, Streaming};

use crate::node::Node;
use crate::storage::{ChangeFeed, Membership};

/// How things stand with one NameNode. The best counts for the DataNode as a whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Waiting,
    Refused,
    Attached,
}

impl Standing {
    /// What the DataNode waits for, if anything. Anyone may read it, so it names no path.
    pub fn readiness(all: &[Self]) -> Result<(), String> {
        match all.iter().max() {
            Some(Self::Attached) => Ok(()),
            Some(Self::Refused) => {
                Err("the volume belongs to another file system; see the log".into())
            }
            _ => Err("waiting for the NameNode".into()),
        }
    }
}

pub struct Link {
    pub node: Arc<Node>,
    pub channel: Channel,
    /// Who this DataNode is. Usage and the volume's ids are filled in for each attempt.
    pub identity: Register,
    pub heartbeat_interval: Duration,
    pub feed: Arc<ChangeFeed>,
    /// Every link's standing, of which this one's is at `index`.
    pub standings: watch::Sender<Vec<Standing>>,
    pub index: usize,
}

/// The sending half of one stream.
#[derive(Clone)]
struct Outbox(mpsc::Sender<DataNodeMessage>);

impl Outbox {
    /// If the stream has ended, its other half says why.
    async fn send(&self, said: Said) {
        let _ = self.0.send(DataNodeMessage { kind: Some(said) }).await;
    }
}

impl Link {
    /// Stays attached for as long as it is polled.
    pub async fn run(self) {
        let (mut backoff, mut last_reason) = (Backoff::default(), String::new());
        loop {
            let Err(status) = self.attach().await;
            let refused = status.code() == tonic::Code::FailedPrecondition;
            let was_ready = self.standings.borrow()[self.index] == Standing::Attached;
            self.stand(if refused { Standing::Refused } else { Standing::Waiting });
            let reason = describe(&status);
            if was_ready {
                backoff.reset();
                tracing::warn!(%reason, "lost the NameNode");
            } else if reason != last_reason && is_transient(&status) {
                tracing::info!(%reason, "waiting for the NameNode");
            } else if reason != last_reason {
                tracing::error!(%reason, "cannot attach to the NameNode");
            }
            last_reason = reason;
            backoff.wait().await;
        }
    }

    fn stand(&self, standing: Standing) {
        self.standings.send_modify(|all| all[self.index] = standing);
    }

    async fn attach(&self) -> Result<std::convert::Infallible, Status> {
        let (sender, receiver) = mpsc::channel(4);
        let outbox = Outbox(sender);
        let Membership { cluster_id, block_pool_id } =
            self.node.store.volume.membership().cloned().unwrap_or_default();
        let usage = Some(messages::heartbeat(&self.node));
        outbox
            .send(Said::Register(Register {
                cluster_id,
                block_pool_id,
                usage,
                ..self.identity.clone()
            }))
            .await;
        let mut client = DataNodeServiceClient::new(self.channel.clone());
        let mut inbox = client.attach(ReceiverStream::new(receiver)).await?.into_inner();

        let Heard::Registered(registered) = next(&mut inbox).await? else {
            return Err(Status::internal(
                "the NameNode gave a command before it answered the registration",
            ));
        };
        let offered = Membership {
            cluster_id: registered.cluster_id,
            block_pool_id: registered.block_pool_id,
        };
        let node = self.node.clone();
        let joined = crate::blocking(move || node.store.volume.join(offered)).await;
        joined.map_err(|error| Status::failed_precondition(error.to_string()))?;

        let listen = async {
            loop {
                tokio::spawn(commands::obey(
                    self.node.clone(),
                    next(&mut inbox).await?,
                    outbox.clone(),
                ));
            }
        };
        tokio::select! {
            ended = listen => ended,
            never = self.report(&outbox) => match never {},
        }
    }

    async fn report(&self, outbox: &Outbox) -> std::convert::Infallible {
        let node = self.node.clone();
        self.feed.forget_replicas();
        let replicas = crate::blocking(move || node.store.summaries()).await;
        for part in messages::full_report(&replicas) {
            outbox.send(part).await;
        }
        tracing::info!(replicas = replicas.len(), "attached to the NameNode");
        drop(replicas);
        self.stand(Standing::Attached);

        let mut heartbeats = tokio::time::interval(self.heartbeat_interval);
        heartbeats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                _ = heartbeats.tick() => outbox.send(Said::Heartbeat(messages::heartbeat(&self.node))).await,
                changes = self.feed.next() => {
                    for message in messages::changes(changes) {
                        outbox.send(message).await;
                    }
                }
            }
        }
    }
}

/// The next message that this version understands.
async fn next(inbox: &mut Streaming<NameNodeMessage>) -> Result<Heard, Status> {
    loop {
        let message =
            inbox.message().await?.ok_or_else(|| Status::unavailable("the NameNode hung up"))?;
        if let Some(heard) = message.kind {
            return Ok(heard);
        }
    }
}
