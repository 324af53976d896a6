//! The commands that take sources and a destination. They work out what goes where, and leave
//! the bytes to `transfer`.

use std::collections::HashSet;
use std::io::Write;

use howdah_hdfs_client::{CreateOptions, Error, FileWriter};

use super::transfer::{Attributes, FileCopy, Settings, open, pump};
use crate::failure::{EXISTS, Failure, IO_ERROR, NO_SUCH_FILE, NOT_DIRECTORY, Outcome};
use crate::operand::{Entry, Operand};
use crate::shell::Shell;
use crate::syntax::{Parsed, Syntax};

const POOL_OPTIONS: &[&str] = &["t", "q"];
const PUT_FLAGS: &[&str] = &["f", "p", "l", "d"];

pub(super) fn put(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let options = Syntax::new(1, PUT_FLAGS).valued(POOL_OPTIONS).parse(args)?;
    upload(shell, &options, Settings::new(&options))
}

pub(super) fn move_from_local(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let options = Syntax::new(1, PUT_FLAGS).parse(args)?;
    upload(shell, &options, Settings { delete_source: true, ..Settings::new(&options) })
}

pub(super) fn move_to_local(_: &mut Shell<'_>, _: &[&str]) -> Outcome {
    Err(Failure::message("Option '-moveToLocal' is not implemented yet."))
}

fn upload(shell: &mut Shell<'_>, options: &Parsed<'_>, settings: Settings) -> Outcome {
    let (sources, destination) = split_destination(&options.operands);
    let destination = shell.single(destination)?;
    if sources == ["-"] {
        let target = if destination.is_dir() { destination.child("-")? } else { destination };
        return settings.write(&target, |writer| from_standard_input(shell, writer));
    }
    let sources = local_sources(shell, sources)?;
    copy(shell, sources, &destination, &settings)
}

pub(super) fn get(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let options =
        Syntax::new(1, &["crc", "ignoreCrc", "p", "f"]).valued(POOL_OPTIONS).parse(args)?;
    let (sources, destination) = split_destination(&options.operands);
    let (destination, sources) = (shell.local(destination)?, shell.expand(sources)?);
    copy(shell, sources, &destination, &Settings::new(&options))
}

pub(super) fn cp(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let mut args = args.to_vec();
    let preserve =
        args.iter().take_while(|arg| **arg != "--").position(|arg| arg.starts_with("-p"));
    let keep = preserve.map(|at| Attributes::parse(&args.remove(at)[2..])).transpose()?;
    let options = Syntax::new(2, &["f", "d"]).valued(POOL_OPTIONS).parse(&args)?;
    let (sources, destination) = split_destination(&options.operands);
    let (destination, sources) = (shell.single(destination)?, shell.expand(sources)?);
    let settings = Settings { keep: keep.unwrap_or_default(), ..Settings::new(&options) };
    copy(shell, sources, &destination, &settings)
}

pub(super) fn mv(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let options = Syntax::new(2, &[]).parse(args)?;
    let (sources, destination) = split_destination(&options.operands);
    let (destination, sources) = (shell.single(destination)?, shell.expand(sources)?);
    check_destination(&destination, sources.len(), false)?;
    shell.each(sources, |_, source| {
        let source = source.existing()?;
        let target = target_for(&source, &destination)?;
        if !same_file_system(&source, &target) {
            Err(Failure::at(source.text, "Does not match target filesystem"))
        } else if target.status.is_some() {
            Err(Failure::at(target.text, EXISTS))
        } else if !source.fs.rename(source.path(), &target.path)? {
            Err(Failure::at(source.text, IO_ERROR))
        } else {
            Ok(())
        }
    })
}

pub(super) fn append_to_file(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    if args.len() < 2 {
        return Err(Failure::message("missing destination argument"));
    }
    let options = Syntax::new(2, &["n"]).parse(args)?;
    let (sources, destination) = split_destination(&options.operands);
    let target = shell.single(destination)?;
    if sources.len() > 1 && sources.contains(&"-") {
        return Err(Failure::message("stdin (-) must be the sole input argument when present"));
    }
    // A source that is missing is found before the destination is touched.
    let open_local = |arg: &&str| {
        let entry = shell.local(arg)?.existing()?;
        entry.require_file().map(|()| entry)
    };
    let files =
        sources.iter().filter(|arg| **arg != "-").map(open_local).collect::<Outcome<Vec<_>>>()?;
    if files.iter().any(|file| *file.path() == target.path) {
        return Err(Failure::at(target.text, "cannot be appended to itself"));
    }
    let mut writer = match target.fs.as_hdfs() {
        _ if target.status.is_none() => {
            target.fs.create(&target.path, &CreateOptions::default())?
        }
        Some(hdfs) if options.has("n") => hdfs.append_in_new_block(&target.path)?,
        _ => target.fs.append(&target.path)?,
    };
    let written = match &files[..] {
        [] => from_standard_input(shell, &mut *writer),
        files => files.iter().try_for_each(|file| from_file(file, &mut *writer).map(drop)),
    };
    let closed = writer.close();
    written.and(closed.map_err(Failure::from))
}

