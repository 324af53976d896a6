//! The namespace's calls, as the NameNode makes them.
#![allow(clippy::unwrap_used)]

mod directories;
mod images;
mod permissions;
mod quotas;
mod snapshots;
mod writing;

use howdah_namespace::{
    Block, Caller, Command, Create, Effects, ErrorKind, FileHandle, FileStatus, Mode, Namespace,
    Operation, Outcome, Result, Writer,
};

const MIB: u64 = 1 << 20;

/// A namespace with a clock and a current user, who is at first the superuser.
struct Session {
    namespace: Namespace,
    caller: Caller,
    time: u64,
    /// Of the last command.
    effects: Effects,
}

impl Session {
    fn new() -> Self {
        Self {
            namespace: Namespace::new(),
            caller: Caller::superuser("hdfs"),
            time: 0,
            effects: Effects::default(),
        }
    }

    fn log_in(&mut self, user: &str, groups: &[&str]) {
        let groups = groups.iter().map(|&group| group.into()).collect();
        self.caller = Caller { user: user.into(), groups, superuser: user == "hdfs" };
    }

    fn apply(&mut self, operation: Operation) -> Result<Outcome> {
        self.time += 1;
        let applied = self.namespace.apply(&Command {
            time: self.time,
            caller: self.caller.clone(),
            operation,
        });
        self.effects = applied.effects;
        applied.result
    }

    #[track_caller]
    fn ok(&mut self, operation: Operation) -> Outcome {
        self.apply(operation).unwrap()
    }

    #[track_caller]
    fn refused(&mut self, operation: Operation, kind: ErrorKind) -> String {
        let error = self.apply(operation).unwrap_err();
        assert_eq!(error.kind, kind, "{error}");
        error.message
    }

    fn status(&self, path: &str) -> Option<FileStatus> {
        self.namespace.file_info(&self.caller, path, true).unwrap()
    }

    fn names(&self, path: &str) -> Vec<String> {
        let listing =
            self.namespace.listing(&self.caller, path, b"", usize::MAX, false).unwrap().unwrap();
        listing.entries.into_iter().map(|entry| entry.name).collect()
    }

    fn blocks(&self, path: &str) -> Vec<Block> {
        self.status(path)
            .unwrap()
            .blocks
            .unwrap()
            .blocks
            .iter()
            .map(|placed| placed.block)
            .collect()
    }

    fn open(&mut self, path: &str) -> FileHandle {
        self.ok(Operation::Create(creation(path)));
        FileHandle {
            path: path.into(),
            id: Some(self.status(path).unwrap().id),
            holder: "writer".into(),
        }
    }

    fn add_block(&mut self, file: &FileHandle, previous: Option<Block>) -> Block {
        match self.ok(add_block(file, previous)) {
            Outcome::Block(placed) => placed.block,
            other => panic!("not a block: {other:?}"),
        }
    }

    /// Writes and closes a file with blocks of these lengths.
    fn put(&mut self, path: &str, lengths: &[u64]) {
        let file = self.open(path);
        let last = lengths.iter().fold(None, |previous, &length| {
            Some(Block { length, ..self.add_block(&file, previous) })
        });
        assert_eq!(self.ok(Operation::Complete { file, last }), Outcome::Flag(true));
    }

    /// Does what the DataNodes and the block manager do about the last command's recovery.
    fn recover(&mut self, length: u64) {
        let recovery = self.effects.recoveries[0].clone();
        self.ok(Operation::CommitRecovery {
            block: Block { id: recovery.target, stamp: recovery.stamp, length },
        });
    }
}

fn writer(holder: &str) -> Writer {
    Writer { holder: holder.into(), machine: "host".into(), lapsed_holder: None }
}

fn creation(path: &str) -> Create {
    Create {
        path: path.into(),
        mode: Mode::new(0o644).into(),
        writer: writer("writer"),
        create: true,
        overwrite: false,
        create_parent: true,
        replication: 2,
        block_size: MIB,
    }
}

fn add_block(file: &FileHandle, previous: Option<Block>) -> Operation {
    Operation::AddBlock { file: file.clone(), previous, pipeline: vec!["node".into()] }
}

fn mkdirs(path: &str, mode: u32) -> Operation {
    Operation::Mkdirs { path: path.into(), mode: Mode::new(mode).into(), create_parent: true }
}

fn delete(path: &str) -> Operation {
    Operation::Delete { path: path.into(), recursive: true }
}

fn rename(source: &str, destination: &str) -> Operation {
    Operation::Rename { source: source.into(), destination: destination.into() }
}

fn rename2(source: &str, destination: &str, overwrite: bool) -> Operation {
    Operation::Rename2 {
        source: source.into(),
        destination: destination.into(),
        overwrite,
        to_trash: false,
    }
}

fn truncate(path: &str, length: u64) -> Operation {
    Operation::Truncate { path: path.into(), length, writer: writer("cutter") }
}
