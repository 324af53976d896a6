//! Queues, which divide the standing NodeManagers' slots. Task pods belong to their run alone.

use howdah_yarn::Resource;

/// A share of the cluster.
#[derive(Debug, Clone, PartialEq)]
pub struct Queue {
    pub name: String,
    /// The percentage of the slots that it is served first up to.
    pub capacity: f32,
    /// The percentage of the slots that it never exceeds.
    pub maximum_capacity: f32,
}

impl Queue {
    /// Its use as a multiple of its guarantee. The queue with the least goes first.
    pub(super) fn load(&self, used: Resource, total: Resource) -> f64 {
        let memory = used.memory_mb as f64 / total.memory_mb.max(1) as f64;
        let cores = f64::from(used.vcores) / f64::from(total.vcores.max(1));
        memory.max(cores) * 100.0 / f64::from(self.capacity).max(f64::EPSILON)
    }

    /// How much more it may take.
    pub(super) fn headroom(&self, used: Resource, total: Resource) -> Resource {
        let share = |amount: f64| (amount * f64::from(self.maximum_capacity) / 100.0).ceil();
        let (memory, cores) = (share(total.memory_mb as f64), share(total.vcores.into()));
        Resource::new(memory as u64, cores as u32) - used
    }
}
