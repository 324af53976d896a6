//! Access control lists, and their text form.

use std::fmt;
use std::ops::BitAnd;
use std::str::FromStr;

use crate::{Error, Result};

/// Some of read, write and execute. It is written as `r-x`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Access(u8);

impl Access {
    /// Read alone.
    pub const READ: Self = Self(4);
    /// Write alone.
    pub const WRITE: Self = Self(2);

    /// The access in the three lowest bits of a mode.
    pub fn from_bits(bits: u16) -> Self {
        Self((bits & 7) as u8)
    }

    /// One octal digit of a mode.
    pub fn bits(self) -> u8 {
        self.0
    }
}

impl BitAnd for Access {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

const ACCESS_TEXT: [&str; 8] = ["---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx"];

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(ACCESS_TEXT[usize::from(self.0)])
    }
}

impl FromStr for Access {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bits = ACCESS_TEXT.iter().position(|known| *known == text);
        bits.map(|bits| Self(bits as u8)).ok_or_else(|| {
            Error::InvalidArgument(format!("{text:?} is not a permission such as r-x"))
        })
    }
}

/// Whom an entry is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AclKind {
    /// The owner, or a named user.
    User,
    /// The owning group, or a named group.
    Group,
    /// The most that named users and any group can have.
    Mask,
    /// Everyone else.
    Other,
}

const KINDS: [(AclKind, &str); 4] = [
    (AclKind::User, "user"),
    (AclKind::Group, "group"),
    (AclKind::Mask, "mask"),
    (AclKind::Other, "other"),
];

/// One entry, written as `user:ann:rw-` or `default:group::r-x`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AclEntry {
    /// Whether a directory's new children inherit the entry, rather than it applying itself.
    pub is_default: bool,
    /// Whom it is about.
    pub kind: AclKind,
    /// The user or the group, unless it is the owning one.
    pub name: Option<String>,
    /// What they may do. An entry that is named for removal has none.
    pub access: Option<Access>,
}

impl AclEntry {
    /// Parses entries separated by commas, all with their access or all without.
    pub fn parse_list(spec: &str, with_access: bool) -> Result<Vec<Self>> {
        spec.split(',')
            .filter(|text| !text.is_empty())
            .map(|text| Self::parse(text, with_access))
            .collect()
    }

    fn parse(text: &str, with_access: bool) -> Result<Self> {
        let invalid = |what: &str| Error::InvalidArgument(format!("Invalid {what}{text}"));
        let malformed = || invalid("<aclSpec> : ");
        let mut fields = text.trim_end_matches(':').split(':').peekable();
        let is_default = fields.next_if_eq(&"default").is_some();
        let kind = fields.next().ok_or_else(malformed)?;
        let kind = KINDS.iter().find(|(_, name)| name.eq_ignore_ascii_case(kind));
        let kind = kind.ok_or_else(|| invalid("type of acl in <aclSpec> :"))?.0;
        let name = fields.next().filter(|name| !name.is_empty()).map(String::from);
        let access = with_access.then(|| {
            fields
                .next()
                .ok_or_else(malformed)?
                .parse()
                .map_err(|_| invalid("permission in <aclSpec> : "))
        });
        let access = access.transpose()?;
        if fields.next().is_some() {
            Err(malformed())
        } else {
            Ok(Self { is_default, kind, name, access })
        }
    }

    /// The whole ACL of a file: the entries that HDFS reports, and those that its mode stands for.
    pub fn with_permission_bits(reported: Vec<Self>, permission: u16) -> Vec<Self> {
        let implied = |kind, shift: u16| {
            let access = Some(Access::from_bits(permission >> shift));
            Self { is_default: false, kind, name: None, access }
        };
        let (defaults, access): (Vec<_>, Vec<_>) = reported.into_iter().partition(|e| e.is_default);
        let middle = if access.is_empty() { AclKind::Group } else { AclKind::Mask };
        let last = vec![implied(middle, 3), implied(AclKind::Other, 0)];
        [vec![implied(AclKind::User, 6)], access, last, defaults].concat()
    }
}

impl fmt::Display for AclEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scope = if self.is_default { "default:" } else { "" };
        write!(
            f,
            "{scope}{}:{}:",
            KINDS[self.kind as usize].1,
            self.name.as_deref().unwrap_or("")
        )?;
        self.access.map_or(Ok(()), |access| access.fmt(f))
    }
}

/// A file's ACL as HDFS reports it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AclStatus {
    /// The owning user.
    pub owner: String,
    /// The owning group.
    pub group: String,
    /// The permission bits and the sticky bit.
    pub permission: u16,
    /// The entries that the permission bits cannot express.
    pub entries: Vec<AclEntry>,
}

/// A change to an ACL.
#[derive(Debug, Clone, Copy)]
pub enum AclChange<'a> {
    /// Replaces the access entries, the default entries or both, whichever are given.
    Set(&'a [AclEntry]),
    /// Adds or changes these entries.
    Modify(&'a [AclEntry]),
    /// Removes these entries.
    Remove(&'a [AclEntry]),
    /// Removes the default entries.
    RemoveDefault,
    /// Leaves only the permission bits.
    RemoveAll,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(entries: &[AclEntry]) -> String {
        entries.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
    }

    #[test]
    fn entries_print_as_they_are_parsed() {
        let spec = "user::rwx,user:ann:r--,default:mask::r-x";
        assert_eq!(text(&AclEntry::parse_list(spec, true).unwrap()), spec);
        assert_eq!(
            text(&AclEntry::parse_list("group:staff,mask::", false).unwrap()),
            "group:staff:,mask::"
        );
    }

    #[test]
    fn malformed_entries_are_refused() {
        for spec in ["user", "user:ann", "owner::rwx", "user:ann:rwz", "default", "user:a:rwx:b"] {
            assert!(AclEntry::parse_list(spec, true).is_err(), "{spec}");
        }
        assert!(AclEntry::parse_list("user:ann:rwx", false).is_err());
    }

    #[test]
    fn the_group_bits_are_the_mask_once_there_are_named_entries() {
        let full = |spec| {
            text(&AclEntry::with_permission_bits(AclEntry::parse_list(spec, true).unwrap(), 0o750))
        };
        assert_eq!(full(""), "user::rwx,group::r-x,other::---");
        assert_eq!(
            full("user:a:rw-,group::r--"),
            "user::rwx,user:a:rw-,group::r--,mask::r-x,other::---"
        );
    }
}
