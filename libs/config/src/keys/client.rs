//! Keys that file-system clients read.

use crate::{List, Size};

keys! {
    /// The file system of paths that name none.
    DEFAULT_FS: String = "fs.defaultFS", "file:///";
    /// The logical names of file systems.
    NAMESERVICES: List = "dfs.nameservices";
    /// With a nameservice as suffix: the ids of its NameNodes.
    HA_NAMENODES: List = "dfs.ha.namenodes";
    /// The size of new files' blocks.
    BLOCK_SIZE: Size = "dfs.blocksize", "128m";
    /// The number of replicas of new files.
    REPLICATION: u16 = "dfs.replication", "3";
}
