//! Connections from this machine to a cluster's pods, through the API server's port-forwarding.
//!
//! Each master gets a loopback port. Workers are known by the addresses that the masters hand out,
//! so Howdah's clients reach them through a SOCKS proxy, and others through `stand_ins`. A pod is
//! looked up for each connection, so the tunnel outlasts restarts.

mod pods;
mod stand_ins;

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use fast_socks5::server::Socks5ServerProtocol;
use fast_socks5::util::target_addr::TargetAddr;
use fast_socks5::{ReplyError, Socks5Command};
use howdah_config::Address;
use howdah_platform::tell;
use parking_lot::Mutex;
use tokio::io::{DuplexStream, copy_bidirectional_with_sizes};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

pub use self::pods::Destination;
use crate::{Error, Result};

const BUFFER_SIZE: usize = 256 << 10;

/// Closes its ports when dropped.
pub struct Tunnel {
    routes: Arc<Routes>,
    listeners: JoinSet<()>,
}

struct Routes {
    client: kube::Client,
    stand_ins: Mutex<stand_ins::StandIns>,
    /// Clients retry, and each problem is told once.
    told: Mutex<BTreeSet<String>>,
}

impl Tunnel {
    pub fn new(client: kube::Client) -> Self {
        let routes = Routes { client, stand_ins: Mutex::default(), told: Mutex::default() };
        Self { routes: Arc::new(routes), listeners: JoinSet::new() }
    }

    /// Fails, with the cause, unless `destination` can be reached now.
    pub async fn check(&self, destination: &Destination) -> Result<()> {
        pods::connect(&self.routes.client, destination).await.map(drop)
    }

    /// Opens a loopback port that leads to `destination`.
    pub fn forward(&mut self, destination: Destination) -> Result<Address> {
        self.forward_by(destination, |_, socket, stream| carry(socket, stream))
    }

    /// The same for a NameNode's client protocol, whose answers then name loopback ports too.
    pub fn forward_with_data_nodes(&mut self, destination: Destination) -> Result<Address> {
        self.forward_by(destination, stand_ins::carry_calls)
    }

    fn forward_by<F: Future<Output = ()> + Send + 'static>(
        &mut self,
        destination: Destination,
        carry: fn(Arc<Routes>, TcpStream, DuplexStream) -> F,
    ) -> Result<Address> {
        self.listen(move |routes, socket| {
            let destination = destination.clone();
            async move {
                if let Some(stream) = routes.connect(&destination).await {
                    carry(routes, socket, stream).await;
                }
            }
        })
    }

    /// Opens a SOCKS5 proxy that leads only to the ports that Howdah's pods declare.
    pub fn proxy(&mut self) -> Result<Address> {
        self.listen(|routes, socket| async move { drop(routes.serve_socks(socket).await) })
    }

    fn listen<F: Future<Output = ()> + Send + 'static>(
        &mut self,
        serve: impl Fn(Arc<Routes>, TcpStream) -> F + Send + 'static,
    ) -> Result<Address> {
        let host = Ipv4Addr::LOCALHOST.to_string();
        let listener = howdah_platform::net::listen(&host, 0)?;
        let port = listener.local_addr()?.port();
        self.listeners.spawn(self.routes.clone().accept(listener, serve));
        Ok(Address::new(host, port))
    }
}

impl Routes {
    async fn accept<F: Future<Output = ()> + Send + 'static>(
        self: Arc<Self>,
        listener: TcpListener,
        serve: impl Fn(Arc<Self>, TcpStream) -> F,
    ) {
        loop {
            let report = |error: std::io::Error| self.tell(&error.into());
            let (socket, _) = howdah_platform::net::accept(&listener, report).await;
            let _ = socket.set_nodelay(true);
            tokio::spawn(serve(self.clone(), socket));
        }
    }

    async fn connect(&self, destination: &Destination) -> Option<DuplexStream> {
        pods::connect(&self.client, destination).await.inspect_err(|error| self.tell(error)).ok()
    }

    fn tell(&self, error: &Error) {
        if self.told.lock().insert(error.to_string()) {
            tell!("howdah: {error}");
        }
    }

    async fn serve_socks(
        &self,
        socket: TcpStream,
    ) -> std::result::Result<(), fast_socks5::server::SocksServerError> {
        let request = Socks5ServerProtocol::accept_no_auth(socket).await?.read_command();
        let (reply, command, target) = request.await?;
        let address = match target {
            TargetAddr::Ip(address) => Some(address),
            TargetAddr::Domain(host, port) => host.parse().ok().map(|ip| SocketAddr::new(ip, port)),
        };
        let Some(address) = address.filter(|_| command == Socks5Command::TCPConnect) else {
            return reply.reply_error(&ReplyError::ConnectionNotAllowed).await;
        };
        let Some(stream) = self.connect(&Destination::Pod(address)).await else {
            return reply.reply_error(&ReplyError::HostUnreachable).await;
        };
        carry(reply.reply_success((Ipv4Addr::LOCALHOST, 0).into()).await?, stream).await;
        Ok(())
    }
}

/// Either end sees a failure as its connection's end.
async fn carry(mut socket: TcpStream, mut stream: DuplexStream) {
    let _ = copy_bidirectional_with_sizes(&mut socket, &mut stream, BUFFER_SIZE, BUFFER_SIZE).await;
}
