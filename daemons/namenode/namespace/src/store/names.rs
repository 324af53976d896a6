//! The names of inodes, packed by length so that none needs a header or padding.

use std::cmp::Ordering;
use std::io::{self, Read, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::arena::{Arena, CHUNK};
use crate::image::{FrameReader, FrameWriter, ImageError};

/// Hadoop's order of names: by bytes, which in Java are signed.
pub(crate) fn compare(a: &[u8], b: &[u8]) -> Ordering {
    match a.iter().zip(b).find(|(x, y)| x != y) {
        Some((x, y)) => x.cast_signed().cmp(&y.cast_signed()),
        None => a.len().cmp(&b.len()),
    }
}

/// Names come from strings, so nothing is ever replaced here.
pub(crate) fn text(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}

/// Where a name is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NameRef {
    pub length: u16,
    pub index: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct SameLength {
    #[serde(skip)]
    chunks: Vec<Arc<Vec<u8>>>,
    slots: u32,
    free: Arena<u32>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    by_length: Vec<SameLength>,
}

impl Names {
    pub fn get(&self, name: NameRef) -> &[u8] {
        let (length, index) = (usize::from(name.length), name.index as usize);
        &self.by_length[length].chunks[index / CHUNK][index % CHUNK * length..][..length]
    }

    /// `name` is within [`MAX_NAME_LENGTH`](crate::MAX_NAME_LENGTH).
    pub fn insert(&mut self, name: &[u8]) -> NameRef {
        let length = name.len();
        if self.by_length.len() <= length {
            self.by_length.resize_with(length + 1, SameLength::default);
        }
        let class = &mut self.by_length[length];
        let index = class.free.pop().unwrap_or(class.slots);
        class.slots = class.slots.max(index + 1);
        let (chunk, start) = (index as usize / CHUNK, index as usize % CHUNK * length);
        if chunk == class.chunks.len() {
            class.chunks.push(Arc::new(Vec::with_capacity(length)));
        }
        let bytes = Arc::make_mut(&mut class.chunks[chunk]);
        bytes.resize(bytes.len().max(start + length), 0);
        bytes[start..][..length].copy_from_slice(name);
        NameRef { length: length as u16, index }
    }

    pub fn remove(&mut self, name: NameRef) {
        self.by_length[usize::from(name.length)].free.push(name.index);
    }

    pub fn save(&self, frames: &mut FrameWriter<impl Write>) -> io::Result<()> {
        frames.write(&self.by_length)?;
        let mut chunks = self.by_length.iter().flat_map(|class| &class.chunks);
        chunks.try_for_each(|chunk| frames.write_bytes(chunk))
    }

    pub fn load(frames: &mut FrameReader<impl Read>) -> Result<Self, ImageError> {
        let mut by_length: Vec<SameLength> = frames.read()?;
        for class in &mut by_length {
            for _ in 0..(class.slots as usize).div_ceil(CHUNK) {
                class.chunks.push(Arc::new(frames.read_bytes()?.to_vec()));
            }
        }
        Ok(Self { by_length })
    }
}
