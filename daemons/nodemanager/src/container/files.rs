//! Fills a container's working directory.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;

use howdah_cluster_rpc::yarn::local_file::Source;
use howdah_cluster_rpc::yarn::{LaunchSpec, LocalFile};
use howdah_hadoop_wire::token::Credentials;

use super::Container;
use crate::error::{At, FileError, LaunchError};

pub const TOKEN_FILE: &str = "container_tokens";
pub const TEMPORARY_DIR: &str = "tmp";

pub fn place(container: &Container, spec: &LaunchSpec) -> Result<(), LaunchError> {
    let work_dir = container.work_dir();
    for dir in [work_dir.join(TEMPORARY_DIR), container.log_dir()] {
        fs::create_dir_all(&dir).at(&dir)?;
    }
    let mut credentials = match &spec.credentials[..] {
        [] => Credentials::default(),
        bytes => Credentials::from_bytes(bytes)?,
    };
    credentials.tokens.extend(container.application.credentials.tokens.clone());
    write_new(&work_dir.join(TOKEN_FILE), &credentials.to_bytes(), 0o600)?;
    spec.files.iter().try_for_each(|file| place_one(container, &work_dir, file))
}

fn place_one(container: &Container, work_dir: &Path, file: &LocalFile) -> Result<(), LaunchError> {
    let path = work_dir.join(&file.name);
    // A download is shared, and an archive's links may lead anywhere: nothing is put through them.
    if path.ancestors().take_while(|above| *above != work_dir).any(Path::is_symlink) {
        return Err(LaunchError::Nested(file.name.clone()));
    }
    let parent = path.parent().unwrap_or(work_dir);
    fs::create_dir_all(parent).at(parent)?;
    match &file.source {
        Some(Source::Content(bytes)) => {
            write_new(&path, bytes, if file.executable { 0o700 } else { 0o600 })?;
        }
        Some(Source::Remote(remote)) => {
            let copy = container.application.downloads.get(&container.application, remote)?;
            // Hadoop's way to ship all of `-libjars` as one directory.
            if path.ends_with("*") {
                for entry in fs::read_dir(&copy).at(&copy)? {
                    let entry = entry.at(&copy)?;
                    let link = work_dir.join(entry.file_name());
                    if !link.is_symlink() {
                        symlink(entry.path(), &link).at(&link)?;
                    }
                }
            } else {
                symlink(copy, &path).at(&path)?;
            }
        }
        None => {}
    }
    Ok(())
}

fn write_new(path: &Path, bytes: &[u8], mode: u32) -> Result<(), FileError> {
    let file = OpenOptions::new().write(true).create_new(true).mode(mode).open(path);
    file.and_then(|mut file| file.write_all(bytes)).at(path)
}
