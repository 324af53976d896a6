//! The types of keys and values.
//!
//! Between map and reduce a datum travels in an encoding whose bytes sort as the datum does, so
//! the shuffle compares bytes and knows no types.

mod compound;
mod numbers;
mod text;

pub use compound::{Composite, Descending};
pub use text::{Bytes, Text};

/// A type of key or value: [`Text`], `String`, [`Bytes`], `i32`, `i64`, `f64`, `bool`, `()`, a
/// tuple of them, or one of them in [`Descending`] order.
///
/// Jobs pass data in the borrowed form, [`Ref`](Self::Ref), so that no record allocates.
pub trait Datum: Sized + 'static {
    /// The borrowed form: `&[u8]` for `Text`, `&str` for `String`, and a number itself.
    type Ref<'a>: Copy;

    /// The Java class that holds this type in a SequenceFile.
    const WRITABLE: &'static str = writable::TEXT;

    /// How many tab-separated fields its text has. Text output leaves out a datum that has none.
    const FIELDS: usize = 1;

    /// Copies the borrowed form.
    fn own(value: Self::Ref<'_>) -> Self;

    /// The borrowed form.
    fn view(&self) -> Self::Ref<'_>;

    /// Appends bytes that sort as `value` does. Unless `place` is last, no encoding may be a
    /// prefix of another.
    fn encode(value: Self::Ref<'_>, place: Place, out: &mut Vec<u8>);

    /// Takes one datum off the front of `bytes`, which it may overwrite while undoing escapes.
    fn decode<'a>(bytes: &mut &'a mut [u8], place: Place) -> Option<Self::Ref<'a>>;

    /// The whole encoding, for a type whose encoding needs no copy.
    #[inline(always)]
    fn verbatim<'a>(_value: Self::Ref<'a>) -> Option<&'a [u8]> {
        None
    }

    /// The `hashCode` of the matching Writable, which picks the reducer.
    fn hash_code(value: Self::Ref<'_>) -> i32;

    /// Appends what Java's `toString` gives.
    fn write_text(value: Self::Ref<'_>, out: &mut Vec<u8>);

    /// Reads a field of an input record.
    fn parse(field: &[u8]) -> Option<Self::Ref<'_>>;

    /// Appends the serialized form of [`WRITABLE`](Self::WRITABLE).
    fn write_writable(value: Self::Ref<'_>, out: &mut Vec<u8>) {
        let start = out.len();
        Self::write_text(value, out);
        let len = out.len() - start;
        howdah_hadoop_wire::writable::write_vlong(out, len as i64);
        let header = out.len() - start - len;
        out[start..].rotate_right(header);
    }
}

/// Where a datum stands in a key or a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    /// Nothing follows, so the end needs no mark.
    pub last: bool,
    /// What every byte is XORed with: all ones inside [`Descending`].
    pub flip: u8,
}

impl Place {
    /// The place of a whole key or value.
    pub const WHOLE: Self = Self { last: true, flip: 0 };

    /// The place of a part that another follows.
    #[must_use]
    pub const fn inner(self) -> Self {
        Self { last: false, ..self }
    }
}

/// The classes of the Writables that the engine knows.
pub(crate) mod writable {
    pub const TEXT: &str = "org.apache.hadoop.io.Text";
    pub const BYTES: &str = "org.apache.hadoop.io.BytesWritable";
    pub const INT: &str = "org.apache.hadoop.io.IntWritable";
    pub const LONG: &str = "org.apache.hadoop.io.LongWritable";
    pub const VINT: &str = "org.apache.hadoop.io.VIntWritable";
    pub const VLONG: &str = "org.apache.hadoop.io.VLongWritable";
    pub const FLOAT: &str = "org.apache.hadoop.io.FloatWritable";
    pub const DOUBLE: &str = "org.apache.hadoop.io.DoubleWritable";
    pub const BOOLEAN: &str = "org.apache.hadoop.io.BooleanWritable";
    pub const NULL: &str = "org.apache.hadoop.io.NullWritable";
}

