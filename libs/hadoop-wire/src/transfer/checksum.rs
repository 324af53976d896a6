//! The checksums that guard each chunk of a block, on the wire and on disk.

use std::io;

use super::{MAX_PACKET_LEN, invalid};
use crate::proto::hdfs::{ChecksumProto, ChecksumTypeProto};

/// The function that makes a chunk's checksum.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChecksumKind {
    /// No checksums, for clients that ask for none.
    Null,
    /// The CRC of gzip.
    Crc32,
    /// The Castagnoli CRC, which is the default.
    Crc32c,
}

impl ChecksumKind {
    /// The CRC of `data`, or 0 for [`Self::Null`].
    #[inline]
    pub fn crc(self, data: &[u8]) -> u32 {
        match self {
            Self::Null => 0,
            Self::Crc32 => crc_fast::crc32_iso_hdlc(data),
            Self::Crc32c => crc_fast::crc32_iscsi(data),
        }
    }
}

impl From<ChecksumTypeProto> for ChecksumKind {
    fn from(kind: ChecksumTypeProto) -> Self {
        match kind {
            ChecksumTypeProto::ChecksumNull => Self::Null,
            ChecksumTypeProto::ChecksumCrc32 => Self::Crc32,
            ChecksumTypeProto::ChecksumCrc32c => Self::Crc32c,
        }
    }
}

impl From<ChecksumKind> for ChecksumTypeProto {
    fn from(kind: ChecksumKind) -> Self {
        match kind {
            ChecksumKind::Null => Self::ChecksumNull,
            ChecksumKind::Crc32 => Self::ChecksumCrc32,
            ChecksumKind::Crc32c => Self::ChecksumCrc32c,
        }
    }
}

/// Data that does not match its checksums.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the chunk at offset {offset} does not match its checksum")]
pub struct ChecksumMismatch {
    /// Where the first bad chunk starts, in the data that was checked.
    pub offset: usize,
}

/// How a replica is checksummed: four big-endian bytes for each chunk, the last of which may be
/// short.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Checksum {
    kind: ChecksumKind,
    chunk_len: u32,
}

impl Default for Checksum {
    /// CRC32C over 512 bytes, as in Hadoop.
    fn default() -> Self {
        Self { kind: ChecksumKind::Crc32c, chunk_len: 512 }
    }
}

impl Checksum {
    /// Fails unless a chunk holds something and fits a packet.
    pub fn new(kind: ChecksumKind, chunk_len: u32) -> io::Result<Self> {
        const LIMIT: usize = MAX_PACKET_LEN / 2;
        if !(1..=LIMIT).contains(&(chunk_len as usize)) {
            return Err(invalid(format!(
                "bytes per checksum must be 1 to {LIMIT}, not {chunk_len}"
            )));
        }
        Ok(Self { kind, chunk_len })
    }

    /// The function.
    pub fn kind(self) -> ChecksumKind {
        self.kind
    }

    /// The bytes of data that one checksum covers.
    pub fn chunk_len(self) -> usize {
        self.chunk_len as usize
    }

    /// The bytes of one checksum.
    pub fn sum_len(self) -> usize {
        if self.kind == ChecksumKind::Null { 0 } else { 4 }
    }

    /// The bytes of checksums that `data_len` bytes of data have.
    pub fn sums_len(self, data_len: u64) -> u64 {
        data_len.div_ceil(self.chunk_len.into()).saturating_mul(self.sum_len() as u64)
    }

    /// The start of the chunk that holds `offset`.
    pub fn chunk_start(self, offset: u64) -> u64 {
        offset - offset % u64::from(self.chunk_len)
    }

    /// Appends the checksums of `data`, which starts a chunk.
    pub fn compute(self, data: &[u8], sums: &mut Vec<u8>) {
        if self.kind != ChecksumKind::Null {
            sums.reserve(self.sums_len(data.len() as u64) as usize);
            for chunk in data.chunks(self.chunk_len()) {
                sums.extend_from_slice(&self.kind.crc(chunk).to_be_bytes());
            }
        }
    }

    /// Checks `data`, which starts a chunk, against exactly its checksums.
    pub fn verify(self, data: &[u8], sums: &[u8]) -> Result<(), ChecksumMismatch> {
        if sums.len() as u64 != self.sums_len(data.len() as u64) {
            return Err(ChecksumMismatch { offset: 0 });
        }
        let mut pairs = data.chunks(self.chunk_len()).zip(sums.as_chunks().0);
        match pairs.position(|(chunk, sum)| self.kind.crc(chunk) != u32::from_be_bytes(*sum)) {
            Some(index) => Err(ChecksumMismatch { offset: index * self.chunk_len() }),
            None => Ok(()),
        }
    }
}

impl TryFrom<ChecksumProto> for Checksum {
    type Error = io::Error;

    fn try_from(proto: ChecksumProto) -> io::Result<Self> {
        let kind = ChecksumTypeProto::try_from(proto.r#type)
            .map_err(|_| invalid(format!("checksum type {} is unknown", proto.r#type)))?;
        Self::new(kind.into(), proto.bytes_per_checksum)
    }
}

impl From<Checksum> for ChecksumProto {
    fn from(checksum: Checksum) -> Self {
        let kind = ChecksumTypeProto::from(checksum.kind);
        Self { r#type: kind.into(), bytes_per_checksum: checksum.chunk_len }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_crcs_give_their_standard_check_values() {
        assert_eq!(ChecksumKind::Crc32.crc(b"123456789"), 0xcbf4_3926);
        assert_eq!(ChecksumKind::Crc32c.crc(b"123456789"), 0xe306_9283);
    }

    #[test]
    fn a_flipped_bit_is_found_in_its_chunk() {
        let (checksum, mut data, mut sums) = (Checksum::default(), vec![7; 1300], Vec::new());
        checksum.compute(&data, &mut sums);
        assert_eq!(sums.len(), 12);
        assert_eq!(checksum.verify(&data, &sums), Ok(()));
        assert!(checksum.verify(&data, &sums[..8]).is_err());
        data[1299] ^= 1;
        assert_eq!(checksum.verify(&data, &sums), Err(ChecksumMismatch { offset: 1024 }));
    }

    #[test]
    fn an_empty_chunk_is_refused() {
        assert!(Checksum::new(ChecksumKind::Crc32c, 0).is_err());
    }
}
