//! Sorts pairs of numbers by the first and then the second, and groups them by the first.

use howdah_mapreduce::{
    Datum, Emitter, Pipeline, Program, Record, Result, Text, Values, parse, words,
};

const RULE: &[u8] = &[b'-'; 48];

pub(crate) fn program() -> Program {
    Program::new("secondarysort", "Sorts pairs of numbers, grouped by the first", |_| {
        let partitioner =
            |(first, _): (i32, i32), reducers| first.wrapping_mul(127).unsigned_abs() % reducers;
        Ok(Pipeline::map(pair).partition_by(partitioner).group_by_first().reduce(group))
    })
}

fn pair(line: Record, out: &mut Emitter<(i32, i32), ()>) -> Result<()> {
    let mut numbers = words(line.value).map(parse::<i32>);
    let Some(first) = numbers.next() else { return Ok(()) };
    out.emit((first?, numbers.next().unwrap_or(Ok(0))?), ())
}

fn group(
    _: (i32, i32),
    pairs: &mut Values<(i32, i32), ()>,
    out: &mut Emitter<Text, ()>,
) -> Result<()> {
    out.emit(RULE, ())?;
    let mut line = Vec::new();
    while let Some((pair, ())) = pairs.next_pair()? {
        line.clear();
        <(i32, i32)>::write_text(pair, &mut line);
        out.emit(&line, ())?;
    }
    Ok(())
}
