//! The ResourceManager: schedules applications' containers.
