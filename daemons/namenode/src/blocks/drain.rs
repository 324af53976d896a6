//! Counts what keeps each leaving DataNode from going, and says why if it cannot finish.
//!
//! The copies themselves are ordered as any others. The last count is taken afresh from the replicas on
//! DataNodes that are up, so that nothing is removed on the word of one that has since gone away.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use howdah_namespace::{BlockState, Namespace};

use super::BlockManager;
use super::health::Health;
use super::nodes::{Leaving, Liveness, NodeIndex};
use super::tally::{Cause, Remainder, Tallies, Tally};
use super::writers::file_of;

/// How old the count in reports may get when the operator does not ask.
const COUNT_EVERY: Duration = Duration::from_secs(5);
/// Writers get this part of their patience to finish their blocks before they are moved.
const GRACE_DIVISOR: u32 = 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Departure {
    pub name: String,
    pub is_drained: bool,
    pub blocks_left: u64,
    pub obstacle: Option<String>,
}

impl BlockManager {
    pub(super) fn follow_departures(&mut self, namespace: &Namespace, now: Instant) {
        self.advance_slow_count(namespace);
        if self.departures_counted_at.is_none_or(|time| now.duration_since(time) >= COUNT_EVERY) {
            self.count_departures(namespace, now);
        }
    }

    /// One for each name that is leaving. It also tells their writers to move.
    pub fn count_departures(&mut self, namespace: &Namespace, now: Instant) -> Vec<Departure> {
        self.departures_counted_at = Some(now);
        if self.nodes.layout().leaving.is_empty() {
            return Vec::new();
        }
        for index in self.nodes.indexes() {
            if let Some(leaving) = &mut self.nodes[index].leaving {
                leaving.first_counted.get_or_insert(now);
            }
        }
        let remainder = self.remainder();
        let mut tallies = self.tallies(namespace, &remainder);
        self.count_damaged(namespace, &mut tallies);
        self.count_open(namespace, &remainder, &mut tallies, now);

        let mut by_name = BTreeMap::<&str, Vec<NodeIndex>>::new();
        for &node in tallies.keys() {
            by_name.entry(&self.nodes[node].registration.instance_name).or_default().push(node);
        }
        let describe = |name: &String| {
            let nodes = by_name.get(name.as_str()).map_or(&[][..], Vec::as_slice);
            // A pod that has had several volumes is the one that it had last.
            let latest = nodes.iter().max_by_key(|&&node| self.nodes[node].attached_at);
            let (blocks_left, obstacle) = match latest
                .map(|node| (node, self.nodes[*node].liveness))
            {
                None | Some((_, Liveness::Dead)) => {
                    self.count_for_absent(namespace, &remainder, now)
                }
                // It may have finished a block that only the NameNode before this one heard of.
                Some((node, Liveness::Away)) if tallies[node].blocks_left == 0 => {
                    self.count_for_absent(namespace, &remainder, now)
                }
                Some((node, Liveness::Reporting)) => {
                    (tallies[node].blocks_left, Some("it has yet to list its blocks".to_owned()))
                }
                Some((node, _)) => {
                    let tally = &tallies[node];
                    (tally.blocks_left, self.explain(namespace, &remainder, tally, now))
                }
            };
            let is_drained = blocks_left == 0 && obstacle.is_none();
            (nodes.to_vec(), Departure { name: name.clone(), is_drained, blocks_left, obstacle })
        };
        let described: Vec<_> = self.nodes.layout().leaving.iter().map(describe).collect();
        let note = |(nodes, departure): (Vec<NodeIndex>, Departure)| {
            let Departure { blocks_left, is_drained, .. } = departure;
            for node in nodes {
                let leaving = &mut self.nodes[node].leaving;
                *leaving = leaving.map(|before| Leaving { blocks_left, is_drained, ..before });
            }
            departure
        };
        described.into_iter().map(note).collect()
    }

    /// Most of a damaged replica is good, and it may be all that is left.
    fn count_damaged(&self, namespace: &Namespace, tallies: &mut Tallies) {
        for info in self.others.keys().filter_map(|&id| namespace.block(id)) {
            let located = self.locate(info);
            if info.state == BlockState::Complete
                && located.corrupt
                && self.lasting(&located.holders) == 0
            {
                for node in located.holders {
                    let cause = Some(Cause::Damaged);
                    tallies.entry(node).and_modify(|tally| tally.add(info.block.id, cause));
                }
            }
        }
    }

