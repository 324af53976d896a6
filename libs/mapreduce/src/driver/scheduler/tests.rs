use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::*;

/// A scheduler, and the attempts that it believes are running.
struct Bench {
    scheduler: Scheduler,
    running: Vec<(WorkerId, AttemptId)>,
    now: Duration,
}

impl Bench {
    /// Workers have one slot, and worker `n` is on host `n`.
    fn new(map_hosts: &[u64], reducers: u32, workers: u64) -> Self {
        let hosts = map_hosts.iter().map(|host| vec![host.to_string()]).collect();
        let mut scheduler =
            Scheduler::new(1, 1, hosts, &Configuration::new().with(keys::REDUCES, reducers))
                .unwrap();
        scheduler.workers = (0..workers).map(|id| (WorkerId(id), worker(id))).collect();
        let mut bench = Self { scheduler, running: Vec::new(), now: Duration::ZERO };
        bench.step(None);
        bench
    }

    fn step(&mut self, event: Option<Event>) {
        for command in self.scheduler.step(event, self.now) {
            match command {
                Command::Launch(worker, attempt) => self.running.push((worker, attempt)),
                Command::Kill(_, attempt) => self.running.retain(|(_, other)| *other != attempt),
            }
        }
    }

    fn finish(&mut self, position: usize, result: Result<TaskOutput, TaskFailure>) -> AttemptId {
        let (_, attempt) = self.running.remove(position);
        self.step(Some(Event::Finished { attempt, result }));
        attempt
    }

    fn succeed(&mut self, position: usize) -> AttemptId {
        self.finish(position, Ok(TaskOutput { files: vec!["file".into()], ..Default::default() }))
    }

    fn lose(&mut self, worker: WorkerId, output_lost: bool) {
        self.running.retain(|(other, _)| *other != worker);
        self.step(Some(Event::WorkerLost { worker, reason: "gone".into(), output_lost }));
    }

    fn wait(&mut self, seconds: u64) {
        self.now += Duration::from_secs(seconds);
        self.step(None);
    }

    /// Such as `m_000001_0@2` for an attempt on worker 2.
    fn shown(&self) -> Vec<String> {
        self.running
            .iter()
            .map(|(worker, attempt)| format!("{}@{}", &attempt.to_string()[15..], worker.0))
            .collect()
    }

    fn error(&mut self) -> String {
        self.scheduler.take_outcome().unwrap().unwrap_err().to_string()
    }
}

fn worker(id: u64) -> Worker {
    Worker { id: WorkerId(id), host: id.to_string(), slots: 1, shuffle_address: id.to_string() }
}

fn cannot_fetch(map: AttemptId) -> Result<TaskOutput, TaskFailure> {
    Err(TaskFailure { message: "refused".into(), remedy: Remedy::RerunMap(map) })
}

#[test]
fn maps_run_beside_their_data_and_reduces_after_them() {
    let mut bench = Bench::new(&[1, 1, 0], 1, 2);
    assert_eq!(bench.shown(), ["m_000000_0@1", "m_000002_0@0"]);
    bench.succeed(1);
    assert_eq!(bench.shown(), ["m_000000_0@1", "m_000001_0@0"]);
    bench.succeed(0);
    bench.succeed(0);
    assert_eq!(bench.shown(), ["r_000000_0@0"]);
    bench.succeed(0);
    assert!(bench.scheduler.take_outcome().unwrap().is_ok());
    assert_eq!(
        bench.scheduler.status("", JobState::Succeeded).counters.total(Counter::DATA_LOCAL_MAPS),
        2
    );
}

#[test]
fn a_failed_task_moves_to_another_worker_until_its_attempts_run_out() {
    let mut bench = Bench::new(&[0], 1, 2);
    bench.finish(0, Err(TaskFailure::retry("disk")));
    assert_eq!(bench.shown(), ["m_000000_1@1"]);
    (0..3).for_each(|_| _ = bench.finish(0, Err(TaskFailure::retry("disk"))));
    assert_eq!(
        bench.error(),
        "A task failed 4 times, last as attempt_1_0001_m_000000_3 on 0: disk"
    );
}

#[test]
fn bad_input_fails_the_job_at_once_and_stops_the_other_tasks() {
    let mut bench = Bench::new(&[0, 1], 1, 2);
    bench.finish(0, Err(TaskFailure { message: "bad".into(), remedy: Remedy::GiveUp }));
    assert!(bench.running.is_empty());
    assert!(bench.error().starts_with("bad"));
}

