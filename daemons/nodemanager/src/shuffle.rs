//! Serves map output by Hadoop's shuffle protocol, straight from the page cache.
//!
//! A general HTTP server would copy each byte through user space, so this one speaks the little of
//! HTTP that the protocol needs: `GET` with no body, one request after another.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use howdah_hadoop_wire::shuffle::{self, IndexRecord, MapHeader, PROTOCOL_HEADERS, Request};
use howdah_platform::confinement::open_beneath;
use howdah_platform::net::{accept, send_file};
use howdah_yarn::ApplicationId;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::timeout;

use crate::node::Node;

const MAX_HEAD_BYTES: usize = 256 << 10;
/// Room for more than a million partitions.
const MAX_INDEX_BYTES: u64 = 32 << 20;
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);

/// Serves until it is dropped.
pub async fn serve(listener: TcpListener, node: Arc<Node>) {
    let mut connections = JoinSet::new();
    loop {
        let warn = |error| tracing::warn!(%error, "cannot accept a shuffle connection");
        connections.spawn(converse(accept(&listener, warn).await.0, node.clone()));
        while connections.try_join_next().is_some() {}
    }
}

/// An HTTP status line's end, and a sentence for the caller.
struct Refusal(&'static str, String);

fn bad_request(reason: impl ToString) -> Refusal {
    Refusal("400 Bad Request", reason.to_string())
}

/// A request whose sender knows the application's key.
struct Fetch {
    request: Request,
    application_dir: PathBuf,
    reply_hash: String,
}

/// One map's part of a response.
struct Segment {
    header: Vec<u8>,
    application_dir: PathBuf,
    file: PathBuf,
    record: IndexRecord,
}

async fn converse(mut socket: TcpStream, node: Arc<Node>) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let mut received = Vec::new();
    loop {
        let answer =
            match timeout(IDLE_TIMEOUT, next_fetch(&mut socket, &mut received, &node)).await?? {
                Ok(fetch) => spawn_blocking(move || locate(fetch)).await?,
                Err(refusal) => Err(refusal),
            };
        let (reply_hash, segments) = match answer {
            Ok(found) => found,
            Err(Refusal(status, text)) => {
                let head = head(status, text.len() as u64, ("Connection", "close"));
                return socket.write_all((head + &text).as_bytes()).await;
            }
        };
        let len = segments.iter().map(|s| s.header.len() as u64 + s.record.stored_len).sum();
        let mut ahead = head("200 OK", len, (shuffle::REPLY_HASH_HEADER, &reply_hash)).into_bytes();
        for Segment { header, application_dir, file, record } in segments {
            ahead.extend(header);
            socket.write_all(&ahead).await?;
            ahead.clear();
            let file = open_beneath(&application_dir, &file)?;
            send_file(&socket, &file, record.offset, record.stored_len).await?;
            node.metrics.shuffle_bytes.inc_by(record.stored_len);
        }
    }
}

fn head(status: &str, content_len: u64, extra: (&str, &str)) -> String {
    let headers = PROTOCOL_HEADERS.into_iter().chain([extra]);
    let headers: String = headers.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    format!("HTTP/1.1 {status}\r\nContent-Length: {content_len}\r\n{headers}\r\n")
}

async fn next_fetch(
    socket: &mut TcpStream,
    received: &mut Vec<u8>,
    node: &Node,
) -> io::Result<Result<Fetch, Refusal>> {
    loop {
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(received) {
            Ok(httparse::Status::Complete(len)) => {
                let fetch = authorize(&request, node);
                received.drain(..len);
                return Ok(fetch);
            }
            Ok(httparse::Status::Partial) if received.len() < MAX_HEAD_BYTES => {}
            Ok(httparse::Status::Partial) => {
                return Ok(Err(bad_request("ask for fewer maps at once")));
            }
            Err(error) => return Ok(Err(bad_request(error))),
        }
        received.reserve(4096);
        if socket.read_buf(received).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
}

fn authorize(http: &httparse::Request, node: &Node) -> Result<Fetch, Refusal> {
    let header = |name: &str| {
        let found = http.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        found.map(|header| header.value)
    };
    let speaks = |(name, value): &(&str, &str)| header(name) == Some(value.as_bytes());
    if http.method != Some("GET") || !PROTOCOL_HEADERS.iter().all(speaks) {
        return Err(bad_request("this port speaks version 1.0.0 of the MapReduce shuffle"));
    }
    let target = http.path.unwrap_or_default();
    let request = Request::parse(target).map_err(bad_request)?;
    let id = ApplicationId::from_job_id(&request.job).map_err(bad_request)?;
    let unauthorized =
        || Refusal("401 Unauthorized", format!("{id} is not here, or has another key"));
    let application = node.application(id).ok_or_else(unauthorized)?;
    let key = application.shuffle_key();
    let expected = shuffle::url_hash(key, node.settings.address.shuffle_port as u16, target);
    if !shuffle::hashes_match(&expected, header(shuffle::URL_HASH_HEADER).unwrap_or_default()) {
        return Err(unauthorized());
    }
    let reply_hash = shuffle::reply_hash(key, &expected);
    Ok(Fetch { request, application_dir: application.dir.clone(), reply_hash })
}

/// Checks every map before the first byte is sent, while a failure can still be told.
fn locate(fetch: Fetch) -> Result<(String, Vec<Segment>), Refusal> {
    let Fetch { request: Request { maps, reduce, .. }, application_dir, reply_hash } = fetch;
    let segment = |map_id: &String| -> io::Result<Segment> {
        let dir = shuffle::map_output_dir(&application_dir, map_id);
        let mut index = Vec::new();
        open_beneath(&application_dir, &dir.join(shuffle::INDEX_FILE))?
            .take(MAX_INDEX_BYTES)
            .read_to_end(&mut index)?;
        let records = shuffle::decode_index(&index).map_err(io::Error::other)?;
        let file = dir.join(shuffle::DATA_FILE);
        let file_len = open_beneath(&application_dir, &file)?.metadata()?.len();
        let is_there = |r: &&IndexRecord| r.offset.saturating_add(r.stored_len) <= file_len;
        let record = records.get(reduce as usize).filter(is_there);
        let record =
            *record.ok_or_else(|| io::Error::other(format!("it has no partition {reduce}")))?;
        let IndexRecord { stored_len, raw_len, .. } = record;
        let mut header = Vec::new();
        MapHeader { map_id: map_id.clone(), stored_len, raw_len, reduce }.write(&mut header);
        Ok(Segment { header, application_dir: application_dir.clone(), file, record })
    };
    let lost = |map, error| {
        Refusal("500 Internal Server Error", format!("the output of {map} is lost: {error}"))
    };
    let segments = maps.iter().map(|map| segment(map).map_err(|error| lost(map, error)));
    Ok((reply_hash, segments.collect::<Result<_, _>>()?))
}
