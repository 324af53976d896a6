//! Summing up the numbers that go with each key.

use howdah_mapreduce::{Configuration, Emitter, Mapped, Pipeline, Result, Text, Values, parse};

use crate::rows::{pair, rows};

/// A sum, and how many numbers are in it. Unlike means, these can be combined in any order.
pub type Total = (i64, i64);

pub fn max_by_year(_: &Configuration) -> Result<Pipeline> {
    fn number(row: &[u8], out: &mut Emitter<Text, i64>) -> Result<()> {
        let (year, number) = pair(row)?;
        out.emit(year, parse::<i64>(number)?)
    }
    Ok(Pipeline::map(rows(number)).fold(i64::max))
}

pub fn mean_score(_: &Configuration) -> Result<Pipeline> {
    fn score(row: &[u8], out: &mut Emitter<Text, Total>) -> Result<()> {
        let (student, score) = pair(row)?;
        out.emit(student, (parse::<i32>(score)?.into(), 1))
    }
    Ok(means(Pipeline::map(rows(score))))
}

/// Writes each key's mean, truncated toward zero.
pub fn means(totals: Mapped<Text, Total>) -> Pipeline {
    fn add(a: Total, b: Total) -> Total {
        (a.0 + b.0, a.1 + b.1)
    }
    fn divide(
        key: &[u8],
        totals: &mut Values<Text, Total>,
        out: &mut Emitter<Text, i64>,
    ) -> Result<()> {
        let (sum, count) = totals.fold((0, 0), add)?;
        out.emit(key, sum / count)
    }
    totals.aggregate(add).reduce(divide)
}
