//! Runs one `MapReduceJob`, and shows its result.

use std::io::{BufRead, Read, Write};
use std::time::Duration;

use howdah_cluster_rpc::Login;
use howdah_hdfs_client::{FileSystems, Identity, Path};
use howdah_identity::Role;
use howdah_mapreduce::Terminal;
use howdah_mapreduce_yarn::client::Client;
use howdah_resources::{Manifests, MapReduceJob};

use crate::Error;
use crate::cluster::Clusters;
use crate::plan::{name, user_of};
use crate::state::State;
use crate::supervisor::{Supervisor, Tier};

const PREVIEW_FILES: usize = 4;
const PREVIEW_LINES: usize = 10;
const PREVIEW_BYTES: u64 = 2048;

pub(crate) async fn run(
    job: &MapReduceJob,
    manifests: &Manifests,
    clusters: &mut Clusters,
    state: &State,
    supervisor: &mut Supervisor,
) -> Result<(), Error> {
    let (job_name, user) = (name(&job.metadata.name), user_of(job, manifests)?);
    let run_id = format!("{job_name}-{:08x}", rand::random::<u32>());
    let submission = job
        .submission(&manifests.config_maps)
        .map_err(|missing| Error::Plan(missing.to_string()))?;
    let request =
        submission.submit_request(&run_id, user).map_err(howdah_mapreduce_yarn::Error::from)?;

    let yarn = &clusters.yarns[&job.spec.yarn_ref];
    let file_system = &clusters.file_systems[&yarn.hdfs.name];
    let client = Client::new(&file_system.as_operator(yarn.client())?, Login::default())?;
    let application = client.submit(&request).await?.application_id;
    eprintln!("MapReduceJob {job_name} is {application}");
    if let Some(pods) = job.task_pods() {
        for ordinal in 0..pods.count() {
            let name = format!("{run_id}-task-{ordinal}");
            let ports = yarn.node_manager_ports(&mut clusters.network);
            let conf =
                yarn.task_pod(&run_id, &state.data_dir(&name)?, ports, pods.resources.as_ref());
            let conf = file_system.instance(conf, Role::Task, &run_id, &name, ordinal)?;
            supervisor.spawn("nodemanager", &name, Tier::Workers, &conf, true)?;
        }
    }
    let deadline = job
        .spec
        .active_deadline_seconds
        .map_or(Duration::MAX, |seconds| Duration::from_secs(seconds.into()));
    let mut terminal = Terminal::default();
    if let Ok(result) = tokio::time::timeout(deadline, client.follow(&run_id, &mut terminal)).await
    {
        result?;
    } else {
        client.kill(&run_id, "it ran for longer than its activeDeadlineSeconds").await?;
        client.follow(&run_id, &mut terminal).await?;
    }
    eprintln!("MapReduceJob {job_name} is complete");

    let Some(output) = &submission.output else { return Ok(()) };
    let identity = Identity::new(user, yarn.credentials(&file_system.keys.token(user)?));
    let file_systems = FileSystems::with_identity(&yarn.client(), identity);
    let output = Path::new(output)?;
    let preview = tokio::task::spawn_blocking(move || preview(&file_systems, &output));
    let preview = preview.await.map_err(|error| Error::Plan(error.to_string()))??;
    // A closed pipe is not a failure of the job.
    let _ = std::io::stdout().write_all(preview.as_bytes());
    Ok(())
}

/// The first files of an output, with the first lines of those that are text.
fn preview(file_systems: &FileSystems, output: &Path) -> Result<String, howdah_hdfs_client::Error> {
    let fs = file_systems.get(output)?;
    let mut files = fs.list(output)?;
    files.retain(|file| !file.is_dir && !file.path.name().starts_with(['_', '.']));
    let mut text = String::new();
    for file in files.iter().take(PREVIEW_FILES) {
        text += &format!("==> {} ({} bytes) <==\n", file.path.path(), file.len);
        let lines = fs.open(&file.path)?.take(PREVIEW_BYTES).lines().map_while(Result::ok);
        let is_text = |line: &String| line.chars().all(|c| c == '\t' || !c.is_control());
        text.extend(lines.take_while(is_text).take(PREVIEW_LINES).map(|line| line + "\n"));
    }
    if files.len() > PREVIEW_FILES {
        text += &format!("... and {} more files\n", files.len() - PREVIEW_FILES);
    }
    Ok(text)
}
