//! New files and directories.

use super::Context;
use super::lease::Purpose;
use crate::acl::Permissions;
use crate::error::refuse;
use crate::path::{self, DOT_RESERVED, DOT_SNAPSHOT, Path};
use crate::resolve::{Intent, Resolved};
use crate::store::attributes::Attributes;
use crate::store::inode::ROOT;
use crate::{
    Access, Create, CreateMode, FileStatus, MAX_BLOCK_SIZE, MAX_NAME_LENGTH, Mode, Namespace,
    Result,
};

impl Namespace {
    pub(crate) fn mkdirs(
        &mut self,
        cx: Context,
        path: &str,
        mode: CreateMode,
        create_parent: bool,
    ) -> Result<()> {
        path::check_length("mkdirs", path)?;
        let resolved = self.resolve(cx.caller, path, Intent::Create)?;
        match resolved.target() {
            Some(node) if node.is_directory() => return Ok(()),
            Some(_) => refuse!(FileAlreadyExists, "Path is not a directory: {path}"),
            None => resolved.check_creation()?,
        }
        if !create_parent {
            require_parent(&resolved)?;
        }
        let (deepest, level, path) =
            (resolved.deepest().slot(), resolved.nodes.len(), resolved.path);
        let parent = self.add_ancestors(cx, &path, deepest, level, mode)?;
        self.add_directory(cx, parent, path.last(), mode).map(drop)
    }

    pub(crate) fn create(&mut self, cx: Context, create: &Create) -> Result<FileStatus> {
        let Create { path: text, writer, block_size, .. } = create;
        path::check_length("create", text)?;
        if !path::is_valid(text) {
            refuse!(InvalidPath, "Invalid path name {text}");
        }
        let resolved = self.resolve(cx.caller, text, Intent::Create)?;
        check_creatable(&resolved, create)?;
        self.check_block_size(*block_size)?;
        let replication =
            self.check_replication(text, create.replication, Some(&writer.machine))?;

        let (deepest, level, path) =
            (resolved.deepest().slot(), resolved.nodes.len(), resolved.path);
        let parent = if level <= path.depth() {
            let inherited = self.attributes_of(deepest).permissions.mode.into();
            let parent = self.add_ancestors(cx, &path, deepest, level, inherited)?;
            self.check_new_entry(parent, path.last())?;
            parent
        } else if create.overwrite {
            let parent = self.inodes[deepest].parent;
            if self.is_in_snapshot(deepest) {
                self.check_quota(parent, 1, 0, None)?;
            }
            self.remove_inode(deepest, cx.time);
            parent
        } else {
            self.require_closed(cx, Purpose::Create, deepest, writer)?;
            refuse!(FileAlreadyExists, "{path} for client {} already exists", writer.machine);
        };
        let attributes = Attributes {
            replication,
            block_size: *block_size,
            ..self.new_attributes(cx, parent, create.mode, false)
        };
        let slot = self.add_inode(parent, path.last(), attributes, false, cx.time);
        self.grant_lease(cx, slot, writer);
        Ok(self.node(slot).status(String::new(), false))
    }

    /// Makes the path's ancestors from `level` on, below `parent`, and returns the last.
    fn add_ancestors(
        &mut self,
        cx: Context,
        path: &Path,
        parent: u32,
        level: usize,
        mode: CreateMode,
    ) -> Result<u32> {
        let writable = |mode: Mode| Mode::new(u32::from(mode.bits()) & 0o777 | 0o300);
        let mode = CreateMode { masked: writable(mode.masked), ..mode };
        (level..path.depth()).try_fold(parent, |parent, level| {
            self.add_directory(cx, parent, path.name(level), mode)
        })
    }

    fn add_directory(
        &mut self,
        cx: Context,
        parent: u32,
        name: &str,
        mode: CreateMode,
    ) -> Result<u32> {
        self.check_new_entry(parent, name)?;
        let attributes = self.new_attributes(cx, parent, mode, true);
        Ok(self.add_inode(parent, name, attributes, true, cx.time))
    }

