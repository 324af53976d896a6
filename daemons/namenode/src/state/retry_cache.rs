//! What recent calls gave, so that a client's retry does not do the work twice.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use howdah_namespace::Outcome;
use serde::{Deserialize, Serialize};

// Both limits decide what a replay does, so they are part of the log's format.
const KEEP_MILLIS: u64 = 600_000;
const CAPACITY: usize = 200_000;

/// A client's id and its number for a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct CallKey(pub [u8; 16], pub i32);

#[derive(Clone, Serialize, Deserialize)]
struct Record {
    call: CallKey,
    time: u64,
    /// Encoded, which is a third of the size.
    outcome: Arc<[u8]>,
}

/// The part of the cache that a checkpoint holds, oldest first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct History(VecDeque<Record>);

#[derive(Default)]
pub(crate) struct RetryCache {
    history: History,
    /// The position of each record, counting those that have been dropped.
    positions: HashMap<CallKey, u32>,
    dropped: u32,
}

impl RetryCache {
    pub fn new(history: History) -> Self {
        let positions = history.0.iter().map(|record| record.call).zip(0..).collect();
        Self { history, positions, dropped: 0 }
    }

    pub fn history(&self) -> History {
        self.history.clone()
    }

    pub fn get(&self, call: CallKey) -> Option<Outcome> {
        let record =
            self.history.0.get(self.positions.get(&call)?.wrapping_sub(self.dropped) as usize)?;
        postcard::from_bytes(&record.outcome).ok()
    }

    pub fn put(&mut self, call: CallKey, time: u64, outcome: &Outcome) {
        let records = &mut self.history.0;
        while let Some(oldest) = records.front()
            && (records.len() >= CAPACITY || oldest.time.saturating_add(KEEP_MILLIS) < time)
        {
            self.positions.remove(&oldest.call);
            records.pop_front();
            self.dropped = self.dropped.wrapping_add(1);
        }
        if records.capacity() > 4 * records.len().max(1024) {
            records.shrink_to_fit();
            self.positions.shrink_to_fit();
        }
        if let Ok(outcome) = postcard::to_extend(outcome, Vec::with_capacity(96)) {
            self.positions.insert(call, self.dropped.wrapping_add(records.len() as u32));
            records.push_back(Record { call, time, outcome: outcome.into() });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outcome_is_kept_for_ten_minutes_and_across_a_checkpoint() {
        let call = |number| CallKey([7; 16], number);
        let mut cache = RetryCache::default();
        cache.put(call(1), 0, &Outcome::Flag(true));
        cache.put(call(2), KEEP_MILLIS, &Outcome::Stamp(2));
        assert_eq!(cache.get(call(1)), Some(Outcome::Flag(true)));
        cache.put(call(3), KEEP_MILLIS + 1, &Outcome::Stamp(3));
        for cache in [&cache, &RetryCache::new(cache.history())] {
            let kept = [1, 2, 3].map(|number| cache.get(call(number)));
            assert_eq!(kept, [None, Some(Outcome::Stamp(2)), Some(Outcome::Stamp(3))]);
        }
    }
}
