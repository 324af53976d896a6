//! What masters ask of the scheduler. Every call names its attempt, and a stale one has no effect.

use howdah_cluster_rpc::yarn::Progress;
use howdah_yarn::{ApplicationId, AttemptId, ContainerId, exit_status, launch};

use super::application::{Application, Master, OpenAsk};
use super::{Ask, Command, Effect, Event, Scheduler, Verdict};
use crate::error::Refusal;

const MAX_ASKS: usize = 100_000;

/// Where a master serves its own clients, if anywhere.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Endpoint {
    pub host: String,
    pub port: u16,
    pub tracking_url: String,
}

impl Scheduler {
    fn running(&mut self, attempt: AttemptId) -> Option<&mut Application> {
        self.applications.get_mut(&attempt.application).filter(|a| a.is_running(attempt.number))
    }

    /// Whether this is the attempt of a master that has been launched and not dismissed. One that
    /// has reported its result stays so, to learn that the result is stored.
    pub fn is_current(&self, attempt: AttemptId) -> bool {
        self.applications.get(&attempt.application).is_some_and(|application| {
            application.record.attempt == attempt.number
                && application.attempt.master != Master::Waiting
                && application.record.outcome.as_ref().is_none_or(|outcome| outcome.by_master)
        })
    }

    /// Attaches a master, whose earlier asks are dropped.
    pub fn attach_master(&mut self, attempt: AttemptId, endpoint: Endpoint) -> Result<(), Refusal> {
        let (id, is_current) = (attempt.application, self.is_current(attempt));
        let application = self.applications.get_mut(&id).filter(|_| is_current);
        let application = application.ok_or(Refusal::AttemptOver(id))?;
        application.attempt.attached = true;
        application.attempt.endpoint = Some(endpoint);
        application.attempt.asks.clear();
        let mut events = std::mem::take(&mut application.attempt.backlog);
        events.extend(application.result().map(|_| Event::Finished));
        self.effects.extend(events.into_iter().map(|event| Effect::ToMaster(id, event)));
        self.effects.push(Effect::Changed(id));
        Ok(())
    }

    /// The master's stream has ended. Its containers run on, and it gets no more.
    pub fn detach_master(&mut self, attempt: AttemptId) {
        if let Some(application) = self.running(attempt) {
            application.attempt.attached = false;
            application.attempt.asks.clear();
        }
    }

    /// Records an ask, or changes the count of the one that has this id.
    pub fn ask(&mut self, attempt: AttemptId, id: u64, ask: Ask) {
        self.placement_due = true;
        let Some(application) = self.running(attempt) else { return };
        let asks = &mut application.attempt.asks;
        if let Some(open) = asks.get_mut(&id) {
            open.ask.count = ask.count;
            return;
        }
        let reason = match ask.launch.as_deref().map(launch::check) {
            Some(Err(invalid)) => invalid.to_string(),
            _ if ask.resource.memory_mb == 0 => "a container needs some memory".into(),
            _ if asks.len() >= MAX_ASKS => format!("a master may make {MAX_ASKS} asks"),
            _ => {
                asks.insert(id, OpenAsk { ask, granted: 0 });
                return;
            }
        };
        self.tell_master(attempt.application, Event::Refused { ask: id, reason });
    }

    /// Like [`Scheduler::ask`], but as Hadoop's masters count: `ask.count` more from now on.
    pub fn ask_for_more(&mut self, attempt: AttemptId, id: u64, mut ask: Ask) {
        if let Some(open) = self.running(attempt).and_then(|a| a.attempt.asks.get_mut(&id)) {
            ask.count = ask.count.saturating_add(open.granted);
            open.ask.preferred_hosts = std::mem::take(&mut ask.preferred_hosts);
        }
        self.ask(attempt, id, ask);
    }

    /// Changes the hosts on which the attempt wants no containers.
    pub fn avoid_hosts(&mut self, attempt: AttemptId, added: Vec<String>, removed: &[String]) {
        self.placement_due |= !removed.is_empty();
        if let Some(application) = self.running(attempt) {
            application.attempt.avoided_hosts.extend(added);
            application.attempt.avoided_hosts.retain(|host| !removed.contains(host));
        }
    }

    /// Stops one of the attempt's containers.
    pub fn release(&mut self, attempt: AttemptId, container: ContainerId) {
        if container.attempt_id() == attempt && !container.is_master() {
            self.stop_container(container, exit_status::RELEASED);
        }
    }

    /// Replaces what the master has said of its work.
    pub fn report_progress(&mut self, attempt: AttemptId, mut progress: Progress) {
        progress.fraction = if progress.fraction > 0.0 { progress.fraction.min(1.0) } else { 0.0 };
        if let Some(application) = self.running(attempt)
            && application.attempt.progress != progress
        {
            application.attempt.progress = progress;
            self.effects.push(Effect::Changed(attempt.application));
        }
    }

    /// Takes the master's word for the result.
    pub fn finish(&mut self, attempt: AttemptId, verdict: Verdict, diagnostics: String) {
        if self.running(attempt).is_some() {
            self.conclude(attempt.application, verdict, diagnostics, true);
        }
    }

    pub(super) fn tell_master(&mut self, id: ApplicationId, event: Event) {
        let Some(application) = self.applications.get_mut(&id) else { return };
        if application.attempt.attached {
            self.effects.push(Effect::ToMaster(id, event));
        } else if application.record.outcome.is_none() {
            application.attempt.backlog.push(event);
        }
    }

    /// Tells a container's node to stop it. Its slots stay taken until the node reports its end.
    pub(super) fn stop_container(&mut self, id: ContainerId, exit_status: i32) {
        let application = self.applications.get_mut(&id.application);
        if let Some(container) = application.and_then(|a| a.containers.get_mut(&id))
            && container.stopping.is_none()
        {
            container.stopping = Some(exit_status);
            let stop = Command::Stop { id, exit_status };
            self.effects.push(Effect::ToNode(container.node.clone(), stop));
        }
    }
}
