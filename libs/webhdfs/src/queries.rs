//! The GET operations on metadata. `Null` stands for an answer with no body.

use howdah_hdfs_client::{Error, FileStatus, FileSystem, Hdfs, Path, Result, XAttrEncoding, trash};
use serde_json::{Value, json};

use crate::call::Call;
use crate::json;

pub fn answer(fs: &Hdfs, call: &Call) -> Result<Value> {
    let path = &call.path;
    let range = || {
        Ok::<_, Error>((
            call.number("offset")?.unwrap_or(0),
            call.number("length")?.unwrap_or(i64::MAX as u64),
        ))
    };
    Ok(match call.op() {
        "GETFILESTATUS" | "GETFILELINKSTATUS" => {
            json!({"FileStatus": json::status(&fs.status(path)?, "")})
        }
        "LISTSTATUS_BATCH" => {
            let (entries, remaining) =
                list_page(fs, path, call.text("startafter").unwrap_or_default())?;
            let entries: Vec<_> = entries.iter().map(|entry| json::entry(entry, path)).collect();
            json!({"DirectoryListing": {
                "partialListing": {"FileStatuses": {"FileStatus": entries}},
                "remainingEntries": remaining,
            }})
        }
        "GETCONTENTSUMMARY" => {
            json!({"ContentSummary": json::content_summary(&fs.content_summary(path)?)})
        }
        "GETQUOTAUSAGE" => json!({"QuotaUsage": json::quota_usage(&fs.quota_usage(path)?)}),
        "GETFILECHECKSUM" => json!({"FileChecksum": json::checksum(fs.file_checksum(path)?)}),
        "GETFILEBLOCKLOCATIONS" => {
            let (offset, length) = range()?;
            let blocks: Value = fs
                .block_locations(path, offset, length)?
                .iter()
                .map(json::block_location)
                .collect();
            json!({"BlockLocations": {"BlockLocation": blocks}})
        }
        // What Java clients before 3.4 ask instead.
        "GET_BLOCK_LOCATIONS" => {
            let (offset, length) = range()?;
            let blocks = fs.block_locations(path, offset, length)?;
            json!({"LocatedBlocks": json::located_blocks(&blocks, fs.status(path)?.len, fs.is_file_closed(path)?)})
        }
        "GETACLSTATUS" => json!({"AclStatus": json::acl_status(&fs.acl_status(path)?)}),
        "GETXATTRS" => {
            let encoding = call.text("encoding").map_or(Ok(XAttrEncoding::Base64), str::parse)?;
            let attributes = fs.xattrs(path, &call.all("xattr.name").collect::<Vec<_>>())?;
            let encode = |it: howdah_hdfs_client::XAttr| json!({"name": it.name, "value": encoding.encode(&it.value)});
            json!({"XAttrs": attributes.into_iter().map(encode).collect::<Value>()})
        }
        // The list is JSON text inside a JSON string.
        "LISTXATTRS" => json!({"XAttrNames": json!(fs.list_xattrs(path)?).to_string()}),
        "CHECKACCESS" => {
            fs.check_access(path, call.required("fsaction")?.parse()?).map(|()| Value::Null)?
        }
        "GETSNAPSHOTLIST" => {
            json!({"SnapshotList": json::list(&fs.snapshots(path)?, json::snapshot)})
        }
        "GETSNAPSHOTTABLEDIRECTORYLIST" => {
            json!({"SnapshottableDirectoryList": json::list(&fs.snapshottable_directories()?, json::snapshottable)})
        }
        "GETSTATUS" => {
            let capacity = fs.capacity(path)?;
            json!({"FsStatus": {"capacity": capacity.total, "used": capacity.used, "remaining": capacity.remaining}})
        }
        _ => about_the_caller(fs, call)?,
    })
}

/// As text: a tree of values for each of a million differences would be ten times the size.
pub fn snapshot_diff(fs: &Hdfs, call: &Call) -> Result<String> {
    let [from, to] =
        ["oldsnapshotname", "snapshotname"].map(|name| call.text(name).unwrap_or_default());
    let differences = fs.snapshot_diff(&call.path, from, to)?;
    let list: Vec<_> =
        differences.into_iter().map(|it| json::difference(&it).to_string()).collect();
    let ([root, from, to], list) = ([call.path.path(), from, to].map(Value::from), list.join(","));
    Ok(format!(
        r#"{{"SnapshotDiffReport":{{"snapshotRoot":{root},"fromSnapshot":{from},"toSnapshot":{to},"diffList":[{list}]}}}}"#
    ))
}

/// These answers need no call to the NameNode, so one is made to have the caller checked.
fn about_the_caller(fs: &Hdfs, call: &Call) -> Result<Value> {
    fs.status(&Path::root())?;
    Ok(match call.op() {
        "GETHOMEDIRECTORY" => json!({"Path": fs.home_directory().path()}),
        "GETTRASHROOT" => json!({"Path": fs.home_directory().join(trash::ROOT).path()}),
        "GETSERVERDEFAULTS" => {
            let defaults = fs.server_defaults()?;
            json!({"FsServerDefaults": {
                "blockSize": defaults.block_size,
                "replication": defaults.replication,
                "trashInterval": defaults.trash_interval.as_secs() / 60,
                "encryptDataTransfer": false,
                "keyProviderUri": "",
            }})
        }
        // Either names are believed, or the caller has a token already. None means "carry on".
        "GETDELEGATIONTOKEN" => json!({"Token": null}),
        _ => return Err(call.unsupported()),
    })
}

pub fn list_page(fs: &Hdfs, path: &Path, after: &str) -> Result<(Vec<FileStatus>, u32)> {
    fs.list_page(path, after).map_err(|error| match error {
        Error::NotFound(_) => Error::NotFound(format!("File {} does not exist.", path.path())),
        error => error,
    })
}
