//! Amounts of memory and processor.

use std::fmt;
use std::ops::{Add, AddAssign, Sub, SubAssign};

use howdah_cluster_rpc::yarn as rpc;

/// An amount of memory and processor. Arithmetic saturates.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Resource {
    /// Memory, in mebibytes.
    pub memory_mb: u64,
    /// Cores.
    pub vcores: u32,
}

impl Resource {
    /// More than any node has.
    pub const UNLIMITED: Self = Self::new(u64::MAX, u32::MAX);

    /// `memory_mb` mebibytes and `vcores` cores.
    pub const fn new(memory_mb: u64, vcores: u32) -> Self {
        Self { memory_mb, vcores }
    }

    /// Whether `room` has at least this much of both.
    pub fn fits_in(self, room: Self) -> bool {
        self.memory_mb <= room.memory_mb && self.vcores <= room.vcores
    }

    /// The lesser memory, with the lesser cores.
    pub fn capped_at(self, limit: Self) -> Self {
        Self::new(self.memory_mb.min(limit.memory_mb), self.vcores.min(limit.vcores))
    }

    /// The greater memory, with the greater cores.
    pub fn at_least(self, floor: Self) -> Self {
        Self::new(self.memory_mb.max(floor.memory_mb), self.vcores.max(floor.vcores))
    }
}

impl Add for Resource {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(
            self.memory_mb.saturating_add(other.memory_mb),
            self.vcores.saturating_add(other.vcores),
        )
    }
}

impl Sub for Resource {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(
            self.memory_mb.saturating_sub(other.memory_mb),
            self.vcores.saturating_sub(other.vcores),
        )
    }
}

impl AddAssign for Resource {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Resource {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl std::iter::Sum for Resource {
    fn sum<I: Iterator<Item = Self>>(resources: I) -> Self {
        resources.fold(Self::default(), Add::add)
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<memory:{}, vCores:{}>", self.memory_mb, self.vcores)
    }
}

/// A field that is not set is no resource at all.
impl From<Option<rpc::Resource>> for Resource {
    fn from(field: Option<rpc::Resource>) -> Self {
        let rpc::Resource { memory_mb, vcores } = field.unwrap_or_default();
        Self { memory_mb, vcores }
    }
}

impl From<Resource> for Option<rpc::Resource> {
    fn from(Resource { memory_mb, vcores }: Resource) -> Self {
        Some(rpc::Resource { memory_mb, vcores })
    }
}
