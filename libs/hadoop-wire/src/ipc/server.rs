//! The server's face: the [`Service`] that a daemon implements, and the loop that accepts.

use std::sync::Arc;

use bytes::Bytes;
use howdah_platform::net::accept;
use prost::Message;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::limits::Budget;
use super::{Authentication, Call, CallId, Caller, Limits, connection};
use crate::proto::common::RequestHeaderProto;
use crate::{RemoteError, exception};

/// Connections that are being told why they are refused. Further ones are just closed.
const MAX_REFUSALS: usize = 128;

/// Answers calls.
pub trait Service: Send + Sync + 'static {
    /// Answers one call. The future is polled on the connection's task, so it must not block. If
    /// it has to wait, the connection goes on, and it runs to its end even if the client leaves.
    fn call(&self, request: Request) -> impl Future<Output = Result<Reply, RemoteError>> + Send;
}

/// One call, with its argument still encoded.
#[derive(Debug, Clone)]
pub struct Request {
    /// Who calls.
    pub caller: Arc<Caller>,
    /// The key for a retry cache.
    pub id: CallId,
    pub(super) header: RequestHeaderProto,
    pub(super) body: Bytes,
}

impl Request {
    /// The protocol that the call belongs to.
    pub fn protocol(&self) -> &str {
        &self.header.declaring_class_protocol_name
    }

    /// The method, to match against [`Call::METHOD`].
    pub fn method(&self) -> &str {
        &self.header.method_name
    }

    /// Whether this is a call of `C`.
    pub fn is<C: Call>(&self) -> bool {
        self.method() == C::METHOD && self.protocol() == C::PROTOCOL
    }

    /// The argument as it came: a message after its length.
    pub fn encoded(&self) -> &[u8] {
        &self.body
    }

    /// The argument.
    pub fn decode<M: Message + Default>(&self) -> Result<M, RemoteError> {
        M::decode_length_delimited(&self.body[..]).map_err(|error| {
            let message = format!("the argument of {} is malformed: {error}", self.method());
            RemoteError::new(exception::RPC_SERVER, message)
        })
    }

    /// The answer to a method that the service lacks, which clients take as "not supported".
    pub fn no_such_method(&self) -> RemoteError {
        let message = format!("Howdah does not support {} of {}", self.method(), self.protocol());
        RemoteError::new(exception::RPC_NO_SUCH_METHOD, message)
    }
}

/// An encoded answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reply(pub(super) Vec<u8>);

impl Reply {
    /// An answer that is already encoded, after its length.
    pub fn from_encoded(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    /// Encodes an answer.
    pub fn new(message: &impl Message) -> Self {
        Self(message.encode_length_delimited_to_vec())
    }
}

/// Serves until `stop`, then closes every connection.
pub async fn serve<S: Service>(
    listener: TcpListener,
    service: Arc<S>,
    authentication: Authentication,
    stop: CancellationToken,
) {
    serve_within(Limits::default(), listener, service, authentication, stop).await;
}

/// [`serve`], with limits other than the usual ones.
pub async fn serve_within<S: Service>(
    limits: Limits,
    listener: TcpListener,
    service: Arc<S>,
    authentication: Authentication,
    stop: CancellationToken,
) {
    let (mut connections, mut refusals) = (JoinSet::new(), JoinSet::new());
    let budget = Budget::new(limits);
    let warn = |error| tracing::warn!(%error, "cannot accept an IPC connection");
    while let Some((stream, address)) = stop.run_until_cancelled(accept(&listener, warn)).await {
        while connections.try_join_next().is_some() {}
        while refusals.try_join_next().is_some() {}
        let budget = budget.clone();
        if connections.len() < limits.connections {
            let (service, authentication) = (service.clone(), authentication.clone());
            connections.spawn(connection::serve(stream, address, service, authentication, budget));
        } else if refusals.len() < MAX_REFUSALS {
            refusals.spawn(connection::refuse(stream, budget, limits.connections));
        }
    }
    connections.shutdown().await;
}
