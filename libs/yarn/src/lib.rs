//! What YARN's daemons, masters and clients share.
//!
//! [`ApplicationId`] and [`ContainerId`] name things as Hadoop does. [`environment`] and
//! [`exit_status`] are a container's contract with its NodeManager.

pub mod environment;
pub mod exit_status;
mod ids;

pub use ids::{ApplicationId, ContainerId, InvalidId};
