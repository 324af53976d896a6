//! Hadoop IPC, version 9, with protobuf calls.
//!
//! A connection opens with a preamble, an optional SASL exchange and a context frame, and then
//! carries calls, whose answers may come in any order. [`serve`] is the asynchronous server and
//! [`Client`] the blocking client. Each request message is a [`Call`], which knows its method and
//! its answer.

mod client;
mod connection;
mod crowd;
mod digest;
mod frame;
mod handshake;
mod limits;
mod server;
mod waiting;

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

pub use client::{Client, Error, Login};
pub use handshake::{Authentication, Caller, TokenVerifier, Verified};
pub use limits::Limits;
use prost::Message;
pub use server::{Reply, Request, Service, serve, serve_within};

/// The names of the protocols, as requests carry them.
pub mod protocol {
    /// What clients ask of the NameNode.
    pub const NAME_NODE: &str = "org.apache.hadoop.hdfs.protocol.ClientProtocol";
    /// What clients ask of a DataNode's IPC port.
    pub const CLIENT_DATANODE: &str = "org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol";
    /// A master's state under high availability.
    pub const HA_SERVICE: &str = "org.apache.hadoop.ha.HAServiceProtocol";
    /// A user's groups.
    pub const USER_MAPPINGS: &str = "org.apache.hadoop.tools.GetUserMappingsProtocol";
}

/// A request message. The services in `proto/` generate the implementations.
pub trait Call: Message + Default {
    /// One of [`protocol`].
    const PROTOCOL: &'static str;
    /// The method's name.
    const METHOD: &'static str;
    /// The answer.
    type Response: Message + Default;
}

/// What tells one call from all others. A retry keeps `client` and `number`, which is how a server
/// knows not to repeat the work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct CallId {
    /// The client's random id. All zeros if it sent none.
    pub client: [u8; 16],
    /// The call's number at that client.
    pub number: i32,
    /// How often the call was sent before.
    pub retries: i32,
}

impl CallId {
    /// An id that no other call has.
    pub fn next() -> Self {
        static PROCESS: LazyLock<u128> = LazyLock::new(rand::random);
        static CALLS: AtomicU64 = AtomicU64::new(0);
        // Negative numbers are reserved, so the count's high bits go into the client's id.
        let count = CALLS.fetch_add(1, Ordering::Relaxed);
        let client = (*PROCESS ^ u128::from(count >> 31)).to_be_bytes();
        Self { client, number: count as i32 & i32::MAX, retries: 0 }
    }

    /// The id with which to send the same call again.
    #[must_use]
    pub fn retry(self) -> Self {
        Self { retries: self.retries.saturating_add(1), ..self }
    }
}
