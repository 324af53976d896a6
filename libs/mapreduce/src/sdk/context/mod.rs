//! A running task, as its code sees it.

mod outputs;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use howdah_config::Configuration;
use howdah_config::keys::mapreduce as keys;
use howdah_hdfs_client::{FileSystem, FileSystems, Path};

use super::side_files;
use crate::formats::output::{OutputSettings, RecordWriter};
use crate::shuffle::sort::SortBuffer;
use crate::task::spec::JobSpec;
use crate::{AttemptId, Counter, Error, InputFormat, Result, Split, TaskControl};

/// How many records go by between updates of the counters that others can see.
const TICKS_PER_UPDATE: u64 = 4096;
const MAX_COUNTERS: usize = 1000;

/// A task's configuration, counters, side files and named outputs.
pub struct Context {
    job: Arc<JobSpec>,
    attempt: AttemptId,
    control: TaskControl,
    file_systems: FileSystems,
    scratch: PathBuf,
    sort_memory: usize,
    max_record: usize,
    compresses_map_output: bool,
    output: OutputSettings,
    /// An empty buffer that one map task hands on to the next.
    pub(crate) sort_buffer: Cell<Option<SortBuffer>>,
    /// Of the segments that a map has written.
    pub(crate) largest_block: Cell<usize>,
    ticks: Cell<u64>,
    bytes_read: Cell<u64>,
    scratch_files: Cell<u32>,
    split: RefCell<Option<Split>>,
    side_files: OnceCell<PathBuf>,
    named: RefCell<BTreeMap<String, RecordWriter>>,
    /// The finished output files by name, with their bytes if the job has no staging directory.
    files: RefCell<BTreeMap<String, Vec<u8>>>,
}

impl Context {
    pub(crate) fn new(
        job: Arc<JobSpec>,
        attempt: AttemptId,
        control: TaskControl,
        file_systems: FileSystems,
        scratch: PathBuf,
        memory: usize,
    ) -> Result<Self> {
        // The rest is for the program's own data, for buffers, and for one large record.
        let most = memory / 8 * 5;
        let configured =
            job.conf.find(keys::SORT_MB)?.map(|megabytes| (megabytes.max(1) as usize) << 20);
        Ok(Self {
            attempt,
            control,
            file_systems,
            scratch,
            sort_memory: configured.map_or(most, |bytes| bytes.min(most)),
            max_record: memory / 8,
            compresses_map_output: job.conf.get(keys::COMPRESS_MAP_OUTPUT)?,
            output: OutputSettings::new(job.output_format, &job.conf)?,
            job,
            sort_buffer: Cell::default(),
            largest_block: Cell::default(),
            ticks: Cell::default(),
            bytes_read: Cell::default(),
            scratch_files: Cell::default(),
            split: RefCell::default(),
            side_files: OnceCell::new(),
            named: RefCell::default(),
            files: RefCell::default(),
        })
    }

    /// The job's configuration.
    pub fn conf(&self) -> &Configuration {
        &self.job.conf
    }

    /// Which attempt of which task this is.
    pub fn attempt(&self) -> AttemptId {
        self.attempt
    }

    /// How many reduce tasks the job has.
    #[inline]
    pub fn reducers(&self) -> u32 {
        self.job.reducers
    }

    /// The split that a mapper is reading.
    pub fn split(&self) -> Option<Split> {
        self.split.borrow().clone()
    }

    /// The size of the largest record that the task's memory allows.
    pub fn max_record(&self) -> usize {
        self.max_record
    }

    /// Adds to one of the job's counters. Only the attempts whose output is used are counted.
    pub fn count(&self, group: &str, name: &str, amount: i64) {
        self.control.count(group, name, amount);
    }

    /// Shows that the task is not hung, and fails if it has been told to stop. Code that spends
    /// long on one record calls this now and then.
    pub fn keep_alive(&self) -> Result<()> {
        self.control.keep_alive();
        self.check_counters()?;
        self.control.check()
    }

    /// A handle with which other threads can count, and show that the task is alive.
    pub fn control(&self) -> &TaskControl {
        &self.control
    }

    /// The file system that holds `path`, as the job's user.
    pub fn file_system(&self, path: &Path) -> Result<Arc<dyn FileSystem>> {
        Ok(self.file_systems.get(path)?)
    }

    /// A local directory of this attempt's own that holds the job's side files, by their names.
    /// Other attempts share the files, which are only to be read.
    pub fn side_files(&self) -> Result<&std::path::Path> {
        if let Some(directory) = self.side_files.get() {
            return Ok(directory);
        }
        let directory = side_files::localize(self, &self.scratch)?;
        Ok(self.side_files.get_or_init(|| directory))
    }

    fn check_counters(&self) -> Result<()> {
        match self.control.own_counters() > MAX_COUNTERS {
            true => Err(Error::invalid_job(format!(
                "A task may have at most {MAX_COUNTERS} counters of its own"
            ))),
            false => Ok(()),
        }
    }

    pub(crate) fn in_split(&self, split: &Split, run: impl FnOnce() -> Result<()>) -> Result<()> {
        self.split.replace(Some(split.clone()));
        run()?;
        let bytes = self.bytes_read.take();
        if split.format == InputFormat::Generated {
            self.advance(split.len());
        } else {
            self.bump(
                if is_hdfs(&split.path) {
                    Counter::HDFS_BYTES_READ
                } else {
                    Counter::FILE_BYTES_READ
                },
                bytes,
            );
        }
        self.bump(Counter::BYTES_READ, bytes);
        self.split.take();
        Ok(())
    }

    /// Called for every record. Returns true when it is time to publish counts.
    #[inline(always)]
    pub(crate) fn tick(&self) -> Result<bool> {
        let ticks = self.ticks.get() + 1;
        self.ticks.set(ticks);
        self.control.set_records(ticks);
        self.control.check()?;
        if !ticks.is_multiple_of(TICKS_PER_UPDATE) {
            return Ok(false);
        }
        self.check_counters().map(|()| true)
    }

    pub(crate) fn bump(&self, counter: Counter, amount: u64) {
        self.count(counter.group, counter.name, amount as i64);
    }

    pub(crate) fn note_read(&self, bytes: u64) {
        self.bytes_read.set(self.bytes_read.get() + bytes);
        self.advance(bytes);
    }

    /// Notes progress: in bytes for a map, and in records for a reduce.
    pub(crate) fn advance(&self, amount: u64) {
        self.control.advance(amount);
    }

    pub(crate) fn sort_memory(&self) -> usize {
        self.sort_memory
    }

    pub(crate) fn compresses_map_output(&self) -> bool {
        self.compresses_map_output
    }

    pub(crate) fn scratch_file(&self) -> Result<(PathBuf, File)> {
        let number = self.scratch_files.replace(self.scratch_files.get() + 1);
        let path = self.scratch.join(format!("spill{number}.out"));
        let file = std::fs::create_dir_all(&self.scratch).and_then(|()| File::create(&path));
        Ok((path.clone(), file.map_err(|error| Error::io(path.display(), error))?))
    }
}

fn is_hdfs(path: &Path) -> bool {
    path.scheme() == Some("hdfs")
}
