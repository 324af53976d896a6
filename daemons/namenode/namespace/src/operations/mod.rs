//! HDFS's calls, by subject. A change checks everything, in Hadoop's order, before it touches the
//! tree.

mod attributes;
mod blocks;
mod concat;
mod create;
mod delete;
mod diff;
mod lease;
mod quota;
mod read;
mod rename;
mod snapshot;
mod truncate;
mod write;
mod xattrs;

use crate::{Caller, Result, permission};

/// Who gave the command, and when.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub caller: &'a Caller,
    pub time: u64,
}

impl Context<'_> {
    pub fn require_superuser(self, operation: &str) -> Result<()> {
        permission::require_superuser(self.caller, operation)
    }
}
