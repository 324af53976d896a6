//! The sort benchmark: 100-byte records whose first ten bytes are the key. The data and the
//! checksums are those of Hadoop's programs, so either side can check the other.

pub(crate) mod generate;
pub(crate) mod sort;
pub(crate) mod validate;

use howdah_mapreduce::InputFormat;

const KEY_LEN: usize = 10;
const RECORD_LEN: usize = 100;
const FORMAT: InputFormat =
    InputFormat::FixedLength { key: KEY_LEN as u32, value: (RECORD_LEN - KEY_LEN) as u32 };

/// A data set's checksum is the sum of these, so it does not depend on the order.
fn checksum(record: &[u8]) -> u128 {
    crc_fast::crc32_iso_hdlc(record).into()
}
