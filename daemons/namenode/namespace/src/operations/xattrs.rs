//! Extended attributes.

use super::Context;
use crate::error::{error, refuse};
use crate::path::{self, RAW};
use crate::resolve::Intent;
use crate::{Access, Caller, Namespace, Result, Xattr, XattrName, XattrNamespace};

impl Namespace {
    /// The attributes that are named, or all that the caller may see if none is.
    pub fn xattrs(&self, caller: &Caller, path: &str, names: &[XattrName]) -> Result<Vec<Xattr>> {
        names.iter().try_for_each(|name| check_visible(caller, path, name))?;
        let resolved = self.resolve(caller, path, Intent::Read)?;
        resolved.check(Access::READ)?;
        let all = &resolved.existing()?.attributes().xattrs;
        if names.is_empty() {
            return Ok(all
                .iter()
                .filter(|xattr| is_visible(caller, path, &xattr.name))
                .cloned()
                .collect());
        }
        // Each is returned once, so that a short request cannot ask for a huge reply.
        let mut found: Vec<Xattr> = Vec::new();
        for name in names {
            let xattr = all.iter().find(|xattr| xattr.name == *name);
            let xattr = xattr.ok_or_else(|| {
                error!(XattrNotFound, "At least one of the attributes provided was not found.")
            })?;
            if found.iter().all(|earlier| earlier.name != *name) {
                found.push(xattr.clone());
            }
        }
        Ok(found)
    }

    pub(crate) fn set_xattr(
        &mut self,
        cx: Context,
        path: &str,
        xattr: &Xattr,
        create: bool,
        replace: bool,
    ) -> Result<()> {
        let name = &xattr.name.name;
        let (size, most) = (name.len() + xattr.value.len(), self.limits.max_xattr_size);
        if size > most as usize {
            refuse!(
                IllegalArgument,
                "The XAttr is too big. The maximum combined size of the name and value is {most}, but the total size is {size}"
            );
        }
        let slot = self.check_xattr_change(cx.caller, path, &xattr.name)?;
        let (count, limit) =
            (self.attributes_of(slot).xattrs.len(), self.limits.max_xattrs_per_inode);
        match self.has_xattr(slot, &xattr.name) {
            _ if !create && !replace => refuse!(IllegalArgument, "A flag must be specified."),
            true if !replace => {
                refuse!(Io, "XAttr: {name} already exists. The REPLACE flag must be specified.")
            }
            false if !create => {
                refuse!(Io, "XAttr: {name} does not exist. The CREATE flag must be specified.")
            }
            false if count >= limit as usize => {
                refuse!(Io, "Cannot add additional XAttr to inode, would exceed limit of {limit}")
            }
            _ => {}
        }
        self.modify_attributes(slot, |attributes| {
            attributes.xattrs.retain(|old| old.name != xattr.name);
            attributes.xattrs.insert(0, xattr.clone());
        });
        Ok(())
    }

    pub(crate) fn remove_xattr(&mut self, cx: Context, path: &str, name: &XattrName) -> Result<()> {
        let slot = self.check_xattr_change(cx.caller, path, name)?;
        if !self.has_xattr(slot, name) {
            refuse!(Io, "No matching attributes found for remove operation");
        }
        self.modify_attributes(slot, |attributes| {
            attributes.xattrs.retain(|old| old.name != *name)
        });
        Ok(())
    }

    fn has_xattr(&self, slot: u32, name: &XattrName) -> bool {
        self.attributes_of(slot).xattrs.iter().any(|xattr| xattr.name == *name)
    }

    fn check_xattr_change(&self, caller: &Caller, path: &str, name: &XattrName) -> Result<u32> {
        check_visible(caller, path, name)?;
        let resolved = self.resolve(caller, path, Intent::Write)?;
        let node = resolved.existing()?;
        if node.is_directory() && node.attributes().permissions.mode.is_sticky() {
            resolved.check_owner()?;
        } else {
            resolved.check(Access::WRITE)?;
        }
        Ok(node.slot())
    }
}

fn is_visible(caller: &Caller, path: &str, name: &XattrName) -> bool {
    match name.namespace {
        XattrNamespace::User => true,
        XattrNamespace::Trusted => caller.superuser,
        XattrNamespace::Raw => path::strip(path, RAW).is_some(),
        XattrNamespace::Security | XattrNamespace::System => false,
    }
}

fn check_visible(caller: &Caller, path: &str, name: &XattrName) -> Result<()> {
    if !is_visible(caller, path, name) {
        refuse!(AccessControl, "User doesn't have permission for xattr: {name}");
    }
    Ok(())
}
