//! More connections and calls than a server takes.

use std::sync::atomic::AtomicUsize;
use std::time::Instant;

use howdah_hadoop_wire::ipc::Limits;
use howdah_hadoop_wire::proto::common::{
    IpcConnectionContextProto, RequestHeaderProto, RpcKindProto, RpcRequestHeaderProto,
    UserInformationProto,
};
use prost::Message;
use tokio::sync::Semaphore;

use super::*;

/// Holds every call but "now" until its gate is closed.
struct Gated {
    begun: AtomicUsize,
    gate: Semaphore,
}

impl Service for Gated {
    async fn call(&self, request: Request) -> Result<Reply, RemoteError> {
        if request.decode::<Ask>()?.user != "now" {
            self.begun.fetch_add(1, Ordering::SeqCst);
            let _ = self.gate.acquire().await;
        }
        Ok(Reply::new(&Answer::default()))
    }
}

fn start(limits: Limits) -> (Server, Arc<Gated>) {
    let runtime = Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let service = Arc::new(Gated { begun: AtomicUsize::new(0), gate: Semaphore::new(0) });
    let stop = CancellationToken::new();
    runtime.spawn(ipc::serve_within(
        limits,
        listener,
        service.clone(),
        Authentication::Simple,
        stop,
    ));
    (Server { address, _runtime: runtime }, service)
}

fn eventually(mut test: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !test() {
        assert!(Instant::now() < deadline, "it never came about");
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn ask_now(client: &Client) -> Result<Answer, Error> {
    client.call(&Ask { user: "now".into() })
}

fn frame(call_id: i32, body: Vec<u8>) -> Vec<u8> {
    let rpc_kind = Some(RpcKindProto::RpcProtocolBuffer.into());
    let header = RpcRequestHeaderProto { rpc_kind, call_id, ..Default::default() };
    let content = [header.encode_length_delimited_to_vec(), body].concat();
    [(content.len() as u32).to_be_bytes().to_vec(), content].concat()
}

fn connect(address: &str) -> TcpStream {
    let user = UserInformationProto { effective_user: Some("ann".into()), real_user: None };
    let context = IpcConnectionContextProto { user_info: Some(user), protocol: None };
    let mut socket = TcpStream::connect(address).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(50))).unwrap();
    socket.write_all(b"hrpc\x09\0\0").unwrap();
    socket.write_all(&frame(-3, context.encode_length_delimited_to_vec())).unwrap();
    socket
}

/// Sends calls without waiting for their answers, as Hadoop's client does for its threads, and
/// then reads every answer.
fn pipeline(mut socket: &TcpStream, calls: i32, size: usize) {
    let method = RequestHeaderProto { method_name: Ask::METHOD.into(), ..Default::default() };
    let ask = Ask { user: "x".repeat(size) };
    let call = [method.encode_length_delimited_to_vec(), ask.encode_length_delimited_to_vec()];
    (0..calls).for_each(|number| socket.write_all(&frame(number, call.concat())).unwrap());
    for _ in 0..calls {
        let mut length = [0; 4];
        socket.read_exact(&mut length).unwrap();
        socket.read_exact(&mut vec![0; u32::from_be_bytes(length) as usize]).unwrap();
    }
}

#[test]
fn whatever_follows_a_crowd_of_calls_is_answered() {
    for (calls, size) in [(1, 1), (20, 100), (200, 100), (1, 16_500), (1, 1_000_000)] {
        let (server, service) = start(Limits::default());
        let socket = connect(&server.address);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                eventually(|| service.begun.load(Ordering::SeqCst) >= 50);
                service.gate.close();
            });
            pipeline(&socket, 50, 100);
            pipeline(&socket, calls, size);
            pipeline(&socket, 1, 1);
        });
        assert_eq!(service.begun.load(Ordering::SeqCst), 51 + calls as usize);
    }
}

#[test]
fn a_connection_past_the_limit_is_told_to_retry_and_gets_in_when_another_leaves() {
    let (server, _) = start(Limits { connections: 1, ..Limits::default() });
    let (first, second) = (server.client(None), server.client(None));
    ask_now(&first).unwrap();
    let Err(Error::Remote(refusal)) = ask_now(&second) else { panic!("it was not refused") };
    assert!(refusal.is(exception::RETRIABLE) && refusal.message.contains("limit of 1 connections"));
    drop(first);
    eventually(|| ask_now(&second).is_ok());
}

#[test]
fn calls_past_the_budget_wait_unread_while_other_clients_are_served() {
    let small = Limits { waiting_bytes: 100 << 10, ..Limits::default() };
    let large = Limits { large_request_bytes: 4 << 20, ..Limits::default() };
    for (limits, calls, size, admitted) in [(small, 200, 6 << 10, 10), (large, 8, 1_300_000, 3)] {
        let (server, service) = start(limits);
        std::thread::scope(|scope| {
            scope.spawn(|| pipeline(&connect(&server.address), calls, size));
            eventually(|| service.begun.load(Ordering::SeqCst) >= admitted);
            let other = server.client(None);
            let served = (0..50).all(|_| ask_now(&other).is_ok());
            let begun = service.begun.load(Ordering::SeqCst);
            service.gate.close();
            assert_eq!((served, begun), (true, admitted));
        });
        assert_eq!(service.begun.load(Ordering::SeqCst), calls as usize);
    }
}