    fn new_attributes(
        &self,
        cx: Context,
        parent: u32,
        mode: CreateMode,
        is_directory: bool,
    ) -> Attributes {
        let parent = self.attributes_of(parent);
        let permissions = if parent.permissions.has_defaults() {
            parent.permissions.inherit(mode.unmasked.unwrap_or(mode.masked), is_directory)
        } else {
            Permissions { mode: mode.masked, acl: Vec::new() }
        };
        Attributes {
            owner: cx.caller.user.as_str().into(),
            group: parent.group.clone(),
            permissions,
            ..Attributes::default()
        }
    }

    fn check_new_entry(&self, parent: u32, name: &str) -> Result<()> {
        self.check_name(parent, name)?;
        self.check_room(parent)?;
        self.check_quota(parent, 1, 0, None)
    }

    pub(super) fn check_name(&self, parent: u32, name: &str) -> Result<()> {
        if name == DOT_SNAPSHOT {
            refuse!(IllegalArgument, "\"{name}\" is a reserved name.");
        }
        if name == DOT_RESERVED && parent == ROOT {
            refuse!(IllegalArgument, "File name \"{name}\" is reserved and cannot be created.");
        }
        let limit = match self.limits.max_component_length {
            0 => MAX_NAME_LENGTH,
            limit => limit.min(MAX_NAME_LENGTH),
        };
        if name.len() > limit as usize {
            let (parent, length) = (self.full_path(parent), name.len());
            refuse!(
                PathComponentTooLong,
                "The maximum path component name limit of {name} in directory {parent} is exceeded: limit={limit} length={length}"
            );
        }
        Ok(())
    }

    pub(super) fn check_room(&self, parent: u32) -> Result<()> {
        let (items, limit) = (self.node(parent).child_count(), self.limits.max_directory_items);
        if items >= limit {
            let parent = self.full_path(parent);
            refuse!(
                MaxDirectoryItemsExceeded,
                "The directory item limit of {parent} is exceeded: limit={limit} items={items}"
            );
        }
        Ok(())
    }

    fn check_block_size(&self, size: u64) -> Result<()> {
        let least = self.limits.min_block_size.max(1);
        if size < least {
            refuse!(
                Io,
                "Specified block size {size} is less than configured minimum value dfs.namenode.fs-limits.min-block-size={least}"
            );
        }
        if size > MAX_BLOCK_SIZE {
            refuse!(Io, "Specified block size {size} is more than the maximum of {MAX_BLOCK_SIZE}");
        }
        Ok(())
    }

    pub(super) fn check_replication(
        &self,
        path: &str,
        wanted: u32,
        machine: Option<&str>,
    ) -> Result<u16> {
        let most = self.limits.max_replication;
        let fault = match u16::try_from(wanted) {
            Ok(0) => "is less than the required minimum of 1".to_owned(),
            Ok(replication) if replication <= most => return Ok(replication),
            _ => format!("exceeds maximum of {most}"),
        };
        let client = machine.map(|machine| format!(", clientName={machine}")).unwrap_or_default();
        refuse!(Io, "Requested replication factor of {wanted} {fault} for {path}{client}")
    }
}

fn check_creatable(resolved: &Resolved, create: &Create) -> Result<()> {
    resolved.check_creation()?;
    match resolved.target() {
        Some(node) if node.is_directory() => {
            refuse!(FileAlreadyExists, "{} already exists as a directory", resolved.path)
        }
        Some(_) if create.overwrite => resolved.check(Access::WRITE)?,
        Some(_) => {}
        None => {
            if !create.create_parent {
                require_parent(resolved)?;
            }
            if !create.create {
                refuse!(FileNotFound, "Can't overwrite non-existent {}", create.path);
            }
        }
    }
    Ok(())
}

fn require_parent(resolved: &Resolved) -> Result<()> {
    if resolved.parent().is_none() {
        refuse!(FileNotFound, "Parent directory doesn't exist: {}", resolved.path.parent());
    }
    Ok(())
}
