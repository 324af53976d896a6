//! Work on many paths at once, which goes on past the failure of one.

use howdah_hdfs_client::at_once;

use crate::failure::{Failure, Outcome};

/// [`map_on`] as many threads as pay, for work that is a call or two.
pub(crate) fn map<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Outcome<R> + Sync,
) -> Vec<Outcome<R>> {
    map_on(at_once::threads_for(items.len()), items, work)
}

/// What `work` gives for each item, in their order. After a failure that is not one path's alone,
/// no more are started, and the list ends early.
pub(crate) fn map_on<T: Sync, R: Send>(
    threads: usize,
    items: &[T],
    work: impl Fn(&T) -> Outcome<R> + Sync,
) -> Vec<Outcome<R>> {
    at_once::map_until(threads, items, work, |it| !matches!(it, Ok(_) | Err(Failure::Path(_))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outcomes_keep_their_order_and_only_a_general_failure_ends_the_work() {
        let items: Vec<u32> = (0..500).collect();
        let even = |&n: &u32| if n % 2 == 0 { Ok(n) } else { Err(Failure::at(n, "is odd")) };
        assert_eq!(map(&items, even), items.iter().map(even).collect::<Vec<_>>());
        let up_to_one = |&n: &u32| if n == 1 { Err(Failure::OutputClosed) } else { Ok(n) };
        assert_eq!(map_on(1, &items, up_to_one), [Ok(0), Err(Failure::OutputClosed)]);
    }
}
