//! The port to which workers attach.

use std::pin::Pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::Sender;

use howdah_cluster_rpc::mapreduce::Frame;
use howdah_cluster_rpc::mapreduce::driver_service_server::{DriverService, DriverServiceServer};
use howdah_cluster_rpc::{Tls, describe, require};
use howdah_config::keys::node;
use howdah_identity::{Authority, Role};
use howdah_mapreduce::WorkerId;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_stream::{Stream, StreamExt};
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status, Streaming};

use super::Input;
use crate::Error;
use crate::container::Container;
use crate::protocol::{FromWorker, Invitation, MAX_FRAME_BYTES, decode};

/// Starts serving, and returns what workers need in order to attach.
pub(super) fn start(container: &Container, inputs: Sender<Input>) -> Result<Invitation, Error> {
    let authority = Authority::generate()?;
    let identity = authority.issue(Role::Task, &container.id.application.to_string())?;
    let service = DriverServiceServer::new(Service { inputs, last_worker: AtomicU64::new(0) })
        .max_decoding_message_size(MAX_FRAME_BYTES);
    let router =
        Tls::new(authority.certificate_pem(), Some(&identity)).server()?.add_service(service);
    let listener = howdah_platform::net::listen(&container.cluster.get(node::BIND_HOST)?, 0)?;
    let port = listener.local_addr()?.port();
    tokio::spawn(howdah_cluster_rpc::serve(router, listener, CancellationToken::new()));
    Ok(Invitation {
        host: container.host.clone(),
        port,
        authority: authority.certificate_pem().into(),
        identity,
    })
}

struct Service {
    inputs: Sender<Input>,
    last_worker: AtomicU64,
}

#[tonic::async_trait]
impl DriverService for Service {
    type AttachStream = Pin<Box<dyn Stream<Item = Result<Frame, Status>> + Send>>;

    async fn attach(
        &self,
        request: Request<Streaming<Frame>>,
    ) -> Result<Response<Self::AttachStream>, Status> {
        require(&request, &[Role::Task])?;
        let mut frames = request.into_inner();
        let FromWorker::Hello(hello) = next(&mut frames).await? else {
            return Err(Status::invalid_argument("a worker's first message must say who it is"));
        };
        let id = WorkerId(self.last_worker.fetch_add(1, Ordering::Relaxed) + 1);
        let (commands, outgoing) = tokio::sync::mpsc::unbounded_channel();
        let inputs = self.inputs.clone();
        // Sending fails only once the run is over, when nothing that a worker says matters.
        let _ = inputs.send(Input::Attached(id, hello, commands));
        tokio::spawn(async move {
            let status = loop {
                match next(&mut frames).await {
                    Ok(message) => drop(inputs.send(Input::Worker(id, message))),
                    Err(status) => break status,
                }
            };
            let _ = inputs
                .send(Input::Detached(id, format!("its process ended ({})", describe(&status))));
        });
        Ok(Response::new(Box::pin(UnboundedReceiverStream::new(outgoing).map(Ok))))
    }
}

async fn next(frames: &mut Streaming<Frame>) -> Result<FromWorker, Status> {
    decode(
        &frames.message().await?.ok_or_else(|| Status::cancelled("it closed its stream"))?.content,
    )
}
