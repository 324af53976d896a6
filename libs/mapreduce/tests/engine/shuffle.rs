//! Results do not depend on how little memory there is.

use std::collections::BTreeMap;

use howdah_mapreduce::{
    BuildPipeline, Counter, Datum, Emitter, Pipeline, Record, Result, Text, Values, hash_partition,
    keys,
};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::workspace::Workspace;

const REDUCERS: u32 = 3;

/// A workspace with random lines, some short enough for the table's slots and some not, and tasks
/// of 1 MiB. Also the offsets of each distinct line, in the order of the output.
fn starved() -> (Workspace, BTreeMap<(u32, String), Vec<usize>>) {
    let (mut random, mut text, mut offsets) =
        (StdRng::seed_from_u64(1), String::new(), BTreeMap::<_, Vec<_>>::new());
    for _ in 0..200_000 {
        let number = random.random_range(0..30_000) >> random.random_range(0..4);
        let line = format!("{}{number}", "k".repeat(number % 23));
        offsets
            .entry((hash_partition(Text::hash_code(line.as_bytes()), REDUCERS), line.clone()))
            .or_default()
            .push(text.len());
        text += &(line + "\n");
    }
    let mut workspace = Workspace::new();
    workspace.write("in", text);
    workspace
        .conf
        .set(keys::REDUCES, REDUCERS)
        .set("mapreduce.map.memory.mb", 1)
        .set("mapreduce.reduce.memory.mb", 1);
    (workspace, offsets)
}

fn one(line: Record, out: &mut Emitter<Text, i64>) -> Result<()> {
    out.emit(line.value, 1)
}

fn sum(key: &[u8], counts: &mut Values<Text, i64>, out: &mut Emitter<Text, i64>) -> Result<()> {
    out.emit(key, counts.fold(0, |total, count| total + count)?)
}

#[test]
fn folding_combining_and_neither_count_alike() {
    let (mut workspace, offsets) = starved();
    let expected: String =
        offsets.iter().map(|((_, line), at)| format!("{line}\t{}\n", at.len())).collect();
    let pipelines: [BuildPipeline; 3] = [
        |_| Ok(Pipeline::map(one).fold(|a, b| a + b)),
        |_| Ok(Pipeline::map(one).combine(sum).reduce(sum)),
        |_| Ok(Pipeline::map(one).reduce(sum)),
    ];
    for pipeline in pipelines {
        assert!(workspace.run(pipeline, "in") == expected);
        assert_eq!(workspace.total(Counter::MAP_OUTPUT_RECORDS), 200_000);
        assert_eq!(workspace.total(Counter::REDUCE_INPUT_GROUPS), offsets.len() as i64);
        assert!(
            workspace.total(Counter::SPILLED_RECORDS)
                > workspace.total(Counter::REDUCE_INPUT_RECORDS)
        );
    }
}

#[test]
fn equal_keys_keep_the_order_of_the_input_through_spills_and_merges_in_several_passes() {
    let (mut workspace, offsets) = starved();
    workspace.conf.set(keys::COMPRESS_MAP_OUTPUT, true);
    let lines = offsets
        .iter()
        .flat_map(|((_, line), at)| at.iter().map(move |offset| format!("{line}\t{offset}\n")));
    let offset = |_: &_| {
        Ok(Pipeline::map(|line: Record, out: &mut Emitter<Text, i64>| {
            out.emit(line.value, line.offset as i64)
        })
        .sorted())
    };
    assert!(workspace.run(offset, "in") == lines.collect::<String>());
    assert_eq!(workspace.total(Counter::TOTAL_LAUNCHED_MAPS), 3);
}

#[test]
fn a_reduce_merges_fewer_maps_at_once_when_their_records_are_large() {
    fn inflate(line: Record, out: &mut Emitter<(), Text>) -> Result<()> {
        out.emit((), &line.value.repeat(line.value.len() * 1000))
    }
    fn first((): (), values: &mut Values<(), Text>, out: &mut Emitter<(), Text>) -> Result<()> {
        while let Some(value) = values.next_value()? {
            out.emit((), &value[..1])?;
        }
        Ok(())
    }
    // The merge has 2.5 MiB, for eight records of 1 kB or of 900 kB.
    for (letters, is_one_pass) in [(1, true), (30, false)] {
        let (mut workspace, names) = (Workspace::new(), ["a", "b", "c", "d", "e", "f", "g", "h"]);
        workspace.write("in", names.map(|name| name.repeat(letters) + "\n").concat());
        workspace.conf.set(keys::INPUT_FORMAT, "NLineInputFormat");
        workspace.conf.set("mapreduce.reduce.memory.mb", 16);
        let output = workspace.run(|_| Ok(Pipeline::map(inflate).reduce(first)), "in");
        assert_eq!(output, names.join("\n") + "\n");
        assert_eq!(workspace.total(Counter::SPILLED_RECORDS) == 8, is_one_pass);
    }
}

#[test]
fn one_key_with_more_values_than_memory_streams_through() {
    let (mut workspace, _) = starved();
    fn count((): (), lines: &mut Values<(), Text>, out: &mut Emitter<(), i64>) -> Result<()> {
        out.emit((), lines.fold(0, |count, _| count + 1)?)
    }
    let all = |_: &_| {
        Ok(Pipeline::map(|line: Record, out: &mut Emitter<(), Text>| out.emit((), line.value))
            .reduce(count))
    };
    assert_eq!(workspace.run(all, "in"), "200000\n");
}
