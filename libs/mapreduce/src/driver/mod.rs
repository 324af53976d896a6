//! Runs a program's `main`, and each job that it starts.
//!
//! A job is checked and cut into tasks by `plan`, run by the `scheduler` on an [`Executor`], and
//! published by `commit`.

pub(crate) mod commit;
pub(crate) mod executor;
mod inputs;
mod plan;
mod sample;
mod scheduler;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use howdah_config::Configuration;
use howdah_config::keys::mapreduce as keys;
use howdah_hdfs_client::{FileStatus, FileSystem, FileSystems, Path};

use self::commit::Committer;
use self::plan::{MapPlan, Sharing};
use self::scheduler::{Command, Scheduler};
use crate::sdk::pipeline::no_such_mapper;
use crate::task::runner::catching;
use crate::task::spec::{JobSpec, MapShare, Work};
use crate::{
    Counter, Counters, Demand, Error, ErrorKind, Executor, InputFormat, Job, JobState,
    OutputFormat, Program, Result, TaskKind, TaskSpec, Worker, WorkerId,
};

/// How often time-outs and stragglers are looked for when nothing else happens.
const IDLE_CHECK: Duration = Duration::from_millis(500);
const REPORT_INTERVAL: Duration = Duration::from_millis(200);

/// Names one run of a program.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RunId {
    /// Unique among all runs, and fit to be part of a file name.
    pub name: String,
    /// 1 for the run's first driver. A later one fences those before it, and skips the jobs that
    /// they committed.
    pub driver_attempt: u32,
}

/// Runs a program to its end, with its tasks on `executor`.
pub fn run_program(
    program: &Program,
    args: &[String],
    conf: Configuration,
    run: &RunId,
    executor: &mut dyn Executor,
) -> Result<()> {
    let file_systems = FileSystems::new(&conf);
    let (workers, committers, temporary) = Default::default();
    let mut driver =
        Driver { program, conf, file_systems, run, executor, workers, committers, temporary };
    let result = catching(|| (program.main)(&mut driver, args));
    // The result stands even if a hidden directory has to be left behind.
    for path in std::mem::take(&mut driver.temporary) {
        let _ = driver.file_system(&path).map(|file_system| file_system.delete(&path, true));
    }
    driver.committers.into_iter().rev().for_each(|committer| _ = committer.clean_up());
    result
}

/// What a program's `main` runs jobs with.
pub struct Driver<'a> {
    program: &'a Program,
    conf: Configuration,
    file_systems: FileSystems,
    run: &'a RunId,
    executor: &'a mut dyn Executor,
    workers: BTreeMap<WorkerId, Worker>,
    /// One for each job so far.
    committers: Vec<Committer>,
    temporary: Vec<Path>,
}

