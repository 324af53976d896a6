//! One connection at the server. A call that needs no waiting costs one read and one write, and
//! calls that arrive together share them.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::frame::{self, Fatal};
use super::handshake::Handshake;
use super::{Authentication, CallId, Caller, Reply, Request, Service};
use crate::proto::common::rpc_response_header_proto::{RpcErrorCodeProto, RpcStatusProto};
use crate::proto::common::{RpcKindProto, RpcRequestHeaderProto};
use crate::transfer::put_message;
use crate::{RemoteError, exception};

/// What a peer that has proved nothing may take up.
const MAX_HANDSHAKE_FRAME: usize = 16 << 10;
const HANDSHAKE_TIME: Duration = Duration::from_secs(30);
/// Past this many unanswered calls, the connection is not read.
const MAX_WAITING_CALLS: usize = 1024;
const READ_SIZE: usize = 4 << 10;
/// Answers are sent once this much has gathered, and a buffer that grew past it is given back.
const WRITE_SIZE: usize = 64 << 10;
const TOKEN_RECHECK: Duration = Duration::from_secs(1);

const HTTP_ANSWER: &[u8] = b"HTTP/1.1 404 Not Found\r\nContent-Type: text/plain\r\n\
    Connection: close\r\n\r\nThis is a Hadoop IPC port. The web pages are on the HTTP port.\n";

enum End {
    /// The peer left, or the socket failed.
    Closed,
    Refused(Fatal),
    Http,
}

impl From<io::Error> for End {
    fn from(_: io::Error) -> Self {
        Self::Closed
    }
}

impl From<Fatal> for End {
    fn from(fatal: Fatal) -> Self {
        Self::Refused(fatal)
    }
}

type Answer = (i32, Result<Reply, RemoteError>);

struct Connection {
    stream: TcpStream,
    input: BytesMut,
    output: Vec<u8>,
    waiting: JoinSet<Answer>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        // A call that has begun must finish, whether or not anyone hears the answer.
        self.waiting.detach_all();
    }
}

pub(super) async fn serve<S: Service>(
    stream: TcpStream,
    address: SocketAddr,
    service: Arc<S>,
    authentication: Authentication,
) {
    // These fail only on a socket that is already dead, which the first read reports.
    let _ = stream.set_nodelay(true);
    let keepalive = TcpKeepalive::new().with_time(Duration::from_secs(120));
    let _ = SockRef::from(&stream).set_tcp_keepalive(&keepalive);

    let mut connection =
        Connection { stream, input: BytesMut::new(), output: Vec::new(), waiting: JoinSet::new() };
    let end = match timeout(HANDSHAKE_TIME, connection.open(&authentication, address)).await {
        Ok(Ok(caller)) => {
            let Err(end) = connection.answer(&service, &authentication, Arc::new(caller)).await;
            end
        }
        Ok(Err(end)) => end,
        Err(_) => End::Closed,
    };
    match end {
        End::Closed => return,
        End::Http => connection.output.extend(HTTP_ANSWER),
        End::Refused(Fatal { code, error }) => {
            tracing::info!(%address, reason = ?error.message, "refused an IPC connection");
            let header = frame::failure_header(frame::NO_CALL, RpcStatusProto::Fatal, code, error);
            frame::write(&mut connection.output, |out| put_message(out, &header));
        }
    }
    let _ = timeout(Duration::from_secs(2), connection.close()).await;
}

impl Connection {
    async fn open(
        &mut self,
        authentication: &Authentication,
        address: SocketAddr,
    ) -> Result<Caller, End> {
        while self.input.len() < frame::PREAMBLE_LEN {
            fill(&mut self.stream, &mut self.input).await?;
        }
        let preamble = self.input.split_to(frame::PREAMBLE_LEN);
        if preamble.starts_with(b"GET ") {
            return Err(End::Http);
        }
        let mut handshake = Handshake::new(authentication, address, &preamble)?;
        loop {
            while let Some(input) = frame::split(&mut self.input, MAX_HANDSHAKE_FRAME)? {
                if let Some(caller) = handshake.step(input, &mut self.output)? {
                    return Ok(caller);
                }
            }
            self.flush().await?;
            fill(&mut self.stream, &mut self.input).await?;
        }
    }

