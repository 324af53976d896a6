//! Makes a job's output appear once and whole, or not at all.
//!
//! Beside the output lies a hidden staging directory, named for the run, the job and the driver's
//! attempt. Attempts write there under their own names. The driver moves the winners' files into
//! its `output` subdirectory, and commits by renaming that.
//!
//! A restarted driver first renames its predecessor's staging directory to its own name, after
//! which the predecessor cannot commit. If `output` has gone from it, the job was committed
//! already. So that this can be seen, staging directories stay until the program ends. A driver
//! can also die after that, before its success is known, so an output in HDFS names its job.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use howdah_hdfs_client::at_once::try_map;
use howdah_hdfs_client::{self as fs, CreateOptions, FileSystem, Path, RenameMode, XAttrMode};

use crate::{AttemptId, Error, ErrorKind, Result, RunId};

const PENDING: &str = "output";
const SUCCESS: &str = "_SUCCESS";
/// An extended attribute of the output directory.
const WRITTEN_BY: &str = "user.howdah.job";

/// Where an attempt writes the file that is to be `name` in the output.
pub(crate) fn attempt_file(staging: &Path, attempt: AttemptId, name: &str) -> Path {
    staging.join(&format!("{attempt}.{name}"))
}

/// A hidden path beside `output` that belongs to this run.
pub(crate) fn beside(output: &Path, run: &RunId, suffix: &str) -> Result<Path> {
    let parent = output.parent().ok_or_else(|| ErrorKind::OutputExists(output.clone()))?;
    Ok(parent.join(&format!("_temporary.{}.{suffix}", run.name)))
}

pub(crate) fn check_absent(file_system: &dyn FileSystem, output: &Path) -> Result<()> {
    match file_system.exists(output)? {
        true => Err(ErrorKind::OutputExists(output.clone()).into()),
        false => Ok(()),
    }
}

pub(crate) struct Committer {
    file_system: Arc<dyn FileSystem>,
    output: Path,
    /// The same for each of the run's drivers, and for no other job.
    job_name: String,
    pub staging: Path,
    /// The staging directories of earlier drivers.
    earlier: Vec<Path>,
    /// The output's ancestors that this job made, from the deepest up.
    made: Vec<Path>,
    /// `_SUCCESS` and [`WRITTEN_BY`] are written while the tasks run.
    marker: Option<JoinHandle<fs::Result<()>>>,
    has_staging: bool,
}

impl Committer {
    pub fn new(
        file_system: Arc<dyn FileSystem>,
        output: Path,
        run: &RunId,
        job: u32,
    ) -> Result<Self> {
        let staging = |driver| beside(&output, run, &format!("{job}.{driver}"));
        let earlier = (1..run.driver_attempt).map(staging).collect::<Result<_>>()?;
        let staging = staging(run.driver_attempt)?;
        Ok(Self {
            file_system,
            output,
            job_name: format!("{}.{job}", run.name),
            staging,
            earlier,
            made: Vec::new(),
            marker: None,
            has_staging: false,
        })
    }

    /// Fences earlier drivers. Returns whether one of them committed this job, and otherwise
    /// checks that the output is free.
    pub fn take_over(&mut self) -> Result<bool> {
        let file_system = &self.file_system;
        let mut is_committed = false;
        for earlier in &self.earlier {
            if is_committed {
                file_system.delete(earlier, true)?;
                continue;
            }
            match file_system.rename_atomic(earlier, &self.staging, RenameMode::NoReplace) {
                Err(fs::Error::NotFound(_)) => continue,
                result => result?,
            }
            self.has_staging = true;
            is_committed = !file_system.exists(&self.staging.join(PENDING))?
                && file_system.exists(&self.output)?;
            if !is_committed {
                file_system.delete(&self.staging, true)?;
            }
        }
        if is_committed || (!self.earlier.is_empty() && self.wrote_output()?) {
            Ok(true)
        } else {
            check_absent(&**file_system, &self.output).map(|()| false)
        }
    }

    fn wrote_output(&self) -> Result<bool> {
        let Some(hdfs) = self.file_system.as_hdfs() else { return Ok(false) };
        let names_this_job =
            |found: &fs::XAttr| found.name == WRITTEN_BY && found.value == self.job_name.as_bytes();
        Ok(hdfs.exists(&self.output)? && hdfs.xattrs(&self.output, &[])?.iter().any(names_this_job))
    }

