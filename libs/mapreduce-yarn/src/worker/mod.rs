//! A worker: a container that runs the driver's tasks, a thread each, until it is dismissed.

mod fetcher;
mod slots;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use howdah_cluster_rpc::Tls;
use howdah_cluster_rpc::mapreduce::driver_service_client::DriverServiceClient;
use howdah_config::{Address, keys::node};
use howdah_identity::Role;
use howdah_mapreduce::{
    Registry, TaskControl, TaskEnvironment, TaskFailure, TaskOutput, TaskRunner, TaskSpec,
};
use howdah_yarn::environment;
use tokio::sync::mpsc::unbounded_channel;
use tokio::task::JoinSet;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Status;
use tonic::transport::Channel;

use self::fetcher::ShuffleClient;
pub(crate) use self::slots::Slots;
use crate::Error;
use crate::container::{Container, runtime, variable};
use crate::protocol::{
    FromWorker, Hello, INVITATION_FILE, Invitation, MAX_FRAME_BYTES, ToWorker, decode, frame,
};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

/// What all of a worker's tasks share.
struct Workshop {
    runner: TaskRunner,
    fetcher: ShuffleClient,
    output_root: PathBuf,
    scratch: PathBuf,
    memory: usize,
}

impl Workshop {
    fn run(&self, task: &TaskSpec, control: &TaskControl) -> Result<TaskOutput, TaskFailure> {
        let Self { runner, fetcher, output_root, scratch, memory } = self;
        runner
            .run(task, &TaskEnvironment { output_root, scratch, memory: *memory, fetcher, control })
    }
}

pub(crate) fn run(registry: &Registry) -> Result<(), Error> {
    let container = Container::load()?;
    let least = Slots::least_memory_mb(&container.conf)?;
    let slots =
        Slots::within(variable(environment::MEMORY_MB)?, variable(environment::VCORES)?, least);
    let hello = Hello {
        container: container.id.to_string(),
        node: variable(environment::NODE_NAME)?,
        machine: container.cluster.get(node::TOPOLOGY_NODE)?,
        shuffle_address: Address::new(&container.host, variable(environment::SHUFFLE_PORT)?)
            .to_string(),
        slots: slots.count,
    };
    let application_dir: PathBuf = variable(environment::LOCAL_DIRS)?;
    let job = container.id.application.job_id();
    let workshop = Workshop {
        runner: TaskRunner::new(registry.clone(), container.conf),
        output_root: application_dir.join("output"),
        fetcher: ShuffleClient::new(
            job,
            container.secret,
            hello.shuffle_address.clone(),
            application_dir,
        ),
        scratch: std::env::temp_dir(),
        memory: slots.memory,
    };

    let invitation: Invitation =
        serde_json::from_slice(&std::fs::read(INVITATION_FILE)?).map_err(std::io::Error::from)?;
    let address = Address::new(invitation.host, invitation.port);
    let runtime = runtime()?;
    let result = runtime.block_on(async {
        let channel = Tls::new(&invitation.authority, Some(&invitation.identity))
            .channel(&address, Role::Task)?;
        let result = serve(channel, hello, Arc::new(workshop)).await;
        result.map_err(|status| Error::peer(format!("the driver at {address}"), &status))
    });
    // Without a driver, nobody wants the results of the tasks that still run.
    runtime.shutdown_background();
    result
}

async fn serve(channel: Channel, hello: Hello, workshop: Arc<Workshop>) -> Result<(), Status> {
    let (stream, outgoing) = unbounded_channel();
    // A stream that has broken shows as an error on the commands' side.
    let send = |message: FromWorker| drop(stream.send(frame(&message)));
    send(FromWorker::Hello(hello));
    let mut client = DriverServiceClient::new(channel).max_decoding_message_size(MAX_FRAME_BYTES);
    let mut commands = client.attach(UnboundedReceiverStream::new(outgoing)).await?.into_inner();

    let mut tasks = JoinSet::new();
    let mut controls = HashMap::new();
    let mut ticks = tokio::time::interval(PROGRESS_INTERVAL);
    loop {
        tokio::select! {
            command = commands.message() => match command?.map(|frame| decode(&frame.content)).transpose()? {
                None => return Ok(()),
                Some(ToWorker::Run(task)) => {
                    let (workshop, control) = (workshop.clone(), TaskControl::default());
                    controls.insert(task.attempt, control.clone());
                    tasks.spawn_blocking(move || (task.attempt, workshop.run(&task, &control)));
                }
                Some(ToWorker::Kill(attempt)) => controls.get(&attempt).into_iter().for_each(TaskControl::cancel),
            },
            Some(ended) = tasks.join_next() => {
                let (attempt, result) = ended.map_err(|error| Status::internal(error.to_string()))?;
                controls.remove(&attempt);
                send(FromWorker::Finished(attempt, result));
            }
            _ = ticks.tick() => {
                controls.iter().for_each(|(attempt, control)| send(FromWorker::Progress(*attempt, control.progress())));
            }
        }
    }
}
