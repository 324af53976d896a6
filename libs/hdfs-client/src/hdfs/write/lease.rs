//! Keeps files open while their writers have nothing to write.

use std::sync::{Arc, Weak};
use std::time::Duration;

use howdah_hadoop_wire::proto::hdfs::RenewLeaseRequestProto;
use parking_lot::Mutex;

use super::file::OpenFile;
use crate::{Error, Result};

/// Leases and pipelines both last a minute without a sign of life.
const INTERVAL: Duration = Duration::from_secs(15);

/// A lease holder's name. Each writer has its own, so that the lease of one that is dropped runs
/// out, however long the process goes on with other files.
pub(in crate::hdfs) fn new_client_name() -> String {
    format!("DFSClient_howdah_{:016x}", rand::random::<u64>())
}

/// A client's open files. While there are any, one thread looks after them.
#[derive(Default)]
pub(in crate::hdfs) struct Renewer(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    files: Vec<Weak<OpenFile>>,
    running: bool,
}

impl Renewer {
    pub(super) fn add(&self, file: &Arc<OpenFile>) -> Result<()> {
        let mut state = self.0.lock();
        state.files.retain(|file| file.strong_count() > 0);
        state.files.push(Arc::downgrade(file));
        if !state.running {
            let shared = self.0.clone();
            let thread = std::thread::Builder::new().name("lease-renewer".into());
            thread.spawn(move || renew(&shared)).map_err(|e| Error::io("the lease renewer", e))?;
            state.running = true;
        }
        Ok(())
    }
}

fn renew(state: &Mutex<State>) {
    loop {
        std::thread::sleep(INTERVAL);
        let files: Vec<_> = {
            let mut state = state.lock();
            let files: Vec<_> = state.files.iter().filter_map(Weak::upgrade).collect();
            state.running = !files.is_empty();
            files
        };
        if files.is_empty() {
            return;
        }
        files.iter().for_each(|file| file.keep_pipeline_alive());
        for file in files {
            // A lease that is lost shows in the writer's next call, and pipelines must not wait
            // for a NameNode that is away.
            file.hdfs
                .0
                .name_nodes
                .try_call(&RenewLeaseRequestProto { client_name: file.client_name.clone() });
        }
    }
}
