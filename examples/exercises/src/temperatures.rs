//! Fixed-width weather records.

use howdah_mapreduce::{Configuration, Emitter, Error, Pipeline, Result, Text, parse};

use crate::rows::rows;
use crate::statistics::{Total, means};

const MISSING: i64 = 9999;
const GOOD_QUALITIES: &[u8] = b"01459";

/// The year and the temperature, unless that is missing or doubtful.
fn reading(row: &[u8]) -> Result<Option<(&[u8], i64)>> {
    let quality =
        row.get(50).ok_or_else(|| Error::bad_input("the record is shorter than 51 columns"))?;
    let (year, temperature) = (&row[15..19], parse::<i64>(&row[45..50])?);
    Ok((temperature != MISSING && GOOD_QUALITIES.contains(quality)).then_some((year, temperature)))
}

pub fn mean(_: &Configuration) -> Result<Pipeline> {
    fn total(row: &[u8], out: &mut Emitter<Text, Total>) -> Result<()> {
        reading(row)?.map_or(Ok(()), |(year, temperature)| out.emit(year, (temperature, 1)))
    }
    Ok(means(Pipeline::map(rows(total))))
}

pub fn min(_: &Configuration) -> Result<Pipeline> {
    fn temperature(row: &[u8], out: &mut Emitter<Text, i64>) -> Result<()> {
        reading(row)?.map_or(Ok(()), |(year, temperature)| out.emit(year, temperature))
    }
    Ok(Pipeline::map(rows(temperature)).fold(i64::min))
}
