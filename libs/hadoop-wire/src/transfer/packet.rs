//! Packets: two lengths, a header, the checksums of all chunks, then the chunks.

use std::io::{self, IoSlice, Read, Write};

use prost::Message;

use super::invalid;
use crate::proto::hdfs::PacketHeaderProto;

/// The sequence number of an empty packet that only keeps a pipeline alive.
pub const HEARTBEAT_SEQNO: i64 = -1;
/// The most that a packet's checksums and data may take together. Java has the same limit.
pub const MAX_PACKET_LEN: usize = 16 << 20;

const LENGTHS_LEN: usize = 6;
/// The header's fields are of fixed size, and take 27 bytes at most.
const MAX_HEADER_LEN: usize = 64;

/// Where a packet's data belongs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PacketHeader {
    /// The offset in the block of the packet's first byte.
    pub offset: u64,
    /// The packet's number, which its acknowledgement repeats.
    pub seqno: i64,
    /// Whether this ends the block, or the range being read.
    pub last: bool,
    /// Whether DataNodes must sync before they acknowledge.
    pub sync: bool,
    /// The bytes of data.
    pub data_len: usize,
}

impl PacketHeader {
    /// Appends all that precedes the checksums, which take `sums_len` bytes.
    pub fn encode(&self, sums_len: usize, out: &mut Vec<u8>) {
        let header = PacketHeaderProto {
            offset_in_block: self.offset as i64,
            seqno: self.seqno,
            last_packet_in_block: self.last,
            data_len: self.data_len as i32,
            sync_block: self.sync.then_some(true),
        };
        // The first length counts itself, but neither the second length nor the header.
        out.extend(((4 + sums_len + self.data_len) as u32).to_be_bytes());
        out.extend((header.encoded_len() as u16).to_be_bytes());
        header.encode(out).expect("a Vec has room for any message");
    }

    /// Reads what [`Self::encode`] wrote, and gives the length of the checksums that follow. The
    /// reader should be buffered.
    pub fn read_from(input: &mut impl Read) -> io::Result<(Self, usize)> {
        let mut lengths = [0; LENGTHS_LEN];
        input.read_exact(&mut lengths)?;
        let (header_len, payload_len) = parse_lengths(&lengths)?;
        let header = &mut [0; MAX_HEADER_LEN][..header_len];
        input.read_exact(header)?;
        Self::parse(header, payload_len)
    }

    fn parse(bytes: &[u8], payload_len: usize) -> io::Result<(Self, usize)> {
        let proto = PacketHeaderProto::decode(bytes).map_err(invalid)?;
        let header = Self {
            offset: proto.offset_in_block.try_into().map_err(invalid)?,
            seqno: proto.seqno,
            last: proto.last_packet_in_block,
            sync: proto.sync_block(),
            data_len: proto.data_len.try_into().map_err(invalid)?,
        };
        let sums_len = payload_len.checked_sub(header.data_len);
        Ok((header, sums_len.ok_or_else(|| invalid("a packet is shorter than its data"))?))
    }
}

/// The lengths of the header, and of the checksums and data together.
fn parse_lengths(bytes: &[u8]) -> io::Result<(usize, usize)> {
    let first = u32::from_be_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]) as usize;
    let header_len = usize::from(u16::from_be_bytes([bytes[4], bytes[5]]));
    match first.checked_sub(4) {
        Some(len) if len <= MAX_PACKET_LEN && header_len <= MAX_HEADER_LEN => Ok((header_len, len)),
        _ => Err(invalid(format!(
            "a packet claims {first} bytes and a header of {header_len}; \
             the limits are {MAX_PACKET_LEN} and {MAX_HEADER_LEN}"
        ))),
    }
}

