//! The messages of Hadoop's YARN and job history protocols, which travel over Hadoop IPC.
//!
//! [`proto`] has them, `convert` turns them into Howdah's own types and back, and [`tokens`] makes
//! what Hadoop's masters prove themselves with.

mod convert;
mod states;
pub mod tokens;

use howdah_hadoop_wire::RemoteError;
use howdah_hadoop_wire::ipc::{Call, Reply, Request};

pub use self::states::STATES;

/// Generated from `proto/`. Each request is a [`Call`].
#[allow(missing_docs, clippy::all)]
pub mod proto {
    include!(concat!(env!("OUT_DIR"), "/hadoop.yarn.rs"));
}

/// The exception classes that YARN's clients act on.
pub mod exception {
    /// Any refusal that has no class of its own.
    pub const YARN: &str = "org.apache.hadoop.yarn.exceptions.YarnException";
    /// Sends a job client to the history server.
    pub const APPLICATION_NOT_FOUND: &str =
        "org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException";
    /// Makes a master exit.
    pub const ATTEMPT_NOT_FOUND: &str =
        "org.apache.hadoop.yarn.exceptions.ApplicationAttemptNotFoundException";
    /// Makes a master register again, and repeat its asks.
    pub const NOT_REGISTERED: &str =
        "org.apache.hadoop.yarn.exceptions.ApplicationMasterNotRegisteredException";
    /// The container has ended, or never was.
    pub const CONTAINER_NOT_FOUND: &str =
        "org.apache.hadoop.yarn.exceptions.ContainerNotFoundException";
    /// The request is larger than any node.
    pub const INVALID_RESOURCE: &str =
        "org.apache.hadoop.yarn.exceptions.InvalidResourceRequestException";
}

/// Encodes the answer to the call `C`.
pub fn reply<C: Call>(_: &C, response: C::Response) -> Result<Reply, RemoteError> {
    Ok(Reply::new(&response))
}

/// The argument, if `request` is a call of `C`.
pub fn argument<C: Call>(request: &Request) -> Result<Option<C>, RemoteError> {
    request.is::<C>().then(|| request.decode()).transpose()
}
