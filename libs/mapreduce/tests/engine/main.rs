//! Whole jobs on local files, through the public interface.
#![allow(clippy::unwrap_used)]

mod faults;
mod formats;
mod sdk;
mod shuffle;
mod workspace;
