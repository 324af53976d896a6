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
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout;

use super::crowd::Crowd;
use super::frame::{self, Fatal};
use super::handshake::Handshake;
use super::limits::{Budget, Charge};
use super::waiting::Waiting;
use super::{Authentication, CallId, Caller, Reply, Request, Service};
use crate::proto::common::rpc_response_header_proto::{RpcErrorCodeProto, RpcStatusProto};
use crate::proto::common::{RpcKindProto, RpcRequestHeaderProto};
use crate::transfer::put_message;
use crate::{RemoteError, exception};

/// What a peer that has proved nothing may take up.
const MAX_HANDSHAKE_FRAME: usize = 16 << 10;
const HANDSHAKE_TIME: Duration = Duration::from_secs(30);
const CLOSING_TIME: Duration = Duration::from_secs(2);
/// Past this many unanswered calls, the connection is not read.
const MAX_WAITING_CALLS: usize = 1024;
/// About what a call that waits takes besides its request.
const CALL_BYTES: usize = 4 << 10;
/// A request of more than this waits for room, and a buffer that grew past it is given back.
const SMALL: usize = 16 << 10;
/// How long a peer may hold room by sending a large request, or reading answers, slowly.
const TRANSFER_TIME: Duration = Duration::from_secs(60);
const READ_SIZE: usize = 4 << 10;
/// Answers are sent once this much has gathered.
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
    waiting: Waiting<(Answer, Charge)>,
    crowd: Crowd,
    budget: Arc<Budget>,
}

pub(super) async fn serve<S: Service>(
    stream: TcpStream,
    address: SocketAddr,
    service: Arc<S>,
    authentication: Authentication,
    budget: Arc<Budget>,
) {
    // These fail only on a socket that is already dead, which the first read reports.
    let _ = stream.set_nodelay(true);
    let keepalive = TcpKeepalive::new().with_time(Duration::from_secs(120));
    let _ = SockRef::from(&stream).set_tcp_keepalive(&keepalive);

    let mut connection = Connection::new(stream, budget);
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
        End::Refused(fatal) => {
            tracing::info!(%address, reason = ?fatal.error.message, "refused an IPC connection");
            write_fatal(&mut connection.output, fatal);
        }
    }
    let _ = timeout(CLOSING_TIME, connection.close()).await;
}

/// Tells a client that the server has all the connections that it takes.
pub(super) async fn refuse(stream: TcpStream, budget: Arc<Budget>, limit: usize) {
    let message = format!("the server has reached its limit of {limit} connections: try again");
    let error = RemoteError::new(exception::RETRIABLE, message);
    let mut connection = Connection::new(stream, budget);
    write_fatal(&mut connection.output, Fatal { code: RpcErrorCodeProto::FatalUnknown, error });
    let _ = timeout(CLOSING_TIME, connection.close()).await;
}

