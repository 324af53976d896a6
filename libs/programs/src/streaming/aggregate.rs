//! `-reducer aggregate`: each key is `Function:name`, and the function sums its values up.

use std::collections::BTreeMap;

use howdah_mapreduce::{Datum, Emitter, Error, Reducer, Result, Text, Values, parse};

use super::stages::StreamKey;

const FUNCTIONS: &str = "LongValueSum, LongValueMax, LongValueMin, DoubleValueSum, StringValueMax, \
    StringValueMin, UniqValueCount and ValueHistogram";

#[derive(Clone)]
pub(super) struct Aggregate;

impl<K: StreamKey> Reducer<K, Text, Text, Text> for Aggregate {
    fn reduce(
        &mut self,
        key: K::Ref<'_>,
        values: &mut Values<K, Text>,
        out: &mut Emitter<Text, Text>,
    ) -> Result<()> {
        let (function, name) = split(K::text(key));
        let room = 2 * out.context().max_record();
        let result = match function {
            b"UniqValueCount" => {
                text::<i64>(tally(values, room, |value| Ok((value, 1)))?.len() as i64)
            }
            b"ValueHistogram" => histogram(tally(values, room, value_and_count)?),
            _ => fold(function, values)?.ok_or_else(|| {
                let key = String::from_utf8_lossy(K::text(key));
                Error::bad_input(format!(
                    "The key {key:?} must begin with a function and a colon. There are {FUNCTIONS}"
                ))
            })?,
        };
        out.emit(name, &result)
    }
}

pub(super) fn combine<K: StreamKey>(
    key: K::Ref<'_>,
    values: &mut Values<K, Text>,
    out: &mut Emitter<K, Text>,
) -> Result<()> {
    if let Some(result) = fold(split(K::text(key)).0, values)? {
        return out.emit(key, &result);
    }
    while let Some(value) = values.next_value()? {
        out.emit(key, value)?;
    }
    Ok(())
}

fn split(key: &[u8]) -> (&[u8], &[u8]) {
    memchr::memchr(b':', key).map_or((&[], key), |at| (&key[..at], &key[at + 1..]))
}

fn text<T: Datum>(value: T::Ref<'_>) -> Vec<u8> {
    let mut text = Vec::new();
    T::write_text(value, &mut text);
    text
}

/// Applies the function if its result can be fed to it again.
fn fold<K: Datum>(function: &[u8], values: &mut Values<K, Text>) -> Result<Option<Vec<u8>>> {
    fn with<K: Datum, T: Datum>(
        values: &mut Values<K, Text>,
        fold: fn(T, T) -> T,
    ) -> Result<Option<Vec<u8>>> {
        let mut total = None;
        while let Some(value) = values.next_value()? {
            let value = T::own(parse::<T>(value)?);
            total = Some(match total {
                Some(total) => fold(total, value),
                None => value,
            });
        }
        Ok(total.map(|total| text::<T>(total.view())))
    }
    match function {
        b"LongValueSum" => with(values, i64::wrapping_add),
        b"LongValueMax" => with(values, i64::max),
        b"LongValueMin" => with(values, i64::min),
        b"DoubleValueSum" => with(values, |a: f64, b| a + b),
        b"StringValueMax" => with(values, Text::max),
        b"StringValueMin" => with(values, Text::min),
        _ => Ok(None),
    }
}

fn value_and_count(text: &[u8]) -> Result<(&[u8], i64)> {
    memchr::memrchr(b'\t', text)
        .map_or(Ok((text, 1)), |at| Ok((&text[..at], parse::<i64>(&text[at + 1..])?)))
}

/// The count of each distinct value, from the least up.
fn tally<K: Datum>(
    values: &mut Values<K, Text>,
    mut room: usize,
    read: impl Fn(&[u8]) -> Result<(&[u8], i64)>,
) -> Result<Vec<i64>> {
    const OVERHEAD: usize = 80;
    let mut counts = BTreeMap::<Vec<u8>, i64>::new();
    while let Some((value, count)) = values.next_value()?.map(&read).transpose()? {
        if let Some(total) = counts.get_mut(value) {
            *total = total.wrapping_add(count);
            continue;
        }
        room = room.checked_sub(value.len() + OVERHEAD).ok_or_else(|| {
            Error::bad_input("One key has more distinct values than fit in memory. Raise mapreduce.reduce.memory.mb")
        })?;
        counts.insert(value.to_vec(), count);
    }
    let mut counts: Vec<_> = counts.into_values().collect();
    counts.sort_unstable();
    Ok(counts)
}

/// How many counts there are, then their least, median, greatest, mean and standard deviation.
fn histogram(counts: Vec<i64>) -> Vec<u8> {
    let (len, [least, ..], [.., greatest]) = (counts.len(), &counts[..], &counts[..]) else {
        return b"0".to_vec();
    };
    let mean = counts.iter().map(|&count| count as f64).sum::<f64>() / len as f64;
    let variance =
        counts.iter().map(|&count| (count as f64 - mean).powi(2)).sum::<f64>() / len as f64;
    text::<((i64, i64, i64, i64), f64, f64)>((
        (len as i64, *least, counts[len / 2], *greatest),
        mean,
        variance.sqrt(),
    ))
}
