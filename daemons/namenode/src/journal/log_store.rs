//! The Raft log on disk.

use std::fmt::Debug;
use std::io;
use std::ops::{Bound, RangeBounds};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use openraft::storage::{IOFlushed, RaftLogStorage};
use openraft::{EntryPayload, LogState, RaftLogReader};
use parking_lot::{
    MappedRwLockReadGuard, MappedRwLockWriteGuard, RwLock, RwLockReadGuard, RwLockWriteGuard,
};
use raft_log::RaftLog;
use raft_log::api::raft_log_writer::RaftLogWriter;
use raft_log::codeq::{Decode, Encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;

use super::types::{Entry, LogId, Payload, Types, Vote};
use crate::encoding;

/// The open segment stays in memory, so its size bounds what the log costs there.
const SEGMENT_BYTES: usize = 4 << 20;
/// Keeps one message to a follower well under gRPC's limit.
const REPLICATION_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Stored<T>(T);

impl<T: Serialize> Encode for Stored<T> {
    fn encode<W: io::Write>(&self, output: W) -> io::Result<usize> {
        encoding::write_record(output, &self.0)
    }
}

impl<T: DeserializeOwned> Decode for Stored<T> {
    fn decode<R: io::Read>(input: R) -> io::Result<Self> {
        encoding::read_record(input).map(Self)
    }
}

enum Flushed {
    Entries(IOFlushed<Types>),
    Awaited(oneshot::Sender<io::Result<()>>),
}

impl raft_log::Callback for Flushed {
    fn send(self, result: io::Result<()>) {
        match self {
            Self::Entries(callback) => callback.io_completed(result),
            Self::Awaited(sender) => drop(sender.send(result)),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct Records;

impl raft_log::Types for Records {
    type LogId = Stored<LogId>;
    type LogPayload = Stored<Payload>;
    type Vote = Stored<Vote>;
    type Callback = Flushed;
    /// The member's id.
    type UserData = Stored<u64>;

    fn log_index(id: &Self::LogId) -> u64 {
        id.0.index
    }

    fn payload_size(payload: &Self::LogPayload) -> u64 {
        size(&payload.0) as u64
    }
}

fn size(payload: &Payload) -> usize {
    size_of::<Entry>() + if let EntryPayload::Normal(batch) = payload { batch.0.len() } else { 0 }
}

fn closed() -> io::Error {
    io::Error::other("the log is closed")
}

#[derive(Clone)]
pub(crate) struct LogStore(Arc<RwLock<Option<RaftLog<Records>>>>);

impl LogStore {
    /// Opens the log in an existing directory, and drops a last record that a crash cut short.
    pub fn open(directory: &Path) -> io::Result<Self> {
        let mut config = raft_log::Config::new(directory.display());
        config.wal.read_buffer_size = Some(256 << 10);
        config.wal.chunk_max_size = Some(SEGMENT_BYTES);
        // Commands are batched before they get here, so waiting for more would only add latency.
        config.wal.flush_batch_wait = Some(Duration::ZERO);
        config.log_cache_capacity = Some(SEGMENT_BYTES);
        config.log_cache_max_items = Some(4096);
        Ok(Self(Arc::new(RwLock::new(Some(RaftLog::open(Arc::new(config))?)))))
    }

    /// Finishes pending writes and releases the lock, whoever still holds a clone.
    pub async fn close(&self) {
        let log = self.0.write().take();
        let _ = tokio::task::spawn_blocking(|| drop(log)).await;
    }

    fn reader(&self) -> io::Result<MappedRwLockReadGuard<'_, RaftLog<Records>>> {
        RwLockReadGuard::try_map(self.0.read(), Option::as_ref).map_err(|_| closed())
    }

    fn writer(&self) -> io::Result<MappedRwLockWriteGuard<'_, RaftLog<Records>>> {
        RwLockWriteGuard::try_map(self.0.write(), Option::as_mut).map_err(|_| closed())
    }

    pub fn member_id(&self) -> Option<u64> {
        self.reader().ok()?.log_state().user_data.as_ref().map(|id| id.0)
    }

    pub async fn save_member_id(&self, id: u64) -> io::Result<u64> {
        self.writer()?.save_user_data(Some(Stored(id)))?;
        self.sync().await.map(|()| id)
    }

    pub fn last(&self) -> Option<LogId> {
        self.reader().ok()?.log_state().last().map(|id| id.0)
    }

    pub fn purged(&self) -> Option<LogId> {
        self.reader().ok()?.log_state().purged().map(|id| id.0)
    }

    /// Entries from `start` and before `end`, up to about `bytes` of them.
    pub fn read(&self, start: u64, end: u64, bytes: usize) -> io::Result<Vec<Entry>> {
        let (mut entries, mut total) = (Vec::new(), 0);
        for record in self.reader()?.read(start, end.max(start)) {
            let (Stored(log_id), Stored(payload)) = record?;
            total += size(&payload);
            entries.push(Entry { log_id, payload });
            if total >= bytes {
                break;
            }
        }
        Ok(entries)
    }

    async fn sync(&self) -> io::Result<()> {
        let (sender, receiver) = oneshot::channel();
        self.writer()?.flush(true, Some(Flushed::Awaited(sender)))?;
        receiver.await.map_err(|_| io::Error::other("the log's writer has stopped"))?
    }
}

impl RaftLogReader<Types> for LogStore {
    async fn try_get_log_entries<R>(&mut self, range: R) -> io::Result<Vec<Entry>>
    where
        R: RangeBounds<u64> + Clone + Debug + Send,
    {
        let start = match range.start_bound() {
            Bound::Included(&index) => index,
            Bound::Excluded(&index) => index.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&index) => index.saturating_add(1),
            Bound::Excluded(&index) => index,
            Bound::Unbounded => u64::MAX,
        };
        self.read(start, end, usize::MAX)
    }

    async fn limited_get_log_entries(&mut self, start: u64, end: u64) -> io::Result<Vec<Entry>> {
        self.read(start, end, REPLICATION_BYTES)
    }

    async fn read_vote(&mut self) -> io::Result<Option<Vote>> {
        Ok(self.reader()?.log_state().vote().map(|vote| vote.0))
    }
}

impl RaftLogStorage<Types> for LogStore {
    type LogReader = Self;

    async fn get_log_state(&mut self) -> io::Result<LogState<Types>> {
        Ok(LogState { last_purged_log_id: self.purged(), last_log_id: self.last() })
    }

    async fn get_log_reader(&mut self) -> Self {
        self.clone()
    }

    async fn save_vote(&mut self, vote: &Vote) -> io::Result<()> {
        self.writer()?.save_vote(Stored(*vote))?;
        self.sync().await
    }

    async fn append<I>(&mut self, entries: I, callback: IOFlushed<Types>) -> io::Result<()>
    where
        I: IntoIterator<Item = Entry> + Send,
        I::IntoIter: Send,
    {
        let mut log = self.writer()?;
        log.append(entries.into_iter().map(|entry| (Stored(entry.log_id), Stored(entry.payload))))?;
        log.flush(true, Some(Flushed::Entries(callback)))
    }

    async fn truncate_after(&mut self, last: Option<LogId>) -> io::Result<()> {
        {
            let mut log = self.writer()?;
            let first_dropped = last.map_or(0, |id| id.index + 1);
            if log.log_state().last().is_none_or(|id| id.0.index < first_dropped) {
                return Ok(());
            }
            log.truncate(first_dropped)?;
        }
        self.sync().await
    }

    async fn purge(&mut self, upto: LogId) -> io::Result<()> {
        let mut log = self.writer()?;
        log.purge(Stored(upto))?;
        log.flush(true, None)
    }
}
