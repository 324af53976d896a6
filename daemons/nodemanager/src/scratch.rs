//! Removing what containers leave behind.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Removes a tree, even where a container has taken away the right to.
pub fn remove(dir: &Path) {
    let result = fs::remove_dir_all(dir).or_else(|error| match error.kind() {
        ErrorKind::NotFound => Ok(()),
        _ => {
            open_up(dir);
            fs::remove_dir_all(dir)
        }
    });
    if let Err(error) = result {
        tracing::warn!(%error, dir = %dir.display(), "cannot remove a container's files");
    }
}

fn open_up(top: &Path) {
    let mut pending = vec![top.to_owned()];
    while let Some(dir) = pending.pop() {
        let _ = fs::set_permissions(&dir, fs::Permissions::from_mode(0o700));
        let entries = fs::read_dir(&dir).into_iter().flatten().flatten();
        let dirs = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        pending.extend(dirs.map(|entry| entry.path()));
    }
}
