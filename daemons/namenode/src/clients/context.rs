//! One call: who makes it, and the steps that calls have in common.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use howdah_hadoop_wire::{RemoteError, exception};
use howdah_namespace::{Caller, Command, Namespace, Operation, Outcome};
use howdah_platform::clock::now_millis;
use tokio::sync::Semaphore;

use super::refusals::class_of;
use super::{Incoming, Result, standby};
use crate::node::{Condition, NameNode};
use crate::safe_mode::Reason;
use crate::state::{CallKey, Proposal};

/// How long a call waits for a DataNode. A client that is told to retry sleeps far longer than that
/// usually takes, and gives up after two minutes without an answer.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

/// Each survey takes a core, and keeps alive the memory that changes under it.
static SURVEYS: Semaphore = Semaphore::const_new(4);

pub(super) struct Context<'a> {
    pub node: &'a NameNode,
    pub caller: Caller,
    pub ip: Option<IpAddr>,
    /// Absent when the client sent no id.
    key: Option<CallKey>,
}

pub(super) fn refused(error: howdah_namespace::Error) -> RemoteError {
    RemoteError::new(class_of(error.kind), error.message)
}

pub(super) fn io_error(message: impl Into<String>) -> RemoteError {
    RemoteError::new(exception::IO, message)
}

pub(super) fn unexpected(outcome: &Outcome) -> RemoteError {
    io_error(format!(
        "The call's id belongs to an earlier call of another kind, which gave {outcome:?}"
    ))
}

pub(super) fn flag(outcome: Outcome) -> Result<bool> {
    match outcome {
        Outcome::Flag(flag) => Ok(flag),
        other => Err(unexpected(&other)),
    }
}

/// `action` completes "Cannot ...".
pub(super) fn in_safe_mode(action: &str, reason: Reason) -> RemoteError {
    // Shells show only the first line, which must name a cause that nobody expects.
    let gap = if matches!(reason, Reason::Outdated | Reason::Disk(_)) { ' ' } else { '\n' };
    let message = format!("Cannot {action}. Name node is in safe mode.{gap}{reason}");
    match reason {
        Reason::Starting { .. } => {
            RemoteError::new(exception::RETRIABLE, format!("{}: {message}", exception::SAFE_MODE))
        }
        Reason::Manual | Reason::Outdated | Reason::Disk(_) => {
            RemoteError::new(exception::SAFE_MODE, message)
        }
    }
}

impl<'a> Context<'a> {
    pub fn new(node: &'a NameNode, call: &Incoming<'_>) -> Self {
        let (users, settings) = (node.authenticator.users(), &node.settings);
        let groups = users.groups(call.user).to_vec();
        let superuser = !settings.permissions
            || call.user == users.superuser
            || groups.contains(&settings.supergroup);
        let key = (call.key.0 != [0; 16] && call.key.1 >= 0).then_some(call.key);
        Self {
            node,
            caller: Caller { user: call.user.to_owned(), groups, superuser },
            ip: call.ip,
            key,
        }
    }

    pub fn query<T>(
        &self,
        ask: impl FnOnce(&Namespace, &Caller) -> howdah_namespace::Result<T>,
    ) -> Result<T> {
        ask(&self.node.state.read().namespace, &self.caller).map_err(refused)
    }

    /// A query that may take long. It reads a clone of the namespace on a thread of its own, so
    /// other calls go on meanwhile.
    pub async fn survey<T: Send + 'static>(
        &self,
        ask: impl FnOnce(&Namespace, &Caller) -> howdah_namespace::Result<T> + Send + 'static,
    ) -> Result<T> {
        let turn = SURVEYS.acquire().await;
        let (namespace, caller) = (self.node.state.read().namespace.clone(), self.caller.clone());
        let answer = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            ask(&namespace, &caller)
        });
        let failed = |_| io_error("The NameNode failed in this call; see its log");
        answer.await.map_err(failed)?.map_err(refused)
    }

    /// Runs an operation that does no harm when a retry repeats it.
    pub async fn change(&self, operation: Operation) -> Result<Outcome> {
        self.propose(operation, None).await
    }

    /// Runs an operation, unless this is a retry of a call that already did.
    pub async fn change_once(&self, operation: Operation) -> Result<Outcome> {
        self.propose(operation, self.key).await
    }

    async fn propose(&self, operation: Operation, call: Option<CallKey>) -> Result<Outcome> {
        self.writable(|| action(&operation)).await?;
        while self.node.make_way_for(&operation).await.map_err(|_| standby())? {
            self.writable(|| action(&operation)).await?;
        }
        let takes_leases = matches!(
            operation,
            Operation::RecoverLease { .. } | Operation::Truncate { .. } | Operation::Append { .. }
        );
        let is_move = matches!(operation, Operation::Rename { .. } | Operation::Rename2 { .. });
        let command = Command { time: now_millis(), caller: self.caller.clone(), operation };
        let applied = self
            .node
            .journal
            .propose(&Proposal::Namespace { command, call })
            .await
            .map_err(|_| standby())?;
        // A create that meets a lapsed lease starts a recovery, and is refused.
        if takes_leases || applied.is_err() {
            self.node.recovering.notify_one();
        }
        // Changes within a large tree that has moved wait for its sweeps, so those start at once.
        if is_move && self.node.state.read().namespace.has_crossings() {
            self.node.untidy.notify_one();
        }
        applied.map_err(refused)
    }

    /// Fails in safe mode, but first waits for that of a fresh start to end.
    pub async fn writable(&self, action: impl FnOnce() -> String) -> Result<()> {
        let is_past_start =
            |condition: &Condition| !matches!(condition.safe_mode, Some(Reason::Starting { .. }));
        match self.after_start(is_past_start).await.safe_mode {
            None => Ok(()),
            Some(reason) => Err(in_safe_mode(&action(), reason)),
        }
    }

    /// The condition, after a wait for `test` if DataNodes may still be on their way.
    pub async fn after_start(&self, test: impl Fn(&Condition) -> bool) -> Condition {
        let condition = self.node.condition();
        if test(&condition) || !self.node.state.read().blocks.is_settling(Instant::now()) {
            return condition;
        }
        self.node.until(PATIENCE, test).await
    }

    pub fn require_superuser(&self) -> Result<()> {
        if self.caller.superuser {
            return Ok(());
        }
        let message =
            format!("Access denied for user {}. Superuser privilege is required", self.caller.user);
        Err(RemoteError::new(exception::ACCESS_CONTROL, message))
    }
}

/// Hadoop's words for what safe mode prevents, which scripts match.
fn action(operation: &Operation) -> String {
    match operation {
        Operation::Mkdirs { path, .. } => format!("create directory {path}"),
        Operation::Create(create) => format!("create file{}", create.path),
        Operation::Append { path, .. } => format!("append to file{path}"),
        Operation::Truncate { path, .. } => format!("truncate for {path}"),
        Operation::Delete { path, .. } => format!("delete {path}"),
        Operation::Rename { source, .. } | Operation::Rename2 { source, .. } => {
            format!("rename {source}")
        }
        Operation::SetPermission { path, .. } => format!("set permission for {path}"),
        Operation::SetOwner { path, .. } => format!("set owner for {path}"),
        Operation::SetTimes { path, .. } => format!("set times {path}"),
        Operation::SetReplication { path, .. } => format!("set replication for {path}"),
        Operation::SetQuota { path, .. } => format!("set quota on {path}"),
        Operation::CreateSnapshot { path, .. } => format!("create snapshot for {path}"),
        _ => "change the file system".to_owned(),
    }
}
