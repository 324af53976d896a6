//! Reading some of a job's input in the driver, to choose its partitions by.

use super::Driver;
use super::plan::{self, Sharing};
use crate::formats::input::RecordReader;
use crate::task::spec::JobSpec;
use crate::{AttemptId, Context, Error, Job, OutputFormat, Record, Result, TaskId, TaskKind};

const SAMPLE_MEMORY: usize = 1 << 30;

impl Driver<'_> {
    /// Up to `count` records from the starts of up to `splits` evenly spaced splits of `job`'s input.
    pub fn sample(
        &self,
        job: &Job,
        count: usize,
        splits: usize,
        mut each: impl FnMut(Record) -> Result<()>,
    ) -> Result<()> {
        let plans = plan::plan(job, Sharing::Never, 1, &self.file_systems)?;
        let mut all: Vec<_> = plans.into_iter().flat_map(|plan| plan.splits).collect();
        all.sort_by_cached_key(|split| (split.path.to_string(), split.range.start));
        let chosen = splits.min(all.len()).max(1);
        let spec =
            JobSpec::new(self.program.name(), &job.pipeline, job.conf.clone(), OutputFormat::Text)?;
        let attempt = AttemptId {
            driver: 0,
            job: 0,
            task: TaskId { kind: TaskKind::Map, index: 0 },
            number: 0,
        };
        let (control, scratch) = Default::default();
        let context = Context::new(
            spec.into(),
            attempt,
            control,
            self.file_systems.clone(),
            scratch,
            SAMPLE_MEMORY,
        )?;
        for split in all.iter().step_by((all.len() / chosen).max(1)).take(chosen) {
            let mut reader = RecordReader::open(split, &context)?;
            for _ in 0..(count / chosen).max(1) {
                let Some(record) =
                    reader.next_record().map_err(|error| Error::reading(&split.path, error))?
                else {
                    break;
                };
                each(record).map_err(|error| error.at(&split.path, record.offset))?;
            }
        }
        Ok(())
    }
}
