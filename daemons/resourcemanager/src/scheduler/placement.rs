//! Who gets the next container, and where.
//!
//! Masters are placed first and outside the task slots, so applications cannot deadlock on them.
//! Slots go to the queue that is furthest below its guarantee, and within it by priority and then
//! by age. Locality is a preference that nothing waits for, and nothing is preempted.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use howdah_cluster_rpc::yarn::LaunchSpec;
use howdah_yarn::{ApplicationId, ContainerId, Resource};

use super::application::{Application, Container, Master, OpenAsk};
use super::node::Node;
use super::{Command, Effect, Event, Grant, NodeKey, Queue, Scheduler};
use crate::error::Refusal;

impl Scheduler {
    pub(super) fn place(&mut self) {
        let mut order: Vec<_> = self.unfinished_applications().map(|a| &a.record).collect();
        order.sort_by_key(|record| (Reverse(record.request.priority), record.id));
        let mut hungry: Vec<_> = order.into_iter().map(|record| record.id).collect();
        for &id in &hungry {
            self.place_master(id);
            self.refuse_what_cannot_fit(id);
        }
        // After a restart, a master may be back before its token is.
        let wants_more = |a: &Application| a.attempt.asks.values().any(OpenAsk::wants_more);
        hungry.retain(|id| self.applications.get(id).is_some_and(|a| a.has_token && wants_more(a)));
        // Slots only get scarcer in this loop, so an application that got none is done.
        while let Some(next) = self.most_deserving(&hungry) {
            if !self.grant_one(hungry[next]) {
                hungry.remove(next);
            }
        }
    }

    pub(super) fn unfinished_applications(&self) -> impl Iterator<Item = &Application> {
        self.unfinished.iter().filter_map(|id| self.applications.get(id))
    }

