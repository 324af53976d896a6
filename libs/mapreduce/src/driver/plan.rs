//! Cuts a job's input files into splits, and shares the splits among map tasks.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use howdah_config::Configuration;
use howdah_config::keys::mapreduce as keys;
use howdah_hdfs_client::{BlockLocation, FileSystem, FileSystems, Path};

use super::inputs::list_inputs;
use crate::formats::input::delimiter;
use crate::{Error, InputFormat, Job, Lines, Result, Split};

/// Below this, a task costs more to start than to run beside another.
const SMALLEST_TASK: u64 = 1 << 20;
/// Sorted in one buffer of the default size, and cheap to run again.
const LARGEST_SORTING_TASK: u64 = (128 << 20) + 4 * COST_OF_A_SPLIT;
/// The more that one table sees, the less is shuffled. This bounds what a failure costs.
const LARGEST_AGGREGATING_TASK: u64 = 2 << 30;
/// A mapper that gathers its input should not get more than a usual block of Hadoop's.
const LARGEST_JOINED_SPLIT: u64 = 128 << 20;
/// Opening a split costs about as much as reading this many bytes.
const COST_OF_A_SPLIT: u64 = 64 << 10;
const MAX_SPLITS: usize = 2_000_000;

/// A map task's input.
#[derive(Debug, Clone, Default)]
pub(crate) struct MapPlan {
    pub splits: Vec<Split>,
    /// The hosts that hold much of it, best first.
    pub hosts: Vec<String>,
}

/// How a job's splits may share tasks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sharing {
    /// Not at all, since each has a part file of its own.
    Never,
    /// With their neighbours, so that equal keys keep the order of the input.
    InOrder,
    /// With any, since values are folded.
    Freely,
}

pub(crate) fn plan(
    job: &Job,
    sharing: Sharing,
    parallelism: usize,
    file_systems: &FileSystems,
) -> Result<Vec<MapPlan>> {
    if job.inputs.is_empty() && job.generated.is_empty() {
        return Err(Error::invalid_job("The job has no input"));
    }
    let files = list_inputs(job, file_systems)?;
    let parallelism = parallelism.max(1) as u64;
    let configured_max = job.conf.find(keys::SPLIT_MAX_SIZE)?;
    let min_size = job.conf.get(keys::SPLIT_MIN_SIZE)?.max(1);
    // Where splits share tasks their size does not show in the output, so it is chosen to give
    // every slot an even part.
    let total: u64 = files.iter().map(|file| file.status.len).sum();
    let even = (sharing != Sharing::Never).then(|| (total / (8 * parallelism)).max(SMALLEST_TASK));
    let max_size = configured_max.or(even).unwrap_or(u64::MAX);

    let (mut shared, mut alone) = (Vec::new(), Vec::new());
    for file in &files {
        let (path, len) = (&file.status.path, file.status.len);
        let size = match file.status.block_size.max(1) {
            block if configured_max.is_some() => block.min(max_size),
            // An equal part of a block, so that no split straddles two.
            block => block / block.div_ceil(max_size).next_power_of_two(),
        };
        let ranges: Vec<_> = match file.format {
            _ if !file.format.can_split(path, &job.conf) => std::iter::once(0..len).collect(),
            InputFormat::NLines(lines) => {
                cut_by_lines(&*file_systems.get(path)?, path, lines, &job.conf)?
            }
            _ => cut(len, size.max(min_size)).take(MAX_SPLITS + 1).collect(),
        };
        let is_alone = sharing == Sharing::Never || matches!(file.format, InputFormat::NLines(_));
        let plans = if is_alone { &mut alone } else { &mut shared };
        plans.extend(ranges.into_iter().map(|range| MapPlan {
            hosts: hosts_at(&file.blocks, range.start.midpoint(range.end)),
            splits: vec![Split {
                path: path.clone(),
                range,
                format: file.format,
                mapper: file.mapper,
            }],
        }));
        if shared.len() + alone.len() > MAX_SPLITS {
            let key = keys::SPLIT_MIN_SIZE.name;
            return Err(Error::invalid_job(format!(
                "The input makes more than {MAX_SPLITS} splits. Raise {key}"
            )));
        }
    }
    if sharing == Sharing::Never {
        // Hadoop numbers its maps, and so these part files, from the largest split down.
        alone.sort_by_key(|plan| Reverse(hadoop_len(&plan.splits[0])));
    }
    let mut plans = share(shared, sharing, parallelism);
    if configured_max.is_none() {
        plans.iter_mut().for_each(|plan| plan.splits.dedup_by(rejoin));
    }
    plans.append(&mut alone);
    plans.extend(job.generated.iter().map(|range| {
        let range = range.start..range.end.max(range.start);
        let split = Split {
            path: Path::plain("generated"),
            range,
            format: InputFormat::Generated,
            mapper: 0,
        };
        MapPlan { splits: vec![split], hosts: Vec::new() }
    }));
    Ok(plans)
}

