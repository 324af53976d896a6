//! Protobuf fields written straight to a buffer. `prost` needs a message built first, and walks it
//! twice.

/// Appends a number as LEB128.
#[inline(always)]
pub fn put_varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Appends a field of an unsigned type, or an enum.
#[inline(always)]
pub fn put_number(field: u32, value: u64, out: &mut Vec<u8>) {
    put_varint((field << 3).into(), out);
    put_varint(value, out);
}

/// Appends a field of type `string` or `bytes`.
#[inline(always)]
pub fn put_text(field: u32, text: &str, out: &mut Vec<u8>) {
    put_delimited(field, out, |out| out.extend_from_slice(text.as_bytes()));
}

/// Appends a field whose bytes `content` writes.
#[inline(always)]
pub fn put_delimited<T>(
    field: u32,
    out: &mut Vec<u8>,
    content: impl FnOnce(&mut Vec<u8>) -> T,
) -> T {
    put_varint((field << 3 | 2).into(), out);
    put_prefixed(out, content)
}

/// Appends what `content` writes, after its length. It is moved if that takes more than one byte.
#[inline(always)]
pub fn put_prefixed<T>(out: &mut Vec<u8>, content: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    out.push(0);
    let start = out.len();
    let result = content(out);
    match out.len() - start {
        length @ ..0x80 => out[start - 1] = length as u8,
        length => {
            let mut prefix = Vec::new();
            put_varint(length as u64, &mut prefix);
            out.splice(start - 1..start, prefix);
        }
    }
    result
}
