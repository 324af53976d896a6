//! Remote files, fetched once for all of an application's containers on this node.

use std::collections::HashMap;
use std::fs::{self, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path as LocalPath, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use howdah_cluster_rpc::yarn::RemoteFile;
use howdah_cluster_rpc::yarn::remote_file::Kind;
use howdah_hdfs_client::{Error, FileStatus, FileSystem, Path, Result};
use parking_lot::Mutex;

use super::archive;
use crate::application::Application;
use crate::error::LaunchError;
use crate::scratch;

/// Containers that want a file wait here for the one that fetches it. A failure is not kept.
type Slot = Arc<Mutex<Option<PathBuf>>>;

#[derive(Default)]
pub struct Downloads {
    slots: Mutex<HashMap<RemoteFile, Slot>>,
    started: AtomicU64,
}

impl Downloads {
    /// The local copy of `remote`.
    pub(super) fn get(
        &self,
        application: &Application,
        remote: &RemoteFile,
    ) -> Result<PathBuf, LaunchError> {
        let slot = self.slots.lock().entry(remote.clone()).or_default().clone();
        let mut slot = slot.lock();
        if let Some(copy) = &*slot {
            return Ok(copy.clone());
        }
        let number = self.started.fetch_add(1, Ordering::Relaxed);
        let dir = application.dir.join("filecache").join(number.to_string());
        let copy = fetch(application, remote, &dir).map_err(|cause| {
            scratch::remove(&dir);
            LaunchError::Fetch { uri: remote.uri.clone(), cause }
        })?;
        Ok(slot.insert(copy).clone())
    }
}

fn fetch(application: &Application, remote: &RemoteFile, dir: &LocalPath) -> Result<PathBuf> {
    let path = Path::new(&remote.uri)?;
    let source = application.file_systems.get(&path)?;
    let status = source.status(&path)?;
    if ![0, status.modification_time].contains(&remote.modification_time) {
        return Err(Error::other("it has changed since the job was submitted"));
    }
    let name = Some(status.path.name()).filter(|name| !name.is_empty()).unwrap_or("root");
    let (copy, unpacked) = (dir.join("copy").join(name), dir.join("unpacked").join(name));
    fs::create_dir_all(dir.join("copy"))?;
    copy_tree(&*source, status.clone(), copy.clone())?;
    let format = archive::Format::of(name).filter(|_| !status.is_dir);
    match (remote.kind(), format) {
        (Kind::File, _) | (_, None) => return Ok(copy),
        (Kind::Pattern, Some(archive::Format::Zip)) if name.ends_with(".jar") => {
            archive::unzip_matching(&copy, &unpacked, &remote.pattern)?;
            fs::rename(&copy, unpacked.join(name))?;
        }
        (_, Some(format)) => {
            archive::unpack(format, &copy, &unpacked)?;
            fs::remove_file(&copy)?;
        }
    }
    Ok(unpacked)
}

fn copy_tree(source: &dyn FileSystem, top: FileStatus, target: PathBuf) -> Result<()> {
    let mut pending = vec![(top, target)];
    while let Some((status, target)) = pending.pop() {
        if status.is_dir {
            fs::create_dir(&target)?;
            let beneath = |child: FileStatus| (child.clone(), target.join(child.path.name()));
            pending.extend(source.list(&status.path)?.into_iter().map(beneath));
        } else {
            let mut file =
                OpenOptions::new().write(true).create_new(true).mode(0o500).open(target)?;
            io::copy(
                &mut io::BufReader::with_capacity(1 << 20, source.open(&status.path)?),
                &mut file,
            )?;
        }
    }
    Ok(())
}
