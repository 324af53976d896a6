//! Gathers a reduce's segment from each map.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use howdah_hadoop_wire::shuffle::{DATA_FILE, INDEX_FILE, decode_index};
use howdah_platform::memory::huge_vec;
use serde::{Deserialize, Serialize};

use super::segment::{Segment, Store};
use crate::task::spec::MapShare;
use crate::{AttemptId, Context, Counter, Error, ErrorKind, Result};

const COPY_BUFFER: u64 = 256 << 10;
/// Segments are kept in memory only if one part in this many of the input fits there.
const WORTH_HOLDING: u64 = 4;

/// Where a finished map left its output.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MapLocation {
    /// The attempt that succeeded.
    pub attempt: AttemptId,
    /// What its worker gave as [`Worker::shuffle_address`](crate::Worker::shuffle_address).
    pub shuffle_address: String,
}

/// One partition of a map's output.
pub enum MapOutput {
    /// The attempt's directory on this machine, where it is read in place.
    Local(PathBuf),
    /// The partition's stored bytes.
    Remote {
        /// How many there are.
        length: u64,
        /// Read to its end before the next fetch.
        body: Box<dyn Read>,
    },
}

/// How a reduce reaches map output.
pub trait Fetcher {
    /// Opens one partition. An error here or in the body makes the map run again.
    fn fetch(&self, map: &MapLocation, partition: u32) -> io::Result<MapOutput>;
}

/// Fetches from each map. Up to `memory` bytes are kept in memory and the rest in scratch files.
/// The segments are returned in the order of the maps.
pub(crate) fn fetch_all(
    maps: &[MapShare],
    fetcher: &dyn Fetcher,
    mut memory: u64,
    context: &Context,
) -> Result<Vec<Segment>> {
    let partition = context.attempt().task.index;
    // Holding a small part of a large input would take the memory and spare little of the disk.
    if maps.iter().map(|share| share.bytes).sum::<u64>() / WORTH_HOLDING > memory {
        memory = 0;
    }
    let mut segments = Vec::new();
    // Each reduce starts at another map, so that they do not all call on one server at once.
    let first = partition as usize * maps.len() / context.reducers() as usize;
    for share in maps[first..].iter().chain(&maps[..first]) {
        let &MapShare { location: ref map, bytes: expected, largest_block } = share;
        let blame = |error: io::Error| {
            ErrorKind::Fetch { map: map.attempt, cause: error.to_string() }.into()
        };
        let store = match fetcher.fetch(map, partition).map_err(blame)? {
            MapOutput::Local(directory) => {
                locate(&directory, partition, expected).map_err(blame)?
            }
            MapOutput::Remote { length, .. } if length != expected => {
                return Err(blame(wrong_length(length, expected)));
            }
            MapOutput::Remote { length, mut body } if length <= memory => {
                memory -= length;
                let mut bytes = huge_vec(length as usize);
                copy(&mut body, length, &mut bytes, blame, context)?;
                Store::Memory(bytes)
            }
            MapOutput::Remote { length, mut body } => {
                let (path, mut file) = context.scratch_file()?;
                copy(&mut body, length, &mut file, blame, context)?;
                Store::File(path, 0..length)
            }
        };
        segments.push(Segment { store, map: Some(map.attempt), largest_block });
        context.bump(Counter::REDUCE_SHUFFLE_BYTES, expected);
        context.bump(Counter::SHUFFLED_MAPS, 1);
        context.keep_alive()?;
    }
    segments.rotate_right(first);
    Ok(segments)
}

fn wrong_length(found: u64, expected: u64) -> io::Error {
    io::Error::other(format!("it has {found} bytes where the map wrote {expected}"))
}

fn locate(directory: &Path, partition: u32, expected: u64) -> io::Result<Store> {
    let index =
        decode_index(&std::fs::read(directory.join(INDEX_FILE))?).map_err(io::Error::other)?;
    let found = index.get(partition as usize).copied().unwrap_or_default();
    match found.stored_len == expected {
        true => Ok(Store::File(directory.join(DATA_FILE), found.offset..found.offset + expected)),
        false => Err(wrong_length(found.stored_len, expected)),
    }
}

/// A failure to read is the map's, and a failure to write is this task's own.
fn copy(
    from: &mut dyn Read,
    mut left: u64,
    to: &mut dyn Write,
    blame: impl Fn(io::Error) -> Error,
    context: &Context,
) -> Result<()> {
    let mut buffer = vec![0; left.min(COPY_BUFFER) as usize];
    while left > 0 {
        let chunk = &mut buffer[..left.min(COPY_BUFFER) as usize];
        from.read_exact(chunk).map_err(&blame)?;
        to.write_all(chunk)
            .map_err(|error| Error::io("Cannot write to the task's scratch space", error))?;
        left -= chunk.len() as u64;
        context.keep_alive()?;
    }
    Ok(())
}
