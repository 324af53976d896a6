//! How a container is divided among tasks.

use howdah_config::{ConfigError, Configuration, keys::submission as keys};

/// A worker's capacity.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Slots {
    /// How many tasks run at once.
    pub count: usize,
    /// Each one's memory in bytes, of which the engine leaves a part to the program.
    pub memory: usize,
}

impl Slots {
    /// The memory that the job wants for one task. Maps and reduces share workers.
    pub fn least_memory_mb(conf: &Configuration) -> Result<u64, ConfigError> {
        Ok(conf.get(keys::MAP_MEMORY_MB)?.max(conf.get(keys::REDUCE_MEMORY_MB)?).max(1))
    }

    /// A task for each core, as far as the memory goes.
    pub fn within(memory_mb: u64, vcores: u32, least_memory_mb: u64) -> Self {
        let count = (memory_mb / least_memory_mb).min(vcores.into()).max(1);
        Self { count: count as usize, memory: ((memory_mb << 20) / count) as usize }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scarcer_of_cores_and_memory_decides() {
        assert_eq!(Slots::within(4096, 2, 256).count, 2);
        let slots = Slots::within(1000, 8, 500);
        assert_eq!(slots, Slots { count: 2, memory: 500 << 20 });
    }
}
