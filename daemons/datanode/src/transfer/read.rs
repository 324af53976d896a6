//! Sending a range of a replica. The data goes from the page cache to the socket, unread: the
//! receiver checks it against the stored checksums.

use std::io::{self, Write};
use std::net::TcpStream;
use std::ops::Range;
use std::time::Duration;

use howdah_hadoop_wire::proto::hdfs::{
    BlockOpResponseProto, ClientReadStatusProto, OpReadBlockProto, ReadOpChecksumInfoProto,
};
use howdah_hadoop_wire::transfer::{
    Checksum, ChecksumKind, PacketHeader, put_message, read_message,
};
use howdah_platform::net::{send_ahead, send_file_blocking};

use super::{Failure, Peer, success};
use crate::node::Node;
use crate::storage::{Reader, ReplicaError};

/// A client takes in a whole packet before it uses a byte, and may want only a few. So packets
/// start small, and grow as the read goes on.
const FIRST_PACKET: u64 = 68 << 10;
const LARGEST_PACKET: u64 = 512 << 10;
/// Below this, a copy costs less than the system calls that avoid it.
const SMALL_PACKET: u64 = 16 << 10;
/// A reader may have learnt a length from a DataNode further down the pipeline, a moment before
/// this one stored the packet.
const CATCH_UP_PAUSES: [u64; 4] = [1, 10, 100, 1000];

pub(super) fn serve(node: &Node, peer: &mut Peer, op: &OpReadBlockProto) -> Result<(), Failure> {
    let block = &op.header.base_header.block;
    let end = op.offset.saturating_add(op.len);
    let reader = open(node, block.block_id, block.generation_stamp, end)?;
    let stored = reader.checksum();
    let start = stored.chunk_start(op.offset);
    let end = end.next_multiple_of(stored.chunk_len() as u64).min(reader.block().length);
    let checksum = match op.send_checksums() {
        true => stored,
        false => Checksum::new(ChecksumKind::Null, stored.chunk_len() as u32)?,
    };
    let info = ReadOpChecksumInfoProto { checksum: checksum.into(), chunk_offset: start };
    let mut head = Vec::new();
    put_message(
        &mut head,
        &BlockOpResponseProto { read_op_checksum_info: Some(info), ..success() },
    );
    peer.answered = true;
    send_packets(node, peer.socket, &reader, start..end, checksum, head)?;
    drop(reader);
    read_message::<ClientReadStatusProto>(&mut peer.input)?;
    Ok(())
}

/// Opens a replica that has at least `length` bytes.
fn open(node: &Node, id: u64, stamp: u64, length: u64) -> Result<Reader<'_>, ReplicaError> {
    let mut pauses = CATCH_UP_PAUSES.into_iter();
    loop {
        let reader = node.store.read(id, stamp)?;
        let has = reader.block().length;
        match pauses.next() {
            _ if has >= length => return Ok(reader),
            Some(pause) if !reader.is_finalized() => {
                std::thread::sleep(Duration::from_millis(pause))
            }
            _ => return Err(ReplicaError::Length { id, has, wanted: length }),
        }
    }
}

/// Sends what is in `out`, then `range` in packets, then the empty packet that ends them.
pub(super) fn send_packets(
    node: &Node,
    mut socket: &TcpStream,
    reader: &Reader,
    mut range: Range<u64>,
    checksum: Checksum,
    mut out: Vec<u8>,
) -> Result<(), Failure> {
    let (mut seqno, mut limit) = (0, FIRST_PACKET);
    while !range.is_empty() {
        let span = reader.span(range.clone(), limit);
        let (len, sums_len) = (span.end - span.start, checksum.sums_len(span.end - span.start));
        let header = PacketHeader {
            offset: span.start,
            seqno,
            data_len: len as usize,
            ..Default::default()
        };
        header.encode(sums_len as usize, &mut out);
        if sums_len > 0 {
            reader.read_sums(&span, &mut out)?;
        }
        if len <= SMALL_PACKET && out.len() as u64 <= SMALL_PACKET {
            reader.read_data(&span, &mut out)?;
        } else {
            send_ahead(socket, &out)?;
            out.clear();
            let (file, position) = reader.locate(&span);
            send_file_blocking(socket, file, position, len)
                .map_err(|error| blame(reader, error))?;
        }
        node.metrics.read_bytes.inc_by(len);
        (range.start, seqno, limit) = (span.end, seqno + 1, LARGEST_PACKET.min(limit * 2));
    }
    PacketHeader { offset: range.end, seqno, last: true, ..Default::default() }.encode(0, &mut out);
    Ok(socket.write_all(&out)?)
}

/// One call does the reading and the sending, so only the error says which failed.
fn blame(reader: &Reader, error: io::Error) -> Failure {
    use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, TimedOut, WouldBlock};
    match error.kind() {
        BrokenPipe | ConnectionAborted | ConnectionReset | TimedOut | WouldBlock => error.into(),
        _ => reader.failed(error).into(),
    }
}
