//! Tables as people save them. The engine has already dealt with CRLF and a byte order mark.

use howdah_mapreduce::{Datum, Emitter, Error, Mapper, Record, Result, words};

/// A mapper that gives `map` each row, and skips blank lines and a header: a first line without digits.
pub fn rows<K: Datum, V: Datum>(
    map: impl Fn(&[u8], &mut Emitter<K, V>) -> Result<()> + Clone + 'static,
) -> impl Mapper<K, V> {
    move |line: Record, out: &mut Emitter<K, V>| {
        let is_header = line.offset == 0 && !line.value.iter().any(u8::is_ascii_digit);
        if is_header || line.value.trim_ascii().is_empty() { Ok(()) } else { map(line.value, out) }
    }
}

/// The two fields of a row, between any tabs or spaces.
pub fn pair(row: &[u8]) -> Result<(&[u8], &[u8])> {
    let mut fields = words(row);
    match [fields.next(), fields.next(), fields.next()] {
        [Some(first), Some(second), None] => Ok((first, second)),
        _ => Err(Error::bad_input("the row must have two fields")),
    }
}

/// A row's column, counted from 0. Commas separate columns, except between double quotes.
pub fn column(row: &[u8], index: usize) -> Result<&[u8]> {
    let mut quoted = false;
    let mut columns = row.split(|&byte| {
        quoted ^= byte == b'"';
        byte == b',' && !quoted
    });
    columns
        .nth(index)
        .map(<[u8]>::trim_ascii)
        .ok_or_else(|| Error::bad_input(format!("the row has no column {index}")))
}
