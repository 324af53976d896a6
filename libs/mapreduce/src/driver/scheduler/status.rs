//! Sums a job's tasks up for its user.

use std::collections::BTreeMap;

use super::Scheduler;
use crate::{JobState, JobStatus, PhaseStatus, TaskKind, TaskProgress};

impl Scheduler {
    pub fn status(&mut self, name: &str, state: JobState) -> JobStatus {
        let mut counters = self.counters.clone();
        let [maps, reduces] = [TaskKind::Map, TaskKind::Reduce].map(|kind| {
            let phase = &self.phases[kind as usize];
            // Of a task's attempts, the one that is furthest on speaks for it.
            let mut leaders = BTreeMap::<u32, &TaskProgress>::new();
            for (id, running) in self.running.iter().filter(|(id, _)| id.task.kind == kind) {
                let leader = leaders.entry(id.task.index).or_insert(&running.progress);
                if running.progress.fraction > leader.fraction {
                    *leader = &running.progress;
                }
            }
            counters.merge(&phase.counters);
            for (&index, progress) in &leaders {
                if phase.tasks[index as usize].winner.is_none() {
                    counters.merge(&progress.counters);
                }
            }
            let total = phase.tasks.len() as u32;
            let completed =
                if state == JobState::Succeeded { total } else { phase.completed as u32 };
            let done = completed as f32
                + leaders.values().map(|progress| progress.fraction.min(0.99)).sum::<f32>();
            let progress = if total == 0 {
                (state == JobState::Succeeded).into()
            } else {
                done / total as f32
            };
            PhaseStatus { total, completed, running: leaders.len() as u32, progress }
        });
        let tasks = std::mem::take(&mut self.history);
        JobStatus { number: self.job, name: name.into(), state, maps, reduces, counters, tasks }
    }
}
