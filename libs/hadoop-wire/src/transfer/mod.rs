//! The data-transfer protocol, version 28, over blocking streams.
//!
//! A connection starts with an [`Op`], which a `BlockOpResponseProto` answers. A block's bytes then
//! flow as packets ([`PacketHeader`], [`PacketReader`]), each with one [`Checksum`] a chunk. A
//! writer gets a `PipelineAckProto` for each packet. [`BlockDigest`] and [`md5_of_block_md5s`] make
//! block and file checksums out of the chunks' checksums.

mod checksum;
mod digest;
mod op;
mod packet;

use std::io;

pub use checksum::{Checksum, ChecksumKind, ChecksumMismatch};
pub use digest::{BlockDigest, CrcComposer, md5_of_block_md5s};
pub use op::{Op, put_message, read_message, write_message};
pub use packet::{
    HEARTBEAT_SEQNO, MAX_PACKET_LEN, Packet, PacketHeader, PacketReader, write_packet,
};

fn invalid(problem: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, problem)
}
