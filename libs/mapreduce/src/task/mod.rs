//! One attempt at one task: what a worker is told, how it runs it, and what it answers.

pub(crate) mod control;
pub(crate) mod runner;
pub(crate) mod spec;
