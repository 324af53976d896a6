//! Copies a submission's files into the file system before its program runs.

use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;

use howdah_hdfs_client::{CreateOptions, FileSystem, FileSystems, Path, RenameMode};
use howdah_submission::{StagedVolume, Submission};

use crate::Error;

enum Content<'a> {
    Inline(&'a [u8]),
    File(PathBuf),
}

impl Content<'_> {
    fn open(&self) -> Result<Box<dyn BufRead + '_>, Error> {
        Ok(match self {
            Self::Inline(bytes) => Box::new(*bytes),
            Self::File(path) => Box::new(BufReader::with_capacity(
                1 << 20,
                std::fs::File::open(path).map_err(unreadable(path))?,
            )),
        })
    }

    fn write(&self, fs: &dyn FileSystem, path: &Path) -> Result<(), Error> {
        let mut file = fs.create(path, &CreateOptions::overwrite())?;
        io::copy(&mut self.open()?, &mut file)?;
        Ok(file.close()?)
    }

    /// Whether `path` has this content already. Anything else there is an error.
    fn is_at(&self, fs: &dyn FileSystem, path: &Path) -> Result<bool, Error> {
        let Some(status) = fs.try_status(path)? else { return Ok(false) };
        let is_same = !status.is_dir && are_equal(self.open()?, fs.open(path)?)?;
        if is_same { Ok(true) } else { Err(Error::StageConflict(path.clone())) }
    }
}

fn are_equal(mut first: impl BufRead, mut second: impl BufRead) -> io::Result<bool> {
    loop {
        let (one, other) = (first.fill_buf()?, second.fill_buf()?);
        let shared = one.len().min(other.len());
        if shared == 0 || one[..shared] != other[..shared] {
            return Ok(one.is_empty() && other.is_empty());
        }
        first.consume(shared);
        second.consume(shared);
    }
}

fn unreadable(path: &std::path::Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::SideFile { path: path.display().to_string(), cause }
}

/// Every file of a volume, with the path that it is copied to.
fn volume_files(volume: &StagedVolume) -> Result<Vec<(Path, Content<'static>)>, Error> {
    if !volume.source.is_dir() {
        return Err(Error::NoVolume { claim: volume.claim.clone(), path: volume.source.clone() });
    }
    let (mut files, mut dirs) =
        (Vec::new(), vec![(Path::new(&volume.path)?, volume.source.clone())]);
    while let Some((target, dir)) = dirs.pop() {
        for entry in std::fs::read_dir(&dir).map_err(unreadable(&dir))? {
            let entry = entry.map_err(unreadable(&dir))?;
            let target = target.join(&entry.file_name().to_string_lossy());
            if !entry.file_type()?.is_dir() {
                files.push((target, Content::File(entry.path())));
            } else if entry.file_name() != "lost+found" {
                dirs.push((target, entry.path()));
            }
        }
    }
    Ok(files)
}

/// Writes the files that are not there yet, each appearing whole. If any is there with other
/// contents, it writes none. `writer` is unique to this process.
pub(super) fn stage(
    file_systems: &FileSystems,
    submission: &Submission,
    writer: &str,
) -> Result<(), Error> {
    let mut files = Vec::new();
    for file in &submission.stage {
        files.push((Path::new(&file.path)?, Content::Inline(&file.content)));
    }
    for volume in &submission.stage_volumes {
        files.extend(volume_files(volume)?);
    }
    let mut missing = Vec::new();
    for (path, content) in files {
        let fs = file_systems.get(&path)?;
        if !content.is_at(fs.as_ref(), &path)? {
            missing.push((fs, path, content));
        }
    }
    for (fs, path, content) in missing {
        // Jobs skip names that start with a dot.
        let partial = fs
            .qualify(&path)
            .parent()
            .unwrap_or_else(Path::root)
            .join(&format!(".staging-{writer}"));
        let written = content.write(fs.as_ref(), &partial);
        if let Err(error) =
            written.and_then(|()| Ok(fs.rename_atomic(&partial, &path, RenameMode::NoReplace)?))
        {
            let _ = fs.delete(&partial, false);
            // Another job may have staged the same file meanwhile.
            if !content.is_at(fs.as_ref(), &path)? {
                return Err(error);
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use howdah_config::Configuration;
    use howdah_submission::StagedFile;

    use super::*;

    #[test]
    fn identical_files_are_skipped_and_a_different_one_stops_all() {
        let dir = tempfile::tempdir().unwrap();
        let file = |name: &str, content: &str| StagedFile {
            path: format!("{}/in/{name}", dir.path().display()),
            content: content.into(),
        };
        let file_systems = FileSystems::new(&Configuration::new());
        let stage = |files: &[StagedFile]| {
            stage(
                &file_systems,
                &Submission { stage: files.to_vec(), ..Submission::default() },
                "w",
            )
        };
        stage(&[file("a", "one")]).unwrap();
        stage(&[file("a", "one"), file("b", "two")]).unwrap();
        let error = stage(&[file("c", "three"), file("a", "uno")]).unwrap_err();
        assert!(error.to_string().contains("in/a: it already exists"), "{error}");

        assert_eq!(std::fs::read_dir(dir.path().join("in")).unwrap().count(), 2);
        assert_eq!(std::fs::read(dir.path().join("in/a")).unwrap(), b"one");
        assert!(stage(&[file("a", "on")]).is_err() && stage(&[file("a", "one more")]).is_err());
    }

    #[test]
    fn a_volume_is_staged_with_its_directories() {
        let dir = tempfile::tempdir().unwrap();
        let source = dir.path().join("volume");
        for file in ["a", "deep/b", "lost+found/c"] {
            std::fs::create_dir_all(source.join(file).parent().unwrap()).unwrap();
            std::fs::write(source.join(file), file).unwrap();
        }
        let volume = StagedVolume {
            claim: "data".into(),
            source,
            path: format!("{}/in", dir.path().display()),
        };
        let submission = Submission { stage_volumes: vec![volume], ..Submission::default() };
        for _ in 0..2 {
            stage(&FileSystems::new(&Configuration::new()), &submission, "w").unwrap();
        }
        assert_eq!(std::fs::read(dir.path().join("in/deep/b")).unwrap(), b"deep/b");
        assert_eq!(std::fs::read_dir(dir.path().join("in")).unwrap().count(), 2);
    }
}
