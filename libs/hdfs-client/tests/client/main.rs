//! The client against real daemons in this process, and against local files.
#![allow(clippy::unwrap_used)]

mod cluster;
mod contract;
mod faults;
mod streams;
