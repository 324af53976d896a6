//! Finds a job's input files.

use std::collections::VecDeque;

use howdah_config::Configuration;
use howdah_config::keys::mapreduce as keys;
use howdah_hdfs_client::at_once::try_map;
use howdah_hdfs_client::{BlockLocation, FileStatus, FileSystem, FileSystems, Path};

use crate::sdk::job::Input;
use crate::{Error, ErrorKind, InputFormat, Job, Result};

/// Not a whole level at a time, which a cycle of links on a local disk would double for ever.
const LOOK_AHEAD: usize = 256;

pub(crate) struct InputFile {
    pub status: FileStatus,
    pub(super) blocks: Vec<BlockLocation>,
    pub(super) format: InputFormat,
    pub(super) mapper: usize,
}

type Located = (FileStatus, Vec<BlockLocation>);

pub(crate) fn list_inputs(job: &Job, file_systems: &FileSystems) -> Result<Vec<InputFile>> {
    let mut files = Vec::new();
    for &Input { ref pattern, format, mapper } in &job.inputs {
        let format = format.map_or_else(|| InputFormat::configured(&job.conf), Ok)?;
        if matches!(format, InputFormat::NLines(0) | InputFormat::FixedLength { key: 0, value: 0 })
        {
            return Err(Error::invalid_job(format!(
                "The input format {format:?} needs a size above zero"
            )));
        }
        let pattern = Path::new(pattern)?;
        let found = files_at(&*file_systems.get(&pattern)?, &pattern, &job.conf)?.into_iter();
        files.extend(found.map(|(status, blocks)| InputFile { status, blocks, format, mapper }));
    }
    Ok(files)
}

/// In the order of a walk, though many directories are listed at once.
fn files_at(fs: &dyn FileSystem, pattern: &Path, conf: &Configuration) -> Result<Vec<Located>> {
    let mut matches = fs.glob(pattern)?;
    // A hidden name counts when it is spelled out, and not when a wildcard finds it.
    matches.retain(|status| !is_hidden(status) || status.path.name() == pattern.name());
    if matches.is_empty() {
        return Err(ErrorKind::MissingInput(fs.qualify(pattern)).into());
    }
    let list = |top: &FileStatus| -> Result<Vec<Located>> {
        let mut entries = fs.list_located(&top.path)?;
        entries.retain(|(entry, _)| !(top.is_dir && is_hidden(entry)));
        Ok(entries)
    };
    let mut pending: VecDeque<_> = try_map(&matches, list)?.into_iter().flatten().collect();
    let (recursive, skips) = (keys::INPUT_RECURSIVE, keys::INPUT_IGNORE_SUBDIRS);
    let (is_recursive, skips_directories) = (conf.get(recursive)?, conf.get(skips)?);
    if !is_recursive && skips_directories {
        pending.retain(|(entry, _)| !entry.is_dir);
    }
    let mut files = Vec::new();
    while let Some((first, _)) = pending.front() {
        if !first.is_dir {
            files.extend(pending.pop_front());
            continue;
        }
        if !is_recursive {
            return Err(Error::invalid_job(format!(
                "Not a file: {}. Set {}=true to read directories in the input",
                first.path, recursive.name
            )));
        }
        let ahead: Vec<_> = pending.drain(..pending.len().min(LOOK_AHEAD)).collect();
        let directories: Vec<_> = ahead.iter().map(|it| &it.0).filter(|it| it.is_dir).collect();
        let mut listings = try_map(&directories, |directory| list(directory))?;
        for entry in ahead.into_iter().rev() {
            let entries = if entry.0.is_dir { listings.pop() } else { Some(vec![entry]) };
            entries.into_iter().flatten().rev().for_each(|entry| pending.push_front(entry));
        }
    }
    Ok(files)
}

fn is_hidden(status: &FileStatus) -> bool {
    status.path.name().starts_with(['_', '.'])
}
