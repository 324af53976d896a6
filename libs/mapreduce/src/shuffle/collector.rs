//! Gathers a map task's records, and turns them into one sorted segment for each reducer.

use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use super::merge::Merge;
use super::record::SortedRecords;
use super::segment::{Segment, SegmentWriter, Store};
use super::sort::{MAX_BYTES, SortBuffer};
use super::table::{Aggregate, ShortKey};
use crate::datum::{decoded, encoded};
use crate::sdk::pipeline::{Combine, Mapped};
use crate::{Context, Counter, Datum, Error, Result};

pub(crate) struct Collector<'a, K: Datum, V: Datum> {
    table: Option<Box<dyn Aggregate<V>>>,
    sorter: Sorter<'a, K, V>,
    key: Vec<u8>,
    folded: u64,
    bytes: u64,
}

struct Sorter<'a, K: Datum, V: Datum> {
    stage: &'a Mapped<K, V>,
    context: &'a Context,
    buffer: SortBuffer,
    /// Each spill's file, and its segments by partition.
    spills: Vec<(PathBuf, Vec<Range<u64>>)>,
    value: Vec<u8>,
}

impl<'a, K: Datum, V: Datum> Collector<'a, K, V> {
    pub fn new(stage: &'a Mapped<K, V>, context: &'a Context) -> Self {
        let memory = context.sort_memory();
        let (table, memory) = match &stage.combine {
            // Records take less room in the sort buffer than in a table that is half empty.
            Combine::Fold(new_table) => (Some(new_table(memory / 3 * 2)), memory / 3),
            _ => (None, memory),
        };
        let sorter = Sorter {
            stage,
            context,
            buffer: SortBuffer::reusing(context.sort_buffer.take(), memory),
            spills: Vec::new(),
            value: Vec::new(),
        };
        Self { table, sorter, key: Vec::new(), folded: 0, bytes: 0 }
    }

    pub fn folds(&self) -> bool {
        self.table.is_some()
    }

    pub fn add_batch(&mut self, batch: &[(ShortKey, V)]) -> Result<()> {
        if let Some(table) = &mut self.table {
            self.bytes += (table.add_batch(batch) + batch.len() * size_of::<V>()) as u64;
            self.folded += batch.len() as u64;
        }
        self.drain_if_full()
    }

    #[inline]
    pub fn add(&mut self, key: K::Ref<'_>, value: V::Ref<'_>) -> Result<()> {
        let key_bytes = encoded::<K>(key, &mut self.key);
        let Some(table) = &mut self.table else {
            let partition = self.sorter.partition(key)?;
            self.bytes += self.sorter.push(partition, key_bytes, value)? as u64;
            return Ok(());
        };
        table.add_long(key_bytes, V::own(value));
        self.bytes += (key_bytes.len() + size_of::<V>()) as u64;
        self.folded += 1;
        self.drain_if_full()
    }

    fn drain_if_full(&mut self) -> Result<()> {
        if self.table.as_ref().is_some_and(|table| table.is_full()) { self.drain() } else { Ok(()) }
    }

    fn drain(&mut self) -> Result<()> {
        let Self { table: Some(table), sorter, key: copy, .. } = self else { return Ok(()) };
        let mut drained = 0;
        table.drain(&mut |key, value| {
            drained += 1;
            key.clone_into(copy);
            let partition = sorter.partition(decoded::<K>(copy)?)?;
            sorter.push(partition, key, value.view()).map(drop)
        })?;
        sorter.context.bump(Counter::COMBINE_INPUT_RECORDS, std::mem::take(&mut self.folded));
        sorter.context.bump(Counter::COMBINE_OUTPUT_RECORDS, drained);
        Ok(())
    }

    /// Writes the segments to `out`, and says where each lies.
    pub fn finish(mut self, out: &mut dyn Write) -> Result<Vec<Range<u64>>> {
        self.drain()?;
        self.table = None;
        self.sorter.context.bump(Counter::MAP_OUTPUT_BYTES, self.bytes);
        self.sorter.finish(out)
    }
}

