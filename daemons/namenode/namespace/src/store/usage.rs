//! Sums of [`Usage`]. They wrap, so no input overflows them and a subtraction undoes an addition.

use std::iter::Sum;
use std::ops::{Add, Sub};

use crate::Usage;

impl Usage {
    pub(crate) const NONE: Self = Self { files: 0, directories: 0, length: 0, space: 0 };
    pub(crate) const DIRECTORY: Self = Self { directories: 1, ..Self::NONE };

    /// What counts against a quota of names.
    pub fn names(&self) -> u64 {
        self.files.wrapping_add(self.directories)
    }

    /// A file, from each block's length and the bytes that a replica of it is charged for.
    pub(crate) fn of_file(blocks: impl Iterator<Item = (u64, u64)>, replication: u16) -> Self {
        let file = Self { files: 1, ..Self::NONE };
        blocks.fold(file, |sum, (length, charged)| {
            sum + Self { length, space: charged.wrapping_mul(replication.into()), ..Self::NONE }
        })
    }

    fn combine(self, other: Self, with: fn(u64, u64) -> u64) -> Self {
        Self {
            files: with(self.files, other.files),
            directories: with(self.directories, other.directories),
            length: with(self.length, other.length),
            space: with(self.space, other.space),
        }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine(other, u64::wrapping_add)
    }
}

impl Sub for Usage {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, u64::wrapping_sub)
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::NONE, Add::add)
    }
}
