//! Why a reconcile stopped early.

use howdah_cluster_rpc::TransportError;
use howdah_identity::IdentityError;
use howdah_resources::Violation;

use crate::conditions::Verdict;

/// Why the operator, or one of its reconciles, could not go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A call to the API server failed.
    #[error("cannot {action}: {}", describe(cause))]
    Kubernetes {
        /// What was tried, such as `apply Service master`.
        action: String,
        /// The client's error.
        cause: Box<kube::Error>,
    },
    /// An object that a resource needs belongs to someone else.
    #[error("{0}")]
    Clash(String),
    /// A spec is wrong in a way that its schema cannot tell.
    #[error("{0}")]
    Invalid(Violation),
    /// A cluster's keys cannot be made or read.
    #[error("the cluster's keys: {0}")]
    Keys(#[from] IdentityError),
    /// A channel to a daemon cannot be set up.
    #[error(transparent)]
    Transport(#[from] TransportError),
    /// The operator's own port cannot be opened.
    #[error(transparent)]
    Listen(std::io::Error),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn kubernetes(action: impl Into<String>) -> impl FnOnce(kube::Error) -> Self {
        |cause| Self::Kubernetes { action: action.into(), cause: Box::new(cause) }
    }

    pub(crate) fn invalid(field: impl Into<String>, message: impl Into<String>) -> Self {
        Self::Invalid(Violation { field: field.into(), message: message.into() })
    }

    /// The API server's answer, if the error is one.
    pub(crate) fn api_status(&self) -> Option<&kube::core::Status> {
        match self {
            Self::Kubernetes { cause, .. } => match cause.as_ref() {
                kube::Error::Api(status) => Some(status),
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether an object changed between reading and writing it. Reading it again is the cure.
    pub(crate) fn is_race(&self) -> bool {
        self.api_status().is_some_and(|status| status.code == 409)
    }

    /// The error as a resource's status shows it.
    pub(crate) fn verdict(&self) -> Verdict {
        let reason = match self {
            Self::Clash(_) => "NameClash",
            Self::Invalid(_) => "InvalidSpec",
            Self::Keys(_) | Self::Transport(_) => "BadKeys",
            Self::Kubernetes { .. } | Self::Listen(_) => "ApiError",
        };
        Verdict::no(reason, self.to_string())
    }
}

fn describe(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => status.message.clone(),
        other => other.to_string(),
    }
}
