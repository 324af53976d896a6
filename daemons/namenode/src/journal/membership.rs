//! How members come to be in the group.
//!
//! Every member keeps asking the leader for its place. That one request covers growing from one
//! voter to three, a member that lost its volume, and a SecondaryNameNode with a new address.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;
use std::time::Duration;

use howdah_cluster_rpc::hdfs::peer_service_client::PeerServiceClient;
use howdah_cluster_rpc::hdfs::{JoinRequest, JoinResponse};
use howdah_cluster_rpc::{Backoff, describe};
use openraft::ChangeMembers;
use openraft::async_runtime::watch::WatchReceiver;
use tonic::{Code, Status};

use super::{Journal, Member};
use crate::Error;

const ASK_EVERY: Duration = Duration::from_secs(2);
const ASK_TIMEOUT: Duration = Duration::from_secs(10);

impl Journal {
    /// Runs until the leader says that this member must start over with an empty volume.
    pub async fn stay_in_group(&self) -> Error {
        let (mut backoff, mut last_refusal) = (Backoff::default(), String::new());
        loop {
            // A leader has its place, and needs only to keep its name current.
            let mut admitted =
                self.raft.is_leader() && self.admit(self.join_request()).await.is_ok();
            for channel in self.network.other_voters(&self.member.name) {
                if admitted {
                    break;
                }
                let mut client = PeerServiceClient::new(channel.clone());
                let Ok(answer) =
                    tokio::time::timeout(ASK_TIMEOUT, client.join(self.join_request())).await
                else {
                    continue;
                };
                match answer {
                    Ok(answer) if answer.get_ref().start_over => return Error::Superseded,
                    Ok(_) => admitted = true,
                    Err(status)
                        if status.code() == Code::Unimplemented
                            && self.member.secondary_address.is_some() =>
                    {
                        self.offer_restore(channel.clone()).await;
                    }
                    Err(status)
                        if status.code() == Code::FailedPrecondition
                            && status.message() != last_refusal =>
                    {
                        tracing::error!("{}", describe(&status));
                        last_refusal = status.message().to_owned();
                    }
                    Err(_) => {}
                }
            }
            if admitted {
                backoff.reset();
                tokio::time::sleep(ASK_EVERY).await;
            } else {
                backoff.wait().await;
            }
        }
    }

    fn join_request(&self) -> JoinRequest {
        JoinRequest {
            member_id: self.volume.member_id,
            name: self.member.name.clone(),
            secondary_address: self.member.secondary_address.clone(),
            block_pool_id: self
                .state
                .read()
                .ledger
                .identity
                .as_ref()
                .map(|identity| identity.block_pool_id.clone()),
            has_log: !self.volume.is_empty(),
        }
    }

    /// The leader's side. Each call takes the member as far as it can go without waiting for it.
    pub(super) async fn admit(&self, request: JoinRequest) -> Result<JoinResponse, Status> {
        let _admitting = self.admitting.lock().await;
        self.catch_up().await.map_err(unavailable)?;
        let Some(own) = self.state.read().ledger.identity.clone() else {
            return Err(Status::unavailable("the file system is being formatted"));
        };
        if let Some(theirs) = request.block_pool_id.filter(|theirs| *theirs != own.block_pool_id) {
            return Err(Status::failed_precondition(format!(
                "this volume holds the file system {theirs}, and the NameNode serves {}: it is left untouched. \
                 Restore the NameNode from it, or remove it",
                own.block_pool_id
            )));
        }
        let (id, member) = (
            request.member_id,
            Member { name: request.name, secondary_address: request.secondary_address },
        );
        let metrics = self.raft.metrics().borrow_watched().clone();
        let members = &metrics.membership_config;
        if id != self.volume.member_id && member.name == self.member.name {
            return Err(Status::failed_precondition(format!(
                "the active NameNode is named {} too",
                member.name
            )));
        }
        match members.get_node(&id) {
            None if request.has_log => return Ok(JoinResponse { start_over: true }),
            Some(known) if *known == member => {}
            _ => {
                tracing::info!(name = member.name, "adding a member");
                self.change(ChangeMembers::SetNodes(BTreeMap::from([(id, member.clone())])))
                    .await?;
            }
        }
        let mut voters: BTreeSet<u64> = members.voter_ids().collect();
        let namesakes =
            members.nodes().filter(|(other, known)| **other != id && known.name == member.name);
        let (old_voters, old_learners): (BTreeSet<u64>, _) =
            namesakes.map(|(other, _)| *other).partition(|other| voters.contains(other));
        if !old_learners.is_empty() {
            self.change(ChangeMembers::RemoveNodes(old_learners)).await?;
        }
        let is_joint = members.get_joint_config().len() > 1;
        if member.secondary_address.is_none() && (!voters.contains(&id) || is_joint) {
            // A voter that is far behind would stall commits until it had caught up.
            let matched = metrics.replication.as_ref().and_then(|all| *all.get(&id)?);
            if matched.is_none_or(|matched| {
                matched.index + 1000 < metrics.last_log_index.unwrap_or_default()
            }) {
                return Err(Status::unavailable("the member is still catching up"));
            }
            tracing::info!(name = member.name, "making a member a voter");
            self.has_rivals.store(true, Ordering::Release);
            voters.retain(|voter| !old_voters.contains(voter));
            voters.insert(id);
            self.change(ChangeMembers::ReplaceAllVoters(voters)).await?;
        }
        Ok(JoinResponse { start_over: false })
    }

    async fn change(&self, change: ChangeMembers<u64, Member>) -> Result<(), Status> {
        self.raft.change_membership(change, false).await.map(drop).map_err(unavailable)
    }
}

pub(super) fn unavailable(cause: impl ToString) -> Status {
    Status::unavailable(cause.to_string())
}
