//! What a NameNode's services and duties share.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use howdah_cluster_rpc::hdfs::BackupReport;
use howdah_hadoop_wire::token::BlockTokenKey;
use howdah_identity::Authenticator;
use howdah_namespace::{Caller, Command, Namespace, Operation};
use howdah_platform::clock::now_millis;
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc, watch};
use tokio_util::sync::CancellationToken;

use crate::audit::Audit;
use crate::blocks::{Census, Order, Session};
use crate::journal::{Journal, NotLeader};
use crate::leases::Leases;
use crate::safe_mode::{Reason, SafeMode};
use crate::settings::Settings;
use crate::state::{Applied, Proposal, Shared};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Role {
    /// It has yet to find a leader, or to catch up as one.
    #[default]
    Starting,
    Standby,
    /// It was active or standby, and has no majority, or an election or a takeover is under way.
    Electing,
    Active,
}

/// What calls wait on, and what the operator watches.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Condition {
    pub role: Role,
    pub safe_mode: Option<Reason>,
    pub live_data_nodes: usize,
    pub missing_blocks: u64,
    pub has_under_replicated_blocks: bool,
}

pub(crate) struct NameNode {
    pub settings: Settings,
    pub state: Shared,
    pub journal: Arc<Journal>,
    pub authenticator: Authenticator,
    pub audit: Audit,
    pub block_key: BlockTokenKey,
    pub leases: Mutex<Leases>,
    /// Where each attached DataNode's orders go.
    pub sessions: Mutex<HashMap<Session, mpsc::UnboundedSender<Order>>>,
    /// Wakes the calls that wait for a replica.
    pub reported: Notify,
    /// Wakes the duty that drives block recoveries.
    pub recovering: Notify,
    /// Wakes the duty that sweeps.
    pub untidy: Notify,
    pub calls: AtomicU64,
    /// The last term in which this NameNode was active.
    pub term: watch::Sender<u64>,
    /// What the backup daemon said last, and when.
    pub backups: Mutex<Option<(BackupReport, Instant)>>,
    pub stop: CancellationToken,
    /// Held for each sweep. Several would share a batch, and so one hold of the state's lock.
    sweeping: tokio::sync::Mutex<()>,
    /// Taken before the state's lock, and held while the condition is published.
    safe_mode: Mutex<SafeMode>,
    condition: watch::Sender<Condition>,
}

impl NameNode {
    pub fn new(
        settings: Settings,
        state: Shared,
        journal: Arc<Journal>,
        authenticator: Authenticator,
        stop: CancellationToken,
    ) -> Self {
        Self {
            safe_mode: Mutex::new(SafeMode::new(
                settings.safe_mode_threshold,
                settings.policy.settle,
            )),
            audit: Audit::new(&settings.audit),
            block_key: BlockTokenKey::new(&authenticator.key().block_key()),
            settings,
            state,
            journal,
            authenticator,
            leases: Mutex::default(),
            sessions: Mutex::default(),
            reported: Notify::new(),
            recovering: Notify::new(),
            untidy: Notify::new(),
            calls: AtomicU64::new(0),
            term: watch::Sender::default(),
            backups: Mutex::default(),
            stop,
            sweeping: tokio::sync::Mutex::default(),
            condition: watch::Sender::default(),
        }
    }

    pub fn condition(&self) -> Condition {
        *self.condition.borrow()
    }

    pub fn watch(&self) -> watch::Receiver<Condition> {
        self.condition.subscribe()
    }

    /// The condition once it passes `test`, or as it is after `patience` or on stopping.
    pub async fn until(&self, patience: Duration, test: impl Fn(&Condition) -> bool) -> Condition {
        let condition = self.condition();
        if test(&condition) {
            return condition;
        }
        let mut watched = self.watch();
        let waiting =
            tokio::time::timeout(patience, async { watched.wait_for(test).await.is_ok() });
        Box::pin(self.stop.run_until_cancelled(waiting)).await;
        self.condition()
    }

    pub fn set_role(&self, role: Role) {
        let mut safe_mode = self.safe_mode.lock();
        let is_active = role == Role::Active;
        self.state.write().blocks.set_active(is_active.then(Instant::now));
        *self.leases.lock() = Leases::default();
        self.publish(role, &mut safe_mode);
        if !is_active {
            self.journal.abandon_proposals();
        }
    }

