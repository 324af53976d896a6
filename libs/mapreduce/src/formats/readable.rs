//! Any file that a job can write, as text for a person to read.

use std::io::{self, BufRead, Cursor, Read, Seek};

use super::codec::Codec;
use super::sequence_reader::SequenceReader;
use crate::datum::writable;
use crate::{Bytes, Datum};

/// The most that one record, or one block of records, may take.
const MAX_RECORD_LEN: usize = 1 << 30;

/// Decodes a file as `hadoop fs -text` does. Gzip and SequenceFiles are known by their first bytes
/// and other compression by the suffix of `name`. Anything else is passed through.
pub fn read_as_text<'a>(
    name: &str,
    mut input: impl BufRead + Seek + 'a,
) -> io::Result<Box<dyn Read + 'a>> {
    let codec = match input.fill_buf()? {
        [b'S', b'E', b'Q', ..=6, ..] => {
            let reader = SequenceReader::new(input, 0..u64::MAX, MAX_RECORD_LEN)?;
            return Ok(Box::new(RecordLines {
                classes: reader.classes(),
                reader,
                line: Cursor::default(),
            }));
        }
        [0x1f, 0x8b, ..] => Some(Codec::Gzip),
        [] => None,
        _ => Codec::of_file(name),
    };
    match codec {
        Some(codec) => codec.decoder(input),
        None => Ok(Box::new(input)),
    }
}

/// A line for each record: its key, a tab and its value.
struct RecordLines<R> {
    reader: SequenceReader<R>,
    classes: [String; 2],
    line: Cursor<Vec<u8>>,
}

impl<R: BufRead + Seek> Read for RecordLines<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.line.fill_buf()?.is_empty()
            && let Some(record) = self.reader.next_record()?
        {
            self.line.set_position(0);
            let line = self.line.get_mut();
            line.clear();
            write_field(&self.classes[0], record.key, line);
            line.push(b'\t');
            write_field(&self.classes[1], record.value, line);
            line.push(b'\n');
        }
        self.line.read(out)
    }
}

fn write_field(class: &str, field: &[u8], line: &mut Vec<u8>) {
    use writable::{BOOLEAN, DOUBLE, FLOAT, INT, LONG, NULL, TEXT, VINT, VLONG};
    match class {
        NULL => line.extend(b"(null)"),
        TEXT | INT | LONG | VINT | VLONG | FLOAT | DOUBLE | BOOLEAN => line.extend(field),
        // Only Java can print a class of the user's own, so its bytes are shown as bytes are.
        _ => Bytes::write_text(field, line),
    }
}