/// The encoding of a whole key or value, made in `scratch` if it has to be made.
#[inline(always)]
pub(crate) fn encoded<'a, 'v: 'a, T: Datum>(
    value: T::Ref<'v>,
    scratch: &'a mut Vec<u8>,
) -> &'a [u8] {
    if let Some(bytes) = T::verbatim(value) {
        return bytes;
    }
    scratch.clear();
    T::encode(value, Place::WHOLE, scratch);
    scratch
}

/// Reads a whole key or value.
#[inline(always)]
pub(crate) fn decoded<T: Datum>(mut bytes: &mut [u8]) -> crate::Result<T::Ref<'_>> {
    T::decode(&mut bytes, Place::WHOLE).ok_or_else(undecodable::<T>)
}

#[cold]
pub(crate) fn undecodable<T>() -> crate::Error {
    let name = std::any::type_name::<T>();
    crate::Error::invalid_job(format!(
        "The map output is not a {name}. Do all workers run the same binary?"
    ))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    type Mixed = (Text, Descending<(Text, i32)>, Text);

    fn text() -> impl Strategy<Value = Text> {
        prop::collection::vec(prop::sample::select(vec![0, 1, 2, 254, 255]), 0..3).prop_map(Text)
    }

    fn mixed() -> impl Strategy<Value = Mixed> {
        (text(), text(), -1..2, text()).prop_map(|(a, b, c, d)| (a, Descending((b, c)), d))
    }

    fn bytes<T: Datum>(value: &T) -> Vec<u8> {
        encoded::<T>(value.view(), &mut Vec::new()).to_vec()
    }

    fn printed<T: Datum>(value: T) -> String {
        let mut out = Vec::new();
        T::write_text(value.view(), &mut out);
        String::from_utf8(out).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(2000) })]

        #[test]
        fn encodings_sort_as_the_data_do_and_come_back(a in mixed(), b in mixed()) {
            prop_assert_eq!(bytes(&a).cmp(&bytes(&b)), a.cmp(&b));
            prop_assert_eq!(Mixed::own(decoded::<Mixed>(&mut bytes(&a)).unwrap()), a);
        }

        #[test]
        fn numbers_sort_by_value(a: (f64, i64), b: (f64, i64)) {
            prop_assert_eq!(bytes(&a).cmp(&bytes(&b)), a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            prop_assert_eq!(decoded::<(f64, i64)>(&mut bytes(&a)).unwrap(), a);
        }
    }

    #[test]
    fn doubles_print_as_in_java() {
        let values = [1.0, -0.0, 0.001, 0.00012, 9999999.0, 1e7, 1.5e300, f64::NEG_INFINITY];
        let expected =
            ["1.0", "-0.0", "0.001", "1.2E-4", "9999999.0", "1.0E7", "1.5E300", "-Infinity"];
        assert_eq!(values.map(printed), expected);
    }

    #[test]
    fn text_hashes_over_signed_bytes() {
        assert_eq!(Text::hash_code(b"ab"), 31 * (31 + 97) + 98);
        assert_eq!(Text::hash_code(&[0xff]), 30);
        let text = "naïve hashing".as_bytes();
        let plain = text
            .iter()
            .fold(1_i32, |hash, &b| hash.wrapping_mul(31).wrapping_add((b as i8).into()));
        assert_eq!(Text::hash_code(text), plain);
    }

    #[test]
    fn tuples_print_and_parse_as_tab_separated_fields() {
        assert_eq!(printed(((Text::from("a"), 1), 2.5)), "a\t1\t2.5");
        assert_eq!(
            <((Text, i32), Text)>::parse(b"a\t1\tb\tc"),
            Some(((&b"a"[..], 1), &b"b\tc"[..]))
        );
        assert_eq!(<(Text, i32)>::parse(b"a"), None);
    }
}