    async fn answer<S: Service>(
        &mut self,
        service: &Arc<S>,
        authentication: &Authentication,
        caller: Arc<Caller>,
    ) -> Result<std::convert::Infallible, End> {
        let mut checked = Instant::now();
        loop {
            while self.waiting.len() < MAX_WAITING_CALLS
                && let Some(input) = frame::split(&mut self.input, frame::MAX_REQUEST_LEN)?
            {
                if let (Authentication::Token(verifier), Some(token)) =
                    (authentication, &caller.token)
                    && checked.elapsed() >= TOKEN_RECHECK
                {
                    verifier.verify(token).map_err(Fatal::unauthorized)?;
                    checked = Instant::now();
                }
                if let Some(request) = parse(input, &caller)? {
                    self.begin(service.clone(), request);
                }
                if self.output.len() >= WRITE_SIZE {
                    self.flush().await?;
                }
            }
            self.flush().await?;
            tokio::select! {
                biased;
                Some(first) = self.waiting.join_next() => {
                    let mut next = Some(first);
                    while let Some(done) = next {
                        let answer = done.map_err(|_| Fatal::malformed("the server failed in a call"))?;
                        write_answer(&mut self.output, answer);
                        next = self.waiting.try_join_next();
                    }
                }
                read = fill(&mut self.stream, &mut self.input),
                    if self.waiting.len() < MAX_WAITING_CALLS => read?,
            }
        }
    }

    fn begin<S: Service>(&mut self, service: Arc<S>, request: Request) {
        let mut call = Box::pin(async move { (request.id.number, service.call(request).await) });
        // Nothing is lost to the idle waker: a spawned task is polled again with its own.
        match call.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(answer) => write_answer(&mut self.output, answer),
            Poll::Pending => drop(self.waiting.spawn(call)),
        }
    }

    async fn flush(&mut self) -> io::Result<()> {
        self.stream.write_all(&self.output).await?;
        self.output.clear();
        self.output.shrink_to(2 * WRITE_SIZE);
        Ok(())
    }

    /// Closing with input unread would reset the connection, and the client would never see why.
    async fn close(&mut self) -> io::Result<u64> {
        self.flush().await?;
        self.stream.shutdown().await?;
        tokio::io::copy(&mut self.stream, &mut tokio::io::sink()).await
    }
}

/// Reads what has arrived. The buffer grows with the bytes, never with what a frame claims.
async fn fill(stream: &mut TcpStream, input: &mut BytesMut) -> Result<(), End> {
    if input.capacity() - input.len() < READ_SIZE / 4 {
        input.reserve(READ_SIZE);
    }
    match stream.read_buf(input).await? {
        0 => Err(End::Closed),
        _ => Ok(()),
    }
}

/// `None` for a ping.
fn parse(mut input: Bytes, caller: &Arc<Caller>) -> Result<Option<Request>, Fatal> {
    let header: RpcRequestHeaderProto = frame::take(&mut input)?;
    match header.call_id {
        frame::PING_CALL => return Ok(None),
        call @ ..0 => return Err(Fatal::malformed(format!("call {call} is out of turn"))),
        _ => {}
    }
    if header.rpc_kind() != RpcKindProto::RpcProtocolBuffer {
        return Err(Fatal::malformed("only protobuf calls are supported, as of Hadoop 2"));
    }
    let id = CallId {
        client: header.client_id[..].try_into().unwrap_or_default(),
        number: header.call_id,
        retries: header.retry_count().max(0),
    };
    let header = frame::take(&mut input)?;
    Ok(Some(Request { caller: caller.clone(), id, header, body: input }))
}

fn write_answer(out: &mut Vec<u8>, (call, result): Answer) {
    frame::write(out, |out| match result {
        Ok(Reply(body)) => {
            put_message(out, &frame::success_header(call));
            out.extend_from_slice(&body);
        }
        Err(error) => {
            let code = match &*error.class {
                exception::RPC_NO_SUCH_METHOD => RpcErrorCodeProto::ErrorNoSuchMethod,
                exception::RPC_NO_SUCH_PROTOCOL => RpcErrorCodeProto::ErrorNoSuchProtocol,
                exception::RPC_SERVER => RpcErrorCodeProto::ErrorRpcServer,
                _ => RpcErrorCodeProto::ErrorApplication,
            };
            put_message(out, &frame::failure_header(call, RpcStatusProto::Error, code, error));
        }
    });
}
