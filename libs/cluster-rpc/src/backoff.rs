//! The pause between attempts to reach a peer.

use std::time::Duration;

const FIRST: Duration = Duration::from_millis(10);
const LONGEST: Duration = Duration::from_secs(1);

/// Short at first, since daemons start together, and never more than a second.
#[derive(Debug, Default)]
pub struct Backoff {
    last: Duration,
}

impl Backoff {
    /// Sleeps, half as long again as the last time.
    pub async fn wait(&mut self) {
        self.last = (self.last * 3 / 2).clamp(FIRST, LONGEST);
        tokio::time::sleep(self.last).await;
    }

    /// Starts over, after a success.
    pub fn reset(&mut self) {
        self.last = Duration::ZERO;
    }
}
