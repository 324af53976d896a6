//! Operations, and the length-delimited messages that answer them.

use std::io::{self, Read, Write};

use prost::Message;

use super::invalid;
use crate::proto::hdfs::{
    OpBlockChecksumProto, OpReadBlockProto, OpTransferBlockProto, OpWriteBlockProto,
};

const VERSION: u16 = 28;
const WRITE_BLOCK: u8 = 80;
const READ_BLOCK: u8 = 81;
const BLOCK_CHECKSUM: u8 = 85;
const TRANSFER_BLOCK: u8 = 86;
/// Far more than a pipeline of the greatest replication takes.
const MAX_MESSAGE_LEN: usize = 256 << 10;

/// What a peer asks of a DataNode.
#[derive(Debug, Clone, PartialEq)]
pub enum Op {
    /// Take a block's packets, and pass them down the pipeline.
    WriteBlock(Box<OpWriteBlockProto>),
    /// Send a range of a block.
    ReadBlock(OpReadBlockProto),
    /// Give the checksum of a block's first bytes.
    BlockChecksum(OpBlockChecksumProto),
    /// Copy a replica to other DataNodes, which are joining its pipeline.
    TransferBlock(OpTransferBlockProto),
}

impl Op {
    /// Sends the operation in one write.
    pub fn write_to(&self, out: &mut impl Write) -> io::Result<()> {
        fn encode(code: u8, message: &impl Message) -> Vec<u8> {
            let mut bytes = Vec::with_capacity(512);
            bytes.extend(VERSION.to_be_bytes());
            bytes.push(code);
            put_message(&mut bytes, message);
            bytes
        }
        out.write_all(&match self {
            Self::WriteBlock(op) => encode(WRITE_BLOCK, &**op),
            Self::ReadBlock(op) => encode(READ_BLOCK, op),
            Self::BlockChecksum(op) => encode(BLOCK_CHECKSUM, op),
            Self::TransferBlock(op) => encode(TRANSFER_BLOCK, op),
        })
    }

    /// Reads an operation. One that Howdah lacks gives [`io::ErrorKind::Unsupported`].
    pub fn read_from(input: &mut impl Read) -> io::Result<Self> {
        let mut head = [0; 3];
        input.read_exact(&mut head)?;
        let version = u16::from_be_bytes([head[0], head[1]]);
        if version != VERSION {
            return Err(invalid(format!(
                "this port speaks data-transfer version {VERSION}, and the peer {version}"
            )));
        }
        match head[2] {
            WRITE_BLOCK => read_message(input).map(Self::WriteBlock),
            READ_BLOCK => read_message(input).map(Self::ReadBlock),
            BLOCK_CHECKSUM => read_message(input).map(Self::BlockChecksum),
            TRANSFER_BLOCK => read_message(input).map(Self::TransferBlock),
            code => Err(io::Error::new(
                io::ErrorKind::Unsupported,
                format!("data-transfer operation {code} is not supported"),
            )),
        }
    }
}

/// Appends a message after its length.
pub fn put_message(out: &mut Vec<u8>, message: &impl Message) {
    message.encode_length_delimited(out).expect("a Vec has room for any message");
}

/// Sends a message after its length, in one write.
pub fn write_message(out: &mut impl Write, message: &impl Message) -> io::Result<()> {
    out.write_all(&message.encode_length_delimited_to_vec())
}

/// Reads what [`write_message`] sent, and no byte more. The reader should be buffered.
pub fn read_message<M: Message + Default>(input: &mut impl Read) -> io::Result<M> {
    let mut len = 0;
    for shift in [0, 7, 14] {
        let mut byte = [0];
        input.read_exact(&mut byte)?;
        len |= usize::from(byte[0] & 0x7f) << shift;
        if byte[0] < 0x80 && len <= MAX_MESSAGE_LEN {
            let mut bytes = vec![0; len];
            input.read_exact(&mut bytes)?;
            return M::decode(&bytes[..]).map_err(invalid);
        }
    }
    Err(invalid(format!("a message is over the limit of {MAX_MESSAGE_LEN} bytes")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operation_comes_back() {
        let op = Op::ReadBlock(OpReadBlockProto { offset: 3, len: 1 << 40, ..Default::default() });
        let mut bytes = Vec::new();
        op.write_to(&mut bytes).unwrap();
        assert_eq!(bytes[..3], [0, 28, 81]);
        assert_eq!(Op::read_from(&mut &bytes[..]).unwrap(), op);
    }

    #[test]
    fn wrong_versions_unknown_operations_and_huge_messages_are_refused() {
        let kind = |mut bytes: &[u8]| Op::read_from(&mut bytes).unwrap_err().kind();
        assert_eq!(kind(b"GET / HTTP/1.1"), io::ErrorKind::InvalidData);
        assert_eq!(kind(&[0, 28, 87]), io::ErrorKind::Unsupported);
        assert_eq!(kind(&[0, 28, 81, 0xff, 0xff, 0x7f]), io::ErrorKind::InvalidData);
        assert_eq!(kind(&[0, 28, 81, 0xff, 0xff, 0xff, 0x7f]), io::ErrorKind::InvalidData);
    }
}
