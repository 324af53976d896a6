//! Blocking calls that must not hold up a daemon's exit.

/// Runs `call` on a thread of its own, or gives `None` if none can be had. A runtime that shuts
/// down waits for its blocking tasks, and an HDFS client may spend minutes on retries.
pub async fn detached<T: Send + 'static>(call: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (result, wait) = tokio::sync::oneshot::channel();
    std::thread::Builder::new().spawn(move || result.send(call()).is_ok()).ok()?;
    wait.await.ok()
}
