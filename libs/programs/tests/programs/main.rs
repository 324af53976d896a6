//! The built-in programs, run standalone. `e2e/` holds them against Hadoop's own.
#![allow(clippy::unwrap_used)]

mod distcp;
mod examples;
mod shell;
mod streaming;
