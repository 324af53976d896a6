//! Leader election, by a Lease.
//!
//! Clocks are never compared. A candidate takes the Lease once it has seen it stand still for
//! [`TERM`], and a leader pauses once it has failed to renew it for less than that.
//! `kube-lease-manager` goes by the holder's clock instead, so skew could give it two leaders.

use std::pin::pin;
use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::PostParams;
use kube::{Api, Client, ResourceExt};
use tokio::time::{Instant, sleep, timeout, timeout_at};

const TERM: Duration = Duration::from_secs(15);
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
const RENEW_INTERVAL: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// When a version of the Lease was first seen.
#[derive(Default)]
struct Sighting(Option<(Option<String>, Instant)>);

impl Sighting {
    fn may_take(&mut self, lease: &Lease, candidate: &str, now: Instant) -> bool {
        let version = lease.resource_version();
        self.0.take_if(|(seen, _)| *seen != version);
        let (_, since) = self.0.get_or_insert((version, now));
        holder(lease).is_none_or(|holder| holder == candidate) || now - *since >= TERM
    }
}

fn holder(lease: &Lease) -> Option<&str> {
    lease.spec.as_ref()?.holder_identity.as_deref().filter(|holder| !holder.is_empty())
}

/// One replica's part in the election.
pub struct Election {
    api: Api<Lease>,
    name: String,
    candidate: String,
    sighting: Sighting,
    /// When the last attempt that succeeded began.
    renewed: Instant,
    /// How often the Lease had changed hands by then.
    transitions: Option<i32>,
}

impl Election {
    /// The Lease is in the operator's own namespace.
    pub fn new(client: Client, name: &str, candidate: &str) -> Self {
        Self {
            api: Api::default_namespaced(client),
            name: name.to_owned(),
            candidate: candidate.to_owned(),
            sighting: Sighting::default(),
            renewed: Instant::now(),
            transitions: None,
        }
    }

    /// Returns as the leader. It calls `standing_by` whenever it finds that another one leads.
    pub async fn win(&mut self, standing_by: impl Fn()) {
        while !self.contend().await {
            standing_by();
            sleep(POLL_INTERVAL).await;
        }
    }

    /// Does `work` until another replica has led. While that is in doubt the work is only paused,
    /// so a replica that is slow to renew does not start from nothing each time.
    pub async fn lead(&mut self, work: impl Future) {
        let (mut work, won_at) = (pin!(work), self.transitions);
        loop {
            tokio::select! {
                biased;
                () = self.hold() => {}
                _ = &mut work => return,
            }
            if !self.contend().await || self.transitions != won_at {
                return;
            }
        }
    }

    /// Whether this replica holds the Lease, once the API server has said.
    async fn contend(&mut self) -> bool {
        loop {
            match timeout(RENEW_DEADLINE, self.claim()).await {
                Ok(Ok(is_held)) => return is_held,
                Ok(Err(error)) => tracing::warn!(%error, "cannot claim the Lease {}", self.name),
                Err(_) => tracing::warn!("the API server does not answer"),
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    /// Renews the Lease, and returns when it is lost or may be.
    async fn hold(&mut self) {
        loop {
            let deadline = self.renewed + RENEW_DEADLINE;
            let renewal = async {
                sleep(RENEW_INTERVAL).await;
                self.contend().await
            };
            if !timeout_at(deadline, renewal).await.unwrap_or(false) {
                return;
            }
        }
    }

    /// Lets another replica lead at once. If this fails, that takes a term.
    pub async fn resign(&self) {
        let resignation = async {
            let mut lease = self.api.get(&self.name).await?;
            if holder(&lease) == Some(self.candidate.as_str()) {
                lease.spec.get_or_insert_default().holder_identity = None;
                self.api.replace(&self.name, &PostParams::default(), &lease).await?;
            }
            Ok::<_, kube::Error>(())
        };
        let _ = timeout(RENEW_INTERVAL, resignation).await;
    }

    /// Takes or renews the Lease, unless another holds it. Of two that try at once, the API server
    /// refuses one.
    async fn claim(&mut self) -> kube::Result<bool> {
        let began = Instant::now();
        let found = self.api.get_opt(&self.name).await?;
        let exists = found.is_some();
        let mut lease = found.unwrap_or_default();
        if !self.sighting.may_take(&lease, &self.candidate, Instant::now()) {
            return Ok(false);
        }
        let (is_new, now) =
            (holder(&lease) != Some(self.candidate.as_str()), MicroTime(Timestamp::now()));
        lease.metadata.name = Some(self.name.clone());
        let spec = lease.spec.get_or_insert_default();
        if is_new {
            spec.holder_identity = Some(self.candidate.clone());
            spec.acquire_time = Some(now.clone());
            spec.lease_transitions =
                Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.lease_duration_seconds = TERM.as_secs().try_into().ok();
        spec.renew_time = Some(now);
        let transitions = spec.lease_transitions;
        if exists {
            self.api.replace(&self.name, &PostParams::default(), &lease).await?;
        } else {
            self.api.create(&PostParams::default(), &lease).await?;
        }
        (self.renewed, self.transitions) = (began, transitions);
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn lease(holder: &str, version: &str) -> Lease {
        let metadata = json!({"resourceVersion": version});
        serde_json::from_value(json!({"metadata": metadata, "spec": {"holderIdentity": holder}}))
            .unwrap()
    }

    #[test]
    fn a_lease_is_taken_from_another_only_after_it_stood_still_for_a_term() {
        let (mut sighting, start) = (Sighting::default(), Instant::now());
        assert!(!sighting.may_take(&lease("other", "1"), "me", start));
        assert!(!sighting.may_take(&lease("other", "2"), "me", start + TERM));
        assert!(!sighting.may_take(&lease("other", "2"), "me", start + TERM + RENEW_DEADLINE));
        assert!(sighting.may_take(&lease("other", "2"), "me", start + TERM * 2));
    }

    #[test]
    fn a_free_lease_and_ones_own_are_taken_at_once() {
        for lease in [Lease::default(), lease("", "1"), lease("me", "1")] {
            assert!(Sighting::default().may_take(&lease, "me", Instant::now()));
        }
    }
}
