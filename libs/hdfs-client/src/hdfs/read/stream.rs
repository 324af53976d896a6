//! One range of one replica, as it arrives.

use std::io::Read;
use std::ops::Range;
use std::time::Duration;

use howdah_hadoop_wire::proto::hdfs::{
    ClientReadStatusProto, DatanodeInfoProto, LocatedBlockProto, OpReadBlockProto, Status,
};
use howdah_hadoop_wire::transfer::{Checksum, ChecksumKind, Op, PacketHeader, write_message};

use crate::Hdfs;
use crate::hdfs::data_node::{Connection, NodeError, client_header};

/// The most that is read before it is verified, so that it is still in the core's cache by then.
const STRIDE: usize = 256 << 10;

/// A DataNode sends whole chunks, so a range that starts inside one begins with unwanted bytes.
/// Chunks go from the socket straight into the caller's buffer. Only a chunk that the caller wants
/// part of passes through `partial`.
pub(super) struct BlockStream {
    hdfs: Hdfs,
    /// Gone once the DataNode has sent everything.
    connection: Option<Connection>,
    checksum: Checksum,
    verify: bool,
    /// What the caller has yet to get, as offsets in the block.
    wanted: Range<u64>,
    /// The offset in the block of the next data on the socket.
    next: u64,
    /// What is left of the present packet: data on the socket, and checksums from `sums_used` on.
    packet_left: usize,
    sums: Vec<u8>,
    sums_used: usize,
    /// The verified bytes just before `next`.
    partial: Vec<u8>,
}

impl BlockStream {
    pub(super) fn open(
        hdfs: &Hdfs,
        node: &DatanodeInfoProto,
        block: &LocatedBlockProto,
        wanted: Range<u64>,
        verify: bool,
    ) -> Result<Self, NodeError> {
        let op = Op::ReadBlock(OpReadBlockProto {
            header: client_header(block, "DFSClient_howdah_reader"),
            offset: wanted.start,
            len: wanted.end - wanted.start,
            send_checksums: Some(true),
        });
        let (connection, response) = hdfs.request(node, &op, Duration::ZERO)?;
        let info = response.read_op_checksum_info.filter(|info| info.chunk_offset <= wanted.start);
        let info =
            info.ok_or_else(|| NodeError::protocol("the data would start after the offset"))?;
        Ok(Self {
            hdfs: hdfs.clone(),
            connection: Some(connection),
            checksum: info.checksum.try_into()?,
            verify,
            wanted,
            next: info.chunk_offset,
            packet_left: 0,
            sums: Vec::new(),
            sums_used: 0,
            partial: Vec::new(),
        })
    }

    pub(super) fn remaining(&self) -> u64 {
        self.wanted.end - self.wanted.start
    }

    /// Reads at least one byte. `out` must not be empty, and something must remain.
    pub(super) fn read(&mut self, out: &mut [u8]) -> Result<usize, NodeError> {
        let room = out.len().min(self.remaining().try_into().unwrap_or(usize::MAX));
        let count = loop {
            if self.wanted.start < self.next {
                let unread =
                    &self.partial[self.partial.len() - (self.next - self.wanted.start) as usize..];
                let count = unread.len().min(room);
                out[..count].copy_from_slice(&unread[..count]);
                break count;
            }
            if self.packet_left == 0 {
                self.start_packet()?;
            }
            let chunk = self.checksum.chunk_len();
            let limit = room.min(STRIDE);
            let whole =
                if self.packet_left <= limit { self.packet_left } else { limit - limit % chunk };
            if self.wanted.start == self.next && whole > 0 {
                self.receive(&mut out[..whole])?;
                break whole;
            }
            let mut partial = std::mem::take(&mut self.partial);
            partial.resize(chunk.min(self.packet_left), 0);
            self.receive(&mut partial)?;
            self.partial = partial;
        };
        self.wanted.start += count as u64;
        if self.next >= self.wanted.end {
            self.release();
        }
        Ok(count)
    }

    fn start_packet(&mut self) -> Result<(), NodeError> {
        let stream = &mut self.connection.as_mut().ok_or_else(ended)?.stream;
        let (header, sums_len) = PacketHeader::read_from(stream)?;
        if header.data_len == 0 {
            return Err(ended());
        }
        if header.offset != self.next
            || sums_len as u64 != self.checksum.sums_len(header.data_len as u64)
        {
            return Err(NodeError::protocol("a packet is out of place, or lacks checksums"));
        }
        self.sums.resize(sums_len, 0);
        stream.read_exact(&mut self.sums)?;
        (self.packet_left, self.sums_used) = (header.data_len, 0);
        Ok(())
    }

    /// Fills `chunks` from the present packet.
    fn receive(&mut self, chunks: &mut [u8]) -> Result<(), NodeError> {
        self.connection.as_mut().ok_or_else(ended)?.stream.read_exact(chunks)?;
        let sums =
            &self.sums[self.sums_used..][..self.checksum.sums_len(chunks.len() as u64) as usize];
        if self.verify {
            let verdict = self.checksum.verify(chunks, sums);
            verdict.map_err(|bad| NodeError::Corrupt(self.next + bad.offset as u64))?;
        }
        self.sums_used += sums.len();
        self.packet_left -= chunks.len();
        self.next += chunks.len() as u64;
        Ok(())
    }

    /// Ends the operation, so that the connection can serve another. The data is good either way.
    fn release(&mut self) {
        let Some(mut connection) = self.connection.take().filter(|_| self.packet_left == 0) else {
            return;
        };
        let verified = self.verify && self.checksum.kind() != ChecksumKind::Null;
        let status = if verified { Status::ChecksumOk } else { Status::Success } as i32;
        let end = PacketHeader::read_from(&mut connection.stream);
        if end.is_ok_and(|(header, sums_len)| header.last && header.data_len + sums_len == 0)
            && write_message(connection.stream.get_mut(), &ClientReadStatusProto { status }).is_ok()
        {
            self.hdfs.0.idle.put(connection);
        }
    }
}

fn ended() -> NodeError {
    NodeError::protocol("the replica is shorter than the block")
}
