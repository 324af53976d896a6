//! Avro container files as lines of JSON, for `-text`.
//!
//! `schema` reads the schema in a file's header, and `json` writes a record by it.
//!
//! The `apache-avro` crate cannot give this text. It has no JSON encoding, puts a map's entries in
//! a random order, and converts logical types, which Hadoop prints as they are stored.

mod json;
mod schema;

use std::collections::HashMap;
use std::io::{self, BufRead, Cursor, Read};

use self::schema::Schema;

pub(crate) const MAGIC: &[u8; 4] = b"Obj\x01";

/// The most that one block may take, and the text of one record.
const MAX_LEN: usize = 256 << 20;

/// Gives each record of a container as a line.
pub(crate) struct JsonLines<R> {
    input: R,
    schema: Schema,
    codec: Vec<u8>,
    sync: [u8; 16],
    block: Cursor<Vec<u8>>,
    records_left: u64,
    line: Cursor<Vec<u8>>,
}

impl<R: BufRead> JsonLines<R> {
    pub(crate) fn new(mut input: R) -> io::Result<Self> {
        read_array::<4>(&mut input)?;
        let mut metadata = HashMap::new();
        while let count @ 1.. = read_count(&mut input)? {
            for _ in 0..count {
                metadata.insert(read_bytes(&mut input)?, read_bytes(&mut input)?);
            }
        }
        let schema =
            metadata.get(&b"avro.schema"[..]).ok_or_else(|| damaged("it has no schema"))?;
        Ok(Self {
            schema: Schema::parse(schema)?,
            codec: metadata.remove(&b"avro.codec"[..]).unwrap_or_else(|| b"null".into()),
            sync: read_array(&mut input)?,
            input,
            block: Cursor::default(),
            records_left: 0,
            line: Cursor::default(),
        })
    }

    fn read_block(&mut self) -> io::Result<()> {
        self.records_left = read_length(&mut self.input)?;
        let packed = read_bytes(&mut self.input)?;
        if read_array(&mut self.input)? != self.sync {
            return Err(damaged("a block does not end with the file's sync mark"));
        }
        self.block = Cursor::new(match &self.codec[..] {
            b"null" => packed,
            b"deflate" => read_limited(flate2::bufread::DeflateDecoder::new(&packed[..]))?,
            b"bzip2" => read_limited(bzip2::bufread::BzDecoder::new(&packed[..]))?,
            b"zstandard" => read_limited(zstd::Decoder::new(&packed[..])?)?,
            b"snappy" => unsnap(&packed)?,
            other => {
                return Err(damaged(format!(
                    "its codec, {}, is unknown",
                    String::from_utf8_lossy(other)
                )));
            }
        });
        Ok(())
    }
}

impl<R: BufRead> Read for JsonLines<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.line.fill_buf()?.is_empty() {
            while self.records_left == 0 {
                if self.input.fill_buf()?.is_empty() {
                    return Ok(0);
                }
                self.read_block()?;
            }
            self.records_left -= 1;
            self.line = Cursor::new(json::line(&self.schema, &mut self.block)?);
        }
        self.line.read(out)
    }
}

fn damaged(reason: impl std::fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("cannot read it as Avro: {reason}"))
}

fn too_large() -> io::Error {
    damaged(format!("a block or a record takes more than {} MiB", MAX_LEN >> 20))
}

fn read_limited(input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if input.take(MAX_LEN as u64 + 1).read_to_end(&mut bytes)? > MAX_LEN {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

fn unsnap(packed: &[u8]) -> io::Result<Vec<u8>> {
    let (packed, crc) =
        packed.split_last_chunk().ok_or_else(|| damaged("a block lacks its checksum"))?;
    if snap::raw::decompress_len(packed)? > MAX_LEN {
        return Err(too_large());
    }
    let bytes = snap::raw::Decoder::new().decompress_vec(packed)?;
    match crc_fast::crc32_iso_hdlc(&bytes) == u32::from_be_bytes(*crc) {
        true => Ok(bytes),
        false => Err(damaged("a block does not match its checksum")),
    }
}

fn read_array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

/// Seven bits a byte, with the sign in the lowest bit.
fn read_long(input: &mut impl Read) -> io::Result<i64> {
    let mut bits = 0;
    for shift in (0..64).step_by(7) {
        let [byte] = read_array(input)?;
        bits |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok((bits >> 1).cast_signed() ^ -(bits & 1).cast_signed());
        }
    }
    Err(damaged("a number is too long"))
}

fn read_length(input: &mut impl Read) -> io::Result<u64> {
    read_long(input)?.try_into().map_err(|_| damaged("a length is negative"))
}

/// How many items of an array or a map follow. Zero ends them.
fn read_count(input: &mut impl Read) -> io::Result<u64> {
    let count = read_long(input)?;
    if count < 0 {
        // Their size in bytes, for readers that skip them.
        read_long(input)?;
    }
    Ok(count.unsigned_abs())
}

fn read_fixed(input: &mut impl Read, len: u64) -> io::Result<Vec<u8>> {
    let bytes = read_limited(input.take(len))?;
    if bytes.len() as u64 == len { Ok(bytes) } else { Err(damaged("it ends early")) }
}

fn read_bytes(input: &mut impl Read) -> io::Result<Vec<u8>> {
    let len = read_length(input)?;
    read_fixed(input, len)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIST: &str = r#"{"type":"record","name":"Node","namespace":"x","fields":[{"name":"next","type":["null","Node"]}]}"#;

    fn text(schema: &str, record: &[u8]) -> io::Result<String> {
        let sized = |bytes: &[u8]| {
            [&[(bytes.len() << 1) as u8 | 0x80, (bytes.len() >> 6) as u8], bytes].concat()
        };
        let header =
            [&MAGIC[..], &[2], &sized(b"avro.schema"), &sized(schema.as_bytes()), &[0; 17]]
                .concat();
        io::read_to_string(JsonLines::new(
            &[header, vec![2], sized(record), vec![0; 16]].concat()[..],
        )?)
    }

    #[test]
    fn a_type_may_refer_to_itself() {
        assert_eq!(text(LIST, &[2, 0]).unwrap(), "{\"next\":{\"x.Node\":{\"next\":null}}}\n");
    }

    #[test]
    fn damaged_and_bottomless_records_are_errors() {
        assert!(text(LIST, &[2]).is_err());
        assert!(text(LIST, &[4]).is_err());
        assert!(text(r#""Unknown""#, &[]).is_err());
        assert!(text(LIST, &[2; 1000]).unwrap_err().to_string().contains("nested"));
    }
}
