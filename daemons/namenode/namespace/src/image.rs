//! The checkpoint format.
//!
//! An image is a version, a magic number and frames. A frame is a length, a payload and the
//! CRC32C of all payloads so far, so frames cannot be lost or swapped unnoticed. The payloads are
//! the arenas' chunks as they are, which makes loading one pass with no lookups or sorting.

use std::io::{self, Read, Write};

use crc_fast::{CrcAlgorithm, Digest};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Namespace;
use crate::store::arena::Slab;
use crate::store::attributes::AttributeTable;
use crate::store::blocks::BlockTable;
use crate::store::names::Names;

const VERSION: u32 = 1;
const MAGIC: [u8; 4] = *b"HWNS";

/// Why an image could not be loaded.
#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    /// The reader failed.
    #[error("cannot read the namespace image: {0}")]
    Io(io::Error),
    /// A later release wrote it.
    #[error(
        "the namespace image has version {0}, and this release reads version {VERSION}: run the release that wrote it"
    )]
    Version(u32),
    /// The bytes are not those that were written.
    #[error("the namespace image is damaged ({0}): restore it from a checkpoint")]
    Damaged(&'static str),
}

impl From<io::Error> for ImageError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::Damaged("it ends early"),
            _ => Self::Io(error),
        }
    }
}

impl Namespace {
    /// Writes the whole state. Equal histories give equal bytes.
    pub fn save(&self, mut writer: impl Write) -> io::Result<()> {
        writer.write_all(&VERSION.to_be_bytes())?;
        writer.write_all(&MAGIC)?;
        let frames = &mut FrameWriter { writer, digest: digest(), buffer: Vec::new() };
        frames.write(&(
            self.limits,
            self.inode_count,
            self.snapshots_taken,
            &self.leases,
            &self.histories,
            &self.crossings,
            &self.cut_off,
            &self.abandoned,
        ))?;
        self.inodes.save(frames)?;
        self.names.save(frames)?;
        self.attributes.save(frames)?;
        self.directories.save(frames)?;
        self.block_lists.save(frames)?;
        self.blocks.save(frames)
    }

    /// Reads what [`save`](Self::save) wrote, and not a byte more.
    pub fn load(mut reader: impl Read) -> Result<Self, ImageError> {
        let version = u32::from_be_bytes(read_array(&mut reader)?);
        if read_array(&mut reader)? != MAGIC {
            return Err(ImageError::Damaged("it does not begin as one"));
        }
        if version != VERSION {
            return Err(ImageError::Version(version));
        }
        let frames = &mut FrameReader { reader, digest: digest(), buffer: Vec::new() };
        let (
            limits,
            inode_count,
            snapshots_taken,
            leases,
            histories,
            crossings,
            cut_off,
            abandoned,
        ) = frames.read()?;
        Ok(Self {
            limits,
            inode_count,
            snapshots_taken,
            leases,
            histories,
            crossings,
            cut_off,
            abandoned,
            inodes: Slab::load(frames)?,
            names: Names::load(frames)?,
            attributes: AttributeTable::load(frames)?,
            directories: Slab::load(frames)?,
            block_lists: Slab::load(frames)?,
            blocks: BlockTable::load(frames)?,
        })
    }
}

fn digest() -> Digest {
    Digest::new(CrcAlgorithm::Crc32Iscsi)
}

fn read_array<const N: usize>(reader: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes)?;
    Ok(bytes)
}

pub(crate) struct FrameWriter<W> {
    writer: W,
    digest: Digest,
    buffer: Vec<u8>,
}

impl<W: Write> FrameWriter<W> {
    pub fn write_bytes(&mut self, payload: &[u8]) -> io::Result<()> {
        self.digest.update(payload);
        self.writer.write_all(&(payload.len() as u64).to_be_bytes())?;
        self.writer.write_all(payload)?;
        self.writer.write_all(&(self.digest.finalize() as u32).to_be_bytes())
    }

    pub fn write(&mut self, value: &impl Serialize) -> io::Result<()> {
        let mut payload = postcard::to_extend(value, std::mem::take(&mut self.buffer))
            .map_err(io::Error::other)?;
        self.write_bytes(&payload)?;
        payload.clear();
        self.buffer = payload;
        Ok(())
    }

    /// A frame for the count, and one for each value.
    pub fn write_each(&mut self, values: &[impl Serialize]) -> io::Result<()> {
        self.write(&values.len())?;
        values.iter().try_for_each(|value| self.write(value))
    }
}

pub(crate) struct FrameReader<R> {
    reader: R,
    digest: Digest,
    buffer: Vec<u8>,
}

impl<R: Read> FrameReader<R> {
    pub fn read_bytes(&mut self) -> Result<&[u8], ImageError> {
        let length = u64::from_be_bytes(read_array(&mut self.reader)?);
        self.buffer.clear();
        // The buffer grows with what is there, not with what a damaged length claims.
        self.reader.by_ref().take(length).read_to_end(&mut self.buffer)?;
        self.digest.update(&self.buffer);
        if u32::from_be_bytes(read_array(&mut self.reader)?) != self.digest.finalize() as u32 {
            return Err(ImageError::Damaged("a checksum does not match"));
        }
        Ok(&self.buffer)
    }

    pub fn read<T: DeserializeOwned>(&mut self) -> Result<T, ImageError> {
        postcard::from_bytes(self.read_bytes()?)
            .map_err(|_| ImageError::Damaged("a frame is malformed"))
    }

    pub fn read_each<T: DeserializeOwned>(&mut self) -> Result<Vec<T>, ImageError> {
        let count: usize = self.read()?;
        (0..count).map(|_| self.read()).collect()
    }
}
