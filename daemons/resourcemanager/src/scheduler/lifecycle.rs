//! An application's life: submission, attempts, result, and retirement.

use howdah_cluster_rpc::yarn::SubmitRequest;
use howdah_yarn::{ApplicationId, Resource, exit_status, launch};

use super::application::{Application, Attempt, Master};
use super::{
    Command, Completion, Effect, Event, NodeKey, Outcome, Record, Scheduler, Timer, Verdict,
};
use crate::error::Refusal;

/// Lost masters are not the application's fault, but one that takes its node down must stop.
const MAX_LOST_MASTERS: u32 = 20;
const MAX_TEXT_BYTES: usize = 4096;
const MAX_DIAGNOSTICS_BYTES: usize = 64 << 10;

impl Scheduler {
    pub(super) fn recover(&mut self, mut records: Vec<Record>) {
        records.sort_by_key(|record| record.id);
        self.recovering = !records.is_empty();
        if self.recovering {
            self.effects.push(Effect::After(self.policy.node_expiry, Timer::RecoveryOver));
        }
        for record in records {
            let master = if record.outcome.is_some() { Master::Gone } else { Master::Unknown };
            self.insert(Application::new(record, master));
        }
    }

    pub(super) fn end_recovery(&mut self) {
        self.recovering = false;
        self.placement_due = true;
        for id in self.applications.keys().copied().collect::<Vec<_>>() {
            if self.applications.get(&id).is_some_and(|a| a.attempt.master == Master::Unknown) {
                self.end_attempt(
                    id,
                    false,
                    "its master was lost in a restart of the cluster".into(),
                );
            }
            self.retire_if_clean(id);
        }
    }

    fn insert(&mut self, application: Application) {
        let Record { id, request, outcome, .. } = &application.record;
        self.by_run.insert(request.run_id.clone(), *id);
        if outcome.is_none() {
            self.unfinished.insert(*id);
            self.effects.push(Effect::IssueToken(*id, request.user.clone()));
        } else {
            self.effects.push(Effect::Archive(*id));
        }
        self.applications.insert(*id, application);
    }

    /// An id that no application has had.
    pub fn new_application_id(&mut self) -> ApplicationId {
        self.last_sequence += 1;
        ApplicationId { cluster_timestamp: self.start_time, sequence: self.last_sequence }
    }

    /// Accepts an application of `request.user`, or finds the one that has its run id.
    /// Hadoop's clients bring an `id` from [`Scheduler::new_application_id`].
    pub fn submit(
        &mut self,
        id: Option<ApplicationId>,
        mut request: SubmitRequest,
        parent: Option<ApplicationId>,
    ) -> Result<ApplicationId, Refusal> {
        if let Some(known) = self.by_run.get(&request.run_id).and_then(|id| self.record(*id)) {
            let same = known.request.user == request.user
                && known.request.on_task_pods == request.on_task_pods;
            return if same { Ok(known.id) } else { Err(Refusal::RunTaken(request.run_id)) };
        }
        self.check(id, &request)?;
        request.queue = self.queue_named(&request.queue)?.name.clone();
        if request.max_attempts == 0 {
            request.max_attempts = self.policy.max_attempts;
        }
        let pool = match parent {
            Some(parent) => {
                let running = self.record(parent).filter(|record| record.outcome.is_none());
                running.ok_or(Refusal::AttemptOver(parent))?.pool.clone()
            }
            None => request.on_task_pods.then(|| request.run_id.clone()),
        };
        let id = id.unwrap_or_else(|| self.new_application_id());
        let record = Record {
            id,
            request,
            parent,
            pool,
            submit_time: self.now,
            start_time: 0,
            attempt: 1,
            failures: 0,
            outcome: None,
        };
        self.insert(Application::new(record, Master::Waiting));
        self.save(id);
        Ok(id)
    }

