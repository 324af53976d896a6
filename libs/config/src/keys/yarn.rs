//! Keys that the ResourceManager and NodeManagers read, and by which others find them.

use crate::{Address, Dirs};

keys! {
    /// Where the ResourceManager serves gRPC: NodeManagers, native clients and drivers.
    RM_TRACKER_ADDRESS: Address = "yarn.resourcemanager.resource-tracker.address", "127.0.0.1:8031";
    /// Where the ResourceManager serves HTTP.
    RM_HTTP_ADDRESS: Address = "yarn.resourcemanager.webapp.address", "127.0.0.1:8088";
    /// The port on which a NodeManager serves HTTP.
    NM_HTTP_ADDRESS: Address = "yarn.nodemanager.webapp.address", "0.0.0.0:8042";
    /// Where containers work.
    NM_LOCAL_DIRS: Dirs = "yarn.nodemanager.local-dirs";
    /// The port on which a NodeManager serves map output.
    SHUFFLE_PORT: u16 = "mapreduce.shuffle.port", "13562";
    /// The one run that a task pod's NodeManager serves.
    NM_RUN: String = "howdah.nodemanager.run";
    /// Where the ResourceManager serves Hadoop's clients.
    RM_ADDRESS: Address = "yarn.resourcemanager.address", "127.0.0.1:8032";
    /// Where the ResourceManager serves Hadoop's application masters.
    RM_SCHEDULER_ADDRESS: Address = "yarn.resourcemanager.scheduler.address", "127.0.0.1:8030";
    /// The directory in which the ResourceManager keeps its state.
    RM_STATE_STORE: String = "yarn.resourcemanager.fs.state-store.uri", "/user/yarn/rmstore";
    /// The port on which a NodeManager serves Hadoop's container protocol.
    NM_ADDRESS: Address = "yarn.nodemanager.address", "0.0.0.0:8041";
    /// Where containers' logs are written.
    NM_LOG_DIRS: Dirs = "yarn.nodemanager.log-dirs";
    /// The memory of a NodeManager's task slots, or -1 for what its cgroup or machine has.
    NM_MEMORY_MB: i64 = "yarn.nodemanager.resource.memory-mb", "-1";
    /// The cores of a NodeManager's task slots, or -1 for what its cgroup or machine has.
    NM_VCORES: i32 = "yarn.nodemanager.resource.cpu-vcores", "-1";
}
