//! Numbers, truth values and the empty value.

use std::mem;
use std::str::FromStr;

use super::{Datum, Place, writable};

#[inline(always)]
fn put<const N: usize>(bytes: [u8; N], place: Place, out: &mut Vec<u8>) {
    out.extend_from_slice(&bytes.map(|byte| byte ^ place.flip));
}

#[inline(always)]
fn take<const N: usize>(bytes: &mut &mut [u8], place: Place) -> Option<[u8; N]> {
    let (first, rest) = mem::take(bytes).split_first_chunk_mut()?;
    *bytes = rest;
    Some(first.map(|byte| byte ^ place.flip))
}

fn parse<T: FromStr>(field: &[u8]) -> Option<T> {
    str::from_utf8(field.trim_ascii()).ok()?.parse().ok()
}

macro_rules! scalar {
    ($class:ident) => {
        type Ref<'a> = Self;

        const WRITABLE: &'static str = writable::$class;

        #[inline(always)]
        fn own(value: Self) -> Self {
            value
        }

        #[inline(always)]
        fn view(&self) -> Self {
            *self
        }
    };
}

macro_rules! integer {
    ($type:ty, $class:ident) => {
        impl Datum for $type {
            scalar!($class);

            #[inline]
            fn encode(value: Self, place: Place, out: &mut Vec<u8>) {
                put((value ^ Self::MIN).to_be_bytes(), place, out);
            }

            #[inline]
            fn decode(bytes: &mut &mut [u8], place: Place) -> Option<Self> {
                Some(Self::from_be_bytes(take(bytes, place)?) ^ Self::MIN)
            }

            #[inline]
            fn hash_code(value: Self) -> i32 {
                value as i32
            }

            #[inline]
            fn write_text(value: Self, out: &mut Vec<u8>) {
                out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
            }

            fn parse(field: &[u8]) -> Option<Self> {
                parse(field)
            }

            fn write_writable(value: Self, out: &mut Vec<u8>) {
                out.extend(value.to_be_bytes());
            }
        }
    };
}

integer!(i32, INT);
integer!(i64, LONG);

/// Reverses the order of negative numbers, whose bits sort by magnitude. It is its own inverse.
fn order_bits(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

impl Datum for f64 {
    scalar!(DOUBLE);

    fn encode(value: Self, place: Place, out: &mut Vec<u8>) {
        let value = if value.is_nan() { Self::NAN } else { value };
        i64::encode(order_bits(value.to_bits() as i64), place, out);
    }

    fn decode(bytes: &mut &mut [u8], place: Place) -> Option<Self> {
        Some(Self::from_bits(order_bits(i64::decode(bytes, place)?) as u64))
    }

    fn hash_code(value: Self) -> i32 {
        if value.is_nan() { 0 } else { value.to_bits() as i32 }
    }

    fn write_text(value: Self, out: &mut Vec<u8>) {
        let text = if value.is_infinite() {
            format!("{value}").replace("inf", "Infinity")
        } else if value == 0.0 || value.is_nan() || (1e-3..1e7).contains(&value.abs()) {
            format!("{value:?}")
        } else {
            let text = format!("{value:E}");
            if text.contains('.') { text } else { text.replace('E', ".0E") }
        };
        out.extend_from_slice(text.as_bytes());
    }

    fn parse(field: &[u8]) -> Option<Self> {
        parse(field)
    }

    fn write_writable(value: Self, out: &mut Vec<u8>) {
        out.extend(value.to_be_bytes());
    }
}

impl Datum for bool {
    scalar!(BOOLEAN);

    fn encode(value: Self, place: Place, out: &mut Vec<u8>) {
        put([value.into()], place, out);
    }

    fn decode(bytes: &mut &mut [u8], place: Place) -> Option<Self> {
        Some(take(bytes, place)? != [0])
    }

    fn hash_code(value: Self) -> i32 {
        (!value).into()
    }

    fn write_text(value: Self, out: &mut Vec<u8>) {
        out.extend_from_slice(if value { b"true" } else { b"false" });
    }

    fn parse(field: &[u8]) -> Option<Self> {
        parse(field)
    }

    fn write_writable(value: Self, out: &mut Vec<u8>) {
        out.push(value.into());
    }
}

/// Hadoop's `NullWritable`.
impl Datum for () {
    scalar!(NULL);

    const FIELDS: usize = 0;

    fn encode((): Self, _: Place, _: &mut Vec<u8>) {}

    fn decode(_: &mut &mut [u8], _: Place) -> Option<Self> {
        Some(())
    }

    fn hash_code((): Self) -> i32 {
        0
    }

    fn write_text((): Self, _: &mut Vec<u8>) {}

    fn parse(_: &[u8]) -> Option<Self> {
        Some(())
    }

    fn write_writable((): Self, _: &mut Vec<u8>) {}
}