    fn check(&self, id: Option<ApplicationId>, request: &SubmitRequest) -> Result<(), Refusal> {
        let invalid = |text: String| Err(Refusal::Invalid(text));
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
        if !(1..=253).contains(&request.run_id.len()) || !request.run_id.bytes().all(allowed) {
            return invalid("a run id is 1 to 253 letters, digits, `.`, `_` and `-`".into());
        }
        let texts = request.tags.iter().chain([&request.name, &request.application_type]);
        if texts.map(|text| text.len() + 1).sum::<usize>() > MAX_TEXT_BYTES {
            return invalid(format!("name, type and tags are limited to {MAX_TEXT_BYTES} bytes"));
        }
        // An id from the future would later be given out again.
        let last =
            ApplicationId { cluster_timestamp: self.start_time, sequence: self.last_sequence };
        if let Some(id) = id.filter(|id| *id > last || self.applications.contains_key(id)) {
            return invalid(format!("{id} was not given out for this submission"));
        }
        launch::check(request.master.as_ref().ok_or(launch::InvalidLaunch::NoCommand)?)?;
        let wanted = Resource::from(request.master_resource);
        let largest = self.largest_container(&None).at_least(self.policy.max_allocation);
        if !wanted.fits_in(largest) {
            return Err(Refusal::TooLarge { wanted, largest });
        }
        if self.unfinished.len() >= self.policy.max_unfinished {
            return Err(Refusal::Full(self.policy.max_unfinished));
        }
        Ok(())
    }

    fn save(&mut self, id: ApplicationId) {
        if let Some(application) = self.applications.get_mut(&id) {
            application.unsaved += 1;
            self.effects.push(Effect::Save(Box::new(application.record.clone())));
        }
    }

    /// The application's oldest outstanding [`Effect::Save`] is durable.
    pub fn saved(&mut self, id: ApplicationId) {
        let Some(application) = self.applications.get_mut(&id) else { return };
        application.unsaved = application.unsaved.saturating_sub(1);
        self.placement_due = true;
        self.effects.push(Effect::Changed(id));
        if application.result().is_some() {
            self.announce_result(id);
        }
    }

    /// The answer to [`Effect::IssueToken`]. An error is final.
    pub fn token_issued(&mut self, id: ApplicationId, result: Result<(), String>) {
        match (result, self.applications.get_mut(&id)) {
            (Ok(()), Some(application)) if !application.retired => {
                application.has_token = true;
                self.placement_due = true;
            }
            // The revocation may have overtaken the issue.
            (Ok(()), _) => self.effects.push(Effect::RevokeToken(id)),
            (Err(cause), _) => self.fail(id, cause),
        }
    }

    /// Ends an application, unless it has ended.
    pub fn kill(&mut self, id: ApplicationId, diagnostics: String) {
        self.conclude(id, Verdict::Killed, diagnostics, false);
    }

    /// Fails an application without another attempt, unless it has ended.
    pub fn fail(&mut self, id: ApplicationId, diagnostics: String) {
        self.conclude(id, Verdict::Failed, diagnostics, false);
    }

    /// The current attempt's master has ended. `blameless` says that it outlived a ResourceManager.
    pub(super) fn master_ended(&mut self, completion: &Completion, blameless: bool) {
        let id = completion.id.application;
        let Some(application) = self.applications.get_mut(&id) else { return };
        application.attempt.master = Master::Gone;
        let lost = completion.exit_status == exit_status::ABORTED;
        let mut cause = format!("its master exited with status {}", completion.exit_status);
        for detail in [&completion.diagnostics, &completion.stderr_tail] {
            if !detail.is_empty() {
                cause = format!("{cause}\n{detail}");
            }
        }
        if !application.record.request.exit_status_decides || lost {
            self.end_attempt(id, !lost && !blameless, cause);
        } else if completion.exit_status == 0 {
            self.conclude(id, Verdict::Succeeded, String::new(), false);
        } else {
            self.fail(id, format!("The application failed: {cause}"));
        }
    }

    fn end_attempt(&mut self, id: ApplicationId, at_fault: bool, cause: String) {
        let Some(application) = self.applications.get_mut(&id) else { return };
        let record = &mut application.record;
        if record.outcome.is_some() {
            return;
        }
        record.failures += u32::from(at_fault);
        let cause = format!("Attempt {} ended: {cause}", record.attempt);
        if record.failures >= record.request.max_attempts
            || record.attempt - record.failures > MAX_LOST_MASTERS
        {
            return self.fail(id, cause);
        }
        record.attempt += 1;
        application.attempt = Attempt::new(Master::Waiting);
        application.last_failure = cause;
        self.effects.extend([Effect::DismissMaster(id), Effect::Changed(id)]);
        self.stop_work(id, exit_status::STOPPED);
        self.save(id);
    }

