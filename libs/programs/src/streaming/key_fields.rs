//! `KeyFieldBasedPartitioner` and `KeyFieldBasedComparator`: parts of a key, named as `sort -k` does.

use howdah_mapreduce::{Configuration, Datum, Error, Place, Result, Text, hash_partition, keys};
use memchr::memmem;

use super::separator;

/// From a character of one field to a character of another, counted from 1.
#[derive(Clone, Copy)]
struct Part {
    start: (usize, usize),
    /// Field 0 is the end of the key, and character 0 the end of the field.
    end: (usize, usize),
    numeric: bool,
    reverse: bool,
}

const WHOLE_KEY: Part = Part { start: (1, 1), end: (0, 0), numeric: false, reverse: false };

#[derive(Default)]
pub(super) struct KeyFields {
    separator: Vec<u8>,
    parts: Vec<Part>,
}

impl KeyFields {
    pub fn for_order(conf: &Configuration) -> Result<Self> {
        Self::new(conf.find(keys::KEY_COMPARATOR_OPTIONS)?, conf)
    }

    pub fn for_partitions(conf: &Configuration) -> Result<Self> {
        let leading = conf.find(keys::KEY_PARTITIONER_FIELDS)?.filter(|&count| count > 0);
        Self::new(
            leading
                .map(|count| format!("-k1,{count}"))
                .or(conf.find(keys::KEY_PARTITIONER_OPTIONS)?),
            conf,
        )
    }

    fn new(options: Option<String>, conf: &Configuration) -> Result<Self> {
        let invalid = |options| {
            Error::usage(format!(
                "Cannot read {options:?}. Key options look like: -k2,2nr -k1.3 -n"
            ))
        };
        let parts =
            options.map(|options| parse(&options).ok_or_else(|| invalid(options))).transpose()?;
        Ok(Self {
            separator: separator(conf, keys::KEY_FIELD_SEPARATOR),
            parts: parts.unwrap_or_default(),
        })
    }

    /// Where a field starts and ends.
    fn field(&self, key: &[u8], number: usize) -> Option<(usize, usize)> {
        let find = |from: usize| memmem::find(&key[from..], &self.separator).map(|at| from + at);
        let start =
            (1..number).try_fold(0, |start, _| Some(find(start)? + self.separator.len()))?;
        Some((start, find(start).unwrap_or(key.len())))
    }

    /// `None` if the key ends before the part starts.
    fn cut<'a>(&self, key: &'a [u8], part: Part) -> Option<&'a [u8]> {
        let start = self.field(key, part.start.0)?.0.saturating_add(part.start.1 - 1);
        let end = match self.field(key, part.end.0).filter(|_| part.end.0 > 0) {
            Some((_, end)) if part.end.1 == 0 => end,
            Some((start, _)) => start.saturating_add(part.end.1).min(key.len()),
            None => key.len(),
        };
        (start < key.len()).then(|| &key[start..end.max(start)])
    }

    /// Replaces `out` with bytes that sort as the key should.
    pub fn sort_key(&self, key: &[u8], out: &mut Vec<u8>) {
        out.clear();
        for &part in &self.parts {
            let (text, place) = (
                self.cut(key, part),
                Place { last: false, flip: if part.reverse { 0xff } else { 0 } },
            );
            bool::encode(text.is_some(), place, out);
            match text {
                Some(text) if part.numeric => encode_number(text, place, out),
                Some(text) => Text::encode(text, place, out),
                None => {}
            }
        }
    }
}

/// Orders by the decimal number, of any length, with which `text` begins. No digits is zero.
fn encode_number(text: &[u8], place: Place, out: &mut Vec<u8>) {
    fn digits(text: &[u8]) -> (&[u8], &[u8]) {
        text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
    }
    let (whole, rest) = digits(text.strip_prefix(b"-").unwrap_or(text));
    let (fraction, _) = digits(rest.strip_prefix(b".").unwrap_or_default());
    let whole = &whole[whole.iter().take_while(|digit| **digit == b'0').count()..];
    let fraction =
        &fraction[..fraction.iter().rposition(|digit| *digit != b'0').map_or(0, |at| at + 1)];
    let is_negative = text.starts_with(b"-") && !(whole.is_empty() && fraction.is_empty());
    bool::encode(!is_negative, place, out);
    let place = Place { flip: if is_negative { !place.flip } else { place.flip }, ..place };
    <(i32, Text, Text)>::encode((whole.len() as i32, whole, fraction), place, out);
}

