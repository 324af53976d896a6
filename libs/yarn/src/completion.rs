//! The end of a container.

use howdah_cluster_rpc::yarn as rpc;

use crate::{ContainerId, InvalidId};

/// How a container ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Completion {
    /// The container.
    pub id: ContainerId,
    /// Its process's exit code, 128 plus a signal, or one of [`exit_status`](crate::exit_status).
    pub exit_status: i32,
    /// A sentence about the cause, unless it succeeded.
    pub diagnostics: String,
    /// The last lines of its standard error, unless it succeeded.
    pub stderr_tail: String,
}

impl From<Completion> for rpc::Completion {
    fn from(Completion { id, exit_status, diagnostics, stderr_tail }: Completion) -> Self {
        Self { container_id: id.to_string(), exit_status, diagnostics, stderr_tail }
    }
}

impl TryFrom<rpc::Completion> for Completion {
    type Error = InvalidId;

    fn try_from(message: rpc::Completion) -> Result<Self, InvalidId> {
        let rpc::Completion { container_id, exit_status, diagnostics, stderr_tail } = message;
        Ok(Self { id: container_id.parse()?, exit_status, diagnostics, stderr_tail })
    }
}
