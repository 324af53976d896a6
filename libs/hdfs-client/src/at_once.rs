//! Work on many paths at once. Each call mostly waits, for a round trip or for the NameNode's disk,
//! and the NameNode syncs the changes that arrive together as one.

use std::sync::atomic::{AtomicUsize, Ordering};

/// As many as a client keeps connections for.
const THREADS: usize = 16;
/// Fewer calls than this do not pay for a thread and its connection.
const CALLS_A_THREAD: usize = 4;

/// How many threads pay for so many items, if each takes a call or two.
pub fn threads_for(items: usize) -> usize {
    (items / CALLS_A_THREAD).min(THREADS)
}

/// What `work` gives for each item, in their order, or the first error.
pub fn try_map<T: Sync, R: Send, E: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R, E> + Sync,
) -> Result<Vec<R>, E> {
    map_until(threads_for(items.len()), items, work, Result::is_err).into_iter().collect()
}

/// What `work` gives for each item, in their order. After an outcome that `is_fatal`, no more are
/// started, and the list ends early.
pub fn map_until<T: Sync, R: Send>(
    threads: usize,
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
    is_fatal: impl Fn(&R) -> bool + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let share = || {
        let mut outcomes = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return outcomes };
            let outcome = work(item);
            if is_fatal(&outcome) {
                next.store(items.len(), Ordering::Relaxed);
            }
            outcomes.push((index, outcome));
        }
    };
    let mut outcomes = std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads.min(items.len())).map(|_| scope.spawn(share)).collect();
        let mut outcomes = share();
        for other in others {
            outcomes.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        outcomes
    });
    outcomes.sort_by_key(|(index, _)| *index);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_and_the_first_error_is_the_one_returned() {
        let items: Vec<u32> = (0..500).collect();
        let below = |limit| try_map(&items, |&n| if n < limit { Ok(n) } else { Err(n) });
        assert_eq!((below(500), below(77)), (Ok(items.clone()), Err(77)));
    }
}
