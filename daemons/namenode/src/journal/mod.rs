//! The Raft log under the state: one voter by default, three for high availability.
//!
//! [`Journal::propose`] returns once a command is durable on a majority and applied here.
//! A [`Volume`] holds the log ([`log_store`]) and one [`checkpoint`], and [`machine`] applies
//! entries to the state. Members reach each other through [`network`] and [`PeerService`], and
//! find their place in the group through [`membership`].

mod batch;
mod checkpoint;
mod log_store;
mod machine;
mod membership;
mod network;
mod peer_service;
mod restore;
mod types;
mod volume;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use howdah_cluster_rpc::Tls;
use howdah_cluster_rpc::hdfs::peer_service_client::PeerServiceClient;
use openraft::async_runtime::watch::WatchReceiver;
use openraft::{LinearizerOption, SnapshotPolicy};
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;
use tonic::transport::Channel;

use self::network::Network;
pub(crate) use self::peer_service::PeerService;
pub(crate) use self::restore::restore;
pub(crate) use self::types::Member;
use self::types::{Raft, Vote};
pub(crate) use self::volume::Volume;
use crate::Error;
use crate::settings::GroupSettings;
use crate::state::{Applied, Proposal, Shared};

/// The log keeps an index of its entries in memory, which this bounds.
const ENTRIES_PER_CHECKPOINT: u64 = 100_000;
const QUEUED_COMMANDS: usize = 4096;

/// This member does not lead, or has stopped. A command that met this may still take effect.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("this NameNode is not the active one")]
pub(crate) struct NotLeader;

/// One member's time as leader.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Reign(Vote);

/// This member's part in the group.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Leading(Reign),
    /// It knows another member to lead.
    Following,
    Leaderless,
}

pub(crate) struct Journal {
    raft: Raft,
    member: Member,
    settings: GroupSettings,
    volume: Volume,
    state: Shared,
    network: Network,
    queue: mpsc::Sender<batch::Pending>,
    _batches: AbortOnDropHandle<()>,
    /// Whether another member could ever have been elected. Until then no read can be stale.
    has_rivals: AtomicBool,
    unsaved: Arc<AtomicU64>,
    /// Changes of membership go one at a time.
    admitting: tokio::sync::Mutex<()>,
}

impl Journal {
    /// Loads the checkpoint into `state`. The log after it is replayed once there is a leader.
    pub async fn open(
        volume: Volume,
        member: Member,
        settings: GroupSettings,
        state: Shared,
        tls: Tls,
    ) -> Result<Self, Error> {
        let machine = volume.load(state.clone()).await?;
        let unsaved = machine.unsaved();
        let network = Network::new(tls, &settings.voters)?;
        let config = openraft::Config {
            heartbeat_interval: 200,
            election_timeout_min: 800,
            election_timeout_max: 1400,
            install_snapshot_timeout: 3_600_000,
            snapshot_policy: SnapshotPolicy::LogsSinceLast(ENTRIES_PER_CHECKPOINT),
            max_in_snapshot_log_to_keep: 1000,
            max_payload_entries: 4096,
            enable_local_lease_read: Some(true),
            enable_pre_vote: Some(true),
            backoff: Some("20ms 40ms ...500ms".to_owned()),
            ..Default::default()
        };
        let config = Arc::new(config.validate().map_err(Error::journal)?);
        let raft =
            Raft::new(volume.member_id, config, network.clone(), volume.log.clone(), machine);
        let raft = raft.await.map_err(Error::journal)?;
        let (queue, pending) = mpsc::channel(QUEUED_COMMANDS);
        let journal = Self {
            _batches: AbortOnDropHandle::new(tokio::spawn(batch::commit_batches(
                raft.clone(),
                pending,
            ))),
            raft,
            member,
            settings,
            volume,
            state,
            network,
            queue,
            has_rivals: AtomicBool::new(false),
            unsaved,
            admitting: tokio::sync::Mutex::default(),
        };
        Ok(journal)
    }

    /// Starts a new group with this member as its only voter.
    pub async fn found_group(&self) -> Result<(), Error> {
        let members = BTreeMap::from([(self.volume.member_id, self.member.clone())]);
        self.raft.initialize(members).await.map_err(Error::journal)
    }

    /// Elects a sole voter at once, which Raft by itself does only after a timeout.
    pub async fn hasten_election(&self) -> Result<(), Error> {
        let id = self.volume.member_id;
        let is_idle_sole_voter = self.raft.with_raft_state(move |state| {
            state.membership_state.effective().voter_ids().eq([id])
                && state.server_state.is_follower()
        });
        if is_idle_sole_voter.await.map_err(Error::journal)? {
            self.raft.trigger().elect(false).await.map_err(Error::journal)?;
        }
        Ok(())
    }

