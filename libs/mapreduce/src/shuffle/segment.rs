//! A segment: one partition's sorted records, as they lie in a spill or in `file.out`.
//!
//! It is a run of blocks of whole records, ended by an empty block. A block's header holds the
//! format's version, whether LZ4 compresses it, its stored length and its CRC-32C, so damage is
//! found before any record of the block is used. A partition with no records takes no bytes.

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use super::record::{self, Extent, SortedRecords};
use crate::{AttemptId, Error, ErrorKind, Result};

const VERSION: u8 = 1;
const HEADER: usize = 10;
/// Small enough that a merge's current blocks stay in the processor's cache.
const BLOCK: usize = 96 << 10;

/// Writes segments one after another.
pub(crate) struct SegmentWriter<'a> {
    out: &'a mut dyn Write,
    compress: bool,
    block: Vec<u8>,
    start: u64,
    position: u64,
    pub records: u64,
    /// Before compression. A block holds whole records, however large.
    pub largest_block: usize,
}

impl<'a> SegmentWriter<'a> {
    pub fn new(out: &'a mut dyn Write, compress: bool) -> Self {
        let block = vec![0; HEADER];
        Self { out, compress, block, start: 0, position: 0, records: 0, largest_block: 0 }
    }

    #[inline]
    pub fn push(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        record::append(key, value, &mut self.block);
        self.pushed()
    }

    /// Adds a record that already has its lengths in front.
    #[inline]
    pub fn push_framed(&mut self, record: &[u8]) -> Result<()> {
        self.block.extend_from_slice(record);
        self.pushed()
    }

    #[inline]
    fn pushed(&mut self) -> Result<()> {
        self.records += 1;
        if self.block.len() < BLOCK { Ok(()) } else { self.write_block() }
    }

    /// Ends the current segment, and says where it lies.
    pub fn end_segment(&mut self) -> Result<Range<u64>> {
        if self.block.len() > HEADER {
            self.write_block()?;
        }
        if self.position > self.start {
            self.write_block()?;
        }
        Ok(std::mem::replace(&mut self.start, self.position)..self.position)
    }

    fn write_block(&mut self) -> Result<()> {
        self.largest_block = self.largest_block.max(self.block.len());
        let compress = self.compress && self.block.len() > HEADER;
        if compress {
            let packed = lz4_flex::block::compress_prepend_size(&self.block[HEADER..]);
            self.block.truncate(HEADER);
            self.block.extend_from_slice(&packed);
        }
        let (header, body) = self.block.split_at_mut(HEADER);
        header[..2].copy_from_slice(&[VERSION, compress.into()]);
        header[2..6].copy_from_slice(&(body.len() as u32).to_be_bytes());
        header[6..].copy_from_slice(&crc_fast::crc32_iscsi(body).to_be_bytes());
        self.out
            .write_all(&self.block)
            .map_err(|e| Error::io("Cannot write to the task's scratch space", e))?;
        self.position += self.block.len() as u64;
        self.block.truncate(HEADER);
        Ok(())
    }
}

/// Where a non-empty segment's bytes are, and whom to blame if they are damaged.
pub(crate) struct Segment {
    pub store: Store,
    pub map: Option<AttemptId>,
    pub largest_block: usize,
}

pub(crate) enum Store {
    Memory(Vec<u8>),
    File(PathBuf, Range<u64>),
}

impl Segment {
    /// What its reader may take.
    pub fn memory(&self) -> usize {
        self.largest_block.max(BLOCK)
    }

    pub fn open(self) -> SegmentReader {
        let (source, remaining): (Box<dyn Read>, _) = match self.store {
            Store::Memory(bytes) => {
                let len = bytes.len() as u64;
                (Box::new(io::Cursor::new(bytes)), len)
            }
            Store::File(path, range) => {
                (Box::new(FileTail(path, range.start)), range.end - range.start)
            }
        };
        let (block, current) = Default::default();
        SegmentReader { source, remaining, map: self.map, header: None, block, current }
    }
}

/// A file from an offset on. It is opened for each block, so a wide merge holds no descriptors.
struct FileTail(PathBuf, u64);

