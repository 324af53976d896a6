//! What YARN's daemons, masters and clients share.
//!
//! [`ApplicationId`] and [`ContainerId`] name things as Hadoop does, and [`Resource`] sizes them.
//! [`launch`], [`environment`] and [`exit_status`] are a container's contract with its NodeManager.
//! [`logs`] and [`history`] are what remains afterwards.

mod completion;
mod detached;
pub mod environment;
pub mod exit_status;
pub mod history;
mod ids;
pub mod launch;
pub mod logs;
pub mod node_state;
mod resource;
mod stderr_tail;

pub use completion::Completion;
pub use detached::detached;
pub use ids::{ApplicationId, AttemptId, ContainerId, InvalidId};
pub use resource::Resource;
pub use stderr_tail::stderr_tail;
