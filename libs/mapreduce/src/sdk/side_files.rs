//! Puts the files that `mapreduce.job.cache.files` lists where a task can open them by name.

use std::fs::{self, OpenOptions};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};

use howdah_config::keys::submission::SIDE_FILES;
use howdah_hdfs_client::Path;

use crate::{Context, Error, Result};

pub(super) fn localize(context: &Context, directory: &std::path::Path) -> Result<()> {
    fs::create_dir_all(directory).map_err(|error| Error::io(directory.display(), error))?;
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
        let (target, failed) =
            (directory.join(name), |error| Error::io(format!("Side file {entry}"), error));
        if target.exists() {
            return Err(Error::invalid_job(format!(
                "Two side files are named {name}. Rename one with #"
            )));
        }
        if matches!(source.scheme(), None | Some("file")) {
            link_or_copy(source.path(), &target)
                .map_err(|error| Error::invalid_job(failed(error)))?;
        } else {
            copy(&mut context.file_system(&source)?.open(&source)?, &target).map_err(failed)?;
        }
    }
    Ok(())
}

/// As in Hadoop, a side file can be executed whatever its own mode.
fn link_or_copy(source: &str, target: &std::path::Path) -> io::Result<()> {
    let metadata = fs::metadata(source)?;
    match metadata.is_dir() || metadata.permissions().mode() & 0o111 != 0 {
        true => symlink(fs::canonicalize(source)?, target),
        false => copy(&mut fs::File::open(source)?, target),
    }
}

fn copy(source: &mut impl io::Read, target: &std::path::Path) -> io::Result<()> {
    io::copy(source, &mut OpenOptions::new().write(true).create_new(true).mode(0o755).open(target)?)
        .map(drop)
}
