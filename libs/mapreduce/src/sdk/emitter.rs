//! Where mappers, combiners and reducers put their records.

use crate::datum::encoded;
use crate::formats::output::RecordWriter;
use crate::shuffle::collector::Collector;
use crate::shuffle::table::{BATCH, ShortKey};
use crate::{Context, Datum, Result};

/// Takes records with keys of type `K` and values of type `V`.
pub struct Emitter<'a, K: Datum, V: Datum> {
    context: &'a Context,
    sink: Sink<'a, K, V>,
    /// Whether records with short keys wait in `batch` for the aggregation table.
    is_batching: bool,
    batch: Vec<(ShortKey, V)>,
    key: Vec<u8>,
    value: Vec<u8>,
    count: u64,
}

/// Takes an encoded key and value.
pub(crate) type EncodedSink<'a> = &'a mut dyn FnMut(&[u8], &[u8]) -> Result<()>;

pub(crate) enum Sink<'a, K: Datum, V: Datum> {
    Shuffle(Collector<'a, K, V>),
    Combined(EncodedSink<'a>),
    File(&'a mut RecordWriter),
}

impl<'a, K: Datum, V: Datum> Emitter<'a, K, V> {
    pub(crate) fn new(context: &'a Context, sink: Sink<'a, K, V>) -> Self {
        let is_batching = matches!(&sink, Sink::Shuffle(collector) if collector.folds());
        Self {
            context,
            sink,
            is_batching,
            batch: Vec::new(),
            key: Vec::new(),
            value: Vec::new(),
            count: 0,
        }
    }

    /// The task: its configuration, counters, side files and named outputs.
    pub fn context(&self) -> &'a Context {
        self.context
    }

    /// Emits one record. The key and the value are copied.
    #[inline(always)]
    pub fn emit(&mut self, key: K::Ref<'_>, value: V::Ref<'_>) -> Result<()> {
        if self.is_batching
            && let Some(key) = ShortKey::new(encoded::<K>(key, &mut self.key))
        {
            self.batch.push((key, V::own(value)));
            return if self.batch.len() < BATCH { Ok(()) } else { self.flush() };
        }
        self.emit_directly(key, value)
    }

    #[inline(never)]
    fn emit_directly(&mut self, key: K::Ref<'_>, value: V::Ref<'_>) -> Result<()> {
        self.count += 1;
        match &mut self.sink {
            Sink::Shuffle(collector) => collector.add(key, value),
            Sink::Combined(sink) => {
                sink(encoded::<K>(key, &mut self.key), encoded::<V>(value, &mut self.value))
            }
            Sink::File(writer) => writer.write::<K, V>(key, value),
        }
    }

    #[inline(never)]
    fn flush(&mut self) -> Result<()> {
        let result = match &mut self.sink {
            Sink::Shuffle(collector) => collector.add_batch(&self.batch),
            _ => Ok(()),
        };
        self.count += self.batch.len() as u64;
        self.batch.clear();
        result
    }

    pub(crate) fn is_combining(&self) -> bool {
        matches!(self.sink, Sink::Combined(_))
    }

    /// How many records have reached the sink since the last call.
    pub(crate) fn take_count(&mut self) -> u64 {
        std::mem::take(&mut self.count)
    }

    /// The sink, and the last count.
    pub(crate) fn finish(mut self) -> Result<(Sink<'a, K, V>, u64)> {
        self.flush()?;
        Ok((self.sink, self.count))
    }
}
