//! Output appears once and whole, or the job fails with its cause and leaves nothing.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use howdah_mapreduce::{
    AttemptId, Configuration, Counter, Demand, Emitter, Error, Event, Executor, Fetcher, JobStatus,
    MapLocation, MapOutput, Pipeline, Program, Record, Registry, Result, RunId, TaskControl,
    TaskEnvironment, TaskRunner, TaskSpec, Text, Values, Worker, WorkerId, keys, parse,
    run_program,
};

use crate::workspace::Workspace;

fn numbers(_: &Configuration) -> Result<Pipeline> {
    Ok(Pipeline::map(|line: Record, out: &mut Emitter<i64, ()>| {
        out.emit(parse::<i64>(line.value)?, ())
    })
    .sorted())
}

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("in", "2\n1\n");
    workspace
}

#[test]
fn a_missing_input_and_an_existing_output_are_refused_before_any_task() {
    let mut workspace = workspace();
    assert!(workspace.failure(numbers, "absent*").starts_with("Input path does not exist: file:"));
    workspace.write("out/precious", "");
    assert!(
        workspace
            .run_into(numbers, "in", "out")
            .unwrap_err()
            .to_string()
            .contains("/out already exists")
    );
    assert_eq!(workspace.names("out"), ["precious"]);
    assert!(workspace.last.is_none());
}

#[test]
fn a_bad_record_fails_at_once_with_its_file_and_offset() {
    let mut workspace = workspace();
    workspace.write("in", "2\nx\n");
    assert!(
        workspace.failure(numbers, "in").contains(r#"/in at offset 2: "x" is not a valid i64"#)
    );
    assert_eq!(workspace.total(Counter::TOTAL_LAUNCHED_MAPS), 1);
}

#[test]
fn a_task_that_fails_half_way_is_retried_and_counted_once() {
    fn flaky(number: i64, _: &mut Values<i64, ()>, out: &mut Emitter<i64, ()>) -> Result<()> {
        out.context().count("Test", "Seen", 1);
        out.context().emit_named::<i64, ()>("copy", number, ())?;
        match (number, out.context().attempt().number) {
            (2, 0) => Err(Error::program("not yet")),
            (2, 1) => panic!("still not"),
            _ => out.emit(number, ()),
        }
    }
    let mut workspace = workspace();
    let pipeline = |_: &_| {
        Ok(Pipeline::map(|line: Record, out: &mut Emitter<i64, ()>| {
            out.emit(parse::<i64>(line.value)?, ())
        })
        .reduce(flaky))
    };
    workspace.run_into(pipeline, "in", "out").unwrap();
    assert_eq!(workspace.names(""), ["in", "out"]);
    for name in ["out/part-r-00000", "out/copy-r-00000"] {
        assert_eq!(fs::read(workspace.path(name)).unwrap(), b"1\n2\n");
    }
    assert_eq!(workspace.total(Counter::NUM_FAILED_REDUCES), 2);
    assert_eq!(workspace.last.as_ref().unwrap().counters.get("Test", "Seen"), 2);
    workspace.conf.set(keys::REDUCE_MAX_ATTEMPTS, 2);
    assert!(workspace.failure(pipeline, "in").ends_with("The program panicked: still not"));
}

#[test]
fn an_interrupted_job_stops_its_tasks() {
    let endless = |_: &_| {
        let spin = |_: Record, out: &mut Emitter<Text, ()>| loop {
            out.context().keep_alive()?;
        };
        Ok(Pipeline::map(spin).sorted())
    };
    let mut workspace = workspace();
    workspace.interrupted = true;
    assert_eq!(workspace.failure(endless, "in"), "Killed: interrupted");
}

/// Runs each task as it is launched, and serves map output as a stream, the first time damaged.
struct Unreliable {
    runner: TaskRunner,
    directory: PathBuf,
    damage: fn(&mut Vec<u8>),
    events: VecDeque<Event>,
    last: Option<JobStatus>,
}

impl Fetcher for Unreliable {
    fn fetch(&self, map: &MapLocation, _: u32) -> io::Result<MapOutput> {
        let mut bytes = fs::read(self.directory.join(map.attempt.to_string()).join("file.out"))?;
        let length = bytes.len() as u64;
        if map.attempt.number == 0 {
            (self.damage)(&mut bytes);
        }
        Ok(MapOutput::Remote { length, body: Box::new(io::Cursor::new(bytes)) })
    }
}

impl Executor for Unreliable {
    fn parallelism(&self) -> usize {
        1
    }

    fn request(&mut self, _: &Demand) {}

    fn launch(&mut self, _: WorkerId, task: TaskSpec) {
        let (output_root, control) = (&self.directory, &TaskControl::default());
        let environment = TaskEnvironment {
            output_root,
            scratch: output_root,
            memory: 1 << 20,
            fetcher: self,
            control,
        };
        let result = self.runner.run(&task, &environment);
        self.events.push_back(Event::Finished { attempt: task.attempt, result });
    }

    fn kill(&mut self, _: WorkerId, _: AttemptId) {}

    fn next_event(&mut self, _: Duration) -> Option<Event> {
        Some(self.events.pop_front().expect("the driver waits for nothing"))
    }

    fn report(&mut self, status: &JobStatus) {
        self.last = Some(status.clone());
    }

    fn print(&mut self, _: &str) {}
}

#[test]
fn map_output_that_arrives_cut_or_corrupt_is_made_again() {
    let damages: [fn(&mut Vec<u8>); 2] = [|bytes| bytes.truncate(5), |bytes| bytes[15] ^= 1];
    // The larger input does not fit in the reduce's memory, so it is fetched to a file.
    for (damage, count) in
        damages.into_iter().zip([10, 100_000]).chain(damages.into_iter().zip([100_000, 10]))
    {
        let (mut workspace, program) = (Workspace::new(), Program::new("test", "", numbers));
        workspace.write("in", (0..count).rev().map(|n| format!("{n}\n")).collect::<String>());
        let worker =
            Worker { id: WorkerId(1), host: "a".into(), slots: 1, shuffle_address: "a".into() };
        let mut executor = Unreliable {
            runner: TaskRunner::new(Registry::new([program.clone()]), Configuration::new()),
            directory: workspace.path("maps"),
            damage,
            events: VecDeque::from([Event::WorkerJoined(worker)]),
            last: None,
        };
        let args = ["in", "out"].map(|name| workspace.path(name).display().to_string());
        run_program(
            &program,
            &args,
            Configuration::new(),
            &RunId { name: "run".into(), driver_attempt: 1 },
            &mut executor,
        )
        .unwrap();
        workspace.last = executor.last;
        assert_eq!(
            (
                workspace.total(Counter::FAILED_SHUFFLE),
                workspace.total(Counter::TOTAL_LAUNCHED_MAPS)
            ),
            (1, 2)
        );
        let expected: String = (0..count).map(|n| format!("{n}\n")).collect();
        assert!(fs::read_to_string(workspace.path("out/part-r-00000")).unwrap() == expected);
    }
}
