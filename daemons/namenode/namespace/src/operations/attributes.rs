//! Owners, modes, ACLs, times and replication.

use super::Context;
use crate::error::{error, refuse};
use crate::resolve::Intent;
use crate::{Access, AclEdit, AclStatus, Caller, Mode, Namespace, Result};

impl Namespace {
    pub(crate) fn set_permission(&mut self, cx: Context, path: &str, mode: Mode) -> Result<()> {
        let slot = self.resolve(cx.caller, path, Intent::Write)?.check_owner()?.slot();
        self.modify_attributes(slot, |attributes| attributes.permissions.mode = mode);
        Ok(())
    }

    pub(crate) fn set_owner(
        &mut self,
        cx: Context,
        path: &str,
        owner: Option<&str>,
        group: Option<&str>,
    ) -> Result<()> {
        let slot = self.resolve(cx.caller, path, Intent::Write)?.check_owner()?.slot();
        let Caller { user, superuser, .. } = cx.caller;
        if !superuser && owner.is_some_and(|owner| owner != user) {
            refuse!(
                AccessControl,
                "User {user} is not a super user (non-super user cannot change owner)."
            );
        }
        if let Some(group) = group.filter(|group| !superuser && !cx.caller.is_in(group)) {
            refuse!(AccessControl, "User {user} does not belong to {group}");
        }
        self.modify_attributes(slot, |attributes| {
            if let Some(owner) = owner {
                attributes.owner = owner.into();
            }
            if let Some(group) = group {
                attributes.group = group.into();
            }
        });
        Ok(())
    }

    pub(crate) fn set_times(
        &mut self,
        cx: Context,
        path: &str,
        modified: Option<u64>,
        accessed: Option<u64>,
    ) -> Result<()> {
        let resolved = self.resolve(cx.caller, path, Intent::Write)?;
        resolved.check(Access::WRITE)?;
        let Some(slot) = resolved.target().map(|node| node.slot()) else {
            refuse!(FileNotFound, "File/Directory {} does not exist.", resolved.path);
        };
        self.preserve(slot);
        let inode = &mut self.inodes[slot];
        inode.modification_time = modified.unwrap_or(inode.modification_time);
        inode.access_time = accessed.unwrap_or(inode.access_time);
        Ok(())
    }

    pub(crate) fn set_replication(
        &mut self,
        cx: Context,
        path: &str,
        replication: u32,
    ) -> Result<bool> {
        let replication = self.check_replication(path, replication, None)?;
        let resolved = self.resolve(cx.caller, path, Intent::Write)?;
        resolved.check(Access::WRITE)?;
        let Ok(slot) = resolved.file().map(|node| node.slot()) else { return Ok(false) };
        let before = self.attributes_of(slot).replication;
        let one_copy = self.usage_of(slot).space / u64::from(before);
        let growth = one_copy.saturating_mul(replication.saturating_sub(before).into());
        self.check_quota(self.inodes[slot].parent, 0, growth, None)?;
        self.modify_attributes(slot, |attributes| attributes.replication = replication);
        for block in self.blocks_of(slot).to_vec() {
            self.blocks.announce(block);
        }
        Ok(true)
    }

    pub(crate) fn edit_acl(&mut self, cx: Context, path: &str, edit: &AclEdit) -> Result<()> {
        let resolved = self.resolve(cx.caller, path, Intent::Write)?;
        let (node, path) = (resolved.check_owner()?, &resolved.path);
        let permissions = node
            .attributes()
            .permissions
            .edit(edit)
            .map_err(|fault| error!(Acl, "{fault} Path: {path}"))?;
        if permissions.has_defaults() && !node.is_directory() {
            refuse!(
                Acl,
                "Invalid ACL: only directories may have a default ACL. Path: {path} Path: {path}"
            );
        }
        self.modify_attributes(node.slot(), |attributes| attributes.permissions = permissions);
        Ok(())
    }

    /// The owner, the mode and the ACL.
    pub fn acl_status(&self, caller: &Caller, path: &str) -> Result<AclStatus> {
        let resolved = self.resolve(caller, path, Intent::Read)?;
        if resolved.is_dot_snapshot {
            return Ok(AclStatus {
                owner: "".into(),
                group: "".into(),
                mode: Mode::default(),
                entries: Vec::new(),
            });
        }
        let attributes = resolved.existing()?.attributes();
        Ok(AclStatus {
            owner: attributes.owner.clone(),
            group: attributes.group.clone(),
            mode: attributes.permissions.mode,
            entries: attributes.permissions.acl.clone(),
        })
    }
}
