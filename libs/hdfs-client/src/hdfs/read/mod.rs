//! Reading a file. `located` finds the blocks and chooses replicas, and `stream` receives a range
//! of one.

mod located;
mod stream;

use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::ops::Range;

use howdah_hadoop_wire::proto::hdfs::DatanodeInfoProto;

pub(super) use self::located::{Attempts, LocatedFile};
use self::stream::BlockStream;
use crate::{Error, FileReader, Hdfs, Result};

const BUFFER_SIZE: usize = 128 << 10;

/// Reads of this size or more do not go through the buffer.
const DIRECT_READ: usize = 16 << 10;

/// How much to ask for where the reader may soon stop or jump. It grows while the reader goes on.
const FIRST_READ_AHEAD: u64 = 64 << 10;

/// A position in a file, and the stream that delivers from there, if one is open.
struct Cursor {
    position: u64,
    source: Option<(BlockStream, DatanodeInfoProto)>,
    /// How much the next request asks for at least, unless the block ends first.
    read_ahead: u64,
    /// Zero if the caller has not said.
    expected_end: u64,
    verify: bool,
}

impl Cursor {
    /// Fills as much of `out` as one request gives. What was read before a failure is returned first.
    fn read(&mut self, file: &LocatedFile, out: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while filled < out.len() && self.position < file.size() {
            // The caller may have all that it needs, so a new request waits until it asks again.
            if filled > 0 && self.source.is_none() {
                break;
            }
            match self.read_some(file, &mut out[filled..]) {
                Ok(count) => filled += count,
                Err(error) if filled == 0 => return Err(error),
                Err(_) => break,
            }
        }
        Ok(filled)
    }

    fn read_some(&mut self, file: &LocatedFile, out: &mut [u8]) -> Result<usize> {
        let mut attempts = Attempts::default();
        loop {
            let (mut stream, node) = match self.source.take() {
                Some(source) => source,
                None => self.request(file, out.len() as u64, &mut attempts)?,
            };
            match stream.read(out) {
                Ok(count) => {
                    self.position += count as u64;
                    self.source = (stream.remaining() > 0).then_some((stream, node));
                    return Ok(count);
                }
                Err(error) => file.note_failure(self.position, &node, error, &mut attempts)?,
            }
        }
    }

    fn request(
        &mut self,
        file: &LocatedFile,
        len: u64,
        attempts: &mut Attempts,
    ) -> Result<(BlockStream, DatanodeInfoProto)> {
        let (start, mut end) = (self.position, self.expected_end);
        if start >= end {
            // Past an expected end, the size of the caller's buffer says nothing about its needs.
            let len = if self.expected_end == 0 { len } else { 0 };
            end = start.saturating_add(self.read_ahead.max(len));
            self.read_ahead = self.read_ahead.saturating_mul(4);
        }
        file.on_replica(start, attempts, |block, node| {
            let range = start - block.offset..(end - block.offset).min(block.b.num_bytes());
            Ok((BlockStream::open(&file.hdfs, node, block, range, self.verify)?, node.clone()))
        })
    }
}

pub(super) struct HdfsReader {
    file: LocatedFile,
    cursor: Cursor,
    buffer: Vec<u8>,
    /// The part of `buffer` that has not been consumed. It ends at the cursor's position.
    unread: Range<usize>,
}

impl HdfsReader {
    pub(super) fn open(hdfs: &Hdfs, src: String, verify: bool) -> Result<Self> {
        let cursor =
            Cursor { position: 0, source: None, read_ahead: u64::MAX, expected_end: 0, verify };
        Ok(Self { file: LocatedFile::open(hdfs, src)?, cursor, buffer: Vec::new(), unread: 0..0 })
    }

    fn position(&self) -> u64 {
        self.cursor.position - self.unread.len() as u64
    }
}

impl Read for HdfsReader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() && out.len() >= DIRECT_READ {
            self.unread = 0..0;
            return Ok(self.cursor.read(&self.file, out)?);
        }
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}

impl BufRead for HdfsReader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.unread.is_empty() {
            self.unread = 0..0;
            self.buffer.resize(self.file.size().min(BUFFER_SIZE as u64) as usize, 0);
            self.unread = 0..self.cursor.read(&self.file, &mut self.buffer)?;
        }
        Ok(&self.buffer[self.unread.clone()])
    }

    fn consume(&mut self, amount: usize) {
        self.unread.start += amount.min(self.unread.len());
    }
}

impl Seek for HdfsReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let target = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(delta) => self.position().checked_add_signed(delta),
            SeekFrom::End(delta) => self.file.size().checked_add_signed(delta),
        };
        let target =
            target.ok_or_else(|| Error::EndOfFile("Cannot seek to negative offset".into()))?;
        if target > self.file.size() {
            return Err(Error::EndOfFile("Cannot seek after EOF".into()).into());
        }
        match self.cursor.position.checked_sub(target) {
            Some(back) if back <= self.unread.end as u64 => {
                self.unread.start = self.unread.end - back as usize
            }
            _ => {
                (self.cursor.position, self.cursor.source) = (target, None);
                (self.cursor.read_ahead, self.unread) = (FIRST_READ_AHEAD, 0..0);
            }
        }
        Ok(target)
    }
}

impl FileReader for HdfsReader {
    fn size(&self) -> u64 {
        self.file.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let len = self.file.size().saturating_sub(offset).min(buffer.len() as u64);
        let verify = self.cursor.verify;
        let mut cursor = Cursor {
            position: offset,
            source: None,
            read_ahead: 0,
            expected_end: offset + len,
            verify,
        };
        let (buffer, mut filled) = (&mut buffer[..len as usize], 0);
        while filled < buffer.len() {
            filled += cursor.read_some(&self.file, &mut buffer[filled..])?;
        }
        Ok(filled)
    }

    fn expect_end(&mut self, end: u64) {
        (self.cursor.expected_end, self.cursor.read_ahead) = (end, FIRST_READ_AHEAD);
    }
}