/// Sends a packet without copying its data. `header.data_len` must be the length of `data`.
pub fn write_packet(
    out: &mut impl Write,
    header: &PacketHeader,
    sums: &[u8],
    data: &[u8],
) -> io::Result<()> {
    debug_assert_eq!(header.data_len, data.len());
    let mut head = Vec::with_capacity(LENGTHS_LEN + MAX_HEADER_LEN);
    header.encode(sums.len(), &mut head);
    let mut parts = &mut [IoSlice::new(&head), IoSlice::new(sums), IoSlice::new(data)][..];
    while !parts.is_empty() {
        match out.write_vectored(parts) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(written) => IoSlice::advance_slices(&mut parts, written),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// A packet in its reader's buffer.
#[derive(Debug, Clone, Copy)]
pub struct Packet<'a> {
    /// Where the data belongs.
    pub header: PacketHeader,
    /// The checksums of the data's chunks.
    pub sums: &'a [u8],
    /// The data.
    pub data: &'a [u8],
    /// The whole packet as it arrived, to pass on.
    pub raw: &'a [u8],
}

/// Reads packets into one buffer, as many a system call as have arrived. It reads ahead, so the
/// stream is its alone until the last packet.
#[derive(Debug, Default)]
pub struct PacketReader {
    buffer: Vec<u8>,
    start: usize,
    end: usize,
}

impl PacketReader {
    const FIRST_SIZE: usize = 16 << 10;
    /// Small enough to stay in a core's cache between the read, the checksums and the write.
    const READ_AHEAD: usize = 512 << 10;

    /// The next packet, waiting for it if need be.
    pub fn read(&mut self, input: &mut impl Read) -> io::Result<Packet<'_>> {
        self.fill(input)?;
        self.buffered().next().unwrap_or_else(|| Err(io::ErrorKind::UnexpectedEof.into()))
    }

    /// Waits until at least one whole packet is in the buffer.
    pub fn fill(&mut self, input: &mut impl Read) -> io::Result<()> {
        loop {
            let needed = packet_len(&self.buffer[self.start..self.end])?;
            if self.end - self.start >= needed {
                return Ok(());
            }
            self.make_room(needed);
            match input.read(&mut self.buffer[self.end..]) {
                Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
                Ok(len) => self.end += len,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Takes the whole packets that are in the buffer, one by one. Stop at the first error.
    pub fn buffered(&mut self) -> impl Iterator<Item = io::Result<Packet<'_>>> {
        let (bytes, start) = (&self.buffer[..self.end], &mut self.start);
        std::iter::from_fn(move || {
            let rest = &bytes[*start..];
            let raw = rest.get(..packet_len(rest).ok()?)?;
            *start += raw.len();
            Some(parse_packet(raw))
        })
    }

    /// The buffer grows only when it has been filled, so a claimed length allocates nothing.
    fn make_room(&mut self, needed: usize) {
        let was_full = self.end == self.buffer.len();
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        let wanted = needed.max(Self::READ_AHEAD);
        if was_full && self.buffer.len() < wanted {
            self.buffer.resize((self.buffer.len() * 4).clamp(Self::FIRST_SIZE, wanted), 0);
        }
    }
}

/// How many bytes the packet at the start of `bytes` takes, or at least how many it takes to tell.
fn packet_len(bytes: &[u8]) -> io::Result<usize> {
    if bytes.len() < LENGTHS_LEN {
        return Ok(LENGTHS_LEN);
    }
    parse_lengths(bytes).map(|(header_len, payload_len)| LENGTHS_LEN + header_len + payload_len)
}

fn parse_packet(raw: &[u8]) -> io::Result<Packet<'_>> {
    let (header_len, payload_len) = parse_lengths(raw)?;
    let (header, payload) = raw[LENGTHS_LEN..].split_at(header_len);
    let (header, sums_len) = PacketHeader::parse(header, payload_len)?;
    let (sums, data) = payload.split_at(sums_len);
    Ok(Packet { header, sums, data, raw })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives its bytes a few at a time, as a socket may.
    struct Trickle<'a>(&'a [u8], usize);

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let len = buffer.len().min(self.1);
            self.0.read(&mut buffer[..len])
        }
    }

    #[test]
    fn packets_come_back_however_the_stream_is_cut() {
        let sizes = [0, 1, 70_000, 5, 1_200_000, 0];
        let header = |seqno: usize| PacketHeader {
            offset: 9,
            seqno: seqno as i64,
            last: seqno == 5,
            sync: seqno == 3,
            data_len: sizes[seqno],
        };
        let mut stream = Vec::new();
        for (seqno, size) in sizes.into_iter().enumerate() {
            write_packet(&mut stream, &header(seqno), b"sums", &vec![seqno as u8; size]).unwrap();
        }
        assert_eq!(stream[..6], [0, 0, 0, 8, 0, 25]);
        assert_eq!(PacketHeader::read_from(&mut &stream[..]).unwrap(), (header(0), 4));
        for step in [5, 4096, usize::MAX] {
            let (mut reader, mut input) = (PacketReader::default(), Trickle(&stream, step));
            for (seqno, size) in sizes.into_iter().enumerate() {
                let packet = reader.read(&mut input).unwrap();
                assert_eq!((packet.header, packet.sums), (header(seqno), &b"sums"[..]));
                assert_eq!(packet.data, vec![seqno as u8; size]);
            }
            assert_eq!(reader.read(&mut input).unwrap_err().kind(), io::ErrorKind::UnexpectedEof);
        }
    }

    #[test]
    fn a_claimed_length_is_not_allocated() {
        let mut reader = PacketReader::default();
        assert!(reader.read(&mut &[0, 0xff, 0xff, 0xff, 0, 25][..]).is_err());
        assert_eq!(reader.buffer.len(), PacketReader::FIRST_SIZE);
        let error = PacketReader::default().read(&mut &[0x7f, 0, 0, 0, 0, 25][..]).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::InvalidData);
    }
}
