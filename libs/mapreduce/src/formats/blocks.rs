//! Hadoop's framing for Snappy and LZ4, which is not that of their own command-line tools.
//!
//! A block is its length when decompressed, then one or more chunks, each with its compressed
//! length in front. Lengths are big-endian 32-bit numbers.

use std::io::{self, BufRead, Read, Write};

/// Java's decompressors hold 256 KiB, which a chunk must fit both before and after.
const CHUNK: usize = 128 << 10;
/// Neither codec can expand a byte to more than this many.
const MAX_RATIO: usize = 256;

#[derive(Clone, Copy)]
pub(crate) enum BlockCodec {
    Snappy,
    Lz4,
}

pub(crate) fn read_u32(input: &mut impl Read) -> io::Result<u32> {
    let mut bytes = [0; 4];
    input.read_exact(&mut bytes).map(|()| u32::from_be_bytes(bytes))
}

/// Replaces `out` with the next `len` bytes. A damaged length allocates no more than the file has.
pub(crate) fn read_sized(input: &mut impl Read, len: u64, out: &mut Vec<u8>) -> io::Result<()> {
    out.clear();
    match input.take(len).read_to_end(out)? as u64 == len {
        true => Ok(()),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

pub(crate) struct BlockReader<R> {
    codec: BlockCodec,
    input: R,
    left_in_block: usize,
    packed: Vec<u8>,
    chunk: io::Cursor<Vec<u8>>,
}

impl<R: BufRead> BlockReader<R> {
    pub fn new(codec: BlockCodec, input: R) -> Self {
        Self { codec, input, left_in_block: 0, packed: Vec::new(), chunk: io::Cursor::default() }
    }

    fn next_chunk(&mut self) -> io::Result<bool> {
        while self.left_in_block == 0 {
            if self.input.fill_buf()?.is_empty() {
                return Ok(false);
            }
            self.left_in_block = read_u32(&mut self.input)? as usize;
        }
        let len = read_u32(&mut self.input)?;
        read_sized(&mut self.input, len.into(), &mut self.packed)?;
        let chunk = self.chunk.get_mut();
        chunk.resize(self.left_in_block.min(self.packed.len() * MAX_RATIO), 0);
        let len = match self.codec {
            BlockCodec::Snappy => snap::raw::Decoder::new().decompress(&self.packed, chunk)?,
            BlockCodec::Lz4 => {
                lz4_flex::block::decompress_into(&self.packed, chunk).map_err(io::Error::other)?
            }
        };
        chunk.truncate(len);
        self.chunk.set_position(0);
        self.left_in_block -= len;
        Ok(true)
    }
}

impl<R: BufRead> Read for BlockReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.fill_buf()?.is_empty() && self.next_chunk()? {}
        self.chunk.read(buffer)
    }
}

pub(crate) struct BlockWriter<W> {
    codec: BlockCodec,
    out: W,
    is_empty: bool,
}

impl<W: Write> BlockWriter<W> {
    pub fn new(codec: BlockCodec, out: W) -> Self {
        Self { codec, out, is_empty: true }
    }

    pub fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        for chunk in bytes.chunks(CHUNK) {
            let packed = match self.codec {
                BlockCodec::Snappy => snap::raw::Encoder::new().compress_vec(chunk)?,
                BlockCodec::Lz4 => lz4_flex::block::compress(chunk),
            };
            let lengths = [chunk.len(), packed.len()].map(|len| (len as u32).to_be_bytes());
            self.out.write_all(lengths.as_flattened())?;
            self.out.write_all(&packed)?;
            self.is_empty = false;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<W> {
        if self.is_empty {
            self.out.write_all(&[0; 4])?;
        }
        Ok(self.out)
    }
}
