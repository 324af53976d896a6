//! Why a run on a cluster failed.

/// A failure of the client, the driver or a worker.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The program itself failed.
    #[error(transparent)]
    Job(#[from] howdah_mapreduce::Error),
    /// A property is missing or wrong.
    #[error(transparent)]
    Config(#[from] howdah_config::ConfigError),
    /// The file system refused.
    #[error(transparent)]
    FileSystem(#[from] howdah_hdfs_client::Error),
    /// The submission cannot be sent or read.
    #[error(transparent)]
    Submission(#[from] howdah_submission::SubmissionError),
    /// TLS cannot be set up.
    #[error(transparent)]
    Transport(#[from] howdah_cluster_rpc::TransportError),
    /// The run's own certificates cannot be made.
    #[error(transparent)]
    Identity(#[from] howdah_identity::IdentityError),
    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A variable that NodeManagers set is absent or malformed.
    #[error(
        "{0} is not set as a NodeManager sets it: only a NodeManager can start a driver or a worker"
    )]
    Environment(&'static str),
    /// A local file that should travel with the job cannot be read.
    #[error("cannot read {path}: {cause}")]
    SideFile {
        /// The file.
        path: String,
        /// What the system said.
        cause: std::io::Error,
    },
    /// Staging would change a file that is already there.
    #[error(
        "cannot stage {0}: it already exists with other contents. Remove it, or stage to another path"
    )]
    StageConflict(howdah_hdfs_client::Path),
    /// A volume to stage from is not where it should be mounted.
    #[error("cannot stage from the volume claim {claim}: there is no directory {}. Check its subPath; only task pods on Kubernetes have claims", path.display())]
    NoVolume {
        /// The claim.
        claim: String,
        /// The directory that was to be copied.
        path: std::path::PathBuf,
    },
    /// Replacing the output would delete what the job reads.
    #[error("cannot replace {output}: it holds the job's input, {input}. Write to another path")]
    OutputHoldsInput {
        /// The output.
        output: howdah_hdfs_client::Path,
        /// The input, as it was given.
        input: String,
    },
    /// A peer cannot be reached, or refused.
    #[error("{peer}: {reason}")]
    Peer {
        /// Who, and at what address.
        peer: String,
        /// What went wrong.
        reason: String,
    },
    /// The application ended without success.
    #[error("{0}")]
    Unsuccessful(String),
}

impl Error {
    /// The status with which a command exits.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Job(error) => error.exit_code(),
            _ => 1,
        }
    }

    pub(crate) fn peer(peer: String, status: &tonic::Status) -> Self {
        Self::Peer { peer, reason: howdah_cluster_rpc::describe(status) }
    }
}