/// Extends `first` over `next` if that goes on in the same file. Each split costs the start of a
/// mapper, which may load a model, and in bzip2 the decoding of a block twice.
fn rejoin(next: &mut Split, first: &mut Split) -> bool {
    let goes_on = first.len() + next.len() <= LARGEST_JOINED_SPLIT
        && first.range.end == next.range.start
        && (&first.path, first.format, first.mapper) == (&next.path, next.format, next.mapper);
    if goes_on {
        first.range.end = next.range.end;
    }
    goes_on
}

/// Hadoop counts a file's first split of N lines one byte short.
fn hadoop_len(split: &Split) -> u64 {
    let is_short = matches!(split.format, InputFormat::NLines(_)) && split.range.start == 0;
    split.len().saturating_sub(is_short.into())
}

/// As in Hadoop, the last split may be a tenth larger than the rest, and an empty file has one.
fn cut(len: u64, size: u64) -> impl Iterator<Item = Range<u64>> {
    let from = move |start: u64| {
        start..if (len - start) as f64 / size as f64 > 1.1 { start + size } else { len }
    };
    std::iter::successors(Some(from(0)), move |last| (last.end < len).then(|| from(last.end)))
}

fn cut_by_lines(
    file_system: &dyn FileSystem,
    path: &Path,
    each: u64,
    conf: &Configuration,
) -> Result<Vec<Range<u64>>> {
    let mut lines =
        Lines::new(file_system.open(path)?, 1 << 28).delimited_by(delimiter(conf).as_deref());
    let mut ranges = Vec::new();
    while ranges.len() <= MAX_SPLITS {
        let start = lines.position();
        for _ in 0..each {
            if lines.next_line().map_err(|error| Error::reading(path, error))?.is_none() {
                break;
            }
        }
        if lines.position() == start {
            break;
        }
        ranges.push(start..lines.position());
    }
    Ok(ranges)
}

/// A replica's place in the network ends in the name of its machine, which its host name is not
/// when the DataNode is a pod.
fn hosts_at(blocks: &[BlockLocation], offset: u64) -> Vec<String> {
    let Some(block) = blocks[..blocks.partition_point(|block| block.offset <= offset)].last()
    else {
        return Vec::new();
    };
    let host = |(index, host): (usize, &String)| {
        let machine = block.racks.get(index).and_then(|place| place.rsplit('/').next());
        machine.filter(|name| !matches!(*name, "" | "default-rack")).unwrap_or(host).to_owned()
    };
    block.hosts.iter().enumerate().map(host).collect()
}

