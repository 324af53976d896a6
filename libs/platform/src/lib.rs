//! The one layer that differs between operating systems and processors.
//!
//! Each function has a fast form where the system offers one, and a portable form elsewhere. Outside
//! tests, no other crate has `unsafe` code or a `cfg` for a target.

pub mod clock;
pub mod confinement;
pub mod disk;
pub mod interrupt;
pub mod memory;
pub mod net;
pub mod process;
pub mod session;
pub mod terminal;