    /// Brings the condition up to date, after `change` to safe mode.
    pub fn review_with(&self, change: impl FnOnce(&mut SafeMode)) -> Condition {
        let mut safe_mode = self.safe_mode.lock();
        change(&mut safe_mode);
        self.publish(self.condition().role, &mut safe_mode)
    }

    pub fn review(&self) -> Condition {
        self.review_with(|_| {})
    }

    fn publish(&self, role: Role, safe_mode: &mut SafeMode) -> Condition {
        let state = self.state.read();
        let census @ Census { missing, under_replicated, .. } =
            state.blocks.census(&state.namespace);
        // A standby's log may lag behind what DataNodes report, or be all but empty.
        let is_active = role == Role::Active;
        let is_current =
            is_active || (role == Role::Standby && state.blocks.nodes().live().next().is_some());
        let outdated = is_active && state.blocks.newest_stamp() > state.namespace.last_stamp();
        let condition = Condition {
            role,
            safe_mode: safe_mode.review(is_current.then_some(census), outdated, Instant::now()),
            live_data_nodes: state.blocks.nodes().live().count(),
            missing_blocks: missing,
            has_under_replicated_blocks: under_replicated > 0,
        };
        drop(state);
        self.journal.set_fit(condition.safe_mode.is_none());
        let before = self.condition();
        if before != condition {
            self.condition.send_replace(condition);
            match condition.safe_mode {
                None if before.safe_mode.is_some() => {
                    tracing::info!(blocks = census.complete, "safe mode is off")
                }
                // A leader that has yet to learn that it is deposed sees its successor's blocks.
                Some(reason @ Reason::Outdated)
                    if before.safe_mode != Some(reason) && self.journal.surely_leads() =>
                {
                    tracing::error!("safe mode is on: {reason}")
                }
                _ => {}
            }
        }
        condition
    }

    /// Passes the block manager's orders to their DataNodes.
    pub fn send_orders(&self) {
        // Held throughout, so that orders reach a DataNode in the order in which they were given.
        let sessions = self.sessions.lock();
        for (session, order) in self.state.write().blocks.take_orders() {
            if let Some(sender) = sessions.get(&session) {
                let _ = sender.send(order);
            }
        }
    }

    /// How backups stand. The newest goes on ageing while the daemon is silent.
    pub fn backup_report(&self) -> Option<BackupReport> {
        let (report, heard) = self.backups.lock().clone()?;
        let age_seconds = report.age_seconds.map(|age| age + heard.elapsed().as_secs());
        Some(BackupReport { age_seconds, ..report })
    }

    pub fn superuser(&self) -> Caller {
        Caller::superuser(self.authenticator.users().superuser.clone())
    }

    /// Runs an operation of the NameNode's own.
    pub async fn operate(&self, operation: Operation) -> Result<Applied, NotLeader> {
        while self.make_way_for(&operation).await? {}
        self.propose(operation).await
    }

    /// Sweeps once if the operation would hold up others, on a tree that has just moved.
    pub async fn make_way_for(&self, operation: &Operation) -> Result<bool, NotLeader> {
        self.sweep_if(|namespace| namespace.should_sweep_before(operation)).await
    }

    /// Does one step if `is_due`. False says that there was no need, or no leave, and no wait either.
    pub async fn sweep_if(&self, is_due: impl Fn(&Namespace) -> bool) -> Result<bool, NotLeader> {
        let may_sweep =
            || is_due(&self.state.read().namespace) && self.condition().safe_mode.is_none();
        if !may_sweep() {
            return Ok(false);
        }
        Box::pin(async {
            let _turn = self.sweeping.lock().await;
            Ok(!may_sweep() || self.propose(Operation::Sweep).await?.is_ok())
        })
        .await
    }

    async fn propose(&self, operation: Operation) -> Result<Applied, NotLeader> {
        let command = Command { time: now_millis(), caller: self.superuser(), operation };
        self.journal.propose(&Proposal::Namespace { command, call: None }).await
    }
}
