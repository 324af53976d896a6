//! Calls on ACLs and extended attributes.

use howdah_hadoop_wire::proto::hdfs::acl_entry_proto::{AclEntryScopeProto, AclEntryTypeProto};
use howdah_hadoop_wire::proto::hdfs::x_attr_proto::XAttrNamespaceProto;
use howdah_hadoop_wire::proto::hdfs::*;
use howdah_hadoop_wire::{RemoteError, exception};
use howdah_namespace::{
    Access, AclEdit, AclEntry, AclKind, AclScope, Operation, Xattr, XattrName, XattrNamespace,
};

use super::{Context, Result};

const SCOPES: [(AclEntryScopeProto, AclScope); 2] = [
    (AclEntryScopeProto::Access, AclScope::Access),
    (AclEntryScopeProto::Default, AclScope::Default),
];
const KINDS: [(AclEntryTypeProto, AclKind); 4] = [
    (AclEntryTypeProto::User, AclKind::User),
    (AclEntryTypeProto::Group, AclKind::Group),
    (AclEntryTypeProto::Mask, AclKind::Mask),
    (AclEntryTypeProto::Other, AclKind::Other),
];
const NAMESPACES: [(XAttrNamespaceProto, XattrNamespace); 5] = [
    (XAttrNamespaceProto::User, XattrNamespace::User),
    (XAttrNamespaceProto::Trusted, XattrNamespace::Trusted),
    (XAttrNamespaceProto::Security, XattrNamespace::Security),
    (XAttrNamespaceProto::System, XattrNamespace::System),
    (XAttrNamespaceProto::Raw, XattrNamespace::Raw),
];

fn illegal(message: impl Into<String>) -> RemoteError {
    RemoteError::new(exception::HADOOP_ILLEGAL_ARGUMENT, message)
}

fn from_wire<W: Copy + Into<i32>, T: Copy>(table: &[(W, T)], number: i32) -> Result<T> {
    let found = table.iter().find(|(wire, _)| (*wire).into() == number);
    found
        .map(|(_, value)| *value)
        .ok_or_else(|| illegal(format!("{number} is no kind of ACL entry or extended attribute")))
}

fn to_wire<W: Copy + Into<i32>, T: PartialEq>(table: &[(W, T)], value: &T) -> i32 {
    table.iter().find(|(_, other)| other == value).map_or(0, |(wire, _)| (*wire).into())
}

