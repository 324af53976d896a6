//! Tuples, and reversed order.

use std::cmp::Ordering;

use super::{Datum, Place};

/// A `T` that sorts from greatest to least. Its borrowed form is that of `T`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Descending<T>(pub T);

impl<T: Ord> Ord for Descending<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}

impl<T: Ord> PartialOrd for Descending<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Even in last place the end is marked: a string must now sort after its own extensions.
const fn reversed(place: Place) -> Place {
    Place { last: false, flip: !place.flip }
}

impl<T: Datum> Datum for Descending<T> {
    type Ref<'a> = T::Ref<'a>;

    const WRITABLE: &'static str = T::WRITABLE;
    const FIELDS: usize = T::FIELDS;

    fn own(value: Self::Ref<'_>) -> Self {
        Self(T::own(value))
    }

    fn view(&self) -> Self::Ref<'_> {
        self.0.view()
    }

    fn encode(value: Self::Ref<'_>, place: Place, out: &mut Vec<u8>) {
        T::encode(value, reversed(place), out);
    }

    fn decode<'a>(bytes: &mut &'a mut [u8], place: Place) -> Option<Self::Ref<'a>> {
        T::decode(bytes, reversed(place))
    }

    fn hash_code(value: Self::Ref<'_>) -> i32 {
        T::hash_code(value)
    }

    fn write_text(value: Self::Ref<'_>, out: &mut Vec<u8>) {
        T::write_text(value, out);
    }

    fn parse(field: &[u8]) -> Option<Self::Ref<'_>> {
        T::parse(field)
    }

    fn write_writable(value: Self::Ref<'_>, out: &mut Vec<u8>) {
        T::write_writable(value, out);
    }
}

/// A key of several parts, which can be partitioned or grouped by the first. To use two parts of
/// three, nest them: `((A, B), C)`.
pub trait Composite: Datum {
    /// The first part's type.
    type First: Datum;

    /// The first part.
    fn first<'a>(value: Self::Ref<'a>) -> <Self::First as Datum>::Ref<'a>;
}

/// Takes the text of a part that has `fields` fields off the front of `text`.
fn take_fields<'a>(text: &mut &'a [u8], fields: usize) -> Option<&'a [u8]> {
    let Some(inner_tabs) = fields.checked_sub(1) else { return Some(&[]) };
    let end = memchr::memchr_iter(b'\t', text).nth(inner_tabs)?;
    let taken = &text[..end];
    *text = &text[end + 1..];
    Some(taken)
}

macro_rules! tuple {
    ($($part:ident $index:tt),*; $last:ident $last_index:tt) => {
        impl<$($part: Datum,)* $last: Datum> Datum for ($($part,)* $last) {
            type Ref<'a> = ($($part::Ref<'a>,)* $last::Ref<'a>);

            const FIELDS: usize = $($part::FIELDS +)* $last::FIELDS;

            #[inline]
            fn own(value: Self::Ref<'_>) -> Self {
                ($($part::own(value.$index),)* $last::own(value.$last_index))
            }

            #[inline]
            fn view(&self) -> Self::Ref<'_> {
                ($(self.$index.view(),)* self.$last_index.view())
            }

            #[inline]
            fn encode(value: Self::Ref<'_>, place: Place, out: &mut Vec<u8>) {
                $($part::encode(value.$index, place.inner(), out);)*
                $last::encode(value.$last_index, place, out);
            }

            #[inline]
            fn decode<'a>(bytes: &mut &'a mut [u8], place: Place) -> Option<Self::Ref<'a>> {
                Some(($($part::decode(bytes, place.inner())?,)* $last::decode(bytes, place)?))
            }

            fn hash_code(value: Self::Ref<'_>) -> i32 {
                let parts = [$($part::hash_code(value.$index),)* $last::hash_code(value.$last_index)];
                parts.into_iter().fold(0, |hash: i32, part| hash.wrapping_mul(31).wrapping_add(part))
            }

            fn write_text(value: Self::Ref<'_>, out: &mut Vec<u8>) {
                $(
                    $part::write_text(value.$index, out);
                    out.extend(($part::FIELDS > 0).then_some(b'\t'));
                )*
                $last::write_text(value.$last_index, out);
            }

            fn parse(mut text: &[u8]) -> Option<Self::Ref<'_>> {
                Some(($($part::parse(take_fields(&mut text, $part::FIELDS)?)?,)* $last::parse(text)?))
            }
        }

        impl<$($part: Datum,)* $last: Datum> Composite for ($($part,)* $last) {
            type First = A;

            fn first<'a>(value: Self::Ref<'a>) -> A::Ref<'a> {
                value.0
            }
        }
    };
}

tuple!(A 0; B 1);
tuple!(A 0, B 1; C 2);
tuple!(A 0, B 1, C 2; D 3);
