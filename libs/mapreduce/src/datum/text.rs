//! Strings of bytes.

use std::mem;

use howdah_hadoop_wire::writable::write_bytes;

use super::{Datum, Place, writable};

/// Hadoop's `Text`: bytes that are usually UTF-8, and are kept intact when they are not.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text(pub Vec<u8>);

/// Hadoop's `BytesWritable`: binary data, which prints in hexadecimal.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytes(pub Vec<u8>);

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

/// Before another part, a string ends in a zero. So that this sorts first, the bytes 0 and 1
/// become the pairs 1 1 and 1 2.
#[inline]
fn encode(value: &[u8], place: Place, out: &mut Vec<u8>) {
    if place == Place::WHOLE {
        return out.extend_from_slice(value);
    }
    if value.iter().fold(u8::MAX, |least, &byte| least.min(byte)) > 1 {
        out.extend(value.iter().map(|byte| byte ^ place.flip));
    } else {
        for &byte in value {
            match byte {
                0 | 1 => out.extend([1 ^ place.flip, (byte + 1) ^ place.flip]),
                _ => out.push(byte ^ place.flip),
            }
        }
    }
    out.push(place.flip);
}

#[inline]
fn decode<'a>(bytes: &mut &'a mut [u8], place: Place) -> Option<&'a [u8]> {
    let all = mem::take(bytes);
    if place == Place::WHOLE {
        return Some(all);
    }
    let end = memchr::memchr(place.flip, all)?;
    let (escaped, rest) = all.split_at_mut(end);
    *bytes = &mut rest[1..];
    let (mut read, mut written) = (0, 0);
    while read < escaped.len() {
        let mut byte = escaped[read] ^ place.flip;
        if byte == 1 {
            read += 1;
            byte = (escaped.get(read)? ^ place.flip).checked_sub(1)?;
        }
        escaped[written] = byte;
        (read, written) = (read + 1, written + 1);
    }
    Some(&escaped[..written])
}

/// Hadoop's `31 * hash + byte` over signed bytes, four at a time so that the products overlap.
#[inline]
fn hash_code(value: &[u8]) -> i32 {
    let step = |hash: i32, &byte: &u8| hash.wrapping_mul(31).wrapping_add((byte as i8).into());
    let (fours, rest) = value.as_chunks::<4>();
    let four_steps = |hash: i32, four: &[u8; 4]| {
        hash.wrapping_mul(31_i32.pow(4)).wrapping_add(four.iter().fold(0, step))
    };
    rest.iter().fold(fours.iter().fold(1, four_steps), step)
}

macro_rules! byte_string {
    () => {
        type Ref<'a> = &'a [u8];

        fn own(value: &[u8]) -> Self {
            Self(value.to_vec())
        }

        fn view(&self) -> &[u8] {
            &self.0
        }

        #[inline]
        fn encode(value: &[u8], place: Place, out: &mut Vec<u8>) {
            encode(value, place, out);
        }

        #[inline]
        fn decode<'a>(bytes: &mut &'a mut [u8], place: Place) -> Option<&'a [u8]> {
            decode(bytes, place)
        }

        #[inline(always)]
        fn verbatim<'a>(value: Self::Ref<'a>) -> Option<&'a [u8]> {
            Some(value)
        }

        #[inline]
        fn hash_code(value: &[u8]) -> i32 {
            hash_code(value)
        }

        #[inline]
        fn parse(field: &[u8]) -> Option<&[u8]> {
            Some(field)
        }
    };
}

impl Datum for Text {
    byte_string!();

    #[inline]
    fn write_text(value: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(value);
    }

    fn write_writable(value: &[u8], out: &mut Vec<u8>) {
        write_bytes(out, value);
    }
}

impl Datum for Bytes {
    byte_string!();

    const WRITABLE: &'static str = writable::BYTES;

    fn write_text(value: &[u8], out: &mut Vec<u8>) {
        for (index, byte) in value.iter().enumerate() {
            out.extend((index > 0).then_some(b' '));
            out.extend([byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]));
        }
    }

    fn write_writable(value: &[u8], out: &mut Vec<u8>) {
        out.extend((value.len() as u32).to_be_bytes());
        out.extend_from_slice(value);
    }
}

/// `Text` that is known to be UTF-8.
impl Datum for String {
    type Ref<'a> = &'a str;

    fn own(value: &str) -> Self {
        value.to_owned()
    }

    fn view(&self) -> &str {
        self
    }

    #[inline]
    fn encode(value: &str, place: Place, out: &mut Vec<u8>) {
        encode(value.as_bytes(), place, out);
    }

    #[inline]
    fn decode<'a>(bytes: &mut &'a mut [u8], place: Place) -> Option<&'a str> {
        Self::parse(decode(bytes, place)?)
    }

    #[inline(always)]
    fn verbatim<'a>(value: Self::Ref<'a>) -> Option<&'a [u8]> {
        Some(value.as_bytes())
    }

    fn hash_code(value: &str) -> i32 {
        hash_code(value.as_bytes())
    }

    fn write_text(value: &str, out: &mut Vec<u8>) {
        out.extend_from_slice(value.as_bytes());
    }

    fn parse(field: &[u8]) -> Option<&str> {
        str::from_utf8(field).ok()
    }
}