pub(super) fn partition(fields: Option<&KeyFields>, key: &[u8], reducers: u32) -> u32 {
    let mix = |hash: i32, unit: i32| hash.wrapping_mul(31).wrapping_add(unit);
    let hash = match fields {
        None => Text::hash_code(key),
        // With no parts named, Hadoop takes the hash of the key as a Java string.
        Some(fields) if fields.parts.is_empty() => {
            String::from_utf8_lossy(key).encode_utf16().map(i32::from).fold(0, mix)
        }
        Some(fields) => {
            let bytes = fields.parts.iter().filter_map(|&part| fields.cut(key, part)).flatten();
            bytes.map(|&byte| i32::from(byte as i8)).fold(0, mix)
        }
    };
    hash_partition(hash, reducers)
}

fn parse(options: &str) -> Option<Vec<Part>> {
    let (mut parts, mut global) = (Vec::new(), WHOLE_KEY);
    let mut words = options.split_whitespace();
    while let Some(word) = words.next() {
        match word.strip_prefix('-')? {
            "k" => parts.push(parse_part(words.next()?)?),
            flags if flags.chars().all(|flag| "nr".contains(flag)) => {
                global.numeric |= flags.contains('n');
                global.reverse |= flags.contains('r');
            }
            part => parts.push(parse_part(part.strip_prefix('k')?)?),
        }
    }
    for part in parts.iter_mut().filter(|part| !part.numeric && !part.reverse) {
        (part.numeric, part.reverse) = (global.numeric, global.reverse);
    }
    Some(if parts.is_empty() { vec![global] } else { parts })
}

/// Reads `F[.C][nr][,F[.C][nr]]`.
fn parse_part(text: &str) -> Option<Part> {
    let position = |text: &str, default_character| {
        let text = text.trim_end_matches(['n', 'r']);
        let (field, character) = text.split_once('.').unwrap_or((text, default_character));
        Some((field.parse().ok()?, character.parse().ok()?))
    };
    let (start, end) = text.split_once(',').unwrap_or((text, "0"));
    let start = position(start, "1").filter(|&(field, character)| field > 0 && character > 0)?;
    Some(Part {
        start,
        end: position(end, "0")?,
        numeric: text.contains('n'),
        reverse: text.contains('r'),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_rising(options: &str, keys: &[&str]) {
        let fields = KeyFields { separator: b":".to_vec(), parts: parse(options).unwrap() };
        let sort_key = |key: &&str| {
            let mut bytes = Vec::new();
            fields.sort_key(key.as_bytes(), &mut bytes);
            bytes
        };
        assert!(keys.iter().map(sort_key).is_sorted_by(|a, b| a < b), "{options} {keys:?}");
    }

    #[test]
    fn numbers_order_by_value() {
        assert_rising(
            "-n",
            &[
                "",
                "-10",
                "-9.5",
                "-9",
                "-0.01",
                "-0",
                ".05",
                "0.5",
                "002",
                "10",
                "10.01",
                "99999999999999999999",
            ],
        );
        assert_rising("-nr", &["10", "9", "-1", ""]);
    }

    #[test]
    fn later_parts_break_ties() {
        assert_rising("-k2,2nr -k 1,1", &["b:10:x", "a:9:z", "b:9:y", "c"]);
        assert_rising("-k1.2,1.3 -r", &["azz", "zzb", "bza", "zz"]);
    }

    #[test]
    fn malformed_options_are_refused() {
        for options in ["-k", "-k0", "-k1.0", "-kx", "k1", "-k1,2,3", "-t:"] {
            assert!(parse(options).is_none(), "{options}");
        }
    }
}
