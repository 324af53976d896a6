//! `-rm`, `-rmdir` and `-expunge`.

use howdah_config::keys;
use howdah_hdfs_client::{Error, Path};

use crate::failure::{Failure, IO_ERROR, Outcome};
use crate::operand::Entry;
use crate::shell::Shell;
use crate::syntax::Syntax;
use crate::trash::Trash;

pub(super) fn rm(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let options = Syntax::new(1, &["f", "r", "R", "skipTrash", "safely"]).parse(args)?;
    let recursive = options.has("r") || options.has("R");
    let mut operands = Vec::new();
    if options.has("f") {
        shell.each(&options.operands, |shell, arg| {
            operands.extend(shell.matches(arg)?.into_iter().filter(|found| found.status.is_some()));
            Ok(())
        })?;
    } else {
        operands = shell.expand(&options.operands)?;
    }
    shell.each(operands, |shell, operand| {
        let entry = operand.existing()?;
        if !recursive {
            entry.require_file()?;
        }
        if !options.has("skipTrash") && move_to_trash(shell, &entry)? {
            return Ok(());
        }
        if options.has("safely") && !confirm(shell, &entry)? {
            shell.console.tell("Delete aborted at user request.\n\n");
            return Ok(());
        }
        delete(&entry, recursive)?;
        shell.console.announce(&format!("Deleted {}\n", entry.text))
    })
}

fn move_to_trash(shell: &mut Shell<'_>, entry: &Entry) -> Outcome<bool> {
    let moved = Trash::new(&*entry.fs, &shell.conf)?.take(entry.path());
    let target =
        moved.map_err(|e| Failure::message(format!("{e}. Consider using -skipTrash option")))?;
    if let Some(target) = &target {
        shell.console.tell(&format!("Moved: '{}' to trash at: {target}\n", entry.path()));
    }
    Ok(target.is_some())
}

fn confirm(shell: &mut Shell<'_>, entry: &Entry) -> Outcome<bool> {
    let limit = shell.conf.get(keys::client::SAFELY_DELETE_LIMIT).map_err(Error::from)?;
    let files = entry.fs.content_summary(entry.path())?.total.files;
    Ok(limit == 0
        || files <= limit
        || shell.console.confirm(&format!("Proceed deleting {files} files?")))
}

fn delete(entry: &Entry, recursive: bool) -> Outcome {
    let deleted = entry.fs.delete(entry.path(), recursive)?;
    if deleted { Ok(()) } else { Err(Failure::at(&entry.text, IO_ERROR)) }
}

pub(super) fn rmdir(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    const IGNORE: &str = "-ignore-fail-on-non-empty";
    let options = Syntax::new(1, &[IGNORE]).parse(args)?;
    shell.each_entry(&options.operands, |_, entry| {
        entry.require_dir()?;
        match entry.children()?.is_empty() {
            true => delete(entry, false),
            false if options.has(IGNORE) => Ok(()),
            false => Err(Failure::at(&entry.text, "Directory is not empty")),
        }
    })
}

pub(super) fn expunge(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let options = Syntax::new(0, &["immediate"]).valued(&["fs"]).at_most(2).parse(args)?;
    let fs = match options.value("fs") {
        None | Some("") => shell.default_file_system()?,
        Some(uri) => shell.file_system(&Path::new(uri)?)?,
    };
    let trash = Trash::new(&*fs, &shell.conf)?;
    if options.has("immediate") {
        trash.checkpoint()?;
        trash.delete_checkpoints(true)?;
    } else {
        trash.delete_checkpoints(false)?;
        trash.checkpoint()?;
    }
    Ok(())
}
