//! The messages between a driver and its workers.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use howdah_config::Configuration;
use howdah_config::keys::mapreduce as keys;
use howdah_hdfs_client::Path;
use serde::{Deserialize, Serialize};

use crate::formats::output::OutputSettings;
use crate::shuffle::sort::MAX_PARTITIONS;
use crate::{Counters, Error, ErrorKind, MapLocation, OutputFormat, Result, Split};

/// The two phases of a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TaskKind {
    /// Reads splits.
    Map,
    /// Reads one partition of every map's output.
    Reduce,
}

/// A task within its job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TaskId {
    /// Its phase.
    pub kind: TaskKind,
    /// Its number within the phase, from 0.
    pub index: u32,
}

/// One attempt at a task. It prints in Hadoop's shape, and is unique within a run of a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AttemptId {
    /// The attempt of the driver that launched it, from 1.
    pub driver: u32,
    /// The job's place in its chain, from 1.
    pub job: u32,
    /// The task.
    pub task: TaskId,
    /// How many attempts at the task came before.
    pub number: u32,
}

impl fmt::Display for AttemptId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { driver, job, task: TaskId { kind, index }, number } = self;
        let kind = if *kind == TaskKind::Map { 'm' } else { 'r' };
        write!(f, "attempt_{driver}_{job:04}_{kind}_{index:06}_{number}")
    }
}

/// What all the tasks of a job need to know.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct JobSpec {
    pub program: String,
    pub pipeline: String,
    pub conf: Configuration,
    pub reducers: u32,
    pub output_format: OutputFormat,
    pub plain_part_names: bool,
    pub lazy_output: bool,
    pub replication: Option<u16>,
    /// Where attempts write. Without it, output stays in memory.
    pub staging: Option<Path>,
}

impl JobSpec {
    /// Also checks the settings that tasks read, so that a mistake fails before any of them starts.
    pub fn new(
        program: &str,
        pipeline: &str,
        conf: Configuration,
        output_format: OutputFormat,
    ) -> Result<Self> {
        OutputSettings::new(output_format, &conf)?;
        conf.find(keys::SORT_MB)?;
        conf.get(keys::COMPRESS_MAP_OUTPUT)?;
        let reducers = conf.get(keys::REDUCES)?;
        const MAX_REDUCERS: u32 = 100_000;
        const { assert!(MAX_REDUCERS <= MAX_PARTITIONS) };
        if reducers > MAX_REDUCERS {
            return Err(Error::invalid_job(format!(
                "A job may have at most {MAX_REDUCERS} reducers, not {reducers}"
            )));
        }
        Ok(Self {
            program: program.into(),
            pipeline: pipeline.into(),
            reducers,
            output_format,
            plain_part_names: false,
            lazy_output: conf.get(keys::LAZY_OUTPUT)?,
            replication: None,
            staging: None,
            conf,
        })
    }
}

/// All that a worker needs to run one attempt.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TaskSpec {
    /// Which attempt it is.
    pub attempt: AttemptId,
    pub(crate) job: Arc<JobSpec>,
    pub(crate) work: Work,
}

impl TaskSpec {
    /// The job's configuration.
    pub fn conf(&self) -> &Configuration {
        &self.job.conf
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Work {
    Map(Vec<Split>),
    /// The maps that have records for this partition, and about how many records.
    Reduce {
        maps: Vec<MapShare>,
        records: u64,
    },
}

/// What one map has for one reduce.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct MapShare {
    pub location: MapLocation,
    pub bytes: u64,
    pub largest_block: usize,
}

/// How far a running attempt has come.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskProgress {
    /// From 0 to 1.
    pub fraction: f32,
    /// Changes whenever the task does anything. An attempt whose pulse stops is timed out.
    pub pulse: u64,
    /// What the task last said about itself.
    pub status: String,
    /// Its counters so far.
    pub counters: Counters,
}

/// What a successful attempt leaves.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskOutput {
    /// Its counters.
    pub counters: Counters,
    /// How long a reduce took to fetch its input.
    pub shuffle_time: Duration,
    /// The names of the files that it has for the job's output.
    pub(crate) files: Vec<String>,
    /// The size of each of a map's segments.
    pub(crate) segments: Vec<u64>,
    /// The most memory that reading one of them takes.
    pub(crate) largest_block: usize,
}

/// Why an attempt failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskFailure {
    /// The cause, for the user.
    pub message: String,
    /// What can be done about it.
    pub remedy: Remedy,
}

/// What the driver does about a failed attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Remedy {
    /// Try the task again, up to its limit.
    Retry,
    /// Fail the job, since another attempt would end the same way.
    GiveUp,
    /// Run this map again, and then the reduce that could not read it.
    RerunMap(AttemptId),
}

impl TaskFailure {
    /// A failure that another attempt might not have.
    pub fn retry(message: impl Into<String>) -> Self {
        Self { message: message.into(), remedy: Remedy::Retry }
    }
}

impl From<Error> for TaskFailure {
    fn from(error: Error) -> Self {
        let remedy = match error.kind() {
            ErrorKind::Fetch { map, .. } => Remedy::RerunMap(*map),
            ErrorKind::Io(_) | ErrorKind::Program(_) | ErrorKind::Killed(_) => Remedy::Retry,
            _ => Remedy::GiveUp,
        };
        Self { message: error.to_string(), remedy }
    }
}
