//! Keys that NameNodes read, and by which others find them.

use crate::{Address, Dirs};

keys! {
    /// Where the NameNode serves Hadoop's clients. Clients add `<nameservice>.<id>` as a suffix.
    RPC_ADDRESS: Address = "dfs.namenode.rpc-address", "127.0.0.1:8020";
    /// Where the NameNode serves HTTP.
    HTTP_ADDRESS: Address = "dfs.namenode.http-address", "127.0.0.1:9870";
    /// Where the NameNode serves other daemons.
    GRPC_ADDRESS: Address = "howdah.namenode.grpc-address", "127.0.0.1:8022";
    /// Where the NameNode keeps its log and checkpoints.
    NAME_DIR: Dirs = "dfs.namenode.name.dir";
}
