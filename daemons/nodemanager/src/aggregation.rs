//! Moves an application's logs to HDFS, as its user.

use std::fs::{self, File};
use std::path::Path as LocalPath;

use howdah_cluster_rpc::yarn::NodeAddress;
use howdah_hdfs_client::{CreateOptions, Error, Path, RenameMode, Result};
use howdah_yarn::ContainerId;
use howdah_yarn::logs::{self, LogFile};

use crate::application::Application;

/// Stores the logs of the application's containers under `root`, in one file.
pub fn store(application: &Application, root: &str, node: &NodeAddress) -> Result<()> {
    let entries = fs::read_dir(&application.log_dir).into_iter().flatten().flatten();
    let mut containers: Vec<(ContainerId, _)> = entries
        .filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.path())))
        .collect();
    if containers.is_empty() {
        return Ok(());
    }
    containers.sort();

    let user = &application.user;
    let user_dir = Path::new(root)?.join(user);
    let fs = application.file_systems.get(&user_dir)?;
    if !fs.exists(&user_dir)? {
        fs.mkdirs_with_permission(&user_dir, 0o700)?;
    }
    // Anyone may make a directory under the root, and its owner could read what is put there.
    let status = fs.status(&user_dir)?;
    if status.path.scheme() == Some("hdfs") && status.owner != *user {
        let owner = status.owner;
        return Err(Error::PermissionDenied(format!("{user_dir} belongs to {owner}, not {user}")));
    }

    // The time tells this process's file from that of an earlier one at the same address.
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
    let name = format!("{}_{}_{now}", node.host.replace(':', "_"), node.port);
    let path = user_dir.join(&logs::application_dir(application.id)).join(&name);
    let unfinished = path.with_suffix(logs::UNFINISHED_SUFFIX);
    let mut writer = logs::Writer::new(fs.create(&unfinished, &CreateOptions::default())?, user)?;
    for (id, dir) in containers {
        writer.add(id, open_logs(&dir))?;
    }
    writer.finish()?.close()?;
    fs.rename_atomic(&unfinished, &path, RenameMode::NoReplace)
}

/// Regular files only: a link could lead anywhere, and a pipe would never end.
fn open_logs(dir: &LocalPath) -> Vec<LogFile<File>> {
    let open = |entry: fs::DirEntry| {
        let len = entry.metadata().ok().filter(fs::Metadata::is_file)?.len();
        let name = entry.file_name().to_string_lossy().into_owned();
        Some(LogFile { name, len, content: File::open(entry.path()).ok()? })
    };
    let mut files: Vec<_> =
        fs::read_dir(dir).into_iter().flatten().flatten().filter_map(open).collect();
    files.sort_by(|a, b| a.name.cmp(&b.name));
    files
}
