//! This machine's files, as `file:` paths.

pub(crate) mod accounts;
mod streams;

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};

use rustix::fs::{AtFlags, CWD, RenameFlags, Timespec, Timestamps, UTIME_OMIT};
use rustix::io::Errno;

use self::accounts::{Accounts, GROUPS, USERS};
use self::streams::{LocalReader, LocalWriter};
use crate::{
    Access, BlockLocation, Capacity, CreateOptions, Error, FileReader, FileStatus, FileSystem,
    FileWriter, Path, RenameMode, Result,
};

/// The block size that Hadoop reports for local files, which sets the size of their splits.
const BLOCK_SIZE: u64 = 32 << 20;

/// The local file system. Symbolic links are followed, and no `.crc` files are written.
#[derive(Debug, Clone)]
pub struct LocalFileSystem {
    working_directory: Path,
    home_directory: Path,
}

impl LocalFileSystem {
    /// The local file system, in which relative paths start at the process's present directory.
    pub fn new() -> Result<Self> {
        let working_directory = Path::local(".")?;
        let home = std::env::home_dir().and_then(|home| Path::local(home).ok());
        let home_directory = home.unwrap_or_else(|| working_directory.clone());
        Ok(Self { working_directory, home_directory })
    }

    /// Runs an operating-system call on `path`, whose name any error then carries.
    fn on<T>(&self, path: &Path, call: impl FnOnce(&str) -> io::Result<T>) -> Result<T> {
        let path = self.qualify(path);
        if path.scheme() != Some("file") {
            return Err(Error::InvalidArgument(format!("Wrong FS: {path}, expected: file:///")));
        }
        call(path.path()).map_err(|e| Error::io(path.path(), e))
    }
}

impl FileSystem for LocalFileSystem {
    fn working_directory(&self) -> &Path {
        &self.working_directory
    }

    fn home_directory(&self) -> &Path {
        &self.home_directory
    }

