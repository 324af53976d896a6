//! Copies a submission's files into the file system before its program runs.

use howdah_hdfs_client::{CreateOptions, FileSystems, Path, RenameMode};
use howdah_submission::StagedFile;

use crate::Error;

/// Writes the files that are not there yet, each appearing whole. If any is there with other
/// contents, it writes none. `writer` is unique to this process.
pub(super) fn stage(
    file_systems: &FileSystems,
    files: &[StagedFile],
    writer: &str,
) -> Result<(), Error> {
    let is_there = |path: &Path, content: &[u8]| -> Result<bool, Error> {
        let fs = file_systems.get(path)?;
        let Some(status) = fs.try_status(path)? else { return Ok(false) };
        let is_same =
            !status.is_dir && status.len == content.len() as u64 && fs.read(path)? == content;
        if is_same { Ok(true) } else { Err(Error::StageConflict(path.clone())) }
    };
    let mut missing = Vec::new();
    for file in files {
        let path = Path::new(&file.path)?;
        if !is_there(&path, &file.content)? {
            missing.push((path, &file.content));
        }
    }
    for (path, content) in missing {
        let fs = file_systems.get(&path)?;
        // Jobs skip names that start with a dot.
        let partial = fs
            .qualify(&path)
            .parent()
            .unwrap_or_else(Path::root)
            .join(&format!(".staging-{writer}"));
        let written = fs.write(&partial, &CreateOptions::overwrite(), content);
        if let Err(error) =
            written.and_then(|()| fs.rename_atomic(&partial, &path, RenameMode::NoReplace))
        {
            let _ = fs.delete(&partial, false);
            // Another job may have staged the same file meanwhile.
            if !is_there(&path, content)? {
                return Err(error.into());
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use howdah_config::Configuration;

    use super::*;

    #[test]
    fn identical_files_are_skipped_and_a_different_one_stops_all() {
        let dir = tempfile::tempdir().unwrap();
        let file = |name: &str, content: &str| StagedFile {
            path: format!("{}/in/{name}", dir.path().display()),
            content: content.into(),
        };
        let file_systems = FileSystems::new(&Configuration::new());
        stage(&file_systems, &[file("a", "one")], "w").unwrap();
        stage(&file_systems, &[file("a", "one"), file("b", "two")], "w").unwrap();
        let error = stage(&file_systems, &[file("c", "three"), file("a", "uno")], "w").unwrap_err();
        assert!(error.to_string().contains("in/a: it already exists"), "{error}");

        assert_eq!(std::fs::read_dir(dir.path().join("in")).unwrap().count(), 2);
        assert_eq!(std::fs::read(dir.path().join("in/a")).unwrap(), b"one");
    }
}
