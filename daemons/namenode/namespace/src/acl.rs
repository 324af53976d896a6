//! POSIX access control lists.
//!
//! The mode holds the entries for the owner and for others, and in its group bits the mask (or
//! the owning group's entry, when there is no mask). Only the rest is stored, so `chmod` needs no
//! knowledge of ACLs. Edits work on the whole list, put together from both.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::refuse;
use crate::{Access, Caller, Mode, Result};

const MAX_ENTRIES: usize = 32;
const REQUIRED: [AclKind; 3] = [AclKind::User, AclKind::Group, AclKind::Other];

/// Whether an entry is enforced or inherited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum AclScope {
    /// Enforced on this inode.
    Access,
    /// Copied to what is created in this directory.
    Default,
}

/// Whom an entry is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum AclKind {
    /// The named user, or the owner.
    User,
    /// The named group, or the owning group.
    Group,
    /// The most that named users and all groups get.
    Mask,
    /// Everyone else.
    Other,
}

/// One entry of an ACL.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AclEntry {
    /// Enforced or inherited.
    pub scope: AclScope,
    /// Whom it is about.
    pub kind: AclKind,
    /// The user or group.
    pub name: Option<String>,
    /// What it grants.
    pub access: Access,
}

impl AclEntry {
    fn unnamed(scope: AclScope, kind: AclKind, access: Access) -> Self {
        Self { scope, kind, name: None, access }
    }

    fn key(&self) -> (AclScope, AclKind, Option<&str>) {
        (self.scope, self.kind, self.name.as_deref())
    }

    fn is_group_class(&self) -> bool {
        self.kind == AclKind::Group || self.name.is_some()
    }
}

impl fmt::Display for AclEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scope = if self.scope == AclScope::Default { "default:" } else { "" };
        let kind = match self.kind {
            AclKind::User => "user",
            AclKind::Group => "group",
            AclKind::Mask => "mask",
            AclKind::Other => "other",
        };
        write!(f, "{scope}{kind}:{}:{}", self.name.as_deref().unwrap_or(""), self.access.symbol())
    }
}

/// A change to an ACL.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AclEdit {
    /// `modifyAclEntries`: adds or replaces these entries.
    Modify(Vec<AclEntry>),
    /// `removeAclEntries`: removes these entries, whatever they grant.
    Remove(Vec<AclEntry>),
    /// `removeDefaultAcl`
    RemoveDefault,
    /// `removeAcl`: leaves only the mode.
    RemoveAll,
    /// `setAcl`: replaces each scope of which there is an entry.
    Set(Vec<AclEntry>),
}

/// A mode with the entries that it cannot hold, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Permissions {
    pub mode: Mode,
    pub acl: Vec<AclEntry>,
}

impl Permissions {
    /// What a caller who is not the owner may do.
    pub fn grants(&self, caller: &Caller, owning_group: &str, wanted: Access) -> bool {
        if !has_scope(&self.acl, AclScope::Access) {
            let class =
                if caller.is_in(owning_group) { self.mode.group() } else { self.mode.other() };
            return class.implies(wanted);
        }
        let mut in_a_group = false;
        for entry in in_scope(&self.acl, AclScope::Access) {
            let granted = (entry.access & self.mode.group()).implies(wanted);
            match (entry.kind, entry.name.as_deref()) {
                (AclKind::User, Some(user)) if user == caller.user => return granted,
                (AclKind::Group, group) if caller.is_in(group.unwrap_or(owning_group)) => {
                    if granted {
                        return true;
                    }
                    in_a_group = true;
                }
                _ => {}
            }
        }
        !in_a_group && self.mode.other().implies(wanted)
    }

    pub fn has_defaults(&self) -> bool {
        has_scope(&self.acl, AclScope::Default)
    }

    /// The permissions of something created with `mode` in this directory, which has defaults.
    pub fn inherit(&self, mode: Mode, is_directory: bool) -> Self {
        let defaults = || in_scope(&self.acl, AclScope::Default).cloned();
        let mut entries: Vec<_> =
            defaults().map(|entry| AclEntry { scope: AclScope::Access, ..entry }).collect();
        if is_directory {
            entries.extend(defaults());
        }
        let Self { mode: most, acl } = Self::from_entries(mode, entries);
        let mode = mode.with_rights(
            most.user() & mode.user(),
            most.group() & mode.group(),
            most.other() & mode.other(),
        );
        Self { mode, acl }
    }

    pub fn edit(&self, edit: &AclEdit) -> Result<Self> {
        let mut entries = self.entries();
        let listed =
            |spec: &[AclEntry], entry: &AclEntry| spec.iter().any(|s| s.key() == entry.key());
        if let AclEdit::Modify(spec) | AclEdit::Remove(spec) | AclEdit::Set(spec) = edit {
            check_size(spec)?;
        }
        let touched = match edit {
            AclEdit::Modify(spec) => {
                entries.retain(|entry| !listed(spec, entry));
                entries.extend_from_slice(spec);
                spec.clone()
            }
            AclEdit::Set(spec) => {
                entries.retain(|entry| !has_scope(spec, entry.scope));
                entries.extend_from_slice(spec);
                spec.clone()
            }
            AclEdit::Remove(spec) => entries.extract_if(.., |entry| listed(spec, entry)).collect(),
            AclEdit::RemoveDefault => {
                entries.retain(|entry| entry.scope == AclScope::Access);
                Vec::new()
            }
            AclEdit::RemoveAll => {
                entries.retain(|entry| matches!(entry.key(), (AclScope::Access, kind, None) if kind != AclKind::Mask));
                Vec::new()
            }
        };
        complete_defaults(&mut entries);
        for scope in [AclScope::Access, AclScope::Default] {
            settle_mask(&mut entries, scope, &touched)?;
        }
        entries.sort_by(|a, b| a.key().cmp(&b.key()));
        validate(&entries)?;
        Ok(Self::from_entries(self.mode, entries))
    }