    fn try_status(&self, path: &Path) -> Result<Option<FileStatus>> {
        match self.on(path, |path| fs::metadata(path)) {
            Ok(metadata) => Ok(Some(status(self.qualify(path), &metadata))),
            Err(Error::NotFound(_) | Error::ParentNotDirectory(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn list(&self, path: &Path) -> Result<Vec<FileStatus>> {
        let directory = self.status(path)?;
        if !directory.is_dir {
            return Ok(vec![directory]);
        }
        let mut entries = Vec::new();
        for entry in self.on(path, |path| fs::read_dir(path)?.collect::<io::Result<Vec<_>>>())? {
            // A dangling link, or an entry that has just gone, is left out.
            entries.extend(self.try_status(&Path::local(entry.path())?)?);
        }
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(entries)
    }

    fn block_locations(&self, path: &Path, offset: u64, _len: u64) -> Result<Vec<BlockLocation>> {
        let len = self.status(path)?.len;
        let whole_file = BlockLocation {
            offset: 0,
            len,
            hosts: vec!["localhost".into()],
            names: vec!["localhost:9866".into()],
            racks: vec!["/default-rack".into()],
            corrupt: false,
        };
        Ok(if offset < len { vec![whole_file] } else { Vec::new() })
    }

    fn open(&self, path: &Path) -> Result<Box<dyn FileReader>> {
        let file = self.on(path, |path| File::open(path))?;
        let metadata = self.on(path, |_| file.metadata())?;
        if metadata.is_dir() {
            return Err(Error::NotFound(format!("Path is not a file: {path}")));
        }
        Ok(Box::new(LocalReader::new(self.qualify(path), file, metadata.len())))
    }

    fn create(&self, path: &Path, options: &CreateOptions) -> Result<Box<dyn FileWriter>> {
        let path = self.qualify(path);
        let mut open = OpenOptions::new();
        open.write(true).create(true).truncate(true).create_new(!options.overwrite);
        open.mode(options.permission.into());
        let file = match (self.on(&path, |path| open.open(path)), path.parent()) {
            (Err(Error::NotFound(_)), Some(parent)) if options.create_parent => {
                self.mkdirs(&parent)?;
                self.on(&path, |path| open.open(path))?
            }
            (Err(Error::Io { kind: ErrorKind::IsADirectory, message }), _) => {
                return Err(Error::AlreadyExists(message));
            }
            (file, _) => file?,
        };
        Ok(Box::new(LocalWriter::new(path, file, 0)))
    }

    fn append(&self, path: &Path) -> Result<Box<dyn FileWriter>> {
        let file = self.on(path, |path| OpenOptions::new().append(true).open(path))?;
        let len = self.on(path, |_| file.metadata())?.len();
        Ok(Box::new(LocalWriter::new(self.qualify(path), file, len)))
    }

    fn mkdirs_with_permission(&self, path: &Path, permission: u16) -> Result<()> {
        self.on(path, |path| DirBuilder::new().recursive(true).mode(permission.into()).create(path))
    }

    fn rename(&self, from: &Path, to: &Path) -> Result<bool> {
        let from = self.qualify(from);
        let to = match self.try_status(to)? {
            Some(to) if to.is_dir => to.path.join(from.name()),
            _ => self.qualify(to),
        };
        if to.starts_with(&from) {
            return Ok(to == from && self.exists(&from)?);
        }
        match self.rename_atomic(&from, &to, RenameMode::NoReplace) {
            Ok(()) => Ok(true),
            Err(Error::NotFound(_) | Error::AlreadyExists(_)) => Ok(false),
            Err(error) => Err(error),
        }
    }

    fn rename_atomic(&self, from: &Path, to: &Path, mode: RenameMode) -> Result<()> {
        let [from, to] = [from, to].map(|path| self.on(path, |path| Ok(path.to_owned())));
        let (from, to) = (from?, to?);
        let outcome = match mode {
            RenameMode::Overwrite => fs::rename(&from, &to),
            RenameMode::NoReplace => rename_no_replace(&from, &to),
        };
        outcome.map_err(|e| Error::io(format_args!("cannot rename {from} to {to}"), e))
    }

    fn delete(&self, path: &Path, recursive: bool) -> Result<bool> {
        let outcome = self.on(path, |path| match fs::symlink_metadata(path)?.is_dir() {
            true if recursive => fs::remove_dir_all(path),
            true => fs::remove_dir(path),
            false => fs::remove_file(path),
        });
        match outcome {
            Ok(()) => Ok(true),
            Err(Error::NotFound(_) | Error::ParentNotDirectory(_)) => Ok(false),
            Err(error) => Err(error),
        }
    }

    fn truncate(&self, path: &Path, len: u64) -> Result<bool> {
        let old = self.status(path)?.len;
        if len > old {
            return Err(Error::InvalidArgument(format!(
                "Cannot truncate to a larger file size. Current size: {old}, truncate size: {len}."
            )));
        }
        self.on(path, |path| OpenOptions::new().write(true).open(path)?.set_len(len))?;
        Ok(true)
    }

    fn set_permission(&self, path: &Path, permission: u16) -> Result<()> {
        self.on(path, |path| fs::set_permissions(path, Permissions::from_mode(permission.into())))
    }

    fn set_owner(&self, path: &Path, owner: Option<&str>, group: Option<&str>) -> Result<()> {
        let id = |accounts: &Accounts, what: &str, name: Option<&str>| {
            let unknown = |name| Error::other(format!("this machine has no {what} named {name}"));
            name.map(|name| accounts.id(name).ok_or_else(|| unknown(name.to_owned()))).transpose()
        };
        let (owner, group) = (id(&USERS, "user", owner)?, id(&GROUPS, "group", group)?);
        self.on(path, |path| std::os::unix::fs::chown(path, owner, group))
    }

    fn set_times(&self, path: &Path, modified: Option<u64>, accessed: Option<u64>) -> Result<()> {
        let time = |millis: Option<u64>| match millis {
            Some(ms) => {
                Timespec { tv_sec: (ms / 1000) as _, tv_nsec: (ms % 1000 * 1_000_000) as _ }
            }
            None => Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
        };
        let times = Timestamps { last_access: time(accessed), last_modification: time(modified) };
        self.on(path, |path| Ok(rustix::fs::utimensat(CWD, path, &times, AtFlags::empty())?))
    }

    fn set_replication(&self, path: &Path, _replication: u16) -> Result<bool> {
        Ok(self.try_status(path)?.is_some_and(|status| !status.is_dir))
    }

    fn check_access(&self, path: &Path, access: Access) -> Result<()> {
        let access = rustix::fs::Access::from_bits_retain(access.bits().into());
        self.on(path, |path| Ok(rustix::fs::access(path, access)?))
    }

    fn capacity(&self, path: &Path) -> Result<Capacity> {
        let disk = self.on(path, |path| Ok(rustix::fs::statvfs(path)?))?;
        Ok(Capacity {
            total: disk.f_blocks * disk.f_frsize,
            used: disk.f_blocks.saturating_sub(disk.f_bfree) * disk.f_frsize,
            remaining: disk.f_bfree * disk.f_frsize,
        })
    }
}

fn rename_no_replace(from: &str, to: &str) -> io::Result<()> {
    match rustix::fs::renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
        // NFS and some shared folders lack the flag, and can only be asked first.
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => match fs::symlink_metadata(to) {
            Ok(_) => Err(Errno::EXIST.into()),
            Err(_) => fs::rename(from, to),
        },
        outcome => Ok(outcome?),
    }
}

fn status(path: Path, metadata: &Metadata) -> FileStatus {
    let millis = |seconds: i64, nanos: i64| {
        u64::try_from(seconds.saturating_mul(1000).saturating_add(nanos / 1_000_000)).unwrap_or(0)
    };
    FileStatus {
        path,
        is_dir: metadata.is_dir(),
        len: metadata.len(),
        replication: 1,
        block_size: BLOCK_SIZE,
        modification_time: millis(metadata.mtime(), metadata.mtime_nsec()),
        access_time: millis(metadata.atime(), metadata.atime_nsec()),
        permission: (metadata.mode() & 0o1777) as u16,
        owner: USERS.name(metadata.uid()),
        group: GROUPS.name(metadata.gid()),
        file_id: metadata.ino(),
        children: 0,
        has_acl: false,
        is_snapshottable: false,
    }
}
