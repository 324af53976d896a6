//! Runs a program in this process, with a thread for each task.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use howdah_config::Configuration;
use howdah_config::keys::mapreduce as keys;
use howdah_config::keys::submission::{MAP_MEMORY_MB, REDUCE_MEMORY_MB};

use crate::{
    AttemptId, Console, Demand, Error, Event, Executor, Fetcher, JobState, JobStatus, MapLocation,
    MapOutput, Registry, Result, RunId, TaskControl, TaskEnvironment, TaskFailure, TaskKind,
    TaskRunner, TaskSpec, Worker, WorkerId, run_program,
};

/// How often running tasks are asked for their progress. Their ends arrive at once.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How long a failed job waits for its tasks to stop. One that is stuck in a program's code never will.
const STOP_TIMEOUT: Duration = Duration::from_secs(2);

/// Runs the program `name` on all of this machine's cores.
pub fn run_standalone(
    registry: &Registry,
    name: &str,
    args: &[String],
    conf: Configuration,
    console: impl Console,
) -> Result<()> {
    let program = registry.get(name)?;
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let slots = conf.find(keys::LOCAL_TASKS)?.unwrap_or(cores).max(1);
    let memory = [conf.get(MAP_MEMORY_MB)?, conf.get(REDUCE_MEMORY_MB)?];
    let memory = memory.map(|megabytes| (megabytes.clamp(1, 1 << 20) as usize) << 20);
    let parent = conf
        .find(keys::LOCAL_DIR)?
        .and_then(|dirs| dirs.into_iter().next())
        .unwrap_or_else(std::env::temp_dir);
    let scratch = std::fs::create_dir_all(&parent)
        .and_then(|()| tempfile::Builder::new().prefix("howdah-").tempdir_in(&parent))
        .map_err(|error| {
            Error::io(format!("Cannot use {} ({})", parent.display(), keys::LOCAL_DIR.name), error)
        })?;

    let (finished, results) = mpsc::channel();
    let worker =
        Worker { id: WorkerId(0), host: "localhost".into(), slots, shuffle_address: String::new() };
    let mut threads = Threads {
        runner: TaskRunner::new(registry.clone(), conf.clone()),
        scratch: scratch.path().into(),
        slots,
        memory,
        console,
        running: BTreeMap::new(),
        finished,
        results,
        queued: VecDeque::from([Event::WorkerJoined(worker)]),
        next_poll: Instant::now() + POLL_INTERVAL,
    };
    let run = RunId { name: format!("local{}", rand::random::<u32>()), driver_attempt: 1 };
    run_program(program, args, conf, &run, &mut threads)
}

struct Threads<C> {
    runner: TaskRunner,
    scratch: PathBuf,
    slots: usize,
    /// For a map, and for a reduce.
    memory: [usize; 2],
    console: C,
    running: BTreeMap<AttemptId, TaskControl>,
    finished: Sender<Event>,
    results: Receiver<Event>,
    queued: VecDeque<Event>,
    next_poll: Instant,
}

struct LocalFiles<'a>(&'a Path);

impl Fetcher for LocalFiles<'_> {
    fn fetch(&self, map: &MapLocation, _: u32) -> io::Result<MapOutput> {
        Ok(MapOutput::Local(self.0.join(map.attempt.to_string())))
    }
}

impl<C> Threads<C> {
    fn receive(&mut self, timeout: Duration) -> Option<Event> {
        let event = self.results.recv_timeout(timeout).ok()?;
        if let Event::Finished { attempt, .. } = &event {
            self.running.remove(attempt);
        }
        Some(event)
    }

    fn directory_of(&self, job: u32) -> PathBuf {
        self.scratch.join(format!("job{job}"))
    }
}

impl<C: Console> Executor for Threads<C> {
    fn parallelism(&self) -> usize {
        self.slots
    }

    fn request(&mut self, _: &Demand) {}

    fn launch(&mut self, _: WorkerId, task: TaskSpec) {
        let (attempt, control) = (task.attempt, TaskControl::default());
        self.running.insert(attempt, control.clone());
        let (runner, directory, finished) =
            (self.runner.clone(), self.directory_of(attempt.job), self.finished.clone());
        let memory = self.memory[usize::from(attempt.task.kind == TaskKind::Reduce)];
        let spawned = thread::Builder::new().name(attempt.to_string()).spawn(move || {
            let fetcher = &LocalFiles(&directory);
            let environment = TaskEnvironment {
                output_root: &directory,
                scratch: &directory,
                memory,
                fetcher,
                control: &control,
            };
            let _ =
                finished.send(Event::Finished { attempt, result: runner.run(&task, &environment) });
        });
        if let Err(error) = spawned {
            let result = Err(TaskFailure::retry(format!("Cannot start a thread: {error}")));
            let _ = self.finished.send(Event::Finished { attempt, result });
        }
    }

    fn kill(&mut self, _: WorkerId, attempt: AttemptId) {
        self.running.get(&attempt).inspect(|control| control.cancel());
    }

    fn next_event(&mut self, timeout: Duration) -> Option<Event> {
        if self.console.interrupted() {
            return Some(Event::Kill { reason: "interrupted".into() });
        }
        let now = Instant::now();
        if now >= self.next_poll {
            self.next_poll = now + POLL_INTERVAL;
            let progress = |(&attempt, control): (_, &TaskControl)| Event::Progress {
                attempt,
                progress: control.progress(),
            };
            self.queued.extend(self.running.iter().map(progress));
        }
        self.queued.pop_front().or_else(|| self.receive(timeout.min(self.next_poll - now)))
    }

    fn report(&mut self, status: &JobStatus) {
        if status.state != JobState::Running {
            let deadline = Instant::now() + STOP_TIMEOUT;
            while !self.running.is_empty()
                && self.receive(deadline.saturating_duration_since(Instant::now())).is_some()
            {
            }
            let _ = std::fs::remove_dir_all(self.directory_of(status.number));
        }
        self.console.report(status);
    }

    fn print(&mut self, line: &str) {
        self.console.print(line);
    }
}
