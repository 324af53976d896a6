//! The serving side of the transport.

use std::convert::Infallible;
use std::io;

use futures::{Stream, StreamExt, stream};
use howdah_platform::net::accept;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tonic::body::Body;
use tonic::codegen::Service;
use tonic::codegen::http::{Request, Response};
use tonic::server::NamedService;

use crate::transport::{HANDSHAKE_TIMEOUT, PING_INTERVAL, PING_TIMEOUT, TransportError};

/// A TLS server that has no service yet.
pub struct Server(pub(crate) TlsAcceptor);

/// A TLS server and its services, for [`serve`].
pub struct Router {
    tls: TlsAcceptor,
    services: tonic::transport::server::Router,
}

/// A generated server.
pub trait GrpcService:
    Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future: Send + 'static>
    + NamedService
    + Clone
    + Send
    + Sync
    + 'static
{
}

impl<S> GrpcService for S where
    S: Service<
            Request<Body>,
            Response = Response<Body>,
            Error = Infallible,
            Future: Send + 'static,
        > + NamedService
        + Clone
        + Send
        + Sync
        + 'static
{
}

impl Server {
    /// Adds the first service.
    pub fn add_service(&mut self, service: impl GrpcService) -> Router {
        let services = tonic::transport::Server::builder()
            .http2_keepalive_interval(Some(PING_INTERVAL))
            .http2_keepalive_timeout(Some(PING_TIMEOUT))
            .add_service(service);
        Router { tls: self.0.clone(), services }
    }
}

impl Router {
    /// Adds another service.
    pub fn add_service(self, service: impl GrpcService) -> Self {
        Self { tls: self.tls, services: self.services.add_service(service) }
    }
}

/// Serves until `stop`, and then closes each connection once its calls have ended. It does not
/// wait for them: a service's streams must end on `stop` too.
pub async fn serve(
    Router { tls, services }: Router,
    listener: TcpListener,
    stop: CancellationToken,
) -> Result<(), TransportError> {
    let incoming = connections(listener, move |socket| tls.accept(socket)).map(Ok::<_, io::Error>);
    let server = services.serve_with_incoming_shutdown(incoming, stop.cancelled());
    stop.run_until_cancelled(server).await.unwrap_or(Ok(())).map_err(TransportError::Tonic)
}

/// The connections whose `handshake` succeeds in time. A slow one holds up no other.
pub fn connections<T: Send + 'static, F: Future<Output = io::Result<T>> + Send + 'static>(
    listener: TcpListener,
    handshake: impl Fn(TcpStream) -> F + Send + 'static,
) -> impl Stream<Item = T> + Send + Unpin + 'static {
    let sockets = stream::unfold(listener, |listener| async move {
        let warn = |error| tracing::warn!(%error, "cannot accept a connection");
        Some((accept(&listener, warn).await.0, listener))
    });
    let handshakes = sockets.map(move |socket: TcpStream| {
        let _ = socket.set_nodelay(true);
        tokio::time::timeout(HANDSHAKE_TIMEOUT, handshake(socket))
    });
    let done = handshakes.buffer_unordered(usize::MAX);
    done.filter_map(|result| std::future::ready(result.ok().and_then(Result::ok))).boxed()
}
