//! The NameNode's messages, as this crate's types.

use howdah_hadoop_wire::proto::hdfs::hdfs_file_status_proto::{FileType, Flags};
use howdah_hadoop_wire::proto::hdfs::{
    ContentSummaryProto, DatanodeInfoProto, HdfsFileStatusProto, LocatedBlockProto,
};

use crate::{BlockLocation, ContentCounts, ContentSummary, FileStatus, Path};

/// `path` is what the NameNode was asked about, and `status` may name an entry of it.
pub(super) fn file_status(path: &Path, status: HdfsFileStatusProto) -> FileStatus {
    let flag = |flag: Flags| status.flags() & flag as u32 != 0;
    FileStatus {
        path: match &status.path[..] {
            [] => path.clone(),
            name => path.join(&String::from_utf8_lossy(name)),
        },
        is_dir: status.file_type() == FileType::IsDir,
        len: status.length,
        replication: status.block_replication().try_into().unwrap_or(u16::MAX),
        block_size: status.blocksize(),
        modification_time: status.modification_time,
        access_time: status.access_time,
        permission: (status.permission.perm & 0o1777) as u16,
        file_id: status.file_id(),
        children: status.children_num().try_into().unwrap_or(0),
        // Hadoop 2 has no flags, and marks an ACL in the mode.
        has_acl: flag(Flags::HasAcl) || status.permission.perm & 0o10000 != 0,
        is_snapshottable: flag(Flags::SnapshotEnabled),
        owner: status.owner,
        group: status.group,
    }
}

pub(super) fn block_location(block: &LocatedBlockProto) -> BlockLocation {
    BlockLocation {
        offset: block.offset,
        len: block.b.num_bytes(),
        hosts: block.locs.iter().map(|node| node.id.host_name.clone()).collect(),
        names: block.locs.iter().map(transfer_name).collect(),
        racks: block.locs.iter().map(|node| node.location().to_owned()).collect(),
        corrupt: block.corrupt,
    }
}

/// `ip:port`, by which DataNodes name each other.
pub(super) fn transfer_name(node: &DatanodeInfoProto) -> String {
    format!("{}:{}", node.id.ip_addr, node.id.xfer_port)
}

/// The wire has -1, in an unsigned field, for no quota.
pub(super) fn quota(limit: u64) -> Option<u64> {
    i64::try_from(limit).is_ok().then_some(limit)
}

pub(super) fn content_summary(summary: &ContentSummaryProto) -> ContentSummary {
    ContentSummary {
        total: ContentCounts {
            len: summary.length,
            files: summary.file_count,
            directories: summary.directory_count,
            space_consumed: summary.space_consumed,
        },
        in_snapshots: ContentCounts {
            len: summary.snapshot_length(),
            files: summary.snapshot_file_count(),
            directories: summary.snapshot_directory_count(),
            space_consumed: summary.snapshot_space_consumed(),
        },
        name_quota: quota(summary.quota),
        space_quota: quota(summary.space_quota),
    }
}