fn acl_entries(messages: Vec<AclEntryProto>) -> Result<Vec<AclEntry>> {
    let entry = |message: AclEntryProto| {
        Ok(AclEntry {
            scope: from_wire(&SCOPES, message.scope)?,
            kind: from_wire(&KINDS, message.r#type)?,
            name: message.name.filter(|name| !name.is_empty()),
            access: Access::from_bits(message.permissions as u32),
        })
    };
    messages.into_iter().map(entry).collect()
}

fn acl_message(entry: AclEntry) -> AclEntryProto {
    AclEntryProto {
        r#type: to_wire(&KINDS, &entry.kind),
        scope: to_wire(&SCOPES, &entry.scope),
        permissions: entry.access.bits().into(),
        name: entry.name,
    }
}

fn xattr(message: Option<XAttrProto>) -> Result<Xattr> {
    let message = message.ok_or_else(|| illegal("XAttr name cannot be null."))?;
    let name =
        XattrName { namespace: from_wire(&NAMESPACES, message.namespace)?, name: message.name };
    Ok(Xattr { name, value: message.value.unwrap_or_default() })
}

fn xattr_message(Xattr { name, value }: Xattr) -> XAttrProto {
    XAttrProto {
        namespace: to_wire(&NAMESPACES, &name.namespace),
        name: name.name,
        value: (!value.is_empty()).then_some(value),
    }
}

impl Context<'_> {
    pub fn check_access(
        &self,
        request: CheckAccessRequestProto,
    ) -> Result<CheckAccessResponseProto> {
        self.query(|namespace, caller| {
            namespace.check_access(caller, &request.path, Access::from_bits(request.mode as u32))
        })?;
        Ok(CheckAccessResponseProto {})
    }

    pub fn get_acl_status(
        &self,
        request: GetAclStatusRequestProto,
    ) -> Result<GetAclStatusResponseProto> {
        let status = self.query(|namespace, caller| namespace.acl_status(caller, &request.src))?;
        let result = AclStatusProto {
            owner: (*status.owner).to_owned(),
            group: (*status.group).to_owned(),
            sticky: status.mode.is_sticky(),
            entries: status.entries.into_iter().map(acl_message).collect(),
            permission: Some(FsPermissionProto { perm: status.mode.bits().into() }),
        };
        Ok(GetAclStatusResponseProto { result })
    }

    async fn edit_acl<R: Default>(&self, path: String, edit: AclEdit) -> Result<R> {
        self.change(Operation::EditAcl { path, edit }).await.map(|_| R::default())
    }

    pub async fn set_acl(&self, request: SetAclRequestProto) -> Result<SetAclResponseProto> {
        self.edit_acl(request.src, AclEdit::Set(acl_entries(request.acl_spec)?)).await
    }

    pub async fn modify_acl_entries(
        &self,
        request: ModifyAclEntriesRequestProto,
    ) -> Result<ModifyAclEntriesResponseProto> {
        self.edit_acl(request.src, AclEdit::Modify(acl_entries(request.acl_spec)?)).await
    }

    pub async fn remove_acl_entries(
        &self,
        request: RemoveAclEntriesRequestProto,
    ) -> Result<RemoveAclEntriesResponseProto> {
        self.edit_acl(request.src, AclEdit::Remove(acl_entries(request.acl_spec)?)).await
    }

    pub async fn remove_default_acl(
        &self,
        request: RemoveDefaultAclRequestProto,
    ) -> Result<RemoveDefaultAclResponseProto> {
        self.edit_acl(request.src, AclEdit::RemoveDefault).await
    }

    pub async fn remove_acl(
        &self,
        request: RemoveAclRequestProto,
    ) -> Result<RemoveAclResponseProto> {
        self.edit_acl(request.src, AclEdit::RemoveAll).await
    }

    pub async fn set_xattr(&self, request: SetXAttrRequestProto) -> Result<SetXAttrResponseProto> {
        let [create, replace] = [XAttrSetFlagProto::XattrCreate, XAttrSetFlagProto::XattrReplace]
            .map(|flag| request.flag() & flag as u32 != 0);
        self.change_once(Operation::SetXattr {
            path: request.src,
            xattr: xattr(request.x_attr)?,
            create,
            replace,
        })
        .await?;
        Ok(SetXAttrResponseProto {})
    }

    pub async fn remove_xattr(
        &self,
        request: RemoveXAttrRequestProto,
    ) -> Result<RemoveXAttrResponseProto> {
        self.change_once(Operation::RemoveXattr {
            path: request.src,
            name: xattr(request.x_attr)?.name,
        })
        .await?;
        Ok(RemoveXAttrResponseProto {})
    }

    pub fn get_xattrs(&self, request: GetXAttrsRequestProto) -> Result<GetXAttrsResponseProto> {
        let names = request
            .x_attrs
            .into_iter()
            .map(|message| Ok(xattr(Some(message))?.name))
            .collect::<Result<Vec<_>>>()?;
        let found =
            self.query(|namespace, caller| namespace.xattrs(caller, &request.src, &names))?;
        Ok(GetXAttrsResponseProto { x_attrs: found.into_iter().map(xattr_message).collect() })
    }

    pub fn list_xattrs(&self, request: ListXAttrsRequestProto) -> Result<ListXAttrsResponseProto> {
        let found = self.query(|namespace, caller| namespace.xattrs(caller, &request.src, &[]))?;
        Ok(ListXAttrsResponseProto {
            x_attrs: found
                .into_iter()
                .map(|found| XAttrProto { value: None, ..xattr_message(found) })
                .collect(),
        })
    }
}