    /// The attached nodes of one run, or the standing ones.
    pub(super) fn pool<'a>(
        &'a self,
        pool: &'a Option<String>,
    ) -> impl Iterator<Item = (&'a NodeKey, &'a Node)> {
        let first = NodeKey { pool: pool.clone(), name: String::new() };
        let members = self.nodes.range(first..).take_while(move |(key, _)| key.pool == *pool);
        members.filter(|(_, node)| node.attached)
    }

    pub(super) fn standing_capacity(&self) -> Resource {
        self.pool(&None).map(|(_, node)| node.capacity).sum()
    }

    /// The largest container that `pool` can run, counting nodes that may yet come back.
    pub fn largest_container(&self, pool: &Option<String>) -> Resource {
        let members = self.nodes.iter().filter(|(key, _)| key.pool == *pool);
        let sizes = members.map(|(_, node)| node.capacity);
        sizes.reduce(Resource::at_least).unwrap_or(self.policy.max_allocation)
    }

    pub(super) fn queue_named(&self, name: &str) -> Result<&Queue, Refusal> {
        let queues = &self.policy.queues;
        let short = name.strip_prefix("root.").unwrap_or(name);
        // Hadoop's clients say `default` when their user has said nothing.
        let fallback = || queues.first().filter(|_| ["", "default"].contains(&short));
        queues.iter().find(|queue| queue.name == short).or_else(fallback).ok_or_else(|| {
            let known = queues.iter().map(|queue| queue.name.as_str()).collect::<Vec<_>>();
            Refusal::UnknownQueue { name: name.to_owned(), known: known.join(", ") }
        })
    }

    pub(super) fn members<'a>(&'a self, queue: &'a Queue) -> impl Iterator<Item = &'a Application> {
        let standing = self.unfinished_applications().filter(|a| a.record.pool.is_none());
        standing.filter(|application| application.record.request.queue == queue.name)
    }

    pub(super) fn queue_use(&self, queue: &Queue) -> Resource {
        self.members(queue).map(|application| application.used).sum()
    }

    /// The application's queue and its use. A queue that has left the settings limits nothing.
    fn queue_of(&self, application: &Application) -> Option<(&Queue, Resource)> {
        let record = &application.record;
        let queue =
            self.queue_named(&record.request.queue).ok().filter(|_| record.pool.is_none())?;
        Some((queue, self.queue_use(queue)))
    }

    /// How much more the application could be given now.
    pub fn headroom(&self, id: ApplicationId) -> Resource {
        let Some(application) = self.applications.get(&id) else { return Resource::default() };
        let free: Resource = self.pool(&application.record.pool).map(|(_, n)| n.free()).sum();
        match self.queue_of(application) {
            Some((queue, used)) => free.capped_at(queue.headroom(used, self.standing_capacity())),
            None => free,
        }
    }

    fn place_master(&mut self, id: ApplicationId) {
        let Some(application) = self.applications.get(&id).filter(|a| a.awaits_master()) else {
            return;
        };
        let record = &application.record;
        // A parent that waits for its child holds a place, so the child must not need one.
        let has_room = |node: &Node| node.masters < node.max_masters || record.parent.is_some();
        let candidates = self.pool(&record.pool).filter(|(_, node)| has_room(node));
        let Some((key, _)) = candidates.min_by_key(|(_, node)| (node.masters, node.used.vcores))
        else {
            return;
        };
        let master = ContainerId::new(id, record.attempt, self.epoch, 1);
        let resource = record.request.master_resource.into();
        let container = Container { node: key.clone(), resource, ask: 0, stopping: None };
        self.launch(master, container, record.request.master.clone().map(Arc::new));
        if let Some(application) = self.applications.get_mut(&id) {
            application.attempt.master = Master::Launched(master);
            if application.record.start_time == 0 {
                application.record.start_time = self.now;
            }
        }
    }

    fn refuse_what_cannot_fit(&mut self, id: ApplicationId) {
        let Some(application) = self.applications.get(&id) else { return };
        let pool = &application.record.pool;
        let members = || self.nodes.iter().filter(|(key, _)| key.pool == *pool);
        // With no node, or while the larger ones may not be back yet, nothing is known.
        let restarted = self.recovering && id.cluster_timestamp < self.start_time;
        if restarted || members().next().is_none() {
            return;
        }
        let fits = |wanted: Resource| members().any(|(_, node)| wanted.fits_in(node.capacity));
        let asks = application.attempt.asks.iter().filter(|(_, open)| open.wants_more());
        let sizes = asks.map(|(ask, open)| (*ask, open.ask.resource));
        for (ask, wanted) in sizes.filter(|(_, wanted)| !fits(*wanted)).collect::<Vec<_>>() {
            let Some(application) = self.applications.get_mut(&id) else { return };
            application.attempt.asks.remove(&ask);
            let pool = application.record.pool.clone();
            let reason = Refusal::TooLarge { wanted, largest: self.largest_container(&pool) };
            self.tell_master(id, Event::Refused { ask, reason: reason.to_string() });
        }
    }

    /// The index of the first of `hungry` in the queue with the least load.
    fn most_deserving(&self, hungry: &[ApplicationId]) -> Option<usize> {
        let total = self.standing_capacity();
        let mut seen = BTreeSet::new();
        let applications = hungry.iter().map(|id| &self.applications[id]).enumerate();
        let heads = applications.filter(|(_, a)| seen.insert(&a.record.request.queue));
        let load = |a| self.queue_of(a).map_or(0.0, |(queue, used)| queue.load(used, total));
        let loads = heads.map(|(index, application)| (index, load(application)));
        loads.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    }

    fn grant_one(&mut self, id: ApplicationId) -> bool {
        let application = &self.applications[&id];
        let mut asks: Vec<_> =
            application.attempt.asks.iter().filter(|(_, open)| open.wants_more()).collect();
        asks.sort_by_key(|(_, open)| open.ask.priority);
        let found =
            asks.into_iter().find_map(|(ask, open)| self.find_room(application, *ask, open));
        let Some((container, application)) = found.zip(self.applications.get_mut(&id)) else {
            return false;
        };
        let attempt = &mut application.attempt;
        let Some(open) = attempt.asks.get_mut(&container.ask) else { return false };
        open.granted += 1;
        attempt.last_sequence += 1;
        let grant = Grant {
            id: ContainerId::new(id, application.record.attempt, self.epoch, attempt.last_sequence),
            node: self.nodes[&container.node].address.clone(),
            resource: container.resource,
            ask: container.ask,
        };
        let launch = open.ask.launch.clone();
        self.launch(grant.id, container, launch);
        self.tell_master(id, Event::Granted(grant));
        true
    }

    fn find_room(&self, application: &Application, id: u64, open: &OpenAsk) -> Option<Container> {
        let ask = &open.ask;
        let mine = application.containers.iter().filter(|(container, held)| {
            held.ask == id && container.attempt == application.record.attempt
        });
        let taken: BTreeSet<_> = match ask.one_per_node {
            Some(_) => mine.map(|(_, held)| &held.node).collect(),
            None => BTreeSet::new(),
        };
        let candidates = self.pool(&application.record.pool).filter(|(key, node)| {
            ask.resource.fits_in(node.free())
                && !taken.contains(key)
                && !application.attempt.avoided_hosts.contains(&node.address.host)
        });
        let (key, node) = candidates.min_by_key(|(_, node)| {
            let rank = ask.preferred_hosts.iter().position(|host| node.is_at(host));
            (rank.unwrap_or(usize::MAX), Reverse((node.free().vcores, node.free().memory_mb)))
        })?;
        let allowed = match self.queue_of(application) {
            Some((queue, used)) => {
                let room = queue.headroom(used, self.standing_capacity());
                // An idle queue gets one container even above its limit, or it would wait for ever.
                if used == Resource::default() { room.at_least(ask.resource) } else { room }
            }
            None => Resource::UNLIMITED,
        };
        let wanted = ask.one_per_node.map_or(ask.resource, |most| most.at_least(ask.resource));
        let resource = wanted.capped_at(node.free()).capped_at(allowed);
        let container = Container { node: key.clone(), resource, ask: id, stopping: None };
        ask.resource.fits_in(resource).then_some(container)
    }

    fn launch(&mut self, id: ContainerId, container: Container, launch: Option<Arc<LaunchSpec>>) {
        let (key, resource) = (container.node.clone(), container.resource);
        let application = self.applications.get_mut(&id.application);
        let Some((application, node)) = application.zip(self.nodes.get_mut(&key)) else { return };
        if node.applications.insert(id.application) {
            application.nodes.insert(key.clone());
            self.effects
                .push(Effect::ToNode(key.clone(), Command::StartApplication(id.application)));
        }
        self.effects.push(Effect::ToNode(key, Command::Launch { id, resource, launch }));
        self.occupy(id, container);
    }
}
