//! The calls of one connection that have had to wait.
//!
//! They run on the connection's task. With a task each, the calls that one sync releases would wake
//! other threads, and their answers would leave in several writes.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll};

use futures::StreamExt;
use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use tokio::runtime::Handle;

pub(super) struct Waiting<T: Send + 'static> {
    running: FuturesUnordered<BoxFuture<'static, T>>,
    ended: VecDeque<T>,
}

impl<T: Send + 'static> Waiting<T> {
    pub fn new() -> Self {
        Self { running: FuturesUnordered::new(), ended: VecDeque::new() }
    }

    /// How many calls have not been taken yet.
    pub fn count(&self) -> usize {
        self.running.len() + self.ended.len()
    }

    pub fn add(&mut self, call: impl Future<Output = T> + Send + 'static) {
        self.running.push(Box::pin(call));
    }

    pub fn take_ended(&mut self) -> Option<T> {
        self.ended.pop_front()
    }

    /// Says how many have.
    pub async fn until_some_end(&mut self) -> usize {
        poll_fn(|context| {
            self.advance(context);
            if self.ended.is_empty() { Poll::Pending } else { Poll::Ready(self.ended.len()) }
        })
        .await
    }

    /// Keeps the calls going while the connection waits for something else, since they may hold
    /// what it or other connections need.
    pub async fn beside<U>(&mut self, work: impl Future<Output = U>) -> U {
        let mut work = pin!(work);
        poll_fn(|context| {
            let polled = work.as_mut().poll(context);
            if polled.is_pending() {
                self.advance(context);
            }
            polled
        })
        .await
    }

    fn advance(&mut self, context: &mut Context<'_>) {
        while let Poll::Ready(Some(output)) = self.running.poll_next_unpin(context) {
            self.ended.push_back(output);
        }
    }
}

impl<T: Send + 'static> Drop for Waiting<T> {
    /// A call that has begun must finish, whether or not anyone hears the answer.
    fn drop(&mut self) {
        if !self.running.is_empty()
            && let Ok(runtime) = Handle::try_current()
        {
            runtime.spawn(std::mem::take(&mut self.running).map(drop).count());
        }
    }
}
