//! Partitions keys by range, so that the part files, one after another, are in order.

use howdah_mapreduce::{Driver, Error, Job, Record, Result};

/// The least key of each partition but the first, in hexadecimal, from a sample of the input.
pub(crate) fn choose_bounds(
    driver: &Driver,
    job: &Job,
    reducers: u32,
    (count, splits): (usize, usize),
    key_of: for<'a> fn(Record<'a>) -> &'a [u8],
) -> Result<Vec<String>> {
    let mut keys = Vec::new();
    if reducers > 1 {
        driver.sample(job, count, splits, |record| {
            keys.push(key_of(record).to_vec());
            Ok(())
        })?;
    }
    keys.sort_unstable();
    let step = keys.len() as f32 / reducers as f32;
    Ok((1..reducers)
        .filter_map(|partition| keys.get((step * partition as f32).round() as usize))
        .map(hex::encode)
        .collect())
}

pub(crate) fn partitioner(bounds: &[String]) -> Result<impl Fn(&[u8], u32) -> u32 + use<>> {
    let bounds: Vec<_> =
        bounds.iter().map(hex::decode).collect::<Result<_, _>>().map_err(Error::invalid_job)?;
    Ok(move |key: &[u8], _| bounds.partition_point(|bound| **bound <= *key) as u32)
}
