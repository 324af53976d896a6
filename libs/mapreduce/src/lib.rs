//! The MapReduce SDK and engine. It is synchronous, and runs each task on one plain thread.
//!
//! ```
//! use howdah_mapreduce::{Configuration, Emitter, Pipeline, Record, Result, Text, words};
//!
//! fn split(line: Record, out: &mut Emitter<Text, i64>) -> Result<()> {
//!     words(line.value).try_for_each(|word| out.emit(word, 1))
//! }
//!
//! let word_count = Pipeline::map(split).fold(|a, b| a + b);
//! let output = word_count.run_in_memory(&["to be or not to be"], &Configuration::new())?;
//! assert_eq!(output.text(), "be\t2\nnot\t1\nor\t1\nto\t2\n");
//! # Result::<()>::Ok(())
//! ```
//!
//! - `sdk` and `datum` are what a job's author uses. A [`Program`] names its [`Pipeline`]s, and
//!   its `main` runs each as a [`Job`].
//! - `driver` plans, schedules and commits those jobs on an [`Executor`].
//! - `task` runs one attempt in a worker: through `formats` at the ends, and `shuffle` in between.
//! - `standalone` is the executor whose workers are threads of this process.

mod console;
mod counters;
mod datum;
mod driver;
mod error;
mod formats;
mod sdk;
mod shuffle;
mod standalone;
mod task;

pub use console::{Console, Terminal};
pub use counters::{Counter, Counters};
pub use datum::{Bytes, Composite, Datum, Descending, Place, Text};
pub use driver::executor::{
    AttemptReport, Demand, Event, Executor, JobState, JobStatus, PhaseStatus, Worker, WorkerId,
};
pub use driver::{Driver, RunId, run_program};
pub use error::{Error, ErrorKind, Result};
pub use formats::input::{InputFormat, Split};
pub use formats::lines::Lines;
pub use formats::output::OutputFormat;
pub use formats::readable::read_as_text;
pub use howdah_config::keys::mapreduce as keys;
pub use howdah_config::keys::submission::SIDE_FILES;
pub use howdah_config::{Configuration, Key};
pub use howdah_hdfs_client::{CreateOptions, FileStatus, FileSystem, Path, RenameMode};
pub use sdk::context::Context;
pub use sdk::emitter::Emitter;
pub use sdk::in_memory::MemoryOutput;
pub use sdk::job::Job;
pub use sdk::mapper::{Mapper, Record, parse};
pub use sdk::pipeline::{Mapped, Pipeline, hash_partition};
pub use sdk::program::{BuildPipeline, Invocation, Main, Program, Registry};
pub use sdk::reducer::{Reducer, Values};
pub use sdk::tokens::{Tokens, tokens, words};
pub use shuffle::fetch::{Fetcher, MapLocation, MapOutput};
pub use standalone::run_standalone;
pub use task::control::TaskControl;
pub use task::runner::{TaskEnvironment, TaskRunner};
pub use task::spec::{
    AttemptId, Remedy, TaskFailure, TaskId, TaskKind, TaskOutput, TaskProgress, TaskSpec,
};
