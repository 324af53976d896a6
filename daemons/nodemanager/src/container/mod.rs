//! One container, from its grant to the removal of its files.
//!
//! `files` fills its working directory, with `downloads` and `archive` for remote files. `command`
//! makes its command line and environment, through `script` for Hadoop's own programs. `process`
//! runs and watches it.

mod archive;
mod command;
mod downloads;
mod files;
mod process;
mod script;

use std::path::PathBuf;
use std::sync::Arc;

pub use downloads::Downloads;
use howdah_cluster_rpc::yarn::LaunchSpec;
use howdah_platform::session;
use howdah_yarn::{Completion, ContainerId, Resource, exit_status};
use process::End;
use tokio::process::Child;
use tokio::sync::oneshot;

use crate::application::Application;
use crate::error::LaunchError;
use crate::scratch;
use crate::settings::Settings;

#[derive(Clone)]
pub struct Container {
    pub id: ContainerId,
    pub resource: Resource,
    pub application: Arc<Application>,
    pub settings: Arc<Settings>,
}

/// What a container is told.
pub struct Orders {
    /// What to run.
    pub launched: oneshot::Receiver<LaunchSpec>,
    /// To stop, with this exit status.
    pub stopped: oneshot::Receiver<i32>,
}

impl Container {
    fn work_dir(&self) -> PathBuf {
        self.application.dir.join(self.id.to_string())
    }

    fn log_dir(&self) -> PathBuf {
        self.application.log_dir.join(self.id.to_string())
    }

    /// Runs the container, reports its end, and then clears it away.
    pub async fn run(self, orders: Orders, report: impl FnOnce(Completion)) {
        let stopped = async { End::Stopped(orders.stopped.await.unwrap_or(exit_status::ABORTED)) };
        let mut stopped = std::pin::pin!(stopped);
        let mut leader = None;
        let started = tokio::select! {
            end = &mut stopped => Err(end),
            child = self.start(orders.launched) => child.map_err(End::NotStarted),
        };
        let end = match started {
            Ok(child) => {
                leader = child.id();
                process::supervise(child, &self, stopped).await
            }
            Err(end) => end,
        };
        report(end.completion(&self));
        let work_dir = self.work_dir();
        let clear = move || {
            leader.into_iter().for_each(session::kill_remains);
            scratch::remove(&work_dir);
        };
        let _ = tokio::task::spawn_blocking(clear).await;
    }

    async fn start(&self, launched: oneshot::Receiver<LaunchSpec>) -> Result<Child, LaunchError> {
        let spec = launched.await.map_err(|_| LaunchError::Interrupted)?;
        let container = self.clone();
        let prepare = move || {
            howdah_yarn::launch::check(&spec)?;
            files::place(&container, &spec)?;
            command::build(&container, &spec)
        };
        process::spawn(howdah_yarn::detached(prepare).await.ok_or(LaunchError::Interrupted)??).await
    }
}