    /// The whole list, with the entries that the mode holds.
    fn entries(&self) -> Vec<AclEntry> {
        let middle =
            if has_scope(&self.acl, AclScope::Access) { AclKind::Mask } else { AclKind::Group };
        let from_mode = [
            (AclKind::User, self.mode.user()),
            (middle, self.mode.group()),
            (AclKind::Other, self.mode.other()),
        ];
        let mut entries = self.acl.clone();
        entries.extend(
            from_mode.map(|(kind, access)| AclEntry::unnamed(AclScope::Access, kind, access)),
        );
        entries
    }

    /// Splits a whole, ordered list. `mode` gives the sticky bit.
    fn from_entries(mode: Mode, mut entries: Vec<AclEntry>) -> Self {
        let mut take = |kind| {
            let at =
                entries.iter().position(|entry| entry.key() == (AclScope::Access, kind, None))?;
            Some(entries.remove(at).access)
        };
        let user = take(AclKind::User).unwrap_or(Access::NONE);
        let group = take(AclKind::Mask).or_else(|| take(AclKind::Group)).unwrap_or(Access::NONE);
        let other = take(AclKind::Other).unwrap_or(Access::NONE);
        Self { mode: mode.with_rights(user, group, other), acl: entries }
    }
}

fn in_scope(entries: &[AclEntry], scope: AclScope) -> impl Iterator<Item = &AclEntry> {
    entries.iter().filter(move |entry| entry.scope == scope)
}

fn has_scope(entries: &[AclEntry], scope: AclScope) -> bool {
    in_scope(entries, scope).next().is_some()
}

fn unnamed(entries: &[AclEntry], scope: AclScope, kind: AclKind) -> Option<Access> {
    entries.iter().find(|entry| entry.key() == (scope, kind, None)).map(|entry| entry.access)
}

/// A default ACL takes the required entries that it lacks from the access ACL. A mask alone is none.
fn complete_defaults(entries: &mut Vec<AclEntry>) {
    if in_scope(entries, AclScope::Default).all(|entry| entry.kind == AclKind::Mask) {
        entries.retain(|entry| entry.scope == AclScope::Access);
        return;
    }
    for kind in REQUIRED {
        if unnamed(entries, AclScope::Default, kind).is_none()
            && let Some(access) = unnamed(entries, AclScope::Access, kind)
        {
            entries.push(AclEntry::unnamed(AclScope::Default, kind, access));
        }
    }
}

/// An edit to a scope recomputes its mask, unless the edit was about the mask itself.
fn settle_mask(entries: &mut Vec<AclEntry>, scope: AclScope, touched: &[AclEntry]) -> Result<()> {
    let is_mask = |entry: &AclEntry| entry.scope == scope && entry.kind == AclKind::Mask;
    let present = entries.iter().any(is_mask);
    let needed = in_scope(entries, scope).any(|entry| entry.name.is_some());
    if touched.iter().any(is_mask) {
        if needed && !present {
            refuse!(Acl, "Invalid ACL: mask is required and cannot be deleted.");
        }
    } else if has_scope(touched, scope) && (needed || present) {
        entries.retain(|entry| !is_mask(entry));
        let class = in_scope(entries, scope).filter(|entry| entry.is_group_class());
        let union = class.fold(Access::NONE, |union, entry| union | entry.access);
        entries.push(AclEntry::unnamed(scope, AclKind::Mask, union));
    }
    Ok(())
}

fn check_size(entries: &[AclEntry]) -> Result<()> {
    for (scope, word) in [(AclScope::Access, "access"), (AclScope::Default, "default")] {
        let count = in_scope(entries, scope).count();
        if count > MAX_ENTRIES {
            refuse!(
                Acl,
                "Invalid ACL: ACL has {count} {word} entries, which exceeds maximum of {MAX_ENTRIES}."
            );
        }
    }
    Ok(())
}

fn validate(sorted: &[AclEntry]) -> Result<()> {
    if sorted.windows(2).any(|pair| pair[0].key() == pair[1].key()) {
        refuse!(Acl, "Invalid ACL: multiple entries with same scope, type and name.");
    }
    if let Some(entry) = sorted.iter().find(|e| e.name.is_some() && e.kind >= AclKind::Mask) {
        refuse!(Acl, "Invalid ACL: this entry type must not have a name: {entry}.");
    }
    check_size(sorted)?;
    if REQUIRED.iter().any(|&kind| unnamed(sorted, AclScope::Access, kind).is_none()) {
        refuse!(Acl, "Invalid ACL: the user, group and other entries are required.");
    }
    Ok(())
}
