//! A temporary directory in which to run jobs.

use std::fs;
use std::path::PathBuf;

use howdah_mapreduce::{
    BuildPipeline, Configuration, Console, Counter, JobStatus, Program, Registry, Result, keys,
    run_standalone,
};

pub struct Workspace {
    directory: tempfile::TempDir,
    pub conf: Configuration,
    pub last: Option<JobStatus>,
    pub interrupted: bool,
}

impl Console for Workspace {
    fn report(&mut self, status: &JobStatus) {
        self.last = Some(status.clone());
    }

    fn print(&mut self, _: &str) {}

    fn interrupted(&self) -> bool {
        self.interrupted
    }
}

impl Workspace {
    pub fn new() -> Self {
        let conf = Configuration::new().with(keys::LOCAL_TASKS, 3);
        Self { directory: tempfile::tempdir().unwrap(), conf, last: None, interrupted: false }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn names(&self, directory: &str) -> Vec<String> {
        let entries = self.path(directory).read_dir().unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn run_program(&mut self, program: Program, paths: &[&str]) -> Result<()> {
        let args: Vec<_> = paths.iter().map(|name| self.path(name).display().to_string()).collect();
        run_standalone(&Registry::new([program]), "test", &args, self.conf.clone(), self)
    }

    pub fn run_into(&mut self, pipeline: BuildPipeline, input: &str, output: &str) -> Result<()> {
        self.run_program(Program::new("test", "", pipeline), &[input, output])
    }

    /// Runs from `input` into `out`, and takes away the part files' text.
    pub fn run(&mut self, pipeline: BuildPipeline, input: &str) -> String {
        self.run_into(pipeline, input, "out").unwrap();
        let parts = self.names("out").into_iter().filter(|name| name.starts_with("part"));
        let text: Vec<u8> =
            parts.flat_map(|name| fs::read(self.path("out").join(name)).unwrap()).collect();
        fs::remove_dir_all(self.path("out")).unwrap();
        text.into_iter().map(char::from).collect()
    }

    /// The message of a job that must fail, and must leave nothing.
    pub fn failure(&mut self, pipeline: BuildPipeline, input: &str) -> String {
        let before = self.names("");
        let error = self.run_into(pipeline, input, "new/out").unwrap_err();
        assert_eq!(self.names(""), before);
        error.to_string()
    }

    pub fn total(&self, counter: Counter) -> i64 {
        self.last.as_ref().unwrap().counters.total(counter)
    }
}