impl<'a> Driver<'a> {
    /// The program that is running.
    pub fn program(&self) -> &'a Program {
        self.program
    }

    /// The configuration with which jobs start.
    pub fn conf(&self) -> &Configuration {
        &self.conf
    }

    /// How many tasks can run at once.
    pub fn parallelism(&self) -> usize {
        self.executor.parallelism().max(1)
    }

    /// The file system that holds `path`, as the job's user.
    pub fn file_system(&self, path: &Path) -> Result<Arc<dyn FileSystem>> {
        Ok(self.file_systems.get(path)?)
    }

    /// Shows the user a line of output.
    pub fn print(&mut self, line: &str) {
        self.executor.print(line);
    }

    /// The error for arguments that do not fit the program's usage.
    pub fn usage_error(&self) -> Error {
        Error::usage(format!("Usage: {} {}", self.program.name(), self.program.usage()))
    }

    /// A job that runs the program's pipeline of this name.
    pub fn job(&self, pipeline: &str) -> Job {
        Job::new(pipeline, self.conf.clone())
    }

    /// The files that `job` would read.
    pub fn input_files(&self, job: &Job) -> Result<Vec<FileStatus>> {
        Ok(inputs::list_inputs(job, &self.file_systems)?
            .into_iter()
            .map(|file| file.status)
            .collect())
    }

    /// A free path for data between the jobs of a chain, which is removed when the program ends.
    /// It lies beside the chain's `output`, which is checked now so that no work is wasted.
    pub fn temporary_path(&mut self, output: &str) -> Result<Path> {
        let (file_system, output) = self.locate(output)?;
        if self.run.driver_attempt == 1 {
            commit::check_absent(&*file_system, &output)?;
        }
        let path = commit::beside(&output, self.run, &format!("data{}", self.temporary.len()))?;
        self.temporary.push(path.clone());
        Ok(path)
    }

    fn locate(&self, path: &str) -> Result<(Arc<dyn FileSystem>, Path)> {
        let path = Path::new(path)?;
        let file_system = self.file_system(&path)?;
        let path = file_system.qualify(&path);
        Ok((file_system, path))
    }

    /// Runs a job to its end, and returns its counters. Nothing is written until its settings, its
    /// input and its output have been checked.
    ///
    /// The counters are empty if the job was committed before the driver was restarted.
    pub fn run(&mut self, job: Job) -> Result<Counters> {
        let pipeline = self.program.pipeline(&job.pipeline, &job.conf)?;
        if let Some(input) = job.inputs.iter().find(|input| input.mapper >= pipeline.map.mappers())
        {
            return Err(no_such_mapper(input.mapper));
        }
        let format = job.output_format.map_or_else(|| OutputFormat::configured(&job.conf), Ok)?;
        let mut spec = JobSpec::new(self.program.name(), &job.pipeline, job.conf.clone(), format)?;
        (spec.plain_part_names, spec.replication) = (job.plain_part_names, job.replication);
        let sharing = match spec.reducers {
            0 if InputFormat::combines_files(&job.conf)? => Sharing::InOrder,
            0 => Sharing::Never,
            _ if pipeline.map.aggregates() => Sharing::Freely,
            _ => Sharing::InOrder,
        };
        let output = job
            .output
            .as_deref()
            .ok_or_else(|| Error::invalid_job("The job has no output directory"))?;
        let (file_system, output) = self.locate(output)?;
        let number = self.committers.len() as u32 + 1;
        let mut committer = Committer::new(file_system, output, self.run, number)?;
        spec.staging = Some(committer.staging.clone());
        let result = self.run_checked(&job, Arc::new(spec), sharing, number, &mut committer);
        self.committers.push(committer);
        result
    }

    fn run_checked(
        &mut self,
        job: &Job,
        spec: Arc<JobSpec>,
        sharing: Sharing,
        number: u32,
        committer: &mut Committer,
    ) -> Result<Counters> {
        if committer.take_over()? {
            return Ok(Counters::default());
        }
        let name = job.conf.find(keys::JOB_NAME)?.unwrap_or_else(|| job.pipeline.clone());
        let maps = plan::plan(job, sharing, self.parallelism(), &self.file_systems)?;
        let hosts = maps.iter().map(|map| map.hosts.clone()).collect();
        let mut scheduler = Scheduler::new(self.run.driver_attempt, number, hosts, &job.conf)?;
        // Workers can be starting while the staging directory is made.
        self.executor.request(&scheduler.demand());
        committer.begin(job.conf.get(keys::MARK_SUCCESS)?)?;

        scheduler.workers = std::mem::take(&mut self.workers);
        let result = self
            .drive(&mut scheduler, &name, &spec, &maps)
            .and_then(|()| committer.commit(&scheduler.files()));
        self.workers = std::mem::take(&mut scheduler.workers);
        let state = match result.as_ref().map_err(Error::kind) {
            Ok(()) => JobState::Succeeded,
            Err(ErrorKind::Killed(_)) => JobState::Killed,
            Err(_) => JobState::Failed,
        };
        let status = scheduler.status(&name, state);
        self.executor.report(&status);
        result.map(|()| status.counters)
    }

    fn drive(
        &mut self,
        scheduler: &mut Scheduler,
        name: &str,
        job: &Arc<JobSpec>,
        maps: &[MapPlan],
    ) -> Result<()> {
        let (start, mut next_report) = (Instant::now(), Duration::ZERO);
        let (mut event, mut demand) = (None, scheduler.demand());
        loop {
            let now = start.elapsed();
            for command in scheduler.step(event, now) {
                match command {
                    Command::Kill(worker, attempt) => self.executor.kill(worker, attempt),
                    Command::Launch(worker, attempt) => {
                        let index = attempt.task.index as usize;
                        let work = match attempt.task.kind {
                            TaskKind::Map => Work::Map(maps[index].splits.clone()),
                            TaskKind::Reduce => reduce_work(scheduler, index),
                        };
                        self.executor.launch(worker, TaskSpec { attempt, job: job.clone(), work });
                    }
                }
            }
            if let Some(outcome) = scheduler.take_outcome() {
                self.executor.request(&Demand::default());
                return outcome;
            }
            let latest = scheduler.demand();
            if latest != demand {
                self.executor.request(&latest);
                demand = latest;
            }
            if now >= next_report {
                self.executor.report(&scheduler.status(name, JobState::Running));
                next_report = start.elapsed() + REPORT_INTERVAL;
            }
            event = self.executor.next_event(IDLE_CHECK);
        }
    }
}

fn reduce_work(scheduler: &Scheduler, partition: usize) -> Work {
    let (mut maps, mut records) = (Vec::new(), 0.0);
    for (location, output) in scheduler.map_outputs() {
        let Some(&bytes) = output.segments.get(partition).filter(|&&bytes| bytes > 0) else {
            continue;
        };
        let largest_block = output.largest_block;
        maps.push(MapShare { location: location.clone(), bytes, largest_block });
        let total = |counter| output.counters.total(counter) as f64;
        let written = total(Counter::MAP_OUTPUT_RECORDS) - total(Counter::COMBINE_INPUT_RECORDS)
            + total(Counter::COMBINE_OUTPUT_RECORDS);
        records += written * bytes as f64 / total(Counter::MAP_OUTPUT_MATERIALIZED_BYTES);
    }
    Work::Reduce { maps, records: records as u64 }
}
