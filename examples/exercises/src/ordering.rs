//! Letting the shuffle sort.

use howdah_mapreduce::{Configuration, Descending, Emitter, Pipeline, Result, Text, Values, parse};

use crate::rows::{pair, rows};

/// Reads what `visits` wrote. The count is the key on the way through, and the value again after.
pub fn by_count(_: &Configuration) -> Result<Pipeline> {
    fn swap(row: &[u8], out: &mut Emitter<i64, Text>) -> Result<()> {
        let (name, count) = pair(row)?;
        out.emit(parse::<i64>(count)?, name)
    }
    fn swap_back(
        count: i64,
        names: &mut Values<i64, Text>,
        out: &mut Emitter<Text, i64>,
    ) -> Result<()> {
        while let Some(name) = names.next_value()? {
            out.emit(name, count)?;
        }
        Ok(())
    }
    Ok(Pipeline::map(rows(swap)).reduce(swap_back))
}

/// The key holds the whole order, and its first part alone chooses the reducer and the group.
pub fn secondary(_: &Configuration) -> Result<Pipeline> {
    fn key(row: &[u8], out: &mut Emitter<(Text, Descending<i64>), ()>) -> Result<()> {
        let (name, number) = pair(row)?;
        out.emit((name, parse::<i64>(number)?), ())
    }
    Ok(Pipeline::map(rows(key)).group_by_first().sorted())
}
