//! The command line.

mod daemon;
mod local;
mod program;
mod token;
mod tool;

use self::daemon::Daemon;
pub use self::program::run_as_container;
use self::tool::Tool;

/// Hadoop for Kubernetes, rebuilt in Rust
///
/// Linked as hdfs, hadoop, yarn or mapred, it takes that tool's arguments.
#[derive(Debug, clap::Parser)]
#[command(name = "howdah", version)]
pub enum Command {
    /// Run manifests' clusters and jobs as processes on this machine
    Local(local::Local),
    /// Run a built-in program, standalone or on the cluster that HADOOP_CONF_DIR names
    Run(Tool),
    /// Run a job whose mapper and reducer are commands, as `mapred streaming` does
    Streaming(Tool),
    /// Work with files, as `hdfs dfs` does
    #[command(alias = "fs")]
    Dfs(Tool),
    /// Administer a file system, as `hdfs dfsadmin` does
    Dfsadmin(Tool),
    /// Check the health of files, as `hdfs fsck` does
    Fsck(Tool),
    /// Print your token as text, for WebHDFS and other HTTP clients
    Token,
    /// Print the version
    Version,
    /// Run the Kubernetes operator
    Operator(daemon::Operator),
    /// Run a NameNode
    Namenode(Daemon),
    /// Run a DataNode
    Datanode(Daemon),
    /// Run a ResourceManager
    Resourcemanager(Daemon),
    /// Run a NodeManager
    Nodemanager(Daemon),
}

impl Command {
    /// Returns the status to exit with.
    pub fn run(self) -> anyhow::Result<u8> {
        match self {
            Self::Local(local) => local.run(),
            Self::Run(tool) => Ok(program::run_named(&tool.args)),
            Self::Streaming(tool) => Ok(program::run("streaming", &tool.args)),
            Self::Dfs(tool) => tool.run(howdah_hdfs_shell::dfs),
            Self::Dfsadmin(tool) => tool.run(howdah_hdfs_shell::dfsadmin),
            Self::Fsck(tool) => tool.run(howdah_hdfs_shell::fsck),
            Self::Token => token::print(),
            Self::Version => Ok(tool::print(concat!("Howdah ", env!("CARGO_PKG_VERSION"), "\n"))),
            Self::Operator(operator) => operator.run(),
            Self::Namenode(daemon) if daemon.asks_to_format() => Ok(daemon::explain_format()),
            Self::Namenode(daemon) => daemon.run(howdah_namenode::run),
            Self::Datanode(daemon) => daemon.run(howdah_datanode::run),
            Self::Resourcemanager(daemon) => daemon.run(howdah_resourcemanager::run),
            Self::Nodemanager(daemon) => daemon.run(howdah_nodemanager::run),
        }
    }
}
