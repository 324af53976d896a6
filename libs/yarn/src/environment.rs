//! The variables that a NodeManager sets for a container.

/// The container's [`ContainerId`](crate::ContainerId), which names its application and attempt.
pub const CONTAINER_ID: &str = "CONTAINER_ID";
/// Text that only the application's containers know. Its bytes are the shuffle's key.
pub const APPLICATION_SECRET: &str = "HOWDAH_APPLICATION_SECRET";
/// The resident memory that the container's processes may have together, or 0 for no limit.
pub const MEMORY_MB: &str = "HOWDAH_CONTAINER_MEMORY_MB";
/// The cores that the container was granted.
pub const VCORES: &str = "HOWDAH_CONTAINER_VCORES";
/// The NodeManager's name.
pub const NODE_NAME: &str = "HOWDAH_NODE_NAME";
/// The host at which others reach the NodeManager and its containers.
pub const NM_HOST: &str = "NM_HOST";
/// The port of the NodeManager's container protocol.
pub const NM_PORT: &str = "NM_PORT";
/// The NodeManager's HTTP port.
pub const NM_HTTP_PORT: &str = "NM_HTTP_PORT";
/// The NodeManager's shuffle port.
pub const SHUFFLE_PORT: &str = "HOWDAH_SHUFFLE_PORT";
/// One directory, shared by the application's containers on the node until the application ends.
pub const LOCAL_DIRS: &str = "LOCAL_DIRS";
/// One directory, for the container's logs.
pub const LOG_DIRS: &str = "LOG_DIRS";
/// The cluster's client configuration.
pub const CONF_DIR: &str = "HADOOP_CONF_DIR";
/// The file with the job's tokens.
pub const TOKEN_FILE: &str = "HADOOP_TOKEN_FILE_LOCATION";
/// The job's user.
pub const USER_NAME: &str = "HADOOP_USER_NAME";
/// When the application was submitted, in milliseconds since the epoch.
pub const SUBMIT_TIME: &str = "APP_SUBMIT_TIME_ENV";
