//! Counters, under Hadoop's names and in its printed form.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

const FILE_SYSTEM: &str = "org.apache.hadoop.mapreduce.FileSystemCounter";
const JOB: &str = "org.apache.hadoop.mapreduce.JobCounter";
const TASK: &str = "org.apache.hadoop.mapreduce.TaskCounter";
const INPUT: &str = "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter";
const OUTPUT: &str = "org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter";

/// The engine's groups in the order in which they print. Scripts match the trailing spaces too.
const GROUPS: [(&str, &str); 5] = [
    (FILE_SYSTEM, "File System Counters"),
    (JOB, "Job Counters "),
    (TASK, "Map-Reduce Framework"),
    (INPUT, "File Input Format Counters "),
    (OUTPUT, "File Output Format Counters "),
];

/// One of the counters that the engine keeps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Counter {
    /// The Java class that names the group.
    pub group: &'static str,
    /// The name within the group.
    pub name: &'static str,
    /// What is printed for it.
    pub label: &'static str,
}

macro_rules! counters {
    ($($group:ident { $($name:ident $label:literal,)* })*) => {
        impl Counter {
            $($(
                #[doc = $label]
                pub const $name: Self = Self { group: $group, name: stringify!($name), label: $label };
            )*)*
            const ALL: &[Self] = &[$($(Self::$name,)*)*];
        }
    };
}

counters! {
    FILE_SYSTEM {
        FILE_BYTES_READ "FILE: Number of bytes read",
        FILE_BYTES_WRITTEN "FILE: Number of bytes written",
        HDFS_BYTES_READ "HDFS: Number of bytes read",
        HDFS_BYTES_WRITTEN "HDFS: Number of bytes written",
    }
    JOB {
        NUM_FAILED_MAPS "Failed map tasks",
        NUM_FAILED_REDUCES "Failed reduce tasks",
        NUM_KILLED_MAPS "Killed map tasks",
        NUM_KILLED_REDUCES "Killed reduce tasks",
        TOTAL_LAUNCHED_MAPS "Launched map tasks",
        TOTAL_LAUNCHED_REDUCES "Launched reduce tasks",
        OTHER_LOCAL_MAPS "Other local map tasks",
        DATA_LOCAL_MAPS "Data-local map tasks",
        MILLIS_MAPS "Total time spent by all map tasks (ms)",
        MILLIS_REDUCES "Total time spent by all reduce tasks (ms)",
    }
    TASK {
        MAP_INPUT_RECORDS "Map input records",
        MAP_OUTPUT_RECORDS "Map output records",
        MAP_OUTPUT_BYTES "Map output bytes",
        MAP_OUTPUT_MATERIALIZED_BYTES "Map output materialized bytes",
        COMBINE_INPUT_RECORDS "Combine input records",
        COMBINE_OUTPUT_RECORDS "Combine output records",
        REDUCE_INPUT_GROUPS "Reduce input groups",
        REDUCE_SHUFFLE_BYTES "Reduce shuffle bytes",
        REDUCE_INPUT_RECORDS "Reduce input records",
        REDUCE_OUTPUT_RECORDS "Reduce output records",
        SPILLED_RECORDS "Spilled Records",
        SHUFFLED_MAPS "Shuffled Maps ",
        FAILED_SHUFFLE "Failed Shuffles",
        MERGED_MAP_OUTPUTS "Merged Map outputs",
    }
    INPUT { BYTES_READ "Bytes Read", }
    OUTPUT { BYTES_WRITTEN "Bytes Written", }
}

/// Named totals, in named groups.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counters(BTreeMap<String, BTreeMap<String, i64>>);

impl Counters {
    /// Adds `amount` to a counter, which starts at zero.
    pub fn add(&mut self, group: &str, name: &str, amount: i64) {
        match self.0.get_mut(group).and_then(|group| group.get_mut(name)) {
            Some(total) => *total = total.wrapping_add(amount),
            None => _ = self.0.entry(group.into()).or_default().insert(name.into(), amount),
        }
    }

    /// A counter's total, which is zero if nothing was added to it.
    pub fn get(&self, group: &str, name: &str) -> i64 {
        self.0.get(group).and_then(|group| group.get(name)).copied().unwrap_or(0)
    }

    /// The total of one of the engine's counters.
    pub fn total(&self, counter: Counter) -> i64 {
        self.get(counter.group, counter.name)
    }

    /// Adds all of `other`'s totals.
    pub fn merge(&mut self, other: &Self) {
        other.iter().for_each(|(group, name, total)| self.add(group, name, total));
    }

    /// Each counter's group, name and total.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str, i64)> {
        self.0.iter().flat_map(|(group, counters)| {
            counters.iter().map(move |(name, total)| (group.as_str(), name.as_str(), *total))
        })
    }

    /// Each counter's printed group, printed name and total, in the order in which Hadoop prints.
    pub fn labelled(&self) -> Vec<(&str, &str, i64)> {
        let builtin = |&counter: &Counter| {
            let total = *self.0.get(counter.group)?.get(counter.name)?;
            let (_, group) = GROUPS.iter().find(|(name, _)| *name == counter.group)?;
            Some((*group, counter.label, total))
        };
        let is_own = |&(group, name, _): &(&str, &str, i64)| {
            !Counter::ALL.iter().any(|known| (known.group, known.name) == (group, name))
        };
        let (framework, formats) = Counter::ALL.split_at(Counter::ALL.len() - 2);
        let framework = framework.iter().filter_map(builtin);
        framework
            .chain(self.iter().filter(is_own))
            .chain(formats.iter().filter_map(builtin))
            .collect()
    }

    pub(crate) fn bump(&mut self, counter: Counter, amount: u64) {
        self.add(counter.group, counter.name, amount as i64);
    }

    /// How many counters there are, apart from the engine's.
    pub(crate) fn own_len(&self) -> usize {
        let own = self.0.iter().filter(|(group, _)| GROUPS.iter().all(|(name, _)| name != group));
        own.map(|(_, counters)| counters.len()).sum()
    }
}

impl fmt::Display for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counters = self.labelled();
        write!(f, "Counters: {}", counters.len())?;
        for group in counters.chunk_by(|a, b| a.0 == b.0) {
            write!(f, "\n\t{}", group[0].0)?;
            group.iter().try_for_each(|(_, name, total)| write!(f, "\n\t\t{name}={total}"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counters_print_as_hadoops_do() {
        let mut counters = Counters::default();
        counters.bump(Counter::BYTES_READ, 14);
        counters.add("Quality", "Missing", 1);
        counters.bump(Counter::COMBINE_INPUT_RECORDS, 3);
        counters.bump(Counter::MAP_INPUT_RECORDS, 1);
        counters.merge(&counters.clone());
        assert_eq!(
            counters.to_string(),
            "Counters: 4\n\tMap-Reduce Framework\n\t\tMap input records=2\n\t\tCombine input records=6\
             \n\tQuality\n\t\tMissing=2\n\tFile Input Format Counters \n\t\tBytes Read=28"
        );
    }
}