    /// Decides the result. Work stops at once, even while HDFS cannot store it.
    pub(super) fn conclude(
        &mut self,
        id: ApplicationId,
        verdict: Verdict,
        mut diagnostics: String,
        by_master: bool,
    ) {
        let Some(application) = self.applications.get_mut(&id) else { return };
        if application.record.outcome.is_some() {
            return;
        }
        diagnostics.truncate(diagnostics.floor_char_boundary(MAX_DIAGNOSTICS_BYTES));
        let mut progress = std::mem::take(&mut application.attempt.progress);
        if verdict == Verdict::Succeeded {
            progress.fraction = 1.0;
        }
        let outcome = Outcome { verdict, diagnostics, by_master, time: self.now, progress };
        application.record.outcome = Some(outcome);
        application.record.request.master = None;
        application.attempt.asks.clear();
        application.attempt.backlog.clear();
        if !by_master {
            application.attempt.attached = false;
            self.effects.push(Effect::DismissMaster(id));
        }
        self.stop_work(id, exit_status::APPLICATION_FINISHED);
        self.save(id);
    }

    /// Stops the application's containers, and the applications that they submitted.
    fn stop_work(&mut self, id: ApplicationId, exit_status: i32) {
        let Some(application) = self.applications.get(&id) else { return };
        let spared = application.spared_master();
        let containers = application.containers.keys().copied();
        for container in containers.filter(|id| Some(*id) != spared).collect::<Vec<_>>() {
            self.stop_container(container, exit_status);
        }
        let is_child = |child: &_| self.record(*child).is_some_and(|r| r.parent == Some(id));
        for child in self.unfinished.iter().copied().filter(is_child).collect::<Vec<_>>() {
            self.kill(child, format!("The master of {id}, which submitted it, has ended"));
        }
    }

    fn announce_result(&mut self, id: ApplicationId) {
        self.unfinished.remove(&id);
        self.tell_master(id, Event::Finished);
        self.effects.push(Effect::Archive(id));
        let Some(application) = self.applications.get(&id) else { return };
        let spare = application.spared_master();
        let finish =
            |key: &NodeKey| Effect::ToNode(key.clone(), Command::FinishApplication { id, spare });
        self.effects.extend(application.nodes.iter().map(finish));
        let pool = &application.record.pool;
        if self.pool_is_over(pool) {
            let pods = self.nodes.keys().filter(|key| key.pool == *pool);
            self.effects.extend(pods.map(|key| Effect::ToNode(key.clone(), Command::Exit)));
        }
        self.retire_if_clean(id);
    }

    /// Whether these are the task pods of a run that has its result.
    pub(super) fn pool_is_over(&self, pool: &Option<String>) -> bool {
        let owner = pool.as_ref().and_then(|run| self.applications.get(self.by_run.get(run)?));
        owner.is_some_and(|owner| owner.record.pool == *pool && owner.result().is_some())
    }

    /// Revokes a finished application's token once no node needs it to store logs.
    pub(super) fn retire_if_clean(&mut self, id: ApplicationId) {
        let Some(application) = self.applications.get_mut(&id) else { return };
        let unreported = self.recovering && id.cluster_timestamp < self.start_time;
        let busy = application.result().is_none() || !application.nodes.is_empty() || unreported;
        if busy || application.retired {
            return;
        }
        application.retired = true;
        self.effects.extend([Effect::RevokeToken(id), Effect::Changed(id)]);
        self.retired.push_back(id);
        if self.retired.len() > self.policy.max_finished
            && let Some(oldest) = self.retired.pop_front()
            && let Some(forgotten) = self.applications.remove(&oldest)
        {
            self.by_run.remove(&forgotten.record.request.run_id);
            self.effects.push(Effect::Forget(oldest));
        }
    }
}