    /// Makes the staging directory: the job's first write.
    pub fn begin(&mut self, mark_success: bool) -> Result<()> {
        let mut ancestor = self.output.parent();
        while let Some(path) = ancestor.filter(|path| !path.is_root()) {
            if self.file_system.exists(&path)? {
                break;
            }
            ancestor = path.parent();
            self.made.push(path);
        }
        let (file_system, pending) = (self.file_system.clone(), self.staging.join(PENDING));
        self.has_staging = true;
        file_system.mkdirs(&pending)?;
        let job_name = self.job_name.clone();
        let mark = move || {
            if mark_success {
                let options = CreateOptions { create_parent: false, ..Default::default() };
                file_system.write(&pending.join(SUCCESS), &options, &[])?;
            }
            // Without it, as where attributes are turned off, a later driver fails clearly.
            if let Some(hdfs) = file_system.as_hdfs() {
                let _ =
                    hdfs.set_xattr(&pending, WRITTEN_BY, job_name.as_bytes(), XAttrMode::Either);
            }
            Ok(())
        };
        self.marker = Some(thread::Builder::new().spawn(mark)?);
        Ok(())
    }

    /// Publishes these files of these attempts.
    pub fn commit(&mut self, files: &[(AttemptId, &str)]) -> Result<()> {
        let (file_system, staging, pending) =
            (&*self.file_system, &self.staging, self.staging.join(PENDING));
        try_map(files, |&(attempt, name)| {
            let written = attempt_file(staging, attempt, name);
            file_system.rename_atomic(&written, &pending.join(name), RenameMode::NoReplace)
        })?;
        self.marker.take().map_or(Ok(()), |thread| joined(thread.join()))?;
        match file_system.rename_atomic(&pending, &self.output, RenameMode::NoReplace) {
            Err(fs::Error::AlreadyExists(_)) => {
                Err(ErrorKind::OutputExists(self.output.clone()).into())
            }
            result => Ok(result?),
        }
    }

    /// Removes the staging directory, and the ancestors that were made for it if they are empty.
    pub fn clean_up(mut self) -> Result<()> {
        self.marker.take().map(JoinHandle::join);
        if self.has_staging {
            // On a local disk, an attempt that is still stopping can add a file during the removal.
            self.file_system
                .delete(&self.staging, true)
                .or_else(|_| self.file_system.delete(&self.staging, true))?;
        }
        let _ =
            self.made.iter().try_for_each(|path| self.file_system.delete(path, false).map(drop));
        Ok(())
    }
}

fn joined(result: thread::Result<fs::Result<()>>) -> Result<()> {
    Ok(result.map_err(|_| Error::program("A thread that was committing the output panicked"))??)
}

#[cfg(test)]
mod tests {
    use howdah_hdfs_client::LocalFileSystem;

    use super::*;
    use crate::{TaskId, TaskKind};

    fn committer(directory: &tempfile::TempDir, driver_attempt: u32) -> Committer {
        let output = Path::local(directory.path().join("a/b/out")).unwrap();
        let run = RunId { name: "run".into(), driver_attempt };
        Committer::new(Arc::new(LocalFileSystem::new().unwrap()), output, &run, 1).unwrap()
    }

    /// Begins the job, and writes `text` as its one part.
    fn stage(committer: &mut Committer, text: &str) -> [(AttemptId, &'static str); 1] {
        assert!(!committer.take_over().unwrap());
        committer.begin(false).unwrap();
        let attempt = AttemptId {
            driver: 1,
            job: 1,
            task: TaskId { kind: TaskKind::Reduce, index: 0 },
            number: 0,
        };
        std::fs::write(attempt_file(&committer.staging, attempt, "part").path(), text).unwrap();
        [(attempt, "part")]
    }

    #[test]
    fn an_earlier_driver_cannot_commit_once_a_later_one_has_begun() {
        let directory = tempfile::tempdir().unwrap();
        let (mut first, mut third) = (committer(&directory, 1), committer(&directory, 3));
        let (stale, fresh) = (stage(&mut first, "stale"), stage(&mut third, "fresh"));
        assert!(first.commit(&stale).is_err());
        first.clean_up().unwrap();
        third.commit(&fresh).unwrap();
        third.clean_up().unwrap();
        assert_eq!(std::fs::read(directory.path().join("a/b/out/part")).unwrap(), b"fresh");
        assert_eq!(directory.path().join("a/b").read_dir().unwrap().count(), 1);
    }

    #[test]
    fn later_drivers_see_that_an_earlier_one_committed() {
        let directory = tempfile::tempdir().unwrap();
        let mut first = committer(&directory, 1);
        let files = stage(&mut first, "done");
        first.commit(&files).unwrap();
        assert!(committer(&directory, 2).take_over().unwrap());
        assert!(committer(&directory, 3).take_over().unwrap());
    }

    #[test]
    fn a_job_that_never_commits_leaves_nothing() {
        let directory = tempfile::tempdir().unwrap();
        let mut committer = committer(&directory, 1);
        stage(&mut committer, "lost");
        committer.clean_up().unwrap();
        assert_eq!(directory.path().read_dir().unwrap().count(), 0);
    }
}
