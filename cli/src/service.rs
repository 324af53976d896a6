//! The frame of a long-running command: its log, its runtime, and the signals that stop it.

use std::io::{IsTerminal, Stderr};

use anyhow::Context;
use howdah_config::Configuration;
use howdah_config::keys::log;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::fmt::SubscriberBuilder;
use tracing_subscriber::fmt::format::{DefaultFields, Format};

/// The allocator returns freed memory to the system only while it is being called, so a daemon that
/// falls idle after a burst would keep all of it.
async fn give_memory_back() {
    loop {
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        mimalloc::collect(false);
    }
}

/// A closed standard error must not end the process, so the log keeps its own failures to itself.
fn stderr_log() -> SubscriberBuilder<DefaultFields, Format, LevelFilter, fn() -> Stderr> {
    tracing_subscriber::fmt().log_internal_errors(false).with_writer(std::io::stderr)
}

/// For a short command: shows, as plain lines, what its file system's client is waiting for.
pub fn show_waits() {
    let log = stderr_log().without_time().with_level(false).with_target(false).with_ansi(false);
    log.with_env_filter("howdah_hdfs_client=warn").init();
}

/// How a daemon logs and stops.
#[derive(Debug, Default, clap::Args)]
pub struct Frame {
    /// Write the log as JSON lines. RUST_LOG sets its levels
    #[arg(long, env = "HOWDAH_LOG_JSON")]
    pub log_json: bool,
    /// The configured levels, if there is a configuration.
    #[arg(skip)]
    log_level: Option<String>,
    #[arg(long = howdah_local::STOP_WITH_STDIN, hide = true)]
    stop_with_stdin: bool,
}

impl Frame {
    /// Takes the log's format and levels from a daemon's configuration.
    pub fn configure(&mut self, conf: &Configuration) -> anyhow::Result<()> {
        let level = conf.get(log::LEVEL)?;
        EnvFilter::try_new(&level).with_context(|| format!("{} is {level:?}", log::LEVEL.name))?;
        self.log_json |= conf.get(log::JSON)?;
        self.log_level = Some(level);
        Ok(())
    }

    /// Runs `service` to its end. Its token is cancelled by SIGTERM, SIGINT or SIGHUP.
    pub fn run<T, E: Into<anyhow::Error>>(
        &self,
        service: impl AsyncFnOnce(CancellationToken) -> Result<T, E>,
    ) -> anyhow::Result<T> {
        self.start_log();
        let stop = CancellationToken::new();
        if self.stop_with_stdin {
            let stop = stop.clone();
            std::thread::spawn(move || {
                let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
                stop.cancel();
            });
        }
        let stopper = stop.clone();
        howdah_platform::interrupt::on_interrupt(move || stopper.cancel())?;
        let runtime = tokio::runtime::Runtime::new()?;
        let result = runtime.block_on(async {
            tokio::spawn(give_memory_back());
            service(stop).await.map_err(Into::into)
        });
        // A blocking call that is still retrying a peer must not hold up the exit.
        runtime.shutdown_background();
        result
    }

    fn start_log(&self) {
        let level = self.log_level.as_deref().or(log::LEVEL.default).unwrap_or_default();
        let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new(level));
        let log = stderr_log().with_env_filter(filter);
        if self.log_json {
            log.json().flatten_event(true).init()
        } else {
            log.with_ansi(std::io::stderr().is_terminal()).init()
        }
    }
}