impl Connection {
    fn new(stream: TcpStream, budget: Arc<Budget>) -> Self {
        let (waiting, crowd) = (Waiting::new(), Crowd::default());
        Self { stream, input: BytesMut::new(), output: Vec::new(), waiting, crowd, budget }
    }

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
            // Decided once a round: a frame that was left unread must not wait for more input.
            let mut may_read;
            loop {
                may_read = self.may_begin();
                if !may_read {
                    break;
                }
                let Some((input, room)) = self.next_request().await? else { break };
                if let (Authentication::Token(verifier), Some(token)) =
                    (authentication, &caller.token)
                    && checked.elapsed() >= TOKEN_RECHECK
                {
                    verifier.verify(token).map_err(Fatal::unauthorized)?;
                    checked = Instant::now();
                }
                self.crowd.note_request(input.len());
                if let Some(request) = parse(input, &caller)? {
                    self.begin(service.clone(), request, room);
                }
                if self.output.len() >= WRITE_SIZE {
                    self.flush().await?;
                }
            }
            self.flush().await?;
            tokio::select! {
                biased;
                callers = self.waiting.until_some_end() => {
                    self.crowd.release(callers, &self.stream);
                    while let Some((answer, _charge)) = self.waiting.take_ended() {
                        write_answer(&mut self.output, answer);
                        if self.output.len() >= WRITE_SIZE {
                            self.flush().await?;
                        }
                    }
                }
                read = fill(&mut self.stream, &mut self.input), if may_read => {
                    self.crowd.note_read(read?, &self.stream)?;
                }
                () = self.crowd.until_late() => self.crowd.give_up(&self.stream)?,
            }
        }
    }

    /// When this says no, the end of one of the connection's own calls is sure to wake it.
    fn may_begin(&self) -> bool {
        self.waiting.count() == 0
            || (self.waiting.count() < MAX_WAITING_CALLS && self.budget.has_room())
    }

    /// A small request if it has arrived. A large one is waited for, and comes with its room.
    async fn next_request(&mut self) -> Result<Option<(Bytes, Option<OwnedSemaphorePermit>)>, End> {
        let is_large = |len: &usize| (SMALL + 1..=frame::MAX_REQUEST_LEN).contains(len);
        let Some(len) = frame::next_len(&self.input).filter(is_large) else {
            return Ok(frame::split(&mut self.input, frame::MAX_REQUEST_LEN)?.map(|it| (it, None)));
        };
        self.crowd.stop_waiting(&self.stream)?;
        self.flush().await?;
        let room = self.waiting.beside(self.budget.admit_large(len)).await;
        // In a buffer of its own, which goes with the call.
        let arrived = self.input.split_to(self.input.len().min(4 + len));
        let mut request = vec![0; len];
        let (head, rest) = request.split_at_mut(arrived.len() - 4);
        head.copy_from_slice(&arrived[4..]);
        let reading = timeout(TRANSFER_TIME, self.stream.read_exact(rest));
        self.waiting.beside(reading).await.map_err(|_| End::Closed)??;
        Ok(Some((request.into(), room)))
    }

    fn begin<S: Service>(
        &mut self,
        service: Arc<S>,
        request: Request,
        room: Option<OwnedSemaphorePermit>,
    ) {
        let size = CALL_BYTES + request.body.len();
        let mut call = Box::pin(async move { (request.id.number, service.call(request).await) });
        // Nothing is lost to the idle waker: a call that waits is polled again with a true one.
        match call.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(answer) => write_answer(&mut self.output, answer),
            Poll::Pending => {
                let (budget, charge) = (self.budget.clone(), self.budget.charge(size));
                self.waiting.add(async move {
                    let (answer, _held) = (call.await, (charge, room));
                    let size = answer.1.as_ref().map_or(0, |reply| reply.0.len());
                    (answer, budget.charge(size))
                });
            }
        }
    }

    async fn flush(&mut self) -> io::Result<()> {
        // The timer is set only if the write has to wait.
        self.waiting.beside(timeout(TRANSFER_TIME, self.stream.write_all(&self.output))).await??;
        self.output.clear();
        self.output.shrink_to(SMALL);
        Ok(())
    }

    /// Closing with input unread would reset the connection, and the client would never see why.
    async fn close(&mut self) -> io::Result<u64> {
        self.flush().await?;
        self.stream.shutdown().await?;
        self.waiting.beside(tokio::io::copy(&mut self.stream, &mut tokio::io::sink())).await
    }
}

/// Reads what has arrived, and says how much. The buffer grows with the bytes, never with what a
/// frame claims.
async fn fill(stream: &mut TcpStream, input: &mut BytesMut) -> Result<usize, End> {
    if input.capacity() - input.len() < READ_SIZE / 4 {
        input.reserve(READ_SIZE);
    }
    match stream.read_buf(input).await? {
        0 => Err(End::Closed),
        bytes => Ok(bytes),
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

fn write_fatal(out: &mut Vec<u8>, Fatal { code, error }: Fatal) {
    let header = frame::failure_header(frame::NO_CALL, RpcStatusProto::Fatal, code, error);
    frame::write(out, |out| put_message(out, &header));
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
