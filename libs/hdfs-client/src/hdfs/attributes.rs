//! The calls on ACLs and extended attributes.

use howdah_hadoop_wire::proto::hdfs::acl_entry_proto::{AclEntryScopeProto, AclEntryTypeProto};
use howdah_hadoop_wire::proto::hdfs::x_attr_proto::XAttrNamespaceProto;
use howdah_hadoop_wire::proto::hdfs::{self as proto, XAttrSetFlagProto};

use super::Hdfs;
use crate::{
    Access, AclChange, AclEntry, AclKind, AclStatus, Error, Path, Result, XAttr, XAttrMode,
};

impl Hdfs {
    /// The ACL of a file or a directory.
    pub fn acl_status(&self, path: &Path) -> Result<AclStatus> {
        let status = self.call(&proto::GetAclStatusRequestProto { src: self.src(path)? })?.result;
        let mode = status.permission.map_or(0, |permission| permission.perm & 0o777) as u16;
        Ok(AclStatus {
            owner: status.owner,
            group: status.group,
            permission: mode | if status.sticky { 0o1000 } else { 0 },
            entries: status.entries.into_iter().map(acl_entry).collect(),
        })
    }

    /// Changes the ACL of a file or a directory.
    pub fn change_acl(&self, path: &Path, change: AclChange<'_>) -> Result<()> {
        let src = self.src(path)?;
        match change {
            AclChange::Set(entries) => {
                self.call(&proto::SetAclRequestProto { src, acl_spec: acl_spec(entries) }).map(drop)
            }
            AclChange::Modify(entries) => self
                .call(&proto::ModifyAclEntriesRequestProto { src, acl_spec: acl_spec(entries) })
                .map(drop),
            AclChange::Remove(entries) => self
                .call(&proto::RemoveAclEntriesRequestProto { src, acl_spec: acl_spec(entries) })
                .map(drop),
            AclChange::RemoveDefault => {
                self.call(&proto::RemoveDefaultAclRequestProto { src }).map(drop)
            }
            AclChange::RemoveAll => self.call(&proto::RemoveAclRequestProto { src }).map(drop),
        }
    }

    /// The attributes with these names, which must all exist, or with no names all that are visible.
    pub fn xattrs(&self, path: &Path, names: &[&str]) -> Result<Vec<XAttr>> {
        let x_attrs = names.iter().map(|name| xattr_proto(name, None)).collect::<Result<_>>()?;
        let reply = self.call(&proto::GetXAttrsRequestProto { src: self.src(path)?, x_attrs })?;
        Ok(reply.x_attrs.into_iter().map(xattr).collect())
    }

    /// The names of the attributes that the user can see.
    pub fn list_xattrs(&self, path: &Path) -> Result<Vec<String>> {
        let reply = self.call(&proto::ListXAttrsRequestProto { src: self.src(path)? })?;
        Ok(reply.x_attrs.into_iter().map(|attribute| xattr(attribute).name).collect())
    }

    /// Sets an attribute, whose name begins with its namespace, such as `user.`.
    pub fn set_xattr(&self, path: &Path, name: &str, value: &[u8], mode: XAttrMode) -> Result<()> {
        let (create, replace) =
            (XAttrSetFlagProto::XattrCreate as u32, XAttrSetFlagProto::XattrReplace as u32);
        let flag = Some(match mode {
            XAttrMode::Create => create,
            XAttrMode::Replace => replace,
            XAttrMode::Either => create | replace,
        });
        let x_attr = Some(xattr_proto(name, Some(value))?);
        self.call(&proto::SetXAttrRequestProto { src: self.src(path)?, x_attr, flag }).map(drop)
    }

    /// Removes an attribute, which must exist.
    pub fn remove_xattr(&self, path: &Path, name: &str) -> Result<()> {
        let x_attr = Some(xattr_proto(name, None)?);
        self.call(&proto::RemoveXAttrRequestProto { src: self.src(path)?, x_attr }).map(drop)
    }
}

fn acl_entry(entry: proto::AclEntryProto) -> AclEntry {
    AclEntry {
        is_default: entry.scope() == AclEntryScopeProto::Default,
        kind: match entry.r#type() {
            AclEntryTypeProto::User => AclKind::User,
            AclEntryTypeProto::Group => AclKind::Group,
            AclEntryTypeProto::Mask => AclKind::Mask,
            AclEntryTypeProto::Other => AclKind::Other,
        },
        access: Some(Access::from_bits(entry.permissions() as u16)),
        name: entry.name.filter(|name| !name.is_empty()),
    }
}

fn acl_spec(entries: &[AclEntry]) -> Vec<proto::AclEntryProto> {
    let convert = |entry: &AclEntry| proto::AclEntryProto {
        r#type: match entry.kind {
            AclKind::User => AclEntryTypeProto::User,
            AclKind::Group => AclEntryTypeProto::Group,
            AclKind::Mask => AclEntryTypeProto::Mask,
            AclKind::Other => AclEntryTypeProto::Other,
        } as i32,
        scope: if entry.is_default {
            AclEntryScopeProto::Default
        } else {
            AclEntryScopeProto::Access
        } as i32,
        permissions: entry.access.map_or(0, |access| access.bits().into()),
        name: entry.name.clone(),
    };
    entries.iter().map(convert).collect()
}

fn xattr(attribute: proto::XAttrProto) -> XAttr {
    let namespace = attribute.namespace().as_str_name().to_ascii_lowercase();
    XAttr {
        name: format!("{namespace}.{}", attribute.name),
        value: attribute.value.unwrap_or_default(),
    }
}

fn xattr_proto(full_name: &str, value: Option<&[u8]>) -> Result<proto::XAttrProto> {
    let (namespace, name) = full_name.split_once('.').unwrap_or_default();
    let Some(namespace) = XAttrNamespaceProto::from_str_name(&namespace.to_ascii_uppercase())
    else {
        return Err(Error::InvalidArgument(
            "An XAttr name must be prefixed with user/trusted/security/system/raw, followed by a '.'".into(),
        ));
    };
    if name.is_empty() {
        return Err(Error::InvalidArgument("XAttr name cannot be empty.".into()));
    }
    Ok(proto::XAttrProto {
        namespace: namespace as i32,
        name: name.into(),
        value: value.map(Vec::from),
    })
}
