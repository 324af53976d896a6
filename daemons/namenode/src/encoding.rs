//! The encoding of what we store or send to other members: a version, then postcard.

use std::io::{self, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Postcard is positional. New enum variants go last; any other change needs a new version.
pub(crate) const VERSION: u8 = 1;

pub(crate) fn invalid(error: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, error.to_string())
}

/// What follows the version.
pub(crate) fn body(bytes: &[u8]) -> io::Result<&[u8]> {
    match bytes {
        [VERSION, body @ ..] => Ok(body),
        [other, ..] => Err(invalid(format!(
            "a record has format {other}, and this Howdah reads format {VERSION}: run the release that wrote it"
        ))),
        [] => Err(invalid("a record is empty")),
    }
}

pub(crate) fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    postcard::to_extend(value, vec![VERSION]).map_err(invalid)
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    postcard::from_bytes(body(bytes)?).map_err(invalid)
}

/// Writes a value after its length, and returns the number of bytes written.
pub(crate) fn write_record(mut output: impl Write, value: &impl Serialize) -> io::Result<usize> {
    let bytes = encode(value)?;
    output.write_all(&u32::try_from(bytes.len()).map_err(invalid)?.to_le_bytes())?;
    output.write_all(&bytes)?;
    Ok(4 + bytes.len())
}

/// Reads what [`write_record`] wrote. A record that was cut short is `UnexpectedEof`.
pub(crate) fn read_record<T: DeserializeOwned>(mut input: impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length);
    // Grows with what is there, so a damaged length allocates nothing.
    let mut bytes = Vec::with_capacity(length.min(1 << 16) as usize);
    if input.take(length.into()).read_to_end(&mut bytes)? < length as usize {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    decode(&bytes)
}
