//! Estimates π from how many points of the Halton sequence fall inside a circle.

use howdah_mapreduce::{
    Driver, Emitter, Error, InputFormat, OutputFormat, Pipeline, Program, Record, Result, parse,
};

use crate::arguments::number;

const DECIMALS: u32 = 20;
const MAX_MAPS: u64 = 1_000_000;
/// Keeps the estimate's digits within 128 bits.
const MAX_POINTS: u64 = 100_000_000_000_000_000;

pub(crate) fn program() -> Program {
    Program::new("pi", "Estimates Pi by a quasi-Monte Carlo method", |_| {
        Ok(Pipeline::map(throw).fold(|a, b| a + b))
    })
    .with_main("<maps> <samples per map>", main)
    .with_arguments(|invocation| invocation.args.clone())
}

fn main(driver: &mut Driver, args: &[String]) -> Result<()> {
    let [maps, each] = args else { return Err(driver.usage_error()) };
    let (maps, each): (u64, u64) =
        (number("The number of maps", maps)?, number("The number of samples", each)?);
    let total =
        maps.checked_mul(each).filter(|total| maps <= MAX_MAPS && (1..=MAX_POINTS).contains(total));
    let total = total.ok_or_else(|| {
        Error::usage(format!("pi takes 1 to {MAX_MAPS} maps, and 1 to {MAX_POINTS} samples in all"))
    })?;
    driver.print(&format!("Number of Maps  = {maps}"));
    driver.print(&format!("Samples per Map = {each}"));

    let result = driver.temporary_path("QuasiMonteCarlo")?;
    let job =
        driver.job("pi").generate((0..maps).map(|map| map * each..(map + 1) * each)).reducers(1);
    driver.run(job.output_as(&result.to_string(), OutputFormat::SequenceFile))?;
    let mut inside = 0;
    driver.sample(
        &driver.job("pi").input_at(&result, InputFormat::SequenceFile),
        1,
        1,
        |record| {
            inside = parse::<i64>(record.value)? as u128;
            Ok(())
        },
    )?;
    let (scale, total) = (10_u128.pow(DECIMALS), u128::from(total));
    let estimate = (4 * inside * scale + total / 2) / total;
    driver.print(&format!(
        "Estimated value of Pi is {}.{:020}",
        estimate / scale,
        estimate % scale
    ));
    Ok(())
}

/// The digits of `index` in `BASE`, mirrored about the point.
fn radical_inverse<const BASE: u64>(mut index: u64) -> f64 {
    let (mut mirrored, mut scale) = (0, 1);
    while index > 0 {
        (mirrored, scale, index) = (mirrored * BASE + index % BASE, scale * BASE, index / BASE);
    }
    mirrored as f64 / scale as f64
}

fn throw(_: Record, out: &mut Emitter<(), i64>) -> Result<()> {
    let mut inside = 0;
    for index in out.context().split().map_or(0..0, |split| split.range) {
        let (x, y) = (radical_inverse::<2>(index + 1) - 0.5, radical_inverse::<3>(index + 1) - 0.5);
        inside += i64::from(x * x + y * y <= 0.25);
        if index.is_multiple_of(1 << 16) {
            out.context().keep_alive()?;
        }
    }
    out.emit((), inside)
}
