//! Writes version 6 of Hadoop's SequenceFile: plain, or compressed by block.

use std::io;

use howdah_hadoop_wire::writable::{write_bytes, write_text, write_vlong};

use super::codec::{Codec, Encoder};
use super::sequence_reader::{MAGIC, SYNC_ESCAPE};
use crate::Datum;

const SYNC_INTERVAL: usize = 100 << 10;
const BLOCK_SIZE: usize = 1 << 20;

/// Appends the file's bytes to a buffer that the caller drains.
pub(super) struct SequenceWriter {
    codec: Option<Codec>,
    sync: [u8; 16],
    since_sync: usize,
    /// The current block's key lengths, keys, value lengths and values.
    block: [Vec<u8>; 4],
    in_block: i64,
}

impl SequenceWriter {
    pub fn new<K: Datum, V: Datum>(codec: Option<Codec>, out: &mut Vec<u8>) -> Self {
        let sync: [u8; 16] = rand::random();
        out.extend(MAGIC);
        write_text(out, K::WRITABLE);
        write_text(out, V::WRITABLE);
        out.extend([u8::from(codec.is_some()); 2]);
        codec.inspect(|codec| write_text(out, &codec.class()));
        let metadata_entries = 0_u32;
        out.extend(metadata_entries.to_be_bytes());
        out.extend(sync);
        Self { codec, sync, since_sync: 0, block: Default::default(), in_block: 0 }
    }

    pub fn write<K: Datum, V: Datum>(
        &mut self,
        key: K::Ref<'_>,
        value: V::Ref<'_>,
        out: &mut Vec<u8>,
    ) -> io::Result<()> {
        if self.codec.is_some() {
            let [key_lengths, keys, value_lengths, values] = &mut self.block;
            write_vlong(key_lengths, append::<K>(key, keys) as i64);
            write_vlong(value_lengths, append::<V>(value, values) as i64);
            self.in_block += 1;
            let is_full = self.block.iter().map(Vec::len).sum::<usize>() >= BLOCK_SIZE;
            return if is_full { self.end_block(out) } else { Ok(()) };
        }
        if self.since_sync >= SYNC_INTERVAL {
            self.write_sync(out);
        }
        let start = out.len();
        out.extend([0; 8]);
        let key_len = append::<K>(key, out);
        let lengths =
            [key_len + append::<V>(value, out), key_len].map(|len| (len as u32).to_be_bytes());
        out[start..start + 8].copy_from_slice(lengths.as_flattened());
        self.since_sync += out.len() - start;
        Ok(())
    }

    pub fn end_block(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        if self.in_block == 0 {
            return Ok(());
        }
        self.write_sync(out);
        write_vlong(out, std::mem::take(&mut self.in_block));
        for part in &mut self.block {
            let mut encoder = Encoder::new(self.codec, Vec::new())?;
            encoder.write_all(part)?;
            write_bytes(out, &encoder.finish()?);
            part.clear();
        }
        Ok(())
    }

    fn write_sync(&mut self, out: &mut Vec<u8>) {
        out.extend(SYNC_ESCAPE.to_be_bytes());
        out.extend(self.sync);
        self.since_sync = 0;
    }
}

/// Serializes a datum, and returns its length.
fn append<T: Datum>(value: T::Ref<'_>, out: &mut Vec<u8>) -> usize {
    let start = out.len();
    T::write_writable(value, out);
    out.len() - start
}
