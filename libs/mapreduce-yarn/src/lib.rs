//! Runs the MapReduce engine on YARN.
//!
//! One binary plays three parts. As the [`client`] it submits a program and follows it. As the
//! driver, the application's first container, it runs the program and gives its tasks to workers.
//! As a worker, one on each node, it runs task after task. [`main`] picks the part.

pub mod client;
mod container;
mod driver;
mod entry;
mod error;
mod protocol;
mod worker;

pub use entry::{Binary, main, run, run_as_container};
pub use error::Error;
