//! A finished job, whichever engine ran it.

use std::collections::BTreeMap;

use howdah_cluster_rpc::yarn::ApplicationReport;
use howdah_yarn_wire::proto::{Ending, TaskKind};

/// The ResourceManager's last report, and what the job's master left to go with it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Job {
    pub report: ApplicationReport,
    pub details: Details,
}

/// What only a job's master knows. One that was lost has left none of it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Details {
    pub counters: Counters,
    /// In the order in which they ended.
    pub attempts: Vec<Attempt>,
    /// The file that this was read from, if Hadoop's tools can read it too.
    pub history_file: String,
    pub conf_file: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Attempt {
    pub kind: TaskKind,
    pub task: i32,
    pub number: i32,
    pub ending: Ending,
    pub host: String,
    pub start_time: i64,
    pub finish_time: i64,
    pub diagnostics: String,
    pub counters: Counters,
}

/// What programs call a counter or a group, and what people see.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    pub id: String,
    pub label: String,
}

/// Totals, by group and then by name.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Counters(pub BTreeMap<Name, BTreeMap<Name, i64>>);

impl Counters {
    pub fn add(&mut self, group: Name, name: Name, amount: i64) {
        let total = self.0.entry(group).or_default().entry(name).or_default();
        *total = total.saturating_add(amount);
    }

    pub fn merge(&mut self, other: &Self) {
        for (group, counters) in &other.0 {
            counters.iter().for_each(|(name, total)| self.add(group.clone(), name.clone(), *total));
        }
    }
}
