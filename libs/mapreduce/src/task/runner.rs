//! Runs attempts, each on the thread that calls.

use std::fs::{self, File};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use howdah_config::Configuration;
use howdah_hadoop_wire::shuffle::{DATA_FILE, INDEX_FILE, IndexRecord, encode_index};
use howdah_hdfs_client::FileSystems;
use parking_lot::Mutex;

use super::spec::Work;
use crate::formats::input::RecordReader;
use crate::shuffle::fetch::fetch_all;
use crate::shuffle::merge::Merge;
use crate::shuffle::sort::SortBuffer;
use crate::{
    Context, Counter, Error, Fetcher, Pipeline, Registry, Result, Split, TaskControl, TaskFailure,
    TaskOutput, TaskSpec,
};

/// What a worker lends to one attempt.
pub struct TaskEnvironment<'a> {
    /// A map leaves `file.out` and `file.out.index` in a directory here, named for the attempt.
    pub output_root: &'a Path,
    /// The attempt makes a directory here for its spills, and removes it.
    pub scratch: &'a Path,
    /// How many bytes of memory the attempt may use.
    pub memory: usize,
    /// How a reduce reaches map output.
    pub fetcher: &'a dyn Fetcher,
    /// How the worker watches and stops the attempt.
    pub control: &'a TaskControl,
}

/// A worker's engine. It keeps its connections to file systems from task to task.
#[derive(Clone)]
pub struct TaskRunner {
    registry: Registry,
    file_systems: FileSystems,
    /// Faulting in a fresh buffer's pages costs as much as sorting it. Every attempt takes one
    /// from here, if only to free it, so these never add to what the running attempts may use.
    sort_buffers: Arc<Mutex<Vec<SortBuffer>>>,
}

impl TaskRunner {
    /// A runner for the programs in `registry`, which opens file systems with `conf`.
    pub fn new(registry: Registry, conf: Configuration) -> Self {
        Self { registry, file_systems: FileSystems::new(&conf), sort_buffers: Arc::default() }
    }

    /// Runs one attempt to its end. A panic in the program is a failure like any other.
    pub fn run(
        &self,
        spec: &TaskSpec,
        environment: &TaskEnvironment,
    ) -> Result<TaskOutput, TaskFailure> {
        let name = spec.attempt.to_string();
        let (output, scratch) =
            (environment.output_root.join(&name), environment.scratch.join(format!("{name}.tmp")));
        let result = catching(|| self.attempt(spec, environment, &output, &scratch));
        // What cannot be removed now goes with the application's directory.
        let _ = fs::remove_dir_all(scratch);
        if result.is_err() {
            let _ = fs::remove_dir_all(output);
        }
        Ok(result?)
    }

    fn attempt(
        &self,
        spec: &TaskSpec,
        environment: &TaskEnvironment,
        output: &Path,
        scratch: &Path,
    ) -> Result<TaskOutput> {
        let (job, control) = (&spec.job, environment.control);
        let pipeline = self.registry.get(&job.program)?.pipeline(&job.pipeline, &job.conf)?;
        let file_systems = self.file_systems.clone();
        let context = Context::new(
            job.clone(),
            spec.attempt,
            control.clone(),
            file_systems,
            scratch.into(),
            environment.memory,
        )?;
        let sorts = matches!(spec.work, Work::Map(_)) && job.reducers > 0;
        let spare = self.sort_buffers.lock().pop();
        context.sort_buffer.set(spare.filter(|_| sorts));
        let (mut segments, mut shuffle_time) = (Vec::new(), Duration::ZERO);
        match &spec.work {
            Work::Map(splits) => {
                control.set_total(splits.iter().map(Split::len).sum());
                segments = map(&pipeline, splits, output, &context)?;
                self.sort_buffers.lock().extend(context.sort_buffer.take());
            }
            Work::Reduce { maps, records } => {
                control.set_total(*records);
                let (memory, start) = (context.sort_memory(), Instant::now());
                let fetched =
                    fetch_all(maps, environment.fetcher, memory as u64 / 4 * 3, &context)?;
                shuffle_time = start.elapsed();
                context.bump(Counter::MERGED_MAP_OUTPUTS, fetched.len() as u64);
                (pipeline.reduce)(&mut Merge::new(fetched, memory / 4, &context)?, &context)?;
            }
        }
        let files = context.finish()?.into_keys().collect();
        let (counters, largest_block) = (control.progress().counters, context.largest_block.get());
        Ok(TaskOutput { counters, shuffle_time, files, segments, largest_block })
    }
}

/// Returns the sizes of the segments.
fn map(
    pipeline: &Pipeline,
    splits: &[Split],
    directory: &Path,
    context: &Context,
) -> Result<Vec<u64>> {
    let open = |split: &Split| RecordReader::open(split, context);
    if context.reducers() == 0 {
        return pipeline.map.to_output(splits, &open, context).map(|()| Vec::new());
    }
    let failed = |error| Error::io(directory.display(), error);
    fs::create_dir_all(directory).map_err(failed)?;
    let mut data = File::create(directory.join(DATA_FILE)).map_err(failed)?;
    let index: Vec<_> = (pipeline.map.to_shuffle(splits, &open, &mut data, context)?.into_iter())
        .map(|range| IndexRecord {
            offset: range.start,
            raw_len: range.end - range.start,
            stored_len: range.end - range.start,
        })
        .collect();
    fs::write(directory.join(INDEX_FILE), encode_index(&index)).map_err(failed)?;
    let sizes: Vec<_> = index.iter().map(|record| record.stored_len).collect();
    context.bump(Counter::MAP_OUTPUT_MATERIALIZED_BYTES, sizes.iter().sum());
    context.bump(Counter::FILE_BYTES_WRITTEN, sizes.iter().sum());
    Ok(sizes)
}

/// Turns a panic in a program's code into an error.
pub(crate) fn catching<T>(run: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|payload| {
        let message = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        Err(Error::program(format!("The program panicked: {}", message.unwrap_or("no message"))))
    })
}
