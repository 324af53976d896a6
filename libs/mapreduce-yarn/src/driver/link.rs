//! The driver's stream to the ResourceManager, which outlasts the ResourceManager's restarts.

use std::sync::mpsc::Sender;

use howdah_cluster_rpc::yarn::master_service_client::MasterServiceClient;
use howdah_cluster_rpc::yarn::{MasterMessage, RegisterMaster, master_event, master_message};
use howdah_cluster_rpc::{Backoff, Tls, is_transient};
use howdah_config::keys::yarn;
use howdah_identity::Role;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio_stream::StreamExt;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Status;
use tonic::transport::Channel;

use super::Input;
use crate::Error;
use crate::container::Container;

/// Carries `outgoing` to the ResourceManager and its events to `inputs`. It returns once the
/// run's result is durable, or with an error when this driver has been replaced.
pub(super) async fn maintain(
    container: &Container,
    outgoing: UnboundedReceiver<master_message::Message>,
    inputs: Sender<Input>,
) -> Result<(), Error> {
    let address = container.cluster.get(yarn::RM_TRACKER_ADDRESS)?;
    let channel = Tls::from_conf(&container.cluster)?.channel(&address, Role::ResourceManager)?;
    let mut link = Link {
        client: MasterServiceClient::new(channel),
        register: RegisterMaster {
            container_id: container.id.to_string(),
            secret: container.secret.clone(),
        },
        outgoing,
        inputs,
        finish: None,
        backoff: Backoff::default(),
    };
    loop {
        match link.attach().await {
            Ok(()) => return Ok(()),
            Err(status) if is_transient(&status) => link.backoff.wait().await,
            Err(status) => {
                return Err(Error::peer(format!("the ResourceManager at {address}"), &status));
            }
        }
    }
}

struct Link {
    client: MasterServiceClient<Channel>,
    register: RegisterMaster,
    outgoing: UnboundedReceiver<master_message::Message>,
    inputs: Sender<Input>,
    /// The result, repeated on each new stream until it is acknowledged.
    finish: Option<master_message::Message>,
    backoff: Backoff,
}

impl Link {
    async fn attach(&mut self) -> Result<(), Status> {
        let (stream, messages) = unbounded_channel();
        // A stream that has broken shows as an error on the events' side.
        let send = |message| drop(stream.send(message));
        send(master_message::Message::Register(self.register.clone()));
        self.finish.clone().into_iter().for_each(send);
        let messages = UnboundedReceiverStream::new(messages)
            .map(|message| MasterMessage { message: Some(message) });
        let mut events = self.client.attach(messages).await?.into_inner();
        loop {
            tokio::select! {
                event = events.message() => {
                    match event?.ok_or_else(|| Status::unavailable("the stream ended"))?.event {
                        Some(master_event::Event::Finished(_)) => return Ok(()),
                        Some(event) => drop(self.inputs.send(Input::Master(event))),
                        None => {}
                    }
                    self.backoff.reset();
                }
                Some(message) = self.outgoing.recv() => {
                    if matches!(message, master_message::Message::Finish(_)) {
                        self.finish = Some(message.clone());
                    }
                    send(message);
                }
            }
        }
    }
}
