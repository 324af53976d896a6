//! The stream to the ResourceManager, opened again whenever it breaks. Containers run on meanwhile.

use std::sync::Arc;
use std::time::{Duration, Instant};

use howdah_cluster_rpc::yarn::node_command::Command;
use howdah_cluster_rpc::yarn::node_service_client::NodeServiceClient;
use howdah_cluster_rpc::{Backoff, describe, is_transient};
use howdah_yarn::InvalidId;
use howdah_yarn::launch::MAX_MESSAGE_BYTES;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic::transport::Channel;

use crate::node::Node;

/// Daemons start together, so a short absence is not worth a line in the log.
const QUIET: Duration = Duration::from_secs(30);

/// Obeys the ResourceManager until a stream ends after `leaving` has been cancelled.
/// `run_over` is cancelled when a task pod is told to exit.
pub async fn keep_attached(
    node: Arc<Node>,
    channel: Channel,
    leaving: CancellationToken,
    run_over: CancellationToken,
) {
    let mut backoff = Backoff::default();
    let mut warned = Instant::now();
    loop {
        let result = session(&node, channel.clone(), &run_over).await;
        let was_attached = node.metrics.attached.set(0) == 1;
        match result {
            Err(status) if !is_transient(&status) => {
                tracing::warn!(cause = describe(&status), "the ResourceManager refuses this node");
            }
            _ if was_attached => {
                backoff.reset();
                warned = Instant::now();
            }
            Err(status) if warned.elapsed() > QUIET => {
                warned = Instant::now();
                tracing::warn!(cause = describe(&status), "still waiting for the ResourceManager");
            }
            _ => {}
        }
        if leaving.run_until_cancelled(backoff.wait()).await.is_none() {
            return;
        }
    }
}

async fn session(
    node: &Arc<Node>,
    channel: Channel,
    run_over: &CancellationToken,
) -> Result<(), Status> {
    let mut client = NodeServiceClient::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let mut commands =
        client.attach(UnboundedReceiverStream::new(node.attach())).await?.into_inner();
    while let Some(message) = commands.message().await? {
        if let Some(Err(error)) = message.command.map(|command| obey(node, command, run_over)) {
            tracing::warn!(%error, "ignoring a command from the ResourceManager");
        }
    }
    Ok(())
}

fn obey(node: &Arc<Node>, command: Command, run_over: &CancellationToken) -> Result<(), InvalidId> {
    match command {
        Command::Registered(_) => {
            tracing::info!(capacity = %node.settings.capacity, "attached to the ResourceManager");
            node.metrics.attached.set(1);
        }
        Command::StartApplication(start) => {
            node.start_application(start.application_id.parse()?, start)
        }
        Command::Launch(launch) => {
            let id = launch.container_id.parse()?;
            node.admit(id, launch.resource.into());
            if let Some(spec) = launch.launch {
                node.launch(id, spec);
            }
        }
        Command::Stop(stop) => node.stop(stop.container_id.parse()?, stop.exit_status),
        Command::FinishApplication(finish) => {
            let spare = finish.spare_container_id.parse().ok();
            node.finish_application(finish.application_id.parse()?, spare);
        }
        Command::Exit(_) => run_over.cancel(),
    }
    Ok(())
}
