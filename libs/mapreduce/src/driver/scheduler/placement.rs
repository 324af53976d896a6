//! Chooses which tasks start, and on which workers. No slot is kept empty to wait for locality.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use super::{Command, Running, Scheduler};
use crate::{AttemptId, Counter, Demand, TaskId, TaskKind, TaskProgress, WorkerId};

/// How many pending tasks are searched for one whose data is near.
const LOOK_AHEAD: usize = 256;
/// An attempt younger than this is never worth a second.
const SPECULATE_AFTER: Duration = Duration::from_secs(10);

type FreeSlots = BTreeMap<WorkerId, usize>;

impl Scheduler {
    /// The phase whose tasks may start.
    fn active(&self) -> Option<TaskKind> {
        let [maps, reduces] = &self.phases;
        match maps.completed == maps.tasks.len() {
            true => Some(TaskKind::Reduce),
            false => {
                (reduces.tasks.is_empty() || !reduces.pending.is_empty()).then_some(TaskKind::Map)
            }
        }
    }

    pub fn demand(&self) -> Demand {
        let Some(phase) = self.active().map(|kind| &self.phases[kind as usize]) else {
            return Demand { slots: self.running.len(), hosts: Vec::new() };
        };
        let mut hosts = Vec::new();
        for host in phase
            .pending
            .iter()
            .take(LOOK_AHEAD)
            .flat_map(|&index| phase.tasks[index as usize].hosts.first())
        {
            if !hosts.contains(host) {
                hosts.push(host.clone());
            }
        }
        Demand { slots: self.running.len() + phase.pending.len(), hosts }
    }

    pub(super) fn place(&mut self) {
        let Some(kind) = self.active() else { return };
        let mut free: FreeSlots =
            self.workers.values().map(|worker| (worker.id, worker.slots)).collect();
        for running in self.running.values() {
            free.entry(running.worker.id).and_modify(|slots| *slots = slots.saturating_sub(1));
        }
        free.retain(|_, slots| *slots > 0);
        for only_local in [true, false] {
            while let Some((task, worker)) = self.next_placement(kind, only_local, &free) {
                self.launch(task, worker, &mut free);
            }
        }
        if !free.is_empty()
            && let Some(task) = self.straggler(kind)
            && let Some(worker) = self.best_worker(task, false, &free)
        {
            self.launch(task, worker, &mut free);
        }
    }

    fn next_placement(
        &self,
        kind: TaskKind,
        only_local: bool,
        free: &FreeSlots,
    ) -> Option<(TaskId, WorkerId)> {
        let pending = self.phases[kind as usize].pending.iter().take(if free.is_empty() {
            0
        } else {
            LOOK_AHEAD
        });
        pending
            .map(|&index| TaskId { kind, index })
            .find_map(|task| Some((task, self.best_worker(task, only_local, free)?)))
    }

    /// A task keeps off workers on which it went wrong while there is any other, and never runs
    /// twice on one.
    fn best_worker(&self, id: TaskId, only_local: bool, free: &FreeSlots) -> Option<WorkerId> {
        let task = &self.phases[id.kind as usize].tasks[id.index as usize];
        let has_choice = self.workers.keys().any(|worker| !task.avoid.contains(worker));
        let candidates = free.iter().filter_map(|(worker, slots)| {
            let rank = task.hosts.iter().position(|host| *host == self.workers[worker].host);
            let is_barred = (only_local && rank.is_none())
                || (has_choice && task.avoid.contains(worker))
                || self.attempts_at(id).any(|running| running.worker.id == *worker);
            (!is_barred).then_some((rank.is_none(), Reverse(*slots), rank, *worker))
        });
        candidates.min().map(|(.., worker)| worker)
    }

    /// A task whose only attempt is expected to need much longer yet than a fresh one would.
    fn straggler(&self, kind: TaskKind) -> Option<TaskId> {
        let phase = &self.phases[kind as usize];
        let is_old = |running: &Running| self.now - running.started > SPECULATE_AFTER;
        if !phase.speculates || !phase.pending.is_empty() || !self.running.values().any(is_old) {
            return None;
        }
        let mut times: Vec<_> =
            phase.tasks.iter().flat_map(|task| &task.winner).map(|winner| winner.took).collect();
        times.sort();
        let usual = times.get(times.len() / 2)?.as_secs_f32();
        let is_slow = |running: &Running| {
            let (age, done) = (
                (self.now - running.started).as_secs_f32(),
                running.progress.fraction.clamp(0.01, 0.9),
            );
            is_old(running) && age > 2.0 * usual && age * (1.0 - done) / done > usual
        };
        let slow =
            self.running.iter().filter(|(id, running)| id.task.kind == kind && is_slow(running));
        slow.map(|(id, _)| id.task).find(|&task| self.attempts_at(task).count() == 1)
    }

    fn launch(&mut self, id: TaskId, worker: WorkerId, free: &mut FreeSlots) {
        free.entry(worker).and_modify(|slots| *slots -= 1);
        free.retain(|_, slots| *slots > 0);
        let worker = self.workers[&worker].clone();
        self.phase(id.kind).pending.remove(&id.index);
        let task = self.task(id);
        let (number, is_local) = (task.attempts, task.hosts.contains(&worker.host));
        task.attempts += 1;
        if id.kind == TaskKind::Map {
            self.counters.bump(Counter::TOTAL_LAUNCHED_MAPS, 1);
            self.counters.bump(
                if is_local { Counter::DATA_LOCAL_MAPS } else { Counter::OTHER_LOCAL_MAPS },
                1,
            );
        } else {
            self.counters.bump(Counter::TOTAL_LAUNCHED_REDUCES, 1);
        }
        let attempt = AttemptId { driver: self.driver, job: self.job, task: id, number };
        self.commands.push(Command::Launch(worker.id, attempt));
        let running = Running {
            worker,
            started: self.now,
            last_pulse: self.now,
            progress: TaskProgress::default(),
        };
        self.running.insert(attempt, running);
    }
}
