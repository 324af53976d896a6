//! Replacing an existing output, and only with a complete one.
//!
//! The job writes beside the output, under a name that jobs skip. Two renames then swap the two.
//! The names come from the application's id, so a later driver finishes what an earlier one began.

use std::sync::Arc;

use howdah_hdfs_client::{FileSystem, FileSystems, Path, RenameMode};
use howdah_submission::Submission;

use crate::Error;

pub(super) struct Replacement {
    fs: Arc<dyn FileSystem>,
    output: Path,
    /// Where the job writes.
    pub new: Path,
    old: Path,
}

impl Replacement {
    /// Refuses an output whose replacement would take the job's own input with it.
    pub fn prepare(
        file_systems: &FileSystems,
        submission: &Submission,
        output: &str,
        application: &str,
    ) -> Result<Self, Error> {
        let output = Path::new(output)?;
        let fs = file_systems.get(&output)?;
        let output = fs.qualify(&output);
        let refusal =
            |held: &str| Error::OutputHoldsInput { output: output.clone(), input: held.to_owned() };
        let parent = output.parent().ok_or_else(|| refusal("everything"))?;

        // One file system has several names, so only the paths within it are compared.
        let holds = |path: &Path| output.with_path(fs.qualify(path).path()).starts_with(&output);
        let staged = submission.stage.iter().map(|file| &file.path);
        for path in staged.chain(submission.stage_volumes.iter().map(|volume| &volume.path)) {
            if holds(&Path::new(path)?) {
                return Err(refusal(path));
            }
        }
        for input in &submission.input {
            let pattern = Path::new(input)?;
            let matches = file_systems.get(&pattern)?.glob(&pattern)?;
            if holds(&pattern) || matches.iter().any(|status| holds(&status.path)) {
                return Err(refusal(input));
            }
        }
        let beside = |what| parent.join(&format!("_{application}.{what}"));
        Ok(Self { new: beside("new"), old: beside("old"), fs, output })
    }

    /// Puts the job's output in place, and deletes the one that was there.
    pub fn swap(&self) -> Result<(), Error> {
        // A program that wrote nothing replaces nothing.
        self.fs.status(&self.new)?;
        if self.fs.exists(&self.output)? {
            // What an earlier driver set aside has been superseded.
            self.fs.delete(&self.old, true)?;
            self.fs.rename_atomic(&self.output, &self.old, RenameMode::NoReplace)?;
        }
        self.fs.rename_atomic(&self.new, &self.output, RenameMode::NoReplace)?;
        self.fs.delete(&self.old, true)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use howdah_config::Configuration;

    use super::*;

    fn prepared(dir: &std::path::Path, input: &str) -> Result<Replacement, Error> {
        let submission = Submission {
            input: vec![format!("{}/{input}", dir.display())],
            ..Submission::default()
        };
        Replacement::prepare(
            &FileSystems::new(&Configuration::new()),
            &submission,
            &format!("{}/out", dir.display()),
            "app",
        )
    }

    fn with_output() -> tempfile::TempDir {
        let dir = tempfile::tempdir().unwrap();
        std::fs::create_dir(dir.path().join("out")).unwrap();
        std::fs::write(dir.path().join("out/part"), "old").unwrap();
        dir
    }

    #[test]
    fn the_old_output_stays_until_there_is_a_new_one() {
        let dir = with_output();
        let replacement = prepared(dir.path(), "outside").unwrap();
        assert!(replacement.swap().is_err());
        assert_eq!(std::fs::read(dir.path().join("out/part")).unwrap(), b"old");

        std::fs::create_dir(replacement.new.path()).unwrap();
        std::fs::write(replacement.new.join("part").path(), "new").unwrap();
        replacement.swap().unwrap();
        assert_eq!(std::fs::read(dir.path().join("out/part")).unwrap(), b"new");
        assert_eq!(std::fs::read_dir(dir.path()).unwrap().count(), 1);
    }

    #[test]
    fn an_output_that_holds_the_input_is_refused() {
        let dir = with_output();
        for input in ["out", "out/part", "o*/p*", "x/../out/"] {
            assert!(
                matches!(prepared(dir.path(), input), Err(Error::OutputHoldsInput { .. })),
                "{input}"
            );
        }
    }
}
