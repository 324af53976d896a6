//! Hadoop's container protocol, by which its masters start the containers that they were granted.

use std::sync::Arc;
use std::time::Duration;

use howdah_cluster_rpc::Backoff;
use howdah_hadoop_wire::RemoteError;
use howdah_hadoop_wire::exception::ACCESS_CONTROL;
use howdah_hadoop_wire::ipc::{Reply, Request, Service, TokenVerifier, Verified};
use howdah_hadoop_wire::token::Token;
use howdah_yarn::{AttemptId, ContainerId, exit_status};
use howdah_yarn_wire::proto::{
    self, ContainerFailure, ContainerStatus, ContainerStatuses, ContainersStarted,
    ContainersStopped, GetContainerStatuses, LaunchContext, NamedBytes, StartContainers,
    StopContainers,
};
use howdah_yarn_wire::{argument, exception, reply, tokens};

use crate::node::{Node, Status};

const SHUFFLE_SERVICE: &str = "mapreduce_shuffle";
/// The master and this node hear of a grant on different connections, and either may be first.
const GRANT_PATIENCE: Duration = Duration::from_secs(10);

pub struct Containers(pub Arc<Node>);

impl TokenVerifier for Containers {
    fn verify(&self, identifier: &[u8]) -> Result<Verified, RemoteError> {
        tokens::verify(identifier, |attempt| {
            Some(self.0.application(attempt.application)?.secret.clone())
        })
    }
}

impl Service for Containers {
    async fn call(&self, request: Request) -> Result<Reply, RemoteError> {
        let attempt = tokens::calling_attempt(&request.caller)?;
        if let Some(call) = argument::<StartContainers>(&request)? {
            let port = self.0.settings.address.shuffle_port.to_be_bytes().into();
            let services = vec![NamedBytes { name: SHUFFLE_SERVICE.into(), value: port }];
            let mut started = ContainersStarted { services, ..Default::default() };
            for entry in &call.entries {
                let id = owned(attempt, tokens::container(&entry.token)?)?;
                match self.start(id, &entry.launch).await {
                    true => started.succeeded.push(id.into()),
                    false => started.failed.push(unknown(id)),
                }
            }
            reply(&call, started)
        } else if let Some(call) = argument::<StopContainers>(&request)? {
            for id in &call.container_ids {
                self.0.stop(owned(attempt, (*id).into())?, exit_status::RELEASED);
            }
            reply(&call, ContainersStopped { succeeded: call.container_ids.clone() })
        } else if let Some(call) = argument::<GetContainerStatuses>(&request)? {
            let mut answer = ContainerStatuses::default();
            for id in &call.container_ids {
                let id = owned(attempt, (*id).into())?;
                match self.0.status(id) {
                    Some(Status::Running) => answer.statuses.push(ContainerStatus::running(id)),
                    Some(Status::Ended(completion)) => answer.statuses.push(completion.into()),
                    None => answer.failed.push(unknown(id)),
                }
            }
            reply(&call, answer)
        } else {
            Err(request.no_such_method())
        }
    }
}

impl Containers {
    /// Says whether this node has the grant.
    async fn start(&self, id: ContainerId, launch: &LaunchContext) -> bool {
        let shuffle = launch.service_data.iter().find(|data| data.name == SHUFFLE_SERVICE);
        if let Some(Ok(token)) = shuffle.map(|data| Token::read(&mut &data.value[..]))
            && let Some(application) = self.0.application(id.application)
        {
            application.chosen_shuffle_key.get_or_init(|| token.password);
        }
        let granted = async {
            let mut backoff = Backoff::default();
            while self.0.status(id).is_none() {
                backoff.wait().await;
            }
        };
        let is_known = tokio::time::timeout(GRANT_PATIENCE, granted).await.is_ok();
        self.0.launch(id, launch.clone().into());
        is_known
    }
}

fn owned(attempt: AttemptId, id: ContainerId) -> Result<ContainerId, RemoteError> {
    let refusal = || RemoteError::new(ACCESS_CONTROL, format!("{id} does not belong to {attempt}"));
    (id.attempt_id() == attempt).then_some(id).ok_or_else(refusal)
}

fn unknown(id: ContainerId) -> ContainerFailure {
    let exception = proto::container_failure::Exception {
        message: format!("this NodeManager has no grant for {id}"),
        trace: String::new(),
        class_name: exception::YARN.into(),
    };
    ContainerFailure { container_id: id.into(), exception }
}
