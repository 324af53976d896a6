//! The state, and the one way to change it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::acl::Permissions;
use crate::operations::Context;
use crate::store::arena::Slab;
use crate::store::attributes::{AttributeTable, Attributes};
use crate::store::blocks::BlockTable;
use crate::store::history::{Crossing, History, InodeRecords};
use crate::store::inode::{Directory, Inode, Lease, ROOT};
use crate::store::names::Names;
use crate::{Applied, Command, Limits, Mode, Operation, Outcome, Result};

/// A file system's metadata.
///
/// A clone is cheap and shares memory with the original, so a checkpoint can be saved from one
/// while commands go on.
#[derive(Clone, Debug)]
pub struct Namespace {
    pub(crate) limits: Limits,
    pub(crate) inode_count: u64,
    pub(crate) snapshots_taken: u32,
    /// By the slot of the file's inode.
    pub(crate) leases: Arc<BTreeMap<u32, Lease>>,
    /// By the slot of the snapshottable directory's inode. None of those is under another.
    pub(crate) histories: Arc<BTreeMap<u32, History>>,
    /// Oldest first.
    pub(crate) crossings: Vec<Crossing>,
    /// The tops of the deleted trees that have yet to be freed.
    pub(crate) cut_off: Arc<BTreeSet<u32>>,
    /// The records of directories whose last snapshot has gone. They still hold attributes and blocks.
    pub(crate) abandoned: Vec<InodeRecords>,
    pub(crate) inodes: Slab<Inode>,
    pub(crate) names: Names,
    pub(crate) attributes: AttributeTable,
    pub(crate) directories: Slab<Directory>,
    pub(crate) block_lists: Slab<Vec<u32>>,
    pub(crate) blocks: BlockTable,
}

impl Default for Namespace {
    fn default() -> Self {
        Self::new()
    }
}

impl Namespace {
    /// A file system with only the root, which is `hdfs:supergroup` with mode 755.
    pub fn new() -> Self {
        let mut namespace = Self {
            limits: Limits::default(),
            inode_count: 0,
            snapshots_taken: 0,
            leases: Arc::default(),
            histories: Arc::default(),
            crossings: Vec::new(),
            cut_off: Arc::default(),
            abandoned: Vec::new(),
            inodes: Slab::default(),
            names: Names::default(),
            attributes: AttributeTable::default(),
            directories: Slab::default(),
            block_lists: Slab::default(),
            blocks: BlockTable::default(),
        };
        let attributes = Attributes {
            owner: "hdfs".into(),
            group: "supergroup".into(),
            permissions: Permissions { mode: Mode::new(0o755), acl: Vec::new() },
            ..Attributes::default()
        };
        let root = namespace.allocate_inode("", attributes, true, 0);
        debug_assert_eq!(root, ROOT);
        namespace
    }

    /// The limits in force.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// The number of files and directories, not counting snapshots.
    pub fn inode_count(&self) -> u64 {
        self.inode_count
    }

    /// Runs a command. The result and the new state depend only on the command and the old state.
    ///
    /// As in HDFS, a refused command may leave the ancestors that it made or start a recovery, so
    /// every replica must apply it all the same.
    pub fn apply(&mut self, command: &Command) -> Applied {
        let context = Context { caller: &command.caller, time: command.time };
        let result = self.dispatch(context, &command.operation);
        Applied { result, effects: self.blocks.take_effects() }
    }

    fn dispatch(&mut self, cx: Context, operation: &Operation) -> Result<Outcome> {
        use Operation as Op;
        let done = |()| Outcome::Done;
        match operation {
            Op::SetLimits(limits) => {
                cx.require_superuser("setLimits").map(|()| self.limits = *limits).map(done)
            }
            Op::SkipStamps { to } => {
                cx.require_superuser("skipStamps").map(|()| self.blocks.skip_stamps(*to)).map(done)
            }
            Op::Sweep => cx.require_superuser("sweep").map(|()| self.sweep()).map(done),
            Op::Mkdirs { path, mode, create_parent } => {
                self.mkdirs(cx, path, *mode, *create_parent).map(done)
            }
            Op::Create(create) => self.create(cx, create).map(Outcome::Created),
            Op::Append { path, writer, new_block } => self.append(cx, path, writer, *new_block),
            Op::AddBlock { file, previous, pipeline } => {
                self.add_block(cx, file, *previous, pipeline).map(Outcome::Block)
            }
            Op::AbandonBlock { file, block } => self.abandon_block(cx, file, *block).map(done),
            Op::Fsync { file, last_block_length } => {
                self.fsync(cx, file, *last_block_length).map(done)
            }
            Op::Complete { file, last } => self.complete(cx, file, *last).map(Outcome::Flag),
            Op::NewStamp { block, holder } => {
                self.new_stamp(cx, *block, holder).map(Outcome::Stamp)
            }
            Op::UpdatePipeline { block, holder, pipeline } => {
                self.update_pipeline(cx, *block, holder, pipeline).map(done)
            }
            Op::RecoverLease { path, writer } => {
                self.recover_lease(cx, path, writer).map(Outcome::Flag)
            }
            Op::ExpireLease { file, holder } => {
                self.expire_lease(cx, *file, holder).map(Outcome::Flag)
            }
            Op::RestartRecovery { block } => self.restart_recovery(cx, *block).map(done),
            Op::CommitRecovery { block } => self.commit_recovery(cx, *block).map(done),
            Op::Truncate { path, length, writer } => {
                self.truncate(cx, path, *length, writer).map(Outcome::Flag)
            }
            Op::Concat { target, sources } => self.concat(cx, target, sources).map(done),
            Op::Rename { source, destination } => {
                self.rename(cx, source, destination).map(Outcome::Flag)
            }
            Op::Rename2 { source, destination, overwrite, to_trash } => {
                self.rename2(cx, source, destination, *overwrite, *to_trash).map(done)
            }
            Op::Delete { path, recursive } => self.delete(cx, path, *recursive).map(Outcome::Flag),
            Op::SetPermission { path, mode } => self.set_permission(cx, path, *mode).map(done),
            Op::SetOwner { path, owner, group } => {
                self.set_owner(cx, path, owner.as_deref(), group.as_deref()).map(done)
            }
            Op::SetTimes { path, modification_time, access_time } => {
                self.set_times(cx, path, *modification_time, *access_time).map(done)
            }
            Op::SetReplication { path, replication } => {
                self.set_replication(cx, path, *replication).map(Outcome::Flag)
            }
            Op::SetQuota { path, names, space } => {
                self.set_quota(cx, path, *names, *space).map(done)
            }
            Op::EditAcl { path, edit } => self.edit_acl(cx, path, edit).map(done),
            Op::SetXattr { path, xattr, create, replace } => {
                self.set_xattr(cx, path, xattr, *create, *replace).map(done)
            }
            Op::RemoveXattr { path, name } => self.remove_xattr(cx, path, name).map(done),
            Op::AllowSnapshot { path } => self.allow_snapshot(cx, path).map(done),
            Op::DisallowSnapshot { path } => self.disallow_snapshot(cx, path).map(done),
            Op::CreateSnapshot { path, name } => {
                self.create_snapshot(cx, path, name).map(Outcome::Path)
            }
            Op::DeleteSnapshot { path, name } => self.delete_snapshot(cx, path, name).map(done),
            Op::RenameSnapshot { path, old_name, new_name } => {
                self.rename_snapshot(cx, path, old_name, new_name).map(done)
            }
        }
    }
}