    /// Commands that one task proposes without waiting in between keep their order.
    pub async fn propose(&self, proposal: &Proposal) -> Result<Applied, NotLeader> {
        let command = batch::encode(proposal).map_err(|_| NotLeader)?;
        let (answer, answered) = oneshot::channel();
        self.queue.send(batch::Pending { command, answer }).await.map_err(|_| NotLeader)?;
        answered.await.map_err(|_| NotLeader)
    }

    /// For a leader that has caught up: succeeds if the state has every acknowledged command.
    pub async fn confirm_leadership(&self) -> Result<(), NotLeader> {
        if !self.has_rivals.load(Ordering::Acquire) {
            return Ok(());
        }
        Box::pin(self.catch_up()).await
    }

    /// Waits until this leader has applied all that earlier leaders committed.
    pub async fn catch_up(&self) -> Result<(), NotLeader> {
        let linearizer =
            self.raft.get_local_read_linearizer(LinearizerOption::new(None, true)).await;
        linearizer
            .map_err(|_| NotLeader)?
            .await_ready(&self.raft)
            .await
            .map(drop)
            .map_err(|_| NotLeader)
    }

    /// Waits until the standing differs from `known`. Fails when Raft has stopped.
    pub async fn standing(&self, known: Option<Standing>) -> Result<Standing, Error> {
        let mut watched = self.raft.server_metrics();
        loop {
            let metrics = watched.borrow_watched().clone();
            if metrics.membership_config.voter_ids().any(|id| id != self.volume.member_id) {
                self.has_rivals.store(true, Ordering::Release);
            }
            let standing = match metrics.current_leader {
                _ if metrics.state.is_leader() => Standing::Leading(Reign(metrics.vote)),
                Some(leader) if leader != self.volume.member_id => Standing::Following,
                _ => Standing::Leaderless,
            };
            if Some(standing) != known {
                return Ok(standing);
            }
            if watched.changed().await.is_err() {
                return Err(self.failure().await);
            }
        }
    }

    /// Waits until Raft has stopped, and says why.
    pub async fn failure(&self) -> Error {
        let mut watched = self.raft.server_metrics();
        while watched.changed().await.is_ok() {}
        match self.raft.metrics().borrow_watched().running_state.clone() {
            Err(fatal) => Error::journal(fatal),
            Ok(()) => Error::journal("its task ended"),
        }
    }

    /// A client of the leader, if that is another member.
    pub fn leader(&self) -> Option<PeerServiceClient<Channel>> {
        let metrics = self.raft.server_metrics().borrow_watched().clone();
        let leader = metrics.current_leader.filter(|&id| id != self.volume.member_id)?;
        self.network.client(metrics.membership_config.get_node(&leader)?)
    }

    /// Whether the group has agreed on that, and on the end of any member that this one replaces.
    pub fn is_voter(&self) -> bool {
        let members =
            self.raft.server_metrics().borrow_watched().committed_membership_config.clone();
        matches!(&members.get_joint_config()[..], [voters] if voters.contains(&self.volume.member_id))
    }

    pub fn applied_index(&self) -> u64 {
        self.raft.metrics().borrow_watched().last_applied.map_or(0, |id| id.index)
    }

    pub fn checkpoint_age(&self) -> Option<Duration> {
        self.volume.checkpoints.age()
    }

    /// Returns once a checkpoint holds all that has been applied.
    pub async fn checkpoint(&self) -> Result<(), Error> {
        let applied = self.raft.metrics().borrow_watched().last_applied;
        while self.raft.metrics().borrow_watched().snapshot < applied {
            // Raft ignores the trigger while an earlier checkpoint is being written.
            self.raft.trigger().snapshot().await.map_err(Error::journal)?;
            let waiting = self.raft.wait(Some(Duration::from_millis(500)));
            let _ = waiting.metrics(|metrics| metrics.snapshot >= applied, "a checkpoint").await;
        }
        Ok(())
    }

    /// Takes a checkpoint whenever enough changes or enough time have gone by.
    pub async fn keep_checkpoints(&self) -> Error {
        loop {
            tokio::time::sleep(
                self.settings
                    .checkpoint_period
                    .clamp(Duration::from_millis(10), Duration::from_secs(1)),
            )
            .await;
            let unsaved = self.unsaved.load(Ordering::Relaxed);
            let is_old = || match self.checkpoint_age() {
                Some(age) => age >= self.settings.checkpoint_period,
                // With one, a member knows which file system it holds before it has heard of a leader.
                None => self.state.read().ledger.identity.is_some(),
            };
            if unsaved > 0
                && (unsaved >= self.settings.checkpoint_changes || is_old())
                && let Err(error) = self.checkpoint().await
            {
                return error;
            }
        }
    }

    /// Stops Raft, and gives up the volume so that it can be opened again.
    pub async fn close(&self) {
        if let Err(error) = self.raft.shutdown().await {
            tracing::warn!(%error, "the metadata log did not stop cleanly");
        }
        self.volume.log.close().await;
    }

    /// Empties the volume of a closed journal.
    pub fn set_volume_aside(&self) -> Result<(), Error> {
        Volume::set_aside(&self.settings.directory)
    }
}
