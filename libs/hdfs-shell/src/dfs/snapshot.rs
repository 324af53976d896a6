//! `-createSnapshot`, `-deleteSnapshot` and `-renameSnapshot`.

use howdah_hdfs_client::{Hdfs, Path};

use crate::failure::{Failure, Outcome};
use crate::shell::Shell;

const WRONG_COUNT: &str = "Incorrect number of arguments.";

/// Runs `action` on the one directory that `pattern` names, and prints what it returns.
fn on_directory(
    shell: &mut Shell<'_>,
    pattern: &str,
    action: impl FnOnce(&Hdfs, &Path) -> Outcome<String>,
) -> Outcome {
    let entry = shell.single(pattern)?.existing()?;
    entry.require_dir()?;
    let report = action(entry.hdfs("snapshots")?, entry.path())?;
    writeln!(shell.console.out, "{report}")
}

pub(super) fn create(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    match args {
        [] => Err(Failure::usage("<snapshotDir> is missing.")),
        [directory] | [directory, _] => on_directory(shell, directory, |hdfs, path| {
            let snapshot = hdfs.create_snapshot(path, args.get(1).copied())?;
            Ok(format!("Created snapshot {}", snapshot.path()))
        }),
        _ => Err(Failure::usage("Too many arguments.")),
    }
}

pub(super) fn delete(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let [directory, name] = args else { return Err(Failure::usage(WRONG_COUNT)) };
    on_directory(shell, directory, |hdfs, path| {
        hdfs.delete_snapshot(path, name)?;
        Ok(format!("Deleted snapshot {name} under {path}"))
    })
}

pub(super) fn rename(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let [directory, old, new] = args else { return Err(Failure::usage(WRONG_COUNT)) };
    on_directory(shell, directory, |hdfs, path| {
        hdfs.rename_snapshot(path, old, new)?;
        Ok(format!("Renamed snapshot {old} to {new} under {path}"))
    })
}
