//! Chunked copy-on-write vectors.

use std::io::{self, Read, Write};
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::image::{FrameReader, FrameWriter, ImageError};

pub(crate) const CHUNK: usize = 1024;

/// A vector whose clone costs a pointer a chunk, and which never moves its items to grow.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Arena<T> {
    /// All but the last are full, and none is empty.
    chunks: Vec<Arc<Vec<T>>>,
}

impl<T: Clone> Arena<T> {
    pub fn len(&self) -> usize {
        self.chunks.last().map_or(0, |last| (self.chunks.len() - 1) * CHUNK + last.len())
    }

    pub fn get(&self, index: u32) -> Option<&T> {
        self.chunks.get(index as usize / CHUNK)?.get(index as usize % CHUNK)
    }

    pub fn push(&mut self, item: T) -> u32 {
        let index = self.len() as u32;
        match self.chunks.last_mut() {
            Some(last) if last.len() < CHUNK => Arc::make_mut(last).push(item),
            _ => self.chunks.push(Arc::new(vec![item])),
        }
        index
    }

    pub fn pop(&mut self) -> Option<T> {
        let last = Arc::make_mut(self.chunks.last_mut()?);
        let item = last.pop();
        if last.is_empty() {
            self.chunks.pop();
        }
        item
    }
}

impl<T: Clone + Serialize + DeserializeOwned> Arena<T> {
    fn save(&self, frames: &mut FrameWriter<impl Write>) -> io::Result<()> {
        frames.write_each(&self.chunks)
    }

    fn load(frames: &mut FrameReader<impl Read>) -> Result<Self, ImageError> {
        Ok(Self { chunks: frames.read_each()? })
    }
}

impl<T> Index<u32> for Arena<T> {
    type Output = T;

    fn index(&self, index: u32) -> &T {
        &self.chunks[index as usize / CHUNK][index as usize % CHUNK]
    }
}

impl<T: Clone> IndexMut<u32> for Arena<T> {
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut Arc::make_mut(&mut self.chunks[index as usize / CHUNK])[index as usize % CHUNK]
    }
}

/// An arena whose slots are used again. The order of reuse decides ids, so images record it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Slab<T> {
    items: Arena<T>,
    free: Arena<u32>,
}

impl<T: Clone + Default + Serialize + DeserializeOwned> Slab<T> {
    /// The number of slots, used or not.
    pub fn slots(&self) -> usize {
        self.items.len()
    }

    pub fn get(&self, slot: u32) -> Option<&T> {
        self.items.get(slot)
    }

    /// Takes a slot, which still holds what it held when it was released.
    pub fn allocate(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| self.items.push(T::default()))
    }

    pub fn release(&mut self, slot: u32) {
        self.free.push(slot);
    }

    pub fn insert(&mut self, item: T) -> u32 {
        let slot = self.allocate();
        self.items[slot] = item;
        slot
    }

    pub fn remove(&mut self, slot: u32) -> T {
        self.release(slot);
        std::mem::take(&mut self.items[slot])
    }

    pub fn save(&self, frames: &mut FrameWriter<impl Write>) -> io::Result<()> {
        self.items.save(frames)?;
        self.free.save(frames)
    }

    pub fn load(frames: &mut FrameReader<impl Read>) -> Result<Self, ImageError> {
        Ok(Self { items: Arena::load(frames)?, free: Arena::load(frames)? })
    }
}

impl<T> Index<u32> for Slab<T> {
    type Output = T;

    fn index(&self, slot: u32) -> &T {
        &self.items[slot]
    }
}

impl<T: Clone> IndexMut<u32> for Slab<T> {
    fn index_mut(&mut self, slot: u32) -> &mut T {
        &mut self.items[slot]
    }
}
