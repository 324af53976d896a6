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
}
