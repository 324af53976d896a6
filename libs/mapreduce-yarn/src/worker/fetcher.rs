//! Fetches map output from NodeManagers, by Hadoop's shuffle protocol.
//!
//! An HTTP client would copy each byte through a buffer of its own. Here `httparse` reads the head,
//! and the body goes from the socket straight into the merge's memory.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Take, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use howdah_hadoop_wire::shuffle::{
    self, MapHeader, PROTOCOL_HEADERS, REPLY_HASH_HEADER, URL_HASH_HEADER,
};
use howdah_mapreduce::{Fetcher, MapLocation, MapOutput};
use parking_lot::Mutex;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const READ_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_HEAD_BYTES: u64 = 8192;

type Connection = BufReader<TcpStream>;
type Idle = Arc<Mutex<HashMap<String, Vec<Connection>>>>;

pub(super) struct ShuffleClient {
    job: String,
    secret: String,
    /// Output at this address is on this node's disk.
    own_address: String,
    application_dir: PathBuf,
    idle: Idle,
}

impl ShuffleClient {
    pub fn new(job: String, secret: String, own_address: String, application_dir: PathBuf) -> Self {
        Self { job, secret, own_address, application_dir, idle: Idle::default() }
    }

    fn request(
        &self,
        mut connection: Connection,
        map: &MapLocation,
        reduce: u32,
    ) -> io::Result<MapOutput> {
        let map_id = map.attempt.to_string();
        let target =
            shuffle::Request { job: self.job.clone(), reduce, maps: vec![map_id.clone()] }.target();
        let url_hash = shuffle::url_hash(
            self.secret.as_bytes(),
            connection.get_ref().peer_addr()?.port(),
            &target,
        );
        let own = [
            ("Host", &*map.shuffle_address),
            ("Connection", "keep-alive"),
            (URL_HASH_HEADER, &url_hash),
        ];
        let headers: String = own
            .iter()
            .chain(&PROTOCOL_HEADERS)
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        connection
            .get_mut()
            .write_all(format!("GET {target} HTTP/1.1\r\n{headers}\r\n").as_bytes())?;

        check_head(&mut connection, &shuffle::reply_hash(self.secret.as_bytes(), &url_hash))?;
        let header = MapHeader::read_from(&mut connection)?;
        if header.map_id != map_id || header.reduce != reduce {
            return Err(io::Error::other(format!(
                "it sent partition {} of {}",
                header.reduce, header.map_id
            )));
        }
        let body = Body {
            rest: Some(connection.take(header.stored_len)),
            address: map.shuffle_address.clone(),
            idle: self.idle.clone(),
        };
        Ok(MapOutput::Remote { length: header.stored_len, body: Box::new(body) })
    }
}

impl Fetcher for ShuffleClient {
    fn fetch(&self, map: &MapLocation, partition: u32) -> io::Result<MapOutput> {
        let address = &map.shuffle_address;
        if *address == self.own_address {
            return Ok(MapOutput::Local(shuffle::map_output_dir(
                &self.application_dir,
                &map.attempt.to_string(),
            )));
        }
        // The server may have closed an idle connection, so only a new one's failure counts.
        let reused = self.idle.lock().get_mut(address).and_then(Vec::pop);
        match reused.map(|connection| self.request(connection, map, partition)) {
            Some(Ok(output)) => Ok(output),
            _ => connect(address)
                .and_then(|connection| self.request(connection, map, partition))
                .map_err(|error| {
                    io::Error::new(error.kind(), format!("the NodeManager at {address}: {error}"))
                }),
        }
    }
}

fn connect(address: &str) -> io::Result<Connection> {
    let address = address.to_socket_addrs()?.next().ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = TcpStream::connect_timeout(&address, CONNECT_TIMEOUT)?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(READ_TIMEOUT))?;
    Ok(BufReader::new(socket))
}

/// Reads a response up to its body. It must be a success from a holder of the secret.
fn check_head(connection: &mut impl BufRead, reply_hash: &str) -> io::Result<()> {
    let mut head = Vec::new();
    let mut limited = connection.take(MAX_HEAD_BYTES);
    while !head.ends_with(b"\r\n\r\n") {
        if limited.read_until(b'\n', &mut head)? == 0 {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "its answer ended early"));
        }
    }
    let mut headers = [httparse::EMPTY_HEADER; 32];
    let mut response = httparse::Response::new(&mut headers);
    response.parse(&head).map_err(io::Error::other)?;
    if response.code != Some(200) {
        let (code, reason) =
            (response.code.unwrap_or_default(), response.reason.unwrap_or_default());
        return Err(io::Error::other(format!("it answered {code} {reason}")));
    }
    let proof =
        response.headers.iter().find(|header| header.name.eq_ignore_ascii_case(REPLY_HASH_HEADER));
    if !proof.is_some_and(|header| shuffle::hashes_match(reply_hash, header.value)) {
        return Err(io::Error::other("it does not know this job's secret"));
    }
    Ok(())
}

/// One partition's bytes. Its connection is kept for another request if they were all read.
struct Body {
    rest: Option<Take<Connection>>,
    address: String,
    idle: Idle,
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(rest) = &mut self.rest else { return Ok(0) };
        match rest.read(buffer)? {
            0 if rest.limit() > 0 && !buffer.is_empty() => Err(io::ErrorKind::UnexpectedEof.into()),
            read => Ok(read),
        }
    }
}

impl Drop for Body {
    fn drop(&mut self) {
        if let Some(rest) = self.rest.take().filter(|rest| rest.limit() == 0) {
            self.idle
                .lock()
                .entry(std::mem::take(&mut self.address))
                .or_default()
                .push(rest.into_inner());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_success_with_the_right_proof_is_believed() {
        let check =
            |text: &str| check_head(&mut text.as_bytes(), "abc").map_err(|error| error.to_string());
        assert_eq!(check("HTTP/1.1 200 OK\r\nreplyhash: abc\r\n\r\nbody"), Ok(()));
        assert_eq!(
            check("HTTP/1.1 200 OK\r\nReplyHash: abd\r\n\r\n").unwrap_err(),
            "it does not know this job's secret"
        );
        assert_eq!(
            check("HTTP/1.1 404 Not Found\r\n\r\n").unwrap_err(),
            "it answered 404 Not Found"
        );
        assert_eq!(
            check("HTTP/1.1 200 OK\r\nReplyHash: abc\r\n").unwrap_err(),
            "its answer ended early"
        );
    }
}
