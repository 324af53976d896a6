//! The state that a running attempt shares with whoever watches it.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use parking_lot::Mutex;

use crate::{Counters, ErrorKind, Result, TaskProgress};

/// Stops an attempt, and reads its progress, from any thread. Make one for each attempt.
#[derive(Debug, Clone, Default)]
pub struct TaskControl(Arc<Shared>);

/// Aligned so that two tasks, which write here for every record, never share a cache line.
#[derive(Debug, Default)]
#[repr(align(128))]
struct Shared {
    cancelled: AtomicBool,
    /// Written by the task's own thread alone, which therefore needs no locked instruction.
    records: AtomicU64,
    beats: AtomicU64,
    done: AtomicU64,
    total: AtomicU64,
    status: Mutex<String>,
    counters: Mutex<Counters>,
}

impl TaskControl {
    /// Makes the attempt fail at its next record.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// How far the attempt has come.
    pub fn progress(&self) -> TaskProgress {
        let Shared { records, beats, done, total, status, counters, .. } = &*self.0;
        let [records, beats, done, total] =
            [records, beats, done, total].map(|count| count.load(Relaxed));
        TaskProgress {
            fraction: (done as f32 / total.max(1) as f32).min(1.0),
            pulse: records.wrapping_add(beats).wrapping_add(done),
            status: status.lock().clone(),
            counters: counters.lock().clone(),
        }
    }

    /// Shows that the attempt is not hung.
    pub fn keep_alive(&self) {
        self.0.beats.fetch_add(1, Relaxed);
    }

    /// Adds to a counter.
    pub fn count(&self, group: &str, name: &str, amount: i64) {
        self.0.counters.lock().add(group, name, amount);
    }

    /// Says what the attempt is doing. It is shown if the attempt times out.
    pub fn set_status(&self, status: &str) {
        status.clone_into(&mut self.0.status.lock());
    }

    /// Fails if the attempt has been told to stop.
    #[inline(always)]
    pub fn check(&self) -> Result<()> {
        #[cold]
        fn cancelled() -> Result<()> {
            Err(ErrorKind::Killed("the attempt was told to stop".into()).into())
        }
        if self.0.cancelled.load(Relaxed) { cancelled() } else { Ok(()) }
    }

    #[inline(always)]
    pub(crate) fn set_records(&self, records: u64) {
        self.0.records.store(records, Relaxed);
    }

    pub(crate) fn set_total(&self, total: u64) {
        self.0.total.store(total, Relaxed);
    }

    pub(crate) fn advance(&self, amount: u64) {
        self.0.done.fetch_add(amount, Relaxed);
    }

    pub(crate) fn own_counters(&self) -> usize {
        self.0.counters.lock().own_len()
    }
}
