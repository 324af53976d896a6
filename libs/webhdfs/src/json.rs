//! The file system's facts, in the JSON shapes that WebHDFS clients read.

use std::ops::Not;

use howdah_hdfs_client::{
    AclStatus, BlockLocation, Change, ContentSummary, Difference, FileChecksum, FileStatus, Path,
    QuotaUsage, Snapshot, SnapshottableDirectory,
};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

const STICKY_BIT: u16 = 0o1000;

/// Hadoop gives `null` for a list with nothing in it.
pub fn list<T>(items: &[T], each: impl Fn(&T) -> Value) -> Value {
    if items.is_empty() { Value::Null } else { items.iter().map(each).collect() }
}

/// Not a [`Value`], which would take most of a listing's time.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status<'a> {
    access_time: u64,
    #[serde(skip_serializing_if = "Not::not")]
    acl_bit: bool,
    block_size: u64,
    children_num: u32,
    file_id: u64,
    group: &'a str,
    length: u64,
    modification_time: u64,
    owner: &'a str,
    path_suffix: &'a str,
    #[serde(serialize_with = "octal")]
    permission: u16,
    replication: u16,
    #[serde(skip_serializing_if = "Not::not")]
    snapshot_enabled: bool,
    storage_policy: u8,
    r#type: &'static str,
}

fn octal<S: Serializer>(mode: &u16, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{mode:o}"))
}

pub fn status<'a>(status: &'a FileStatus, suffix: &'a str) -> Status<'a> {
    Status {
        access_time: status.access_time,
        acl_bit: status.has_acl,
        block_size: status.block_size,
        children_num: status.children,
        file_id: status.file_id,
        group: &status.group,
        length: status.len,
        modification_time: status.modification_time,
        owner: &status.owner,
        path_suffix: suffix,
        permission: status.permission,
        replication: status.replication,
        snapshot_enabled: status.is_snapshottable,
        storage_policy: 0,
        r#type: if status.is_dir { "DIRECTORY" } else { "FILE" },
    }
}

/// An entry in the listing of `listed`, which for a file is the file itself.
pub fn entry<'a>(entry: &'a FileStatus, listed: &Path) -> Status<'a> {
    status(entry, if entry.path.path() == listed.path() { "" } else { entry.path.name() })
}

fn quota(limit: Option<u64>) -> Value {
    limit.map_or(json!(-1), Value::from)
}

pub fn content_summary(summary: &ContentSummary) -> Value {
    let ContentSummary { total, in_snapshots, name_quota, space_quota } = *summary;
    json!({
        "length": total.len,
        "fileCount": total.files,
        "directoryCount": total.directories,
        "spaceConsumed": total.space_consumed,
        "quota": quota(name_quota),
        "spaceQuota": quota(space_quota),
        "typeQuota": {},
        "ecPolicy": if total.directories == 0 { "Replicated" } else { "" },
        "snapshotLength": in_snapshots.len,
        "snapshotFileCount": in_snapshots.files,
        "snapshotDirectoryCount": in_snapshots.directories,
        "snapshotSpaceConsumed": in_snapshots.space_consumed,
    })
}

pub fn quota_usage(usage: &QuotaUsage) -> Value {
    json!({
        "fileAndDirectoryCount": usage.names,
        "spaceConsumed": usage.space_consumed,
        "quota": quota(usage.name_quota),
        "spaceQuota": quota(usage.space_quota),
        "typeQuota": {},
    })
}

/// Hadoop sends the whole 32-byte buffer, and people compare its text.
pub fn checksum(FileChecksum { algorithm, bytes }: FileChecksum) -> Value {
    json!({"algorithm": algorithm, "length": bytes.len(), "bytes": format!("{:0<64}", hex::encode(&bytes))})
}

pub fn acl_status(acl: &AclStatus) -> Value {
    json!({
        "owner": acl.owner,
        "group": acl.group,
        "permission": format!("{:o}", acl.permission),
        "stickyBit": acl.permission & STICKY_BIT != 0,
        "entries": acl.entries.iter().map(ToString::to_string).collect::<Value>(),
    })
}

pub fn block_location(block: &BlockLocation) -> Value {
    let places = block.racks.iter().zip(&block.names).map(|(rack, name)| format!("{rack}/{name}"));
    json!({
        "offset": block.offset,
        "length": block.len,
        "corrupt": block.corrupt,
        "hosts": block.hosts,
        "names": block.names,
        "topologyPaths": places.collect::<Value>(),
        "storageTypes": vec!["DISK"; block.names.len()],
        "cachedHosts": [],
    })
}

/// Clients make block locations of this, and use nothing else in it. So the ids, ports and token
/// with which a block could be fetched are left blank.
pub fn located_blocks(blocks: &[BlockLocation], file_length: u64, is_closed: bool) -> Value {
    let located = |block: &BlockLocation| {
        let nodes =
            block.names.iter().zip(&block.hosts).zip(&block.racks).map(|((name, host), rack)| {
                let (ip, port) = name.rsplit_once(':').unwrap_or_default();
                json!({
                    "name": name,
                    "ipAddr": ip,
                    "xferPort": port.parse::<u16>().unwrap_or_default(),
                    "hostName": host,
                    "networkLocation": rack,
                    "storageID": "",
                    "infoPort": 0,
                    "ipcPort": 0,
                })
            });
        json!({
            "startOffset": block.offset,
            "isCorrupt": block.corrupt,
            "block": {"blockPoolId": "", "blockId": 0, "generationStamp": 0, "numBytes": block.len},
            "blockToken": null,
            "locations": nodes.collect::<Value>(),
            "storageTypes": vec!["DISK"; block.names.len()],
            "cachedLocations": [],
        })
    };
    json!({
        "fileLength": file_length,
        "isUnderConstruction": !is_closed,
        "isLastBlockComplete": is_closed,
        "locatedBlocks": blocks.iter().map(located).collect::<Value>(),
        "lastLocatedBlock": null,
    })
}

pub fn difference(Difference { path, change }: &Difference) -> Value {
    match change {
        Change::Created => json!({"type": "CREATE", "sourcePath": path}),
        Change::Deleted => json!({"type": "DELETE", "sourcePath": path}),
        Change::Modified => json!({"type": "MODIFY", "sourcePath": path}),
        Change::Renamed(target) => {
            json!({"type": "RENAME", "sourcePath": path, "targetPath": target})
        }
    }
}

pub fn snapshot(snapshot: &Snapshot) -> Value {
    json!({
        "snapshotID": snapshot.id,
        "deletionStatus": "ACTIVE",
        "fullPath": snapshot.status.path.path(),
        "dirStatus": status(&snapshot.status, snapshot.status.path.name()),
    })
}

pub fn snapshottable(directory: &SnapshottableDirectory) -> Value {
    let path = &directory.status.path;
    json!({
        "snapshotNumber": directory.snapshots,
        "snapshotQuota": directory.snapshot_quota,
        "parentFullPath": path.parent().as_ref().map_or("", Path::path),
        "dirStatus": status(&directory.status, path.name()),
    })
}