#[test]
fn a_failed_fetch_runs_the_map_again_elsewhere() {
    let mut bench = Bench::new(&[0], 1, 2);
    let map = bench.succeed(0);
    bench.finish(0, cannot_fetch(map));
    assert_eq!(bench.shown(), ["m_000000_1@1"]);
    bench.succeed(0);
    assert_eq!(bench.shown(), ["r_000000_1@0"]);
}

#[test]
fn lost_map_output_is_made_again_only_when_a_reduce_waits_for_it() {
    let mut bench = Bench::new(&[2], 1, 3);
    bench.succeed(0);
    bench.lose(WorkerId(2), true);
    assert_eq!(bench.shown(), ["r_000000_0@0"]);
    bench.finish(0, Err(TaskFailure::retry("disk")));
    assert_eq!(bench.shown(), ["m_000000_1@0"]);
}

#[test]
fn a_silent_attempt_times_out_and_a_busy_one_does_not() {
    let mut bench = Bench::new(&[0, 1], 0, 2);
    bench.wait(599);
    let progress = TaskProgress { pulse: 1, ..Default::default() };
    bench.step(Some(Event::Progress { attempt: bench.running[0].1, progress }));
    bench.wait(2);
    bench.succeed(0);
    assert_eq!(bench.shown(), ["m_000001_1@0"]);
    assert!(bench.scheduler.history[0].diagnostics.contains("mapreduce.task.timeout"));
}

#[test]
fn a_straggler_gets_a_second_attempt_and_only_the_first_to_finish_counts() {
    let mut bench = Bench::new(&[0, 1], 0, 2);
    bench.wait(3);
    bench.succeed(0);
    bench.wait(10);
    assert_eq!(bench.shown(), ["m_000001_0@1", "m_000001_1@0"]);
    let (loser, winner) = (bench.running[0].1, bench.succeed(1));
    assert!(bench.running.is_empty());
    bench.step(Some(Event::Finished { attempt: loser, result: Ok(TaskOutput::default()) }));
    assert_eq!(bench.scheduler.files()[1], (winner, "file"));
}

#[test]
fn under_random_faults_a_job_ends_and_uses_each_task_once() {
    let mut successes = 0;
    for seed in 0..300 {
        let (mut random, mut workers) = (StdRng::seed_from_u64(seed), 3..);
        let reducers = random.random_range(0..3);
        let mut bench = Bench::new(&[0, 1, 2, 0], reducers, 3);
        let outcome = loop {
            if let Some(outcome) = bench.scheduler.take_outcome() {
                break outcome;
            }
            assert!(!bench.running.is_empty(), "seed {seed} is stuck");
            let busy: BTreeSet<_> = bench.running.iter().map(|(worker, _)| worker).collect();
            assert_eq!(busy.len(), bench.running.len(), "seed {seed} overfills a worker");
            let position = random.random_range(0..bench.running.len());
            let (on, attempt) = bench.running[position];
            match random.random_range(0..10) {
                0 => _ = bench.finish(position, Err(TaskFailure::retry("fault"))),
                1 => {
                    bench.lose(on, random.random());
                    bench.step(workers.next().map(worker).map(Event::WorkerJoined));
                }
                2 | 3 if attempt.task.kind == TaskKind::Reduce => {
                    let map = bench
                        .scheduler
                        .map_outputs()
                        .nth(random.random_range(0..4))
                        .unwrap()
                        .0
                        .attempt;
                    bench.finish(position, cannot_fetch(map));
                }
                4 => bench.wait(20),
                _ => _ = bench.succeed(position),
            }
        };
        assert!(bench.running.is_empty());
        if outcome.is_ok() {
            successes += 1;
            assert_eq!(bench.scheduler.files().len(), 4 + reducers as usize, "seed {seed}");
        }
    }
    assert!(successes > 250, "{successes}");
}

#[test]
fn a_map_that_runs_again_is_counted_once() {
    let mut bench = Bench::new(&[0], 1, 2);
    let counted = |records| {
        let mut counters = Counters::default();
        counters.bump(Counter::MAP_INPUT_RECORDS, records);
        Ok(TaskOutput { counters, ..Default::default() })
    };
    bench.finish(0, counted(5));
    bench.lose(WorkerId(0), true);
    bench.step(Some(Event::WorkerJoined(worker(2))));
    let is_map = |(_, attempt): &(WorkerId, AttemptId)| attempt.task.kind == TaskKind::Map;
    bench.finish(bench.running.iter().position(is_map).unwrap(), counted(7));
    let status = bench.scheduler.status("job", JobState::Running);
    assert_eq!(status.counters.total(Counter::MAP_INPUT_RECORDS), 7);
}
