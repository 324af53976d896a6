//! Reducers, and the values that they are given.

use std::marker::PhantomData;

use crate::datum::decoded;
use crate::shuffle::record::SortedRecords;
use crate::{Context, Counter, Datum, Emitter, Result};

/// Turns each key of type `K`, with its values of type `V`, into output of types `OK` and `OV`.
///
/// A function `fn(K::Ref<'_>, &mut Values<K, V>, &mut Emitter<OK, OV>) -> Result<()>` is a reducer.
/// Each task gets a fresh clone, and calls it in the order of the keys.
pub trait Reducer<K: Datum, V: Datum, OK: Datum, OV: Datum>: Clone + 'static {
    /// Runs before the first key.
    fn setup(&mut self, _context: &Context) -> Result<()> {
        Ok(())
    }

    /// Runs for each group. `key` is the group's first, and values left unread are skipped.
    fn reduce(
        &mut self,
        key: K::Ref<'_>,
        values: &mut Values<'_, K, V>,
        out: &mut Emitter<'_, OK, OV>,
    ) -> Result<()>;

    /// Runs after the last key, unless something failed.
    fn cleanup(&mut self, _out: &mut Emitter<'_, OK, OV>) -> Result<()> {
        Ok(())
    }
}

impl<K: Datum, V: Datum, OK: Datum, OV: Datum, F> Reducer<K, V, OK, OV> for F
where
    F: for<'k> FnMut(K::Ref<'k>, &mut Values<'_, K, V>, &mut Emitter<'_, OK, OV>) -> Result<()>,
    F: Clone + 'static,
{
    #[inline(always)]
    fn reduce(
        &mut self,
        key: K::Ref<'_>,
        values: &mut Values<'_, K, V>,
        out: &mut Emitter<'_, OK, OV>,
    ) -> Result<()> {
        self(key, values, out)
    }
}

/// How many bytes of an encoded key decide its group. It may overwrite the key.
pub(crate) type GroupLen = fn(&mut [u8]) -> Result<usize>;

/// The values of one group, in the order of their keys and then of the input.
///
/// They stream from the merge, so a group may be larger than memory. Each is borrowed until the
/// next is asked for: `while let Some(value) = values.next_value()? { ... }`.
pub struct Values<'a, K, V> {
    records: &'a mut dyn SortedRecords,
    context: &'a Context,
    /// The encoded bytes that the group's keys share.
    group: Vec<u8>,
    is_prefix: bool,
    state: State,
    count: u64,
    is_combining: bool,
    types: PhantomData<fn() -> (K, V)>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// The current record is the group's first, and has not been handed out.
    Fresh,
    Taken,
    NextGroup,
    Ended,
}

impl<K: Datum, V: Datum> Values<'_, K, V> {
    /// The next value.
    #[inline]
    pub fn next_value(&mut self) -> Result<Option<V::Ref<'_>>> {
        if !self.step()? {
            return Ok(None);
        }
        decoded::<V>(self.records.current().1).map(Some)
    }

    /// The next value with its own key, which differs within a group made by
    /// [`group_by_first`](crate::Mapped::group_by_first).
    #[inline]
    pub fn next_pair(&mut self) -> Result<Option<(K::Ref<'_>, V::Ref<'_>)>> {
        if !self.step()? {
            return Ok(None);
        }
        let (key, value) = self.records.current();
        Ok(Some((decoded::<K>(key)?, decoded::<V>(value)?)))
    }

    /// Folds the remaining values into `initial`.
    pub fn fold<T>(
        &mut self,
        mut initial: T,
        mut fold: impl FnMut(T, V::Ref<'_>) -> T,
    ) -> Result<T> {
        while let Some(value) = self.next_value()? {
            initial = fold(initial, value);
        }
        Ok(initial)
    }

    #[inline]
    fn step(&mut self) -> Result<bool> {
        match self.state {
            State::NextGroup | State::Ended => return Ok(false),
            State::Fresh => self.state = State::Taken,
            State::Taken if !self.records.advance()? => self.state = State::Ended,
            State::Taken => {
                let key = self.records.current().0;
                let shared =
                    if self.is_prefix { key.starts_with(&self.group) } else { *key == *self.group };
                self.state = if shared { State::Taken } else { State::NextGroup };
            }
        }
        if self.state != State::Taken {
            return Ok(false);
        }
        self.count += 1;
        if self.context.tick()? {
            self.publish();
        }
        Ok(true)
    }

    fn publish(&mut self) {
        let count = std::mem::take(&mut self.count);
        if self.is_combining {
            self.context.bump(Counter::COMBINE_INPUT_RECORDS, count);
        } else {
            self.context.bump(Counter::REDUCE_INPUT_RECORDS, count);
            self.context.advance(count);
        }
    }
}

/// Runs a reducer or a combiner over sorted records, and returns how many groups there were.
pub(crate) fn reduce_groups<K: Datum, V: Datum, OK: Datum, OV: Datum>(
    mut reducer: impl Reducer<K, V, OK, OV>,
    group_len: Option<GroupLen>,
    records: &mut dyn SortedRecords,
    out: &mut Emitter<OK, OV>,
) -> Result<u64> {
    let context = out.context();
    let state = if records.advance()? { State::NextGroup } else { State::Ended };
    let (is_prefix, is_combining) = (group_len.is_some(), out.is_combining());
    let mut values = Values {
        records,
        context,
        group: Vec::new(),
        is_prefix,
        state,
        count: 0,
        is_combining,
        types: PhantomData,
    };
    let (mut key, mut groups) = (Vec::new(), 0);
    reducer.setup(context)?;
    while values.state != State::Ended {
        let first = values.records.current().0;
        first.clone_into(&mut key);
        let len = group_len.map_or(Ok(first.len()), |group_len| group_len(&mut key))?;
        if is_prefix {
            key.copy_from_slice(first);
        }
        first[..len].clone_into(&mut values.group);
        values.state = State::Fresh;
        reducer.reduce(decoded::<K>(&mut key)?, &mut values, out)?;
        while values.step()? {}
        groups += 1;
    }
    reducer.cleanup(out)?;
    values.publish();
    Ok(groups)
}