impl<K: Datum, V: Datum> Sorter<'_, K, V> {
    #[inline]
    fn partition(&self, key: K::Ref<'_>) -> Result<u32> {
        let reducers = self.context.reducers();
        let partition = match &self.stage.partitioner {
            _ if reducers == 1 => 0,
            Some(partitioner) => partitioner(key, reducers),
            None => crate::hash_partition(K::hash_code(key), reducers),
        };
        if partition >= reducers {
            return Err(Error::invalid_job(format!(
                "The partitioner chose reducer {partition}, of only {reducers}"
            )));
        }
        Ok(partition)
    }

    /// Returns the record's size.
    #[inline]
    fn push(&mut self, partition: u32, key: &[u8], value: V::Ref<'_>) -> Result<usize> {
        let mut scratch = std::mem::take(&mut self.value);
        let value = encoded::<V>(value, &mut scratch);
        let len = key.len() + value.len();
        if len > MAX_BYTES {
            return Err(Error::bad_input(format!(
                "A mapper emitted {len} bytes in one record. The limit is 1 GiB"
            )));
        }
        if !self.buffer.has_room(len) {
            self.spill()?;
        }
        self.buffer.push(partition, key, value);
        self.value = scratch;
        Ok(len)
    }

    #[cold]
    fn spill(&mut self) -> Result<()> {
        let (path, mut file) = self.context.scratch_file()?;
        let segments = self.write_buffer(&mut file)?;
        self.spills.push((path, segments));
        Ok(())
    }

    fn write_buffer(&mut self, out: &mut dyn Write) -> Result<Vec<Range<u64>>> {
        self.buffer.sort();
        let mut writer = SegmentWriter::new(out, self.context.compresses_map_output());
        let mut combined = Combined {
            buffer: SortBuffer::new(self.context.max_record()),
            last_written: Vec::new(),
        };
        let mut segments = Vec::new();
        for partition in 0..self.context.reducers() {
            self.context.keep_alive()?;
            let mut records = self.buffer.partition(partition);
            match &self.stage.combine {
                Combine::Reduce(combiner) if !records.is_empty() => {
                    let mut write =
                        |key: &[u8], value: &[u8]| combined.push(key, value, &mut writer);
                    combiner(&mut records, &mut write, self.context)?;
                    combined.flush(&mut writer)?;
                    combined.last_written.clear();
                }
                _ => records.copy_to(&mut writer)?,
            }
            segments.push(writer.end_segment()?);
        }
        note_written(&writer, self.context);
        self.buffer.clear();
        Ok(segments)
    }

    fn finish(mut self, out: &mut dyn Write) -> Result<Vec<Range<u64>>> {
        if self.spills.is_empty() {
            let segments = self.write_buffer(out)?;
            self.context.sort_buffer.set(Some(self.buffer));
            return Ok(segments);
        }
        self.spill()?;
        let Self { context, spills, buffer, .. } = self;
        drop(buffer);
        let mut writer = SegmentWriter::new(out, context.compresses_map_output());
        let (mut merged, largest_block) = (Vec::new(), context.largest_block.get());
        for partition in 0..context.reducers() as usize {
            let segments = spills
                .iter()
                .filter(|(_, segments)| !segments[partition].is_empty())
                .map(|(path, segments)| Store::File(path.clone(), segments[partition].clone()))
                .map(|store| Segment { store, map: None, largest_block });
            Merge::new(segments.collect(), context.sort_memory(), context)?
                .copy_to(&mut writer, context)?;
            merged.push(writer.end_segment()?);
        }
        note_written(&writer, context);
        Ok(merged)
    }
}

fn note_written(writer: &SegmentWriter, context: &Context) {
    context.bump(Counter::SPILLED_RECORDS, writer.records);
    context.largest_block.update(|largest| largest.max(writer.largest_block));
}

/// Sorts a combiner's output again. A script that gathers keys in a dictionary emits them in any order.
struct Combined {
    buffer: SortBuffer,
    last_written: Vec<u8>,
}

impl Combined {
    fn push(&mut self, key: &[u8], value: &[u8], writer: &mut SegmentWriter) -> Result<()> {
        if !self.buffer.has_room(key.len() + value.len()) {
            self.flush(writer)?;
        }
        self.buffer.push(0, key, value);
        Ok(())
    }

    fn flush(&mut self, writer: &mut SegmentWriter) -> Result<()> {
        self.buffer.sort();
        let mut records = self.buffer.partition(0);
        while records.advance()? {
            let (key, value) = records.current();
            if *key < *self.last_written {
                return Err(Error::invalid_job(
                    "The combiner emitted keys out of order, and too many to sort again. Keep their order",
                ));
            }
            key.clone_into(&mut self.last_written);
            writer.push(key, value)?;
        }
        self.buffer.clear();
        Ok(())
    }
}
