//! Puts the files that `mapreduce.job.cache.files` lists where a task can open them by name.
//!
//! A worker fetches each once for a job, and its attempts get hard links. With symbolic ones,
//! Python would look for a script's modules beside the link's target.

use std::fs::{self, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path as LocalPath, PathBuf};

use howdah_config::keys::submission::SIDE_FILES;
use howdah_hdfs_client::Path;
use parking_lot::Mutex;

use crate::{Context, Error, Result};

/// Attempts that start together wait for the first one's copies.
static FETCHING: Mutex<()> = Mutex::new(());

/// Returns the directory, which is in the attempt's `scratch`. The copies are beside that.
pub(super) fn localize(context: &Context, scratch: &LocalPath) -> Result<PathBuf> {
    let (directory, _turn) = (scratch.join("work"), FETCHING.lock());
    let copies = copies_for(context.attempt().job, scratch);
    for made in [&directory, &copies] {
        fs::create_dir_all(made).map_err(|error| Error::io(made.display(), error))?;
    }
    for entry in context.conf().find(SIDE_FILES)?.unwrap_or_default() {
        let (source, name) =
            entry.split_once('#').map_or((&*entry, None), |(source, name)| (source, Some(name)));
        let source = Path::new(source)?;
        let name = name.unwrap_or(source.name());
        if matches!(name, "" | "." | "..") || name.contains('/') {
            return Err(Error::invalid_job(format!(
                "The side file {entry} needs a plain name after a #"
            )));
        }
        let (target, copy) = (directory.join(name), copies.join(name));
        let failed = |error| Error::io(format!("Side file {entry}"), error);
        if target.exists() {
            return Err(Error::invalid_job(format!(
                "Two side files are named {name}. Rename one with #"
            )));
        }
        if copy.exists() {
            fs::hard_link(copy, target).map_err(failed)?;
        } else if matches!(source.scheme(), None | Some("file")) {
            link_or_copy(source.path(), &copy, &target)
                .map_err(|error| Error::invalid_job(failed(error)))?;
        } else {
            copy_and_link(context.file_system(&source)?.open(&source)?, &copy, &target)
                .map_err(failed)?;
        }
    }
    Ok(directory)
}

/// A program's jobs run one after another, so the copies for earlier ones can go.
fn copies_for(job: u32, scratch: &LocalPath) -> PathBuf {
    let of = |job| scratch.with_file_name(format!("side-files-{job}"));
    if !of(job).exists() {
        (0..job).for_each(|earlier| drop(fs::remove_dir_all(of(earlier))));
    }
    of(job)
}

fn link_or_copy(source: &str, copy: &LocalPath, target: &LocalPath) -> io::Result<()> {
    let metadata = fs::metadata(source)?;
    match metadata.is_dir() || metadata.permissions().mode() & 0o111 != 0 {
        true => symlink(fs::canonicalize(source)?, target),
        false => copy_and_link(fs::File::open(source)?, copy, target),
    }
}

/// As in Hadoop, a side file can be executed whatever its own mode, and cannot be written.
fn copy_and_link(mut source: impl Read, copy: &LocalPath, target: &LocalPath) -> io::Result<()> {
    let mut file = fs::File::create_new(target)?;
    let copied = io::copy(&mut source, &mut file)
        .and_then(|_| file.set_permissions(Permissions::from_mode(0o555)))
        .and_then(|()| fs::hard_link(target, copy));
    copied.inspect_err(|_| drop(fs::remove_file(target)))
}
