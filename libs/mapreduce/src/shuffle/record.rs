//! One encoded record: the key's length and the value's as LEB128, then the key and the value.

use std::ops::Range;

use howdah_hadoop_wire::fields::put_varint;

/// Where a record's parts lie in a buffer.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Extent {
    key: usize,
    value: usize,
    pub end: usize,
}

impl Extent {
    /// The record that starts at `start`, or `None` if it does not fit in `buffer`.
    #[inline(always)]
    pub fn at(buffer: &[u8], start: usize) -> Option<Self> {
        let (key_len, next) = read_len(buffer, start)?;
        let (value_len, key) = read_len(buffer, next)?;
        let end = key + key_len + value_len;
        (end <= buffer.len()).then_some(Self { key, value: key + key_len, end })
    }

    #[inline(always)]
    pub fn key(self) -> Range<usize> {
        self.key..self.value
    }

    #[inline(always)]
    pub fn split(self, buffer: &mut [u8]) -> (&mut [u8], &mut [u8]) {
        buffer[self.key..self.end].split_at_mut(self.value - self.key)
    }
}

#[inline(always)]
pub(crate) fn append(key: &[u8], value: &[u8], out: &mut Vec<u8>) {
    put_varint(key.len() as u64, out);
    put_varint(value.len() as u64, out);
    out.extend_from_slice(key);
    out.extend_from_slice(value);
}

/// A key's first eight bytes as a number, which settles most comparisons.
#[inline(always)]
pub(crate) fn prefix(key: &[u8]) -> u64 {
    (u128::from_be_bytes(howdah_platform::memory::padded(key)) >> 64) as u64
}

#[inline(always)]
fn read_len(buffer: &[u8], start: usize) -> Option<(usize, usize)> {
    let mut len = 0;
    for index in 0..5 {
        let byte = *buffer.get(start + index)?;
        len |= usize::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return Some((len, start + index + 1));
        }
    }
    None
}

/// Encoded records in the order of their keys.
pub(crate) trait SortedRecords {
    /// Moves to the next record, or to the first. Returns false at the end.
    fn advance(&mut self) -> crate::Result<bool>;

    /// The current key and value. Decoding may overwrite them.
    fn current(&mut self) -> (&mut [u8], &mut [u8]);
}
