//! The state machine of one job: events and the time go in, and commands come out.
//!
//! Reduces start only when every map has succeeded, so they never hold slots that maps need.
//! `placement` chooses what runs where, and `status` sums it all up.

mod placement;
mod status;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use howdah_config::Configuration;
use howdah_config::keys::mapreduce as keys;

use crate::{
    AttemptId, AttemptReport, Counter, Counters, ErrorKind, Event, JobState, MapLocation, Remedy,
    Result, TaskFailure, TaskId, TaskKind, TaskOutput, TaskProgress, Worker, WorkerId,
};

/// How often a task may be undone by its machine rather than by its own fault.
const MAX_LOSSES: u32 = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Command {
    Launch(WorkerId, AttemptId),
    Kill(WorkerId, AttemptId),
}

/// The tasks of one kind.
struct Phase {
    tasks: Vec<Task>,
    /// Those with neither a result nor a running attempt.
    pending: BTreeSet<u32>,
    completed: usize,
    /// The sum of the winners' counters.
    counters: Counters,
    max_attempts: u32,
    speculates: bool,
}

#[derive(Default)]
struct Task {
    hosts: Vec<String>,
    attempts: u32,
    failures: u32,
    losses: u32,
    /// The workers on which it has gone wrong.
    avoid: Vec<WorkerId>,
    winner: Option<Winner>,
}

struct Winner {
    location: MapLocation,
    worker: WorkerId,
    output: TaskOutput,
    took: Duration,
}

struct Running {
    worker: Worker,
    started: Duration,
    last_pulse: Duration,
    progress: TaskProgress,
}

pub(crate) struct Scheduler {
    driver: u32,
    job: u32,
    timeout: Duration,
    /// The maps, then the reduces.
    phases: [Phase; 2],
    pub workers: BTreeMap<WorkerId, Worker>,
    running: BTreeMap<AttemptId, Running>,
    /// The workers from which a fetch has failed.
    suspects: BTreeSet<WorkerId>,
    counters: Counters,
    history: Vec<AttemptReport>,
    failure: Option<ErrorKind>,
    commands: Vec<Command>,
    now: Duration,
}

impl Scheduler {
    /// A job with one map for each list of preferred hosts.
    pub fn new(
        driver: u32,
        job: u32,
        map_hosts: Vec<Vec<String>>,
        conf: &Configuration,
    ) -> Result<Self> {
        let phase = |hosts: Vec<Vec<String>>, max_attempts, speculates| Phase {
            pending: (0..hosts.len() as u32).collect(),
            tasks: hosts.into_iter().map(|hosts| Task { hosts, ..Task::default() }).collect(),
            completed: 0,
            counters: Counters::default(),
            max_attempts,
            speculates,
        };
        let reduce_hosts = vec![Vec::new(); conf.get(keys::REDUCES)? as usize];
        Ok(Self {
            driver,
            job,
            timeout: conf.get(keys::TASK_TIMEOUT)?,
            phases: [
                phase(
                    map_hosts,
                    conf.get(keys::MAP_MAX_ATTEMPTS)?,
                    conf.get(keys::MAP_SPECULATIVE)?,
                ),
                phase(
                    reduce_hosts,
                    conf.get(keys::REDUCE_MAX_ATTEMPTS)?,
                    conf.get(keys::REDUCE_SPECULATIVE)?,
                ),
            ],
            workers: BTreeMap::new(),
            running: BTreeMap::new(),
            suspects: BTreeSet::new(),
            counters: Counters::default(),
            history: Vec::new(),
            failure: None,
            commands: Vec::new(),
            now: Duration::ZERO,
        })
    }

    /// Takes in what happened, if anything did, at `now` from the job's start.
    pub fn step(&mut self, event: Option<Event>, now: Duration) -> Vec<Command> {
        self.now = now;
        if let Some(event) = event {
            self.handle(event);
        }
        self.time_out();
        if self.failure.is_some() || self.is_complete() {
            self.kill_where(|_| true, "the job ended");
        } else {
            self.place();
        }
        std::mem::take(&mut self.commands)
    }

    /// How the job ended, once it has.
    pub fn take_outcome(&mut self) -> Option<Result<()>> {
        match self.failure.take() {
            Some(failure) => Some(Err(failure.into())),
            None => self.is_complete().then_some(Ok(())),
        }
    }

    /// The output of each map, in order.
    pub fn map_outputs(&self) -> impl Iterator<Item = (&MapLocation, &TaskOutput)> {
        self.phases[0]
            .tasks
            .iter()
            .flat_map(|task| &task.winner)
            .map(|winner| (&winner.location, &winner.output))
    }

