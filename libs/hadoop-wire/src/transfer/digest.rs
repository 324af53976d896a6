//! Block and file checksums, which are made from the chunks' checksums without reading the data.

use md5::{Digest, Md5};

use super::{Checksum, ChecksumKind};
use crate::proto::hdfs::BlockChecksumTypeProto;

/// Builds the CRC of a concatenation from the CRCs of its parts.
#[derive(Debug, Clone)]
pub struct CrcComposer {
    /// In reflected form, where the top bit is the constant term.
    polynomial: u32,
    crc: u32,
    /// The last length, and x to the power of its bits. Parts are mostly of one length.
    shift: (u64, u32),
}

impl CrcComposer {
    const ONE: u32 = 1 << 31;

    /// Starts from no bytes.
    pub fn new(kind: ChecksumKind) -> Self {
        let polynomial = if kind == ChecksumKind::Crc32 { 0xedb8_8320 } else { 0x82f6_3b78 };
        Self { polynomial, crc: 0, shift: (0, Self::ONE) }
    }

    /// Appends a part of `len` bytes.
    pub fn append(&mut self, crc: u32, len: u64) {
        if self.shift.0 != len {
            let (mut power, mut square) = (Self::ONE, Self::ONE >> 8);
            for bit in 0..u64::BITS - len.leading_zeros() {
                if (len >> bit) & 1 == 1 {
                    power = self.multiply(power, square);
                }
                square = self.multiply(square, square);
            }
            self.shift = (len, power);
        }
        self.crc = self.multiply(self.crc, self.shift.1) ^ crc;
    }

    /// The CRC of all parts so far.
    pub fn crc(&self) -> u32 {
        self.crc
    }

    fn multiply(&self, left: u32, mut right: u32) -> u32 {
        let mut product = 0;
        for term in 0..32 {
            product ^= right * ((left >> (31 - term)) & 1);
            right = (right >> 1) ^ (self.polynomial * (right & 1));
        }
        product
    }
}

/// The checksum of one block, as a DataNode reports it.
#[derive(Debug, Clone)]
pub struct BlockDigest {
    checksum: Checksum,
    state: State,
}

#[derive(Debug, Clone)]
enum State {
    Md5(Md5),
    Composite(CrcComposer),
}

impl BlockDigest {
    /// Starts a digest of the given type, over chunks with the given checksums.
    pub fn new(kind: BlockChecksumTypeProto, checksum: Checksum) -> Self {
        let state = match kind {
            BlockChecksumTypeProto::Md5crc => State::Md5(Md5::new()),
            BlockChecksumTypeProto::CompositeCrc => {
                State::Composite(CrcComposer::new(checksum.kind()))
            }
        };
        Self { checksum, state }
    }

    /// Adds the checksums of the next `data_len` bytes, which start a chunk.
    pub fn update(&mut self, sums: &[u8], mut data_len: u64) {
        match &mut self.state {
            State::Md5(md5) => md5.update(sums),
            State::Composite(composer) => {
                for sum in sums.as_chunks().0 {
                    let len = data_len.min(self.checksum.chunk_len() as u64);
                    composer.append(u32::from_be_bytes(*sum), len);
                    data_len -= len;
                }
            }
        }
    }

    /// Sixteen bytes of MD5, or four of CRC.
    pub fn finish(self) -> Vec<u8> {
        match self.state {
            State::Md5(md5) => md5.finalize().to_vec(),
            State::Composite(composer) => composer.crc().to_be_bytes().to_vec(),
        }
    }
}

/// A file's default checksum, from its blocks' MD5s laid end to end.
///
/// Java hashes the whole array in which it gathered them, which starts at 32 bytes and doubles.
/// The same zeros must follow here, or the checksums would differ.
pub fn md5_of_block_md5s(block_md5s: &[u8]) -> [u8; 16] {
    let padding = block_md5s.len().next_power_of_two().max(32) - block_md5s.len();
    Md5::new_with_prefix(block_md5s).chain_update(vec![0; padding]).finalize().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_composite_crc_is_the_crc_of_all_the_data() {
        let data: Vec<u8> = (0..5000u32).map(|n| (n * n % 251) as u8).collect();
        for kind in [ChecksumKind::Crc32, ChecksumKind::Crc32c] {
            for len in [0, 1, 512, 513, 5000] {
                let (checksum, mut sums) = (Checksum::new(kind, 512).unwrap(), Vec::new());
                checksum.compute(&data[..len], &mut sums);
                let mut digest = BlockDigest::new(BlockChecksumTypeProto::CompositeCrc, checksum);
                digest.update(&sums, len as u64);
                assert_eq!(digest.finish(), kind.crc(&data[..len]).to_be_bytes());
            }
        }
    }

    #[test]
    fn an_empty_file_has_hadoops_well_known_checksum() {
        assert_eq!(hex::encode(md5_of_block_md5s(&[])), "70bc8f4b72a86921468bf8e8441dce51");
    }
}
