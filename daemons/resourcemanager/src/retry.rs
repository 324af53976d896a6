//! Waiting for HDFS.

use std::fmt::Display;
use std::time::{Duration, Instant};

use howdah_cluster_rpc::Backoff;
use howdah_hdfs_client::Error;

/// Daemons start together, so a short absence is not worth a line in the log.
const QUIET: Duration = Duration::from_secs(10);

/// Calls `attempt` until it succeeds. `what` completes the sentence "still trying to".
pub async fn until_done<T, E: Display, F: Future<Output = Result<T, E>>>(
    what: &str,
    mut attempt: impl FnMut() -> F,
) -> T {
    let mut backoff = Backoff::default();
    let mut warned = Instant::now();
    loop {
        match attempt().await {
            Ok(value) => return value,
            Err(error) if warned.elapsed() > QUIET => {
                warned = Instant::now();
                tracing::warn!(%error, "still trying to {what}");
            }
            Err(error) => tracing::debug!(%error, "still trying to {what}"),
        }
        backoff.wait().await;
    }
}

/// [`until_done`] for a blocking call.
pub async fn blocking<T: Send + 'static>(
    what: &str,
    attempt: impl Fn() -> Result<T, Error> + Clone + Send + 'static,
) -> T {
    let no_thread = || Err(Error::other("no thread could be started"));
    until_done(what, move || {
        let attempt = howdah_yarn::detached(attempt.clone());
        async move { attempt.await.unwrap_or_else(no_thread) }
    })
    .await
}
