//! The PUT, POST and DELETE operations on metadata. `Null` stands for an answer with no body.

use howdah_hdfs_client::{
    AclChange, AclEntry, Error, FileSystem, Hdfs, Quota, RenameMode, Result, XAttrEncoding,
    XAttrMode,
};
use serde_json::{Value, json};

use crate::call::{Call, absolute, invalid};

pub fn apply(fs: &Hdfs, call: &Call) -> Result<Value> {
    let path = &call.path;
    let boolean = |outcome: Result<bool>| outcome.map(|done| json!({"boolean": done}));
    let acl = |with_access| AclEntry::parse_list(call.required("aclspec")?, with_access);
    match (call.method().as_str(), call.op()) {
        ("PUT", "MKDIRS") => {
            return boolean(fs.mkdirs_with_permission(path, call.new_mode(0o755)?).map(|()| true));
        }
        ("PUT", "RENAME") => {
            let destination = absolute("destination", call.required("destination")?)?;
            match call.options("renameoptions", ["OVERWRITE", "TO_TRASH", "NONE"])? {
                [true, ..] => fs.rename_atomic(path, &destination, RenameMode::Overwrite),
                [_, true, _] => fs.rename_to_trash(path, &destination),
                [.., true] => fs.rename_atomic(path, &destination, RenameMode::NoReplace),
                _ => return boolean(fs.rename(path, &destination)),
            }
        }
        ("DELETE", "DELETE") => {
            return boolean(fs.delete(path, call.flag("recursive")?.unwrap_or(false)));
        }
        ("POST", "TRUNCATE") => {
            let length =
                call.number("newlength")?.ok_or_else(|| invalid("newlength", "it is required"))?;
            return boolean(fs.truncate(path, length));
        }
        ("POST", "CONCAT") => {
            let sources =
                call.required("sources")?.split(',').map(|source| absolute("sources", source));
            fs.concat(path, &sources.collect::<Result<Vec<_>>>()?)
        }
        ("PUT", "SETREPLICATION") => {
            let default = || fs.server_defaults().map(|defaults| defaults.replication as u16);
            return boolean(
                fs.set_replication(path, call.number("replication")?.map_or_else(default, Ok)?),
            );
        }
        ("PUT", "SETPERMISSION") => {
            fs.set_permission(path, call.mode("permission")?.unwrap_or(0o755))
        }
        ("PUT", "SETOWNER") => match (call.text("owner"), call.text("group")) {
            (None, None) => Err(Error::InvalidArgument("Both owner and group are empty.".into())),
            (owner, group) => fs.set_owner(path, owner, group),
        },
        ("PUT", "SETTIMES") => {
            fs.set_times(path, time(call, "modificationtime")?, time(call, "accesstime")?)
        }
        ("PUT", "SETQUOTA") => {
            let quotas = [
                limit(call, "namespacequota")?.map(Quota::Names),
                limit(call, "storagespacequota")?.map(Quota::Space),
            ];
            quotas.into_iter().flatten().try_for_each(|quota| fs.set_quota(path, quota))
        }
        ("PUT", "SETACL") => fs.change_acl(path, AclChange::Set(&acl(true)?)),
        ("PUT", "MODIFYACLENTRIES") => fs.change_acl(path, AclChange::Modify(&acl(true)?)),
        ("PUT", "REMOVEACLENTRIES") => fs.change_acl(path, AclChange::Remove(&acl(false)?)),
        ("PUT", "REMOVEDEFAULTACL") => fs.change_acl(path, AclChange::RemoveDefault),
        ("PUT", "REMOVEACL") => fs.change_acl(path, AclChange::RemoveAll),
        ("PUT", "SETXATTR") => {
            let mode = match call.options("flag", ["CREATE", "REPLACE"])? {
                [true, false] => XAttrMode::Create,
                [false, true] => XAttrMode::Replace,
                [true, true] => XAttrMode::Either,
                [false, false] => {
                    return Err(invalid("flag", "it must name CREATE, REPLACE or both"));
                }
            };
            let value = XAttrEncoding::decode(call.text("xattr.value").unwrap_or_default())?;
            fs.set_xattr(path, call.required("xattr.name")?, &value, mode)
        }
        ("PUT", "REMOVEXATTR") => fs.remove_xattr(path, call.required("xattr.name")?),
        ("PUT", "ALLOWSNAPSHOT") => fs.allow_snapshot(path),
        ("PUT", "DISALLOWSNAPSHOT") => fs.disallow_snapshot(path),
        ("PUT", "CREATESNAPSHOT") => {
            return Ok(
                json!({"Path": fs.create_snapshot(path, call.text("snapshotname"))?.path()}),
            );
        }
        ("PUT", "RENAMESNAPSHOT") => fs.rename_snapshot(
            path,
            call.required("oldsnapshotname")?,
            call.required("snapshotname")?,
        ),
        ("DELETE", "DELETESNAPSHOT") => fs.delete_snapshot(path, call.required("snapshotname")?),
        _ => Err(call.unsupported()),
    }
    .map(|()| Value::Null)
}

/// A number of which -1 means "none".
fn optional(name: &str, value: i64) -> Result<Option<u64>> {
    match value {
        -1 => Ok(None),
        _ => value
            .try_into()
            .map(Some)
            .map_err(|_| invalid(name, format_args!("{value} is less than -1"))),
    }
}

fn time(call: &Call, name: &str) -> Result<Option<u64>> {
    optional(name, call.number(name)?.unwrap_or(-1))
}

/// `None` leaves a quota as it is, and `Some(None)` removes it.
fn limit(call: &Call, name: &str) -> Result<Option<Option<u64>>> {
    call.number(name)?
        .filter(|value| *value != i64::MAX)
        .map(|value| optional(name, value))
        .transpose()
}
