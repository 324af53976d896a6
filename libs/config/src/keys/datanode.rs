//! Keys that DataNodes read.

use crate::{Address, Dirs};

keys! {
    /// The port on which blocks move.
    ADDRESS: Address = "dfs.datanode.address", "0.0.0.0:9866";
    /// The port for Hadoop IPC.
    IPC_ADDRESS: Address = "dfs.datanode.ipc.address", "0.0.0.0:9867";
    /// The port for HTTP.
    HTTP_ADDRESS: Address = "dfs.datanode.http.address", "0.0.0.0:9864";
    /// Where replicas are kept.
    DATA_DIR: Dirs = "dfs.datanode.data.dir";
}
