//! What the NameNode has yet to hear. Only the latest word on each block is kept, so the backlog
//! is bounded however long the NameNode is away.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::replica::{Block, Summary};

#[derive(Debug, Default)]
pub struct Changes {
    /// By block id. `None` for a replica that is gone.
    pub replicas: BTreeMap<u64, Option<Summary>>,
    /// Replicas that are damaged, with the reason.
    pub bad: BTreeMap<u64, (Block, String)>,
}

#[derive(Debug, Default)]
pub struct ChangeFeed {
    pending: Mutex<Changes>,
    wake: Notify,
}

impl ChangeFeed {
    pub(super) fn changed(&self, id: u64, replica: Option<Summary>) {
        let mut pending = self.pending.lock();
        pending.replicas.insert(id, replica);
        pending.bad.remove(&id);
        self.wake.notify_one();
    }

    pub(super) fn bad(&self, block: Block, reason: String) {
        self.pending.lock().bad.insert(block.id, (block, reason));
        self.wake.notify_one();
    }

    /// Forgets the changes that a full report is about to cover.
    pub(super) fn forget_replicas(&self) {
        self.pending.lock().replicas.clear();
    }

    /// Waits for changes and takes them. Cancelling it loses nothing.
    pub async fn next(&self) -> Changes {
        loop {
            let changes = std::mem::take(&mut *self.pending.lock());
            if !changes.replicas.is_empty() || !changes.bad.is_empty() {
                return changes;
            }
            self.wake.notified().await;
        }
    }
}
