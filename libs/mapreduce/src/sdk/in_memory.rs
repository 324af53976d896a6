//! Runs a pipeline on strings, for unit tests.

use std::collections::BTreeMap;
use std::sync::Arc;

use howdah_config::Configuration;
use howdah_hdfs_client::{FileSystems, Path};

use crate::formats::input::RecordReader;
use crate::shuffle::merge::Merge;
use crate::shuffle::segment::{Segment, Store};
use crate::task::spec::JobSpec;
use crate::{
    AttemptId, Context, Counters, InputFormat, OutputFormat, Pipeline, Result, Split, TaskControl,
    TaskId, TaskKind,
};

const MEMORY: usize = 1 << 30;

/// What [`Pipeline::run_in_memory`] gives.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct MemoryOutput {
    /// The text of each output file, by name.
    pub files: BTreeMap<String, String>,
    /// The job's counters.
    pub counters: Counters,
}

impl MemoryOutput {
    /// The part files, one after another.
    pub fn text(&self) -> String {
        self.files
            .iter()
            .filter(|(name, _)| name.starts_with("part-"))
            .map(|(_, text)| text.as_str())
            .collect()
    }
}

impl Pipeline {
    /// Runs the pipeline through the real sort and merge, with `inputs[i]` as the text for mapper
    /// `i`. `conf` gives the number of reducers, and is what the tasks see.
    pub fn run_in_memory(&self, inputs: &[&str], conf: &Configuration) -> Result<MemoryOutput> {
        let job = Arc::new(JobSpec::new("memory", "memory", conf.clone(), OutputFormat::Text)?);
        let (control, scratch) = (TaskControl::default(), tempfile::tempdir()?);
        let context = |kind, index| {
            let attempt = AttemptId { driver: 1, job: 1, task: TaskId { kind, index }, number: 0 };
            let scratch = scratch.path().join(attempt.to_string());
            Context::new(
                job.clone(),
                attempt,
                control.clone(),
                FileSystems::new(conf),
                scratch,
                MEMORY,
            )
        };
        let format = InputFormat::configured(conf)?;
        let split = |(mapper, text): (usize, &&str)| Split {
            path: Path::plain(&format!("input{mapper}")),
            range: 0..text.len() as u64,
            format,
            mapper,
        };
        let splits: Vec<_> = inputs.iter().enumerate().map(split).collect();
        let open = |split: &Split| {
            Ok(RecordReader::of_text(inputs[split.mapper].as_bytes(), format, conf))
        };

        let (map, mut shuffled) = (context(TaskKind::Map, 0)?, Vec::new());
        let segments = match job.reducers {
            0 => self.map.to_output(&splits, &open, &map).map(|()| Vec::new())?,
            _ => self.map.to_shuffle(&splits, &open, &mut shuffled, &map)?,
        };
        let mut files = map.finish()?;
        for (range, partition) in segments.into_iter().zip(0..) {
            let reduce = context(TaskKind::Reduce, partition)?;
            let store = Store::Memory(shuffled[range.start as usize..range.end as usize].to_vec());
            let segment =
                (!range.is_empty()).then_some(Segment { store, map: None, largest_block: 0 });
            (self.reduce)(
                &mut Merge::new(segment.into_iter().collect(), MEMORY, &reduce)?,
                &reduce,
            )?;
            files.append(&mut reduce.finish()?);
        }
        let files = files
            .into_iter()
            .map(|(name, bytes)| (name, String::from_utf8_lossy(&bytes).into_owned()));
        Ok(MemoryOutput { files: files.collect(), counters: control.progress().counters })
    }
}