pub(super) fn getmerge(shell: &mut Shell<'_>, args: &[&str]) -> Outcome {
    let options = Syntax::new(2, &["nl", "skip-empty-file"]).parse(args)?;
    let (sources, destination) = split_destination(&options.operands);
    let target = shell.local(destination)?;
    if target.is_dir() {
        return target.existing()?.require_file();
    }
    let mut files = Vec::new();
    shell.each_entry(sources, |_, entry| {
        let mut found = if entry.status.is_dir { entry.children()? } else { vec![entry.clone()] };
        found.sort_by(|a, b| a.path().cmp(b.path()));
        files.extend(found);
        Ok(())
    })?;
    if shell.failed {
        return Ok(());
    }
    files.retain(|file| !file.status.is_dir);
    if files.iter().any(|file| *file.path() == target.path) {
        return Err(Failure::at(target.text, "is one of the files to merge"));
    }
    let mut writer = target.fs.create(&target.path, &CreateOptions::overwrite())?;
    for file in &files {
        let len = from_file(file, &mut *writer)?;
        if options.has("nl") && (len > 0 || !options.has("skip-empty-file")) {
            writer.write_all(b"\n").map_err(Error::from)?;
        }
    }
    Ok(writer.close()?)
}

fn from_standard_input(shell: &mut Shell<'_>, writer: &mut dyn FileWriter) -> Outcome {
    let sink = |bytes: &[u8]| Ok(writer.write_all(bytes).map_err(Error::from)?);
    pump(&mut shell.console.input, "standard input", u64::MAX, sink).map(drop)
}

fn from_file(file: &Entry, writer: &mut dyn FileWriter) -> Outcome<u64> {
    let sink = |bytes: &[u8]| Ok(writer.write_all(bytes).map_err(Error::from)?);
    pump(&mut open(file, true)?, &file.text, file.status.len, sink)
}

/// The last operand is the destination, unless it is the only one.
fn split_destination<'a>(operands: &'a [&'a str]) -> (&'a [&'a str], &'a str) {
    match operands {
        [sources @ .., destination] if !sources.is_empty() => (sources, destination),
        _ => (operands, "."),
    }
}

fn local_sources(shell: &mut Shell<'_>, args: &[&str]) -> Outcome<Vec<Operand>> {
    let mut sources = Vec::new();
    shell.each(args, |shell, arg| shell.local(arg).map(|source| sources.push(source)))?;
    Ok(sources)
}

fn check_destination(destination: &Operand, sources: usize, overwrite: bool) -> Outcome {
    let problem = match &destination.status {
        Some(status) if status.is_dir => return Ok(()),
        Some(_) if sources > 1 => NOT_DIRECTORY,
        Some(_) if overwrite => return Ok(()),
        Some(_) => EXISTS,
        None if sources > 1 => NO_SUCH_FILE,
        None => return destination.require_parent(),
    };
    Err(Failure::at(&destination.text, problem))
}

fn same_file_system(source: &Entry, target: &Operand) -> bool {
    source.fs.working_directory() == target.fs.working_directory()
}

/// Where `source` goes: into the destination if that is a directory, else in its place.
fn target_for(source: &Entry, destination: &Operand) -> Outcome<Operand> {
    let target = match destination.is_dir() {
        true => destination.child(source.path().name())?,
        false => destination.clone(),
    };
    if source.status.is_dir
        && same_file_system(source, &target)
        && target.path.starts_with(source.path())
    {
        return Err(Failure::message(match target.path == *source.path() {
            true => format!("`{}' to `{}': are identical", source.text, target.path),
            false => format!("`{}' to `{}': is a subdirectory of itself", source.text, target.text),
        }));
    }
    Ok(target)
}

fn copy(
    shell: &mut Shell<'_>,
    sources: Vec<Operand>,
    destination: &Operand,
    settings: &Settings,
) -> Outcome {
    check_destination(destination, sources.len(), settings.overwrite)?;
    let (mut plan, mut names) = (Plan::default(), HashSet::new());
    shell.each(sources, |shell, source| {
        let source = source.existing()?;
        // Sources of one name have one target, so the later must see what the earlier left there.
        if !names.insert(source.path().name().to_owned()) {
            std::mem::take(&mut plan).run(shell, settings)?;
        }
        let target = target_for(&source, destination)?;
        if settings.delete_source && target.is_dir() {
            return Err(Failure::at(target.text, EXISTS));
        }
        plan.add(shell, source, target)
    })?;
    plan.run(shell, settings)
}

/// Files that are yet to be copied, and the directories that have been made for them.
#[derive(Default)]
struct Plan {
    files: Vec<FileCopy>,
    /// Each comes after those below it.
    directories: Vec<(Entry, Operand)>,
}

impl Plan {
    fn add(&mut self, shell: &mut Shell<'_>, source: Entry, target: Operand) -> Outcome {
        if !source.status.is_dir {
            self.files.push(FileCopy { source, target });
            return Ok(());
        }
        let is_new = target.status.is_none();
        if is_new {
            target.fs.mkdirs(&target.path)?;
        } else if !target.is_dir() {
            return Err(Failure::at(target.text, NOT_DIRECTORY));
        }
        shell.each(source.children()?, |shell, child| {
            let name = child.path().name();
            let target = if is_new { target.new_child(name) } else { target.child(name)? };
            self.add(shell, child, target)
        })?;
        self.directories.push((source, target));
        Ok(())
    }

    fn run(self, shell: &mut Shell<'_>, settings: &Settings) -> Outcome {
        let failures = settings.copy_all(&self.files, shell.console.interactive);
        shell.each(failures, |_, failure| Err(failure))?;
        shell.each(self.directories, |_, (source, target)| settings.finish(&source, &target))
    }
}