    /// The files that make up the job's output.
    pub fn files(&self) -> Vec<(AttemptId, &str)> {
        let winners =
            self.phases.iter().flat_map(|phase| &phase.tasks).flat_map(|task| &task.winner);
        winners
            .flat_map(|winner| {
                winner.output.files.iter().map(|name| (winner.location.attempt, name.as_str()))
            })
            .collect()
    }

    /// A map whose output was lost keeps its winner, and is pending again. It only runs if a
    /// reduce is waiting, since those that are running may have fetched it.
    fn is_complete(&self) -> bool {
        self.phases.iter().all(|phase| phase.completed == phase.tasks.len())
            || (self.phases[1].completed > 0
                && self.phases[1].completed == self.phases[1].tasks.len())
    }

    fn phase(&mut self, kind: TaskKind) -> &mut Phase {
        &mut self.phases[kind as usize]
    }

    fn task(&mut self, id: TaskId) -> &mut Task {
        &mut self.phase(id.kind).tasks[id.index as usize]
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::WorkerJoined(worker) => _ = self.workers.insert(worker.id, worker),
            Event::WorkerLost { worker, reason, output_lost } => {
                self.lose_worker(worker, &reason, output_lost)
            }
            Event::WorkerPreempted(worker) => {
                for attempt in self.remove_worker(worker) {
                    self.end(attempt, JobState::Killed, "it was preempted for another queue");
                }
            }
            Event::Progress { attempt, progress } => {
                if let Some(running) = self.running.get_mut(&attempt) {
                    if progress.pulse != running.progress.pulse {
                        running.last_pulse = self.now;
                    }
                    running.progress = progress;
                }
            }
            Event::Finished { attempt, result: Ok(output) } => self.succeed(attempt, output),
            Event::Finished { attempt, result: Err(failure) } => self.fail(attempt, failure),
            Event::Kill { reason } => self.failure = Some(ErrorKind::Killed(reason)),
        }
    }

    /// Records the end of an attempt, unless it had ended already. A task that is left without
    /// any becomes pending.
    fn end(&mut self, attempt: AttemptId, state: JobState, diagnostics: &str) -> Option<Running> {
        let running = self.running.remove(&attempt)?;
        let [millis, failed, killed] = match attempt.task.kind {
            TaskKind::Map => {
                [Counter::MILLIS_MAPS, Counter::NUM_FAILED_MAPS, Counter::NUM_KILLED_MAPS]
            }
            TaskKind::Reduce => {
                [Counter::MILLIS_REDUCES, Counter::NUM_FAILED_REDUCES, Counter::NUM_KILLED_REDUCES]
            }
        };
        self.counters.bump(millis, (self.now - running.started).as_millis() as u64);
        if state != JobState::Succeeded {
            self.counters.bump(if state == JobState::Failed { failed } else { killed }, 1);
        }
        if self.attempts_at(attempt.task).next().is_none() {
            self.phase(attempt.task.kind).pending.insert(attempt.task.index);
        }
        self.history.push(AttemptReport {
            attempt,
            host: running.worker.host.clone(),
            started: running.started,
            finished: self.now,
            state,
            diagnostics: diagnostics.into(),
            counters: running.progress.counters.clone(),
        });
        Some(running)
    }

    fn attempts_at(&self, task: TaskId) -> impl Iterator<Item = &Running> {
        let attempt = |number| AttemptId { driver: self.driver, job: self.job, task, number };
        self.running.range(attempt(0)..=attempt(u32::MAX)).map(|(_, running)| running)
    }

    fn succeed(&mut self, attempt: AttemptId, output: TaskOutput) {
        self.running
            .entry(attempt)
            .and_modify(|running| running.progress.counters = output.counters.clone());
        let Some(Running { worker, started, .. }) = self.end(attempt, JobState::Succeeded, "")
        else {
            return;
        };
        self.kill_where(|other| other.task == attempt.task, "another attempt succeeded first");
        let location = MapLocation { attempt, shuffle_address: worker.shuffle_address };
        self.phase(attempt.task.kind).counters.merge(&output.counters);
        let winner = Winner { location, worker: worker.id, output, took: self.now - started };
        let replaced = self.task(attempt.task).winner.replace(winner);
        let phase = self.phase(attempt.task.kind);
        for (group, name, total) in replaced.iter().flat_map(|it| it.output.counters.iter()) {
            phase.counters.add(group, name, total.wrapping_neg());
        }
        phase.pending.remove(&attempt.task.index);
        phase.completed += 1;
    }

    fn fail(&mut self, attempt: AttemptId, TaskFailure { message, remedy }: TaskFailure) {
        let state =
            if matches!(remedy, Remedy::RerunMap(_)) { JobState::Killed } else { JobState::Failed };
        let Some(Running { worker, .. }) = self.end(attempt, state, &message) else { return };
        if let Remedy::RerunMap(map) = remedy {
            return self.fail_fetch(map, &message);
        }
        let limit = self.phase(attempt.task.kind).max_attempts;
        let task = self.task(attempt.task);
        task.failures += 1;
        task.avoid.push(worker.id);
        let (failures, host) = (task.failures, worker.host);
        if remedy == Remedy::GiveUp {
            self.give_up(format!("{message} (in {attempt} on {host})"));
        } else if failures >= limit {
            let times = if failures == 1 { "once".into() } else { format!("{failures} times") };
            self.give_up(format!("A task failed {times}, last as {attempt} on {host}: {message}"));
        }
    }

    fn give_up(&mut self, message: String) {
        self.failure.get_or_insert(ErrorKind::JobFailed(message));
    }

    /// One failed fetch may be one bad file. A second from the same worker condemns all it holds.
    fn fail_fetch(&mut self, map: AttemptId, reason: &str) {
        self.counters.bump(Counter::FAILED_SHUFFLE, 1);
        let winner =
            self.phases[0].tasks.get(map.task.index as usize).and_then(|task| task.winner.as_ref());
        let current = winner
            .filter(|winner| winner.location.attempt == map && self.has_output(map.task.index));
        let Some(worker) = current.map(|winner| winner.worker) else { return };
        let is_repeat = !self.suspects.insert(worker);
        self.lose_outputs(
            |winner| winner.location.attempt == map || (is_repeat && winner.worker == worker),
            reason,
        );
    }

    fn has_output(&self, index: u32) -> bool {
        let is_running = self.attempts_at(TaskId { kind: TaskKind::Map, index }).next().is_some();
        !is_running && !self.phases[0].pending.contains(&index)
    }

    fn lose_outputs(&mut self, is_lost: impl Fn(&Winner) -> bool, reason: &str) {
        for index in 0..self.phases[0].tasks.len() as u32 {
            let winner = self.phases[0].tasks[index as usize].winner.as_ref();
            if let Some(winner) = winner.filter(|winner| is_lost(winner) && self.has_output(index))
            {
                let (attempt, worker) = (winner.location.attempt, winner.worker);
                self.phases[0].completed -= 1;
                self.phases[0].pending.insert(index);
                self.count_loss(attempt, worker, reason);
            }
        }
    }

    fn count_loss(&mut self, attempt: AttemptId, worker: WorkerId, reason: &str) {
        let task = self.task(attempt.task);
        task.losses += 1;
        task.avoid.push(worker);
        if task.losses >= MAX_LOSSES {
            self.give_up(format!(
                "A task's work was lost {MAX_LOSSES} times, last as {attempt}: {reason}"
            ));
        }
    }

    /// Returns the attempts that it was running.
    fn remove_worker(&mut self, worker: WorkerId) -> Vec<AttemptId> {
        self.workers.remove(&worker);
        self.running.iter().filter(|(_, on)| on.worker.id == worker).map(|(id, _)| *id).collect()
    }

    fn lose_worker(&mut self, worker: WorkerId, reason: &str, output_lost: bool) {
        for attempt in self.remove_worker(worker) {
            if output_lost {
                self.end(attempt, JobState::Killed, reason);
                self.count_loss(attempt, worker, reason);
            } else {
                // The process died on a healthy machine, which the task may well have caused.
                self.fail(attempt, TaskFailure::retry(reason));
            }
        }
        if output_lost && !self.phases[1].tasks.is_empty() {
            self.lose_outputs(|winner| winner.worker == worker, reason);
        }
    }

    fn time_out(&mut self) {
        let is_silent = |running: &Running| {
            !self.timeout.is_zero() && self.now - running.last_pulse > self.timeout
        };
        let silent = self.running.iter().filter(|(_, running)| is_silent(running));
        let silent: Vec<_> = silent
            .map(|(id, running)| (*id, running.worker.id, running.progress.status.clone()))
            .collect();
        for (attempt, worker, status) in silent {
            let status =
                if status.is_empty() { status } else { format!(". Its last status: {status}") };
            let message = format!(
                "It made no progress for {:?} ({}){status}",
                self.timeout,
                keys::TASK_TIMEOUT.name
            );
            self.commands.push(Command::Kill(worker, attempt));
            self.fail(attempt, TaskFailure::retry(message));
        }
    }

    fn kill_where(&mut self, matches: impl Fn(&AttemptId) -> bool, reason: &str) {
        for attempt in self.running.keys().copied().filter(matches).collect::<Vec<_>>() {
            if let Some(running) = self.end(attempt, JobState::Killed, reason) {
                self.commands.push(Command::Kill(running.worker.id, attempt));
            }
        }
    }
}