/// Joins plans of one split each into tasks of even size, in whole waves of `parallelism`.
fn share(mut plans: Vec<MapPlan>, sharing: Sharing, parallelism: u64) -> Vec<MapPlan> {
    let cost = |plan: &MapPlan| plan.splits[0].len() + COST_OF_A_SPLIT;
    let largest =
        if sharing == Sharing::Freely { LARGEST_AGGREGATING_TASK } else { LARGEST_SORTING_TASK };
    if sharing == Sharing::Freely {
        plans.sort_by(|a, b| a.hosts.iter().min().cmp(&b.hosts.iter().min()));
    }
    let total: u64 = plans.iter().map(cost).sum();
    let count =
        total.div_ceil(largest).next_multiple_of(parallelism).min(total / SMALLEST_TASK).max(1);
    let mut tasks = BTreeMap::<u128, Vec<MapPlan>>::new();
    let mut before = 0;
    for plan in plans {
        let middle = before + cost(&plan) / 2;
        before += cost(&plan);
        tasks
            .entry(u128::from(middle) * u128::from(count) / u128::from(total))
            .or_default()
            .push(plan);
    }
    tasks.into_values().map(join).collect()
}

fn join(plans: Vec<MapPlan>) -> MapPlan {
    let mut held = BTreeMap::<String, u64>::new();
    let mut splits = Vec::new();
    for mut plan in plans {
        plan.hosts
            .into_iter()
            .for_each(|host| *held.entry(host).or_default() += plan.splits[0].len());
        splits.append(&mut plan.splits);
    }
    let total: u64 = splits.iter().map(Split::len).sum();
    let mut hosts: Vec<_> = held.into_iter().filter(|(_, bytes)| 2 * bytes >= total).collect();
    hosts.sort_by_key(|(_, bytes)| Reverse(*bytes));
    MapPlan { splits, hosts: hosts.into_iter().map(|(host, _)| host).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blocks_on(hosts: &[&str], len: u64) -> Vec<MapPlan> {
        let plan = |(index, host): (u64, &&str)| {
            let range = index * len..(index + 1) * len;
            let split =
                Split { path: Path::plain("f"), range, format: InputFormat::Text, mapper: 0 };
            MapPlan { splits: vec![split], hosts: vec![host.to_string()] }
        };
        (0..).zip(hosts).map(plan).collect()
    }

    #[test]
    fn the_last_split_may_be_a_little_larger() {
        assert_eq!(cut(210, 100).collect::<Vec<_>>(), [0..100, 100..210]);
        assert_eq!(cut(211, 100).collect::<Vec<_>>(), [0..100, 100..200, 200..211]);
        assert_eq!(cut(0, 100).count(), 1);
    }

    #[test]
    fn a_folding_job_gets_one_task_for_each_slot_beside_its_data() {
        let tasks =
            share(blocks_on(&["a", "b", "b", "a", "a", "b"], 128 << 20), Sharing::Freely, 2);
        let shape: Vec<_> =
            tasks.iter().map(|task| (task.hosts.join(","), task.splits.len())).collect();
        assert_eq!(shape, [("a".into(), 3), ("b".into(), 3)]);
    }

    #[test]
    fn a_sorting_job_keeps_its_splits_in_order() {
        let tasks = share(blocks_on(&["b", "a", "b", "a"], 64 << 20), Sharing::InOrder, 2);
        assert_eq!(tasks.len(), 2);
        assert!(
            tasks.iter().flat_map(|task| &task.splits).map(|split| split.range.start).is_sorted()
        );
    }

    #[test]
    fn only_neighbours_in_one_file_are_joined_again_and_only_up_to_a_block() {
        let split = |(name, range)| Split {
            path: Path::plain(name),
            range,
            format: InputFormat::Text,
            mapper: 0,
        };
        let apart = [("a", 3..4), ("b", 4..5), ("b", 5..5 + LARGEST_JOINED_SPLIT)].map(split);
        let mut splits = [&[("a", 0..1), ("a", 1..2)].map(split)[..], &apart].concat();
        splits.dedup_by(rejoin);
        assert_eq!(splits, [&[split(("a", 0..2))][..], &apart].concat());
    }

    #[test]
    fn a_few_small_files_share_one_task() {
        assert_eq!(share(blocks_on(&["a"; 10], 100), Sharing::InOrder, 8).len(), 1);
    }
}
