//! Owners, permissions and the like, stored once for all the inodes that agree on them.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::arena::Slab;
use crate::Xattr;
use crate::acl::Permissions;
use crate::image::{FrameReader, FrameWriter, ImageError};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Attributes {
    pub owner: Arc<str>,
    pub group: Arc<str>,
    pub permissions: Permissions,
    pub replication: u16,
    pub block_size: u64,
    /// The one set last comes first, as in Hadoop.
    pub xattrs: Vec<Xattr>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Shared {
    attributes: Arc<Attributes>,
    users: u64,
}

/// Equal attributes have equal slots.
#[derive(Clone, Debug, Default)]
pub(crate) struct AttributeTable {
    shared: Slab<Shared>,
    /// Only ever probed, so its order reaches nothing.
    slots: Arc<HashMap<Arc<Attributes>, u32>>,
}

impl AttributeTable {
    pub fn get(&self, slot: u32) -> &Attributes {
        &self.shared[slot].attributes
    }

    pub fn intern(&mut self, attributes: Attributes) -> u32 {
        if let Some(&slot) = self.slots.get(&attributes) {
            self.retain(slot);
            return slot;
        }
        let attributes = Arc::new(attributes);
        let slot = self.shared.insert(Shared { attributes: attributes.clone(), users: 1 });
        Arc::make_mut(&mut self.slots).insert(attributes, slot);
        slot
    }

    pub fn retain(&mut self, slot: u32) {
        self.shared[slot].users += 1;
    }

    pub fn release(&mut self, slot: u32) {
        self.shared[slot].users -= 1;
        if self.shared[slot].users == 0 {
            let Shared { attributes, .. } = self.shared.remove(slot);
            Arc::make_mut(&mut self.slots).remove(&attributes);
        }
    }

    /// The slots in use, and how many use each.
    pub fn users(&self) -> impl Iterator<Item = (u32, u64)> {
        let slots = 0..self.shared.slots() as u32;
        slots.map(|slot| (slot, self.shared[slot].users)).filter(|&(_, users)| users > 0)
    }

    pub fn save(&self, frames: &mut FrameWriter<impl Write>) -> io::Result<()> {
        self.shared.save(frames)
    }

    pub fn load(frames: &mut FrameReader<impl Read>) -> Result<Self, ImageError> {
        let mut table = Self { shared: Slab::load(frames)?, slots: Arc::default() };
        let slots = table.users().map(|(slot, _)| (table.shared[slot].attributes.clone(), slot));
        table.slots = Arc::new(slots.collect());
        Ok(table)
    }
}
