//! A temporary directory, and command lines in which `@` stands for it.

use std::fs;
use std::path::PathBuf;

use howdah_mapreduce::{Configuration, Console, Counters, JobStatus, Result, run_standalone};

pub struct Shell {
    directory: tempfile::TempDir,
    pub counters: Counters,
    pub printed: Vec<String>,
}

impl Console for Shell {
    fn report(&mut self, status: &JobStatus) {
        self.counters = status.counters.clone();
    }

    fn print(&mut self, line: &str) {
        self.printed.push(line.into());
    }
}

impl Shell {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let shell = Self {
            directory: tempfile::tempdir().unwrap(),
            counters: Counters::default(),
            printed: Vec::new(),
        };
        files.iter().for_each(|(name, text)| shell.write(name, text));
        shell
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn names(&self, directory: &str) -> Vec<String> {
        let entries = self.path(directory).read_dir().unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Runs `line`, which is split at spaces, followed by `more`, which is not.
    pub fn run(&mut self, line: &str, more: &[&str]) -> Result<()> {
        let root = self.path("").display().to_string();
        let words: Vec<_> = line
            .split(' ')
            .chain(more.iter().copied())
            .map(|word| word.replace('@', &root))
            .collect();
        let mut conf = Configuration::new();
        let args = conf.take_generic_options(&words[1..])?;
        run_standalone(&howdah_programs::registry(), &words[0], args, conf, self)
    }

    /// Runs a command that writes `@out`, and takes away the text of its part files.
    pub fn parts(&mut self, line: &str, more: &[&str]) -> Vec<String> {
        self.run(line, more).unwrap();
        let names = self.names("out").into_iter().filter(|name| name.starts_with("part"));
        let parts = names.map(|name| self.read(&format!("out/{name}"))).collect();
        fs::remove_dir_all(self.path("out")).unwrap();
        parts
    }

    /// The message of a command that must fail, and must leave nothing.
    pub fn failure(&mut self, line: &str, more: &[&str]) -> String {
        let before = self.names("");
        let error = self.run(line, more).unwrap_err();
        assert_eq!(self.names(""), before);
        error.to_string()
    }
}
