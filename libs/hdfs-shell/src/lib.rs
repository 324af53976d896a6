//! `howdah dfs`, `dfsadmin` and `fsck`, with the flags, output and exit statuses of Hadoop's.
//!
//! Each tool is a module: `dfs`, `admin`, `fsck` and `snapshots`. They read their arguments with
//! `syntax`, turn them into paths with `shell` and `operand`, go through those with `walk`
//! and `parallel`, and write to a [`Console`] with `format`. `advice` adds cures to Hadoop's
//! messages, and `partial` cleans up after Ctrl-C.

mod admin;
mod advice;
mod avro;
mod console;
mod dfs;
mod failure;
mod format;
mod fsck;
mod manual;
mod operand;
mod parallel;
mod partial;
mod shell;
mod snapshots;
mod syntax;
mod trash;
mod walk;

pub use console::Console;
use howdah_config::Configuration;

/// One of the command-line tools.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    /// `hdfs dfs`, or `hadoop fs`.
    Dfs,
    /// `hdfs dfsadmin`.
    DfsAdmin,
    /// `hdfs fsck`.
    Fsck,
    /// `hdfs snapshotDiff`.
    SnapshotDiff,
    /// `hdfs lsSnapshottableDir`.
    LsSnapshottableDir,
    /// `hdfs lsSnapshot`.
    LsSnapshot,
}

impl Tool {
    /// Runs the tool and returns its exit status. The generic options must be in `conf` already,
    /// and not in `args`.
    pub fn run(self, conf: &Configuration, args: &[impl AsRef<str>], console: Console<'_>) -> i32 {
        let args: Vec<_> = args.iter().map(AsRef::as_ref).collect();
        match self {
            Self::Dfs => dfs::MANUAL.run(conf, &args, console),
            Self::DfsAdmin => admin::MANUAL.run(conf, &args, console),
            Self::Fsck => fsck::run(conf, &args, console),
            Self::SnapshotDiff => snapshots::DIFF.run(conf, &args, console),
            Self::LsSnapshottableDir => snapshots::DIRECTORIES.run(conf, &args, console),
            Self::LsSnapshot => snapshots::LIST.run(conf, &args, console),
        }
    }

    /// Runs the tool on the standard streams.
    pub fn main(self, conf: &Configuration, args: &[String]) -> i32 {
        if self == Self::Dfs {
            // Without a handler the command still works, and Ctrl-C still ends it.
            let _ = howdah_platform::interrupt::on_interrupt(partial::remove_all_and_exit);
            howdah_platform::process::widen_pipe(std::io::stdin());
            howdah_platform::process::widen_pipe(std::io::stdout());
        }
        self.run(conf, args, Console::standard())
    }
}