    fn count_open(
        &mut self,
        namespace: &Namespace,
        remainder: &Remainder,
        tallies: &mut Tallies,
        now: Instant,
    ) {
        let (patience, mut to_release) = (self.policy.writer_patience, Vec::new());
        let waited = |node: NodeIndex| {
            let since = self.nodes[node].leaving.and_then(|leaving| leaving.first_counted);
            now.duration_since(since.unwrap_or(now))
        };
        for open in self.open_blocks(namespace) {
            let (id, needed) = (open.info.block.id, remainder.needs(open.info));
            let cause = if needed > remainder.count { Cause::TooFew } else { Cause::Open };
            let is_safe = cause == Cause::Open && self.lasting(&open.sound) > 0;
            let leaving = || open.members.iter().copied().filter(|&it| self.nodes[it].is_leaving());
            for node in leaving().filter(|&node| !(is_safe && waited(node) >= patience)) {
                tallies.entry(node).and_modify(|tally| tally.add(id, Some(cause)));
            }
            // One at a time, and only from a pipeline that is whole, so that the writer loses nothing.
            if open.can_move() && open.sound == open.members && needed <= remainder.serving.len() {
                let node = leaving().find(|&node| waited(node) >= patience / GRACE_DIVISOR);
                to_release.extend(node.map(|node| (id, node)));
            }
        }
        self.release_writers(to_release, now);
    }

    /// Nobody knows what a DataNode has that is down or has not been heard from. It may go once no
    /// block would be the better for it.
    fn count_for_absent(
        &self,
        namespace: &Namespace,
        remainder: &Remainder,
        now: Instant,
    ) -> (u64, Option<String>) {
        let short = [Health::LastCopy, Health::Short]
            .into_iter()
            .flat_map(|health| self.locations.with_health(health, 0))
            .filter_map(|index| namespace.block_at(index))
            .filter(|&info| self.good(info).len() < remainder.needs(info).min(remainder.count));
        let (missing, short) = (self.census(namespace).missing, short.count() as u64);
        let obstacle = match missing {
            0 if self.is_settling(now) => Some(SETTLING.to_owned()),
            0 => None,
            _ => Some(format!(
                "it is down, and may hold some of the {missing} blocks that are missing. Bring it \
                 back, or give their files up with \"hdfs fsck / -delete\""
            )),
        };
        (missing + short, obstacle)
    }

    fn explain(
        &self,
        namespace: &Namespace,
        remainder: &Remainder,
        tally: &Tally,
        now: Instant,
    ) -> Option<String> {
        let Some((cause, &(blocks, example))) = tally.stuck.first_key_value() else {
            return (tally.blocks_left > 0 && self.is_settling(now)).then(|| SETTLING.to_owned());
        };
        let some = format!("{blocks} blocks, such as one of {},", file_of(namespace, example));
        let away = self.nodes.staying().find(|(_, node)| !node.is_serving());
        Some(match (cause, away) {
            (Cause::TooFew, _) => format!(
                "too few DataNodes would remain: {some} need {} replicas, and {} DataNodes stay. \
                 Keep more DataNodes, or lower the cluster's or the files' replication",
                namespace.block(example).map_or(0, |info| remainder.needs(info)),
                remainder.count
            ),
            (Cause::Damaged, _) => format!(
                "{some} have no replica but a damaged one here. Save what is left of their files \
                 with \"hdfs fsck / -move -delete\""
            ),
            (Cause::NoSource, _) => {
                format!("{some} are only on DataNodes that are down. Bring this one back")
            }
            (Cause::NoTarget, Some((_, node))) => {
                format!("{some} wait for {}, which is down", node.registration.instance_name)
            }
            (Cause::NoTarget, None) => {
                format!("{some} fit on no DataNode that stays. Delete files, or add storage")
            }
            (Cause::Open, _) => format!(
                "{some} are being written. They move once their writers let go or their leases end"
            ),
        })
    }
}

const SETTLING: &str = "the NameNode has just started, and is waiting to hear from every DataNode";
