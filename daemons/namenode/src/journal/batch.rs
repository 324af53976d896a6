//! Group commit: whatever is proposed while one entry is being synced goes into the next.
//!
//! A sync costs as much CPU as several calls. So while many callers are busy, a batch waits a moment
//! for those that the last one released. A caller that is nearly alone never waits.

use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use prometheus_client::metrics::histogram::Histogram;
use tokio::sync::{Notify, mpsc, oneshot};

use super::disk::Disk;
use super::types::{Batch, Raft};
use crate::encoding::{self, invalid};
use crate::state::{Applied, Proposal};

const BATCH_BYTES: usize = 512 << 10;
/// With fewer callers than this, waiting for more costs more time than it saves.
const CROWD: usize = 8;
const GATHER_TIME: Duration = Duration::from_millis(1);

/// An encoded command, and who waits for it. The sender is dropped if it may not have been committed.
pub(super) struct Pending {
    pub command: Vec<u8>,
    pub answer: oneshot::Sender<Applied>,
}

pub(super) fn encode(proposal: &Proposal) -> io::Result<Vec<u8>> {
    postcard::to_extend(proposal, Vec::with_capacity(256)).map_err(invalid)
}

pub(super) fn decode(batch: &Batch) -> io::Result<Vec<Proposal>> {
    let (mut rest, mut proposals) = (encoding::body(&batch.0)?, Vec::new());
    while !rest.is_empty() {
        let proposal;
        (proposal, rest) = postcard::take_from_bytes(rest).map_err(invalid)?;
        proposals.push(proposal);
    }
    Ok(proposals)
}

pub(super) async fn commit_batches(
    raft: Raft,
    mut queue: mpsc::Receiver<Pending>,
    disk: Arc<Disk>,
    abandoning: Arc<Notify>,
    seconds: Histogram,
) {
    let mut callers = 0;
    while let Some(first) = queue.recv().await {
        let abandoned = abandoning.notified();
        let (bytes, waiting) = gather(first, &mut queue, callers).await;
        let start = Instant::now();
        let written = tokio::select! {
            biased;
            () = disk.log_failure() => None,
            () = abandoned => None,
            written = raft.client_write(Batch(bytes.into())) => written.ok(),
        };
        callers = waiting.len() + queue.len();
        match written {
            Some(written) => {
                seconds.observe(start.elapsed().as_secs_f64());
                for (caller, answer) in waiting.into_iter().zip(written.data.0) {
                    let _ = caller.send(answer);
                }
            }
            None => while queue.try_recv().is_ok() {},
        }
    }
}

/// The next batch and who waits for it, given how many `callers` were busy at the end of the last.
async fn gather(
    first: Pending,
    queue: &mut mpsc::Receiver<Pending>,
    callers: usize,
) -> (Vec<u8>, Vec<oneshot::Sender<Applied>>) {
    let mut next = Some(first);
    // Not all of them, so that the rest have work while the disk has.
    let wanted = if callers >= CROWD { callers * 5 / 6 } else { 0 };
    let mut patience = pin!(tokio::time::sleep(GATHER_TIME));
    let (mut bytes, mut waiting) = (vec![encoding::VERSION], Vec::new());
    while let Some(pending) = next.take() {
        bytes.extend_from_slice(&pending.command);
        waiting.push(pending.answer);
        if bytes.len() < BATCH_BYTES {
            next = queue.try_recv().ok();
            if next.is_none() && waiting.len() < wanted {
                next = tokio::select! {
                    biased;
                    pending = queue.recv() => pending,
                    () = &mut patience => None,
                };
            }
        }
    }
    (bytes, waiting)
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn only_a_crowd_is_waited_for_and_not_for_ever() {
        let (sender, mut queue) = mpsc::channel(20);
        let pending = || Pending { command: vec![7], answer: oneshot::channel().0 };
        let propose = |count| (0..count).for_each(|_| sender.try_send(pending()).unwrap());
        propose(1);
        let (bytes, _) = gather(pending(), &mut queue, CROWD - 1).now_or_never().unwrap();
        assert_eq!(bytes, [encoding::VERSION, 7, 7]);
        propose(10);
        assert_eq!(gather(pending(), &mut queue, 12).now_or_never().unwrap().1.len(), 11);
        propose(2);
        assert_eq!(gather(pending(), &mut queue, 12).await.1.len(), 3);
    }
}
