//! The names of replicas' files. A name holds all that a block report needs, so a start reads
//! only directories, and each change of state is one atomic rename.

use std::fmt;

/// `blk_<id>_<stamp>_<length>` when finalized, and `blk_<id>_<stamp>_open` before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    pub id: u64,
    pub stamp: u64,
    /// Only a finalized replica has one.
    pub length: Option<u64>,
}

impl Name {
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.strip_prefix("blk_")?.splitn(3, '_');
        let (id, stamp) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        let name = Self { id, stamp, length: parts.next()?.parse().ok() };
        (name.to_string() == text).then_some(name)
    }

    /// Which of 256 directories holds the file. Blocks that were made together share one.
    pub fn directory(id: u64) -> String {
        format!("{:02x}", (id >> 8) as u8)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.length {
            Some(length) => write!(f, "blk_{}_{}_{length}", self.id, self.stamp),
            None => write!(f, "blk_{}_{}_open", self.id, self.stamp),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_we_would_write_are_understood() {
        assert_eq!(Name::parse("blk_1_2_3"), Some(Name { id: 1, stamp: 2, length: Some(3) }));
        assert_eq!(Name::parse("blk_1_2_open"), Some(Name { id: 1, stamp: 2, length: None }));
        for foreign in ["blk_1_2", "blk_1_2.meta", "blk_01_2_3", "blk_1_2_3.bak", "notes"] {
            assert_eq!(Name::parse(foreign), None);
        }
    }
}
