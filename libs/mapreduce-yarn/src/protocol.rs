//! What a driver and its workers say to each other.

use howdah_cluster_rpc::mapreduce::Frame;
use howdah_mapreduce::{AttemptId, TaskFailure, TaskOutput, TaskProgress, TaskSpec};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tonic::Status;

/// The file in a worker's working directory that holds its [`Invitation`].
pub(crate) const INVITATION_FILE: &str = ".howdah/driver.json";
/// A reduce's spec names every map, so it grows with the job.
pub(crate) const MAX_FRAME_BYTES: usize = 256 << 20;

/// How to reach the driver. Each driver is its own certificate authority, so only the workers
/// that it launched can attach.
#[derive(Serialize, Deserialize)]
pub(crate) struct Invitation {
    pub host: String,
    pub port: u16,
    pub authority: String,
    pub identity: String,
}

/// A worker's first message.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hello {
    pub container: String,
    /// The NodeManager's name.
    pub node: String,
    /// The machine, for locality.
    pub machine: String,
    pub shuffle_address: String,
    pub slots: usize,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum FromWorker {
    Hello(Hello),
    Progress(AttemptId, TaskProgress),
    Finished(AttemptId, Result<TaskOutput, TaskFailure>),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum ToWorker {
    Run(Box<TaskSpec>),
    Kill(AttemptId),
}

pub(crate) fn encode(message: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(message).expect("the engine's messages have only text as keys")
}

pub(crate) fn frame(message: &impl Serialize) -> Frame {
    Frame { content: encode(message) }
}

pub(crate) fn decode<T: DeserializeOwned>(content: &[u8]) -> Result<T, Status> {
    serde_json::from_slice(content).map_err(|error| {
        Status::invalid_argument(format!(
            "the driver and a worker are different builds of the program: {error}"
        ))
    })
}
