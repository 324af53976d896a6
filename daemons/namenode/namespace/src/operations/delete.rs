//! Removing files and trees.

use super::Context;
use crate::error::refuse;
use crate::resolve::Intent;
use crate::store::inode::ROOT;
use crate::{Access, Namespace, Result};

impl Namespace {
    pub(crate) fn delete(&mut self, cx: Context, path: &str, recursive: bool) -> Result<bool> {
        let resolved = self.resolve(cx.caller, path, Intent::Write)?;
        resolved.check_removal()?;
        resolved.check_tree(Access::ALL)?;
        let Some(target) = resolved.target() else { return Ok(false) };
        if !recursive && target.child_count() > 0 {
            refuse!(
                PathIsNotEmptyDirectory,
                "`{} is non empty': Directory is not empty",
                resolved.path
            );
        }
        let slot = target.slot();
        if slot == ROOT {
            return Ok(false);
        }
        self.check_no_snapshots(slot)?;
        self.remove_inode(slot, cx.time);
        Ok(true)
    }
}
