//! A file's checksum, put together from what the DataNodes say of its blocks.

use std::time::Duration;

use howdah_hadoop_wire::proto::hdfs::{
    BlockChecksumOptionsProto, BlockChecksumTypeProto, OpBlockChecksumProto,
    OpBlockChecksumResponseProto,
};
use howdah_hadoop_wire::transfer::{ChecksumKind, CrcComposer, Op, md5_of_block_md5s};

use super::Hdfs;
use super::data_node::{NodeError, base_header};
use super::read::{Attempts, LocatedFile};
use crate::{Error, Path, Result};

/// A checksum that equals Hadoop's for the same data and settings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChecksum {
    /// Such as `MD5-of-0MD5-of-512CRC32C` or `COMPOSITE-CRC32C`.
    pub algorithm: String,
    /// The checksum as Hadoop serializes it.
    pub bytes: Vec<u8>,
}

impl Hdfs {
    /// The checksum of a file, in the form that `dfs.checksum.combine.mode` names.
    pub fn file_checksum(&self, path: &Path) -> Result<FileChecksum> {
        let composite = self.0.settings.composite_crc;
        let kind = if composite {
            BlockChecksumTypeProto::CompositeCrc
        } else {
            BlockChecksumTypeProto::Md5crc
        };
        let block_checksum_options =
            Some(BlockChecksumOptionsProto { block_checksum_type: Some(kind as i32) });
        let file = LocatedFile::open(self, self.src(path)?)?;
        let (mut blocks, mut offset) = (Vec::new(), 0);
        while offset < file.size() {
            let (sum, len) = file.on_replica(offset, &mut Attempts::default(), |block, node| {
                let op = Op::BlockChecksum(OpBlockChecksumProto {
                    header: base_header(block),
                    block_checksum_options,
                });
                let sum = self.request(node, &op, Duration::ZERO)?.1.checksum_response;
                let sum =
                    sum.filter(|sum| sum.block_checksum.len() == if composite { 4 } else { 16 });
                Ok((
                    sum.ok_or_else(|| NodeError::protocol("it lacks this kind of checksum"))?,
                    block.b.num_bytes(),
                ))
            })?;
            blocks.push((sum, len));
            offset += len;
        }
        combine(&blocks, composite).ok_or_else(|| {
            Error::other(format!("the blocks of {path} have checksums of different kinds"))
        })
    }
}

fn combine(
    blocks: &[(OpBlockChecksumResponseProto, u64)],
    composite: bool,
) -> Option<FileChecksum> {
    let kind = blocks.first().map_or(ChecksumKind::Crc32, |(first, _)| first.crc_type().into());
    let chunk = blocks.first().map_or(0, |(first, _)| first.bytes_per_crc);
    let is_alike = |sum: &OpBlockChecksumResponseProto| {
        kind == sum.crc_type().into() && (composite || sum.bytes_per_crc == chunk)
    };
    let name = match kind {
        _ if !blocks.iter().all(|(sum, _)| is_alike(sum)) => return None,
        ChecksumKind::Crc32 => "CRC32",
        ChecksumKind::Crc32c => "CRC32C",
        ChecksumKind::Null => "NULL",
    };
    // An empty file has the MD5 form in either mode.
    if composite && !blocks.is_empty() {
        let mut composer = CrcComposer::new(kind);
        for (sum, len) in blocks {
            composer.append(u32::from_be_bytes(*sum.block_checksum.first_chunk()?), *len);
        }
        return Some(FileChecksum {
            algorithm: format!("COMPOSITE-{name}"),
            bytes: composer.crc().to_be_bytes().into(),
        });
    }
    let chunks_per_block = if let [(first, _), _, ..] = blocks { first.crc_per_block } else { 0 };
    let md5s: Vec<u8> =
        blocks.iter().flat_map(|(sum, _)| sum.block_checksum.iter().copied()).collect();
    Some(FileChecksum {
        algorithm: format!("MD5-of-{chunks_per_block}MD5-of-{chunk}{name}"),
        bytes: [
            &chunk.to_be_bytes()[..],
            &chunks_per_block.to_be_bytes(),
            &md5_of_block_md5s(&md5s),
        ]
        .concat(),
    })
}