impl Read for FileTail {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = File::open(&self.0)?.read_at(buffer, self.1)?;
        self.1 += count as u64;
        Ok(count)
    }
}

pub(crate) struct SegmentReader {
    source: Box<dyn Read>,
    remaining: u64,
    map: Option<AttemptId>,
    /// The next block's header, which is read together with the block before it.
    header: Option<[u8; HEADER]>,
    block: Vec<u8>,
    current: Extent,
}

impl SegmentReader {
    #[inline]
    pub fn key(&self) -> &[u8] {
        &self.block[self.current.key()]
    }

    /// Reads `len` bytes into `block`, and the header that follows them.
    fn read(&mut self, len: usize) -> io::Result<[u8; HEADER]> {
        let left = self.remaining.checked_sub((len + HEADER) as u64);
        self.remaining = left.ok_or_else(|| io::Error::other("a block is cut short"))?;
        self.block.reserve_exact((len + HEADER).saturating_sub(self.block.len()));
        self.block.resize(len + HEADER, 0);
        self.source.read_exact(&mut self.block)?;
        let mut header = [0; HEADER];
        header.copy_from_slice(&self.block[len..]);
        self.block.truncate(len);
        self.header = Some(header);
        Ok(header)
    }

    fn next_block(&mut self) -> io::Result<bool> {
        let header = self.header.map_or_else(|| self.read(0), Ok)?;
        let [version, compressed, a, b, c, d, checksum @ ..] = header;
        let len = u32::from_be_bytes([a, b, c, d]) as usize;
        if version != VERSION || compressed > 1 || (len == 0 && self.remaining > 0) {
            return Err(io::Error::other("a block's header is damaged, or of another version"));
        }
        if len == 0 {
            return Ok(false);
        }
        self.read(len)?;
        if crc_fast::crc32_iscsi(&self.block).to_be_bytes() != checksum {
            return Err(io::Error::other("a block fails its checksum"));
        }
        if compressed == 1 {
            self.block = lz4_flex::block::decompress_size_prepended(&self.block)
                .map_err(io::Error::other)?;
        }
        self.current = Extent::at(&self.block, 0).ok_or(io::ErrorKind::InvalidData)?;
        Ok(true)
    }
}

impl SortedRecords for SegmentReader {
    #[inline]
    fn advance(&mut self) -> Result<bool> {
        if let Some(next) = Extent::at(&self.block, self.current.end) {
            self.current = next;
            return Ok(true);
        }
        self.next_block().map_err(|error| match self.map {
            Some(map) => ErrorKind::Fetch { map, cause: error.to_string() }.into(),
            None => Error::io("Cannot read back a spill", error),
        })
    }

    #[inline]
    fn current(&mut self) -> (&mut [u8], &mut [u8]) {
        self.current.split(&mut self.block)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(compress: bool, values: &[Vec<u8>]) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut writer = SegmentWriter::new(&mut bytes, compress);
        values.iter().for_each(|value| writer.push(b"key", value).unwrap());
        writer.end_segment().unwrap();
        bytes
    }

    fn read(bytes: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        let mut reader =
            Segment { store: Store::Memory(bytes), map: None, largest_block: 0 }.open();
        let mut values = Vec::new();
        while reader.advance()? {
            values.push(reader.current().1.to_vec());
        }
        Ok(values)
    }

    #[test]
    fn records_of_any_size_come_back() {
        let values = [0, 127, 128, 3 * BLOCK, 1].map(|len| vec![7; len]);
        for compress in [false, true] {
            assert_eq!(read(written(compress, &values)).unwrap(), values);
        }
    }

    #[test]
    fn a_cut_or_a_flipped_bit_is_an_error() {
        let bytes = written(false, &[b"one".to_vec(), b"two".to_vec()]);
        for at in 0..bytes.len() - HEADER {
            assert!(read(bytes[..at + HEADER].to_vec()).is_err(), "cut at {at}");
            let mut damaged = bytes.clone();
            damaged[at] ^= 0x10;
            assert!(read(damaged).is_err(), "flip at {at}");
        }
    }
}
