//! Sorts the benchmark's records into part files that are in order, one after another.

use howdah_mapreduce::{
    Configuration, Driver, OutputFormat, Pipeline, Program, Result, Text, keys,
};

use super::FORMAT;
use crate::sort::pair;
use crate::{settings, total_order};

const SAMPLED_SPLITS: usize = 10;

pub(crate) fn program() -> Program {
    Program::new("terasort", "Sorts what teragen wrote", pipeline).with_main("<in> <out>", main)
}

fn main(driver: &mut Driver, args: &[String]) -> Result<()> {
    let [input, output] = args else { return Err(driver.usage_error()) };
    let conf = driver.conf();
    let job = driver.job("terasort").input_as(input, FORMAT).output_as(output, OutputFormat::Raw);
    let job = job.replication(conf.get(keys::TERASORT_REPLICATION)?);
    let sample = (conf.get(keys::TERASORT_SAMPLE)?, SAMPLED_SPLITS);
    let bounds =
        total_order::choose_bounds(driver, &job, conf.get(keys::REDUCES)?, sample, |record| {
            record.key
        })?;
    driver.run(settings::store(job, &bounds)?).map(drop)
}

fn pipeline(conf: &Configuration) -> Result<Pipeline> {
    let partitioner = total_order::partitioner(&settings::load::<Vec<String>>(conf)?)?;
    Ok(Pipeline::map(pair::<Text, Text>).partition_by(partitioner).sorted())
}
