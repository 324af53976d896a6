//! `/ws/v1/cluster/apps`. Anyone sees an application, and only its owner its diagnostics.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::routing::get;
use axum::{Json, Router};
use howdah_cluster_rpc::yarn::{ApplicationReport, Container, NodeAddress};
use howdah_platform::clock::now_millis;
use howdah_web::Caller;
use howdah_yarn::{ContainerId, Resource};
use howdah_yarn_web::rest::Parameters;
use howdah_yarn_web::{Fault, Place};
use howdah_yarn_wire::{STATES, proto};
use serde::Serialize;
use serde_json::{Value, json};

use super::Answer;
use crate::scheduler::Scheduler;
use crate::web::Web;

const FINAL_STATUSES: [&str; 5] = ["UNDEFINED", "SUCCEEDED", "FAILED", "KILLED", "ENDED"];

pub fn routes() -> Router<Arc<Web>> {
    Router::new()
        .route("/apps", get(list))
        .route("/appstatistics", get(statistics))
        .route("/apps/{id}", get(one))
        .route("/apps/{id}/appattempts", get(attempts))
        .route("/apps/{id}/state", get(state).put(kill))
        .route("/apps/{id}/queue", get(queue))
        .route("/apps/{id}/priority", get(priority))
}

/// A struct, since a list may have ten thousand.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct App {
    id: String,
    user: String,
    name: String,
    queue: String,
    state: &'static str,
    final_status: &'static str,
    progress: f32,
    #[serde(rename = "trackingUI")]
    tracking_ui: &'static str,
    tracking_url: String,
    diagnostics: String,
    cluster_id: i64,
    application_type: String,
    application_tags: String,
    priority: i32,
    started_time: u64,
    launch_time: u64,
    finished_time: u64,
    elapsed_time: u64,
    #[serde(flatten)]
    master: Option<Master>,
    /// As in Hadoop, these three are -1 once it has ended.
    #[serde(rename = "allocatedMB")]
    allocated_mb: i64,
    allocated_v_cores: i64,
    running_containers: i64,
    log_aggregation_status: &'static str,
    unmanaged_application: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Master {
    am_container_logs: String,
    am_host_http_address: String,
    master_node_id: String,
}

#[derive(Serialize)]
struct List {
    apps: Apps,
}

#[derive(Serialize)]
struct Apps {
    app: Vec<App>,
}

fn master_of(report: &ApplicationReport) -> Option<(ContainerId, &NodeAddress)> {
    let Container { id, node, .. } = report.containers.first()?;
    id.parse().ok().filter(ContainerId::is_master).zip(node.as_ref())
}

impl Web {
    fn logs_url(&self, container: ContainerId) -> String {
        let link = Place::ResourceManager.link(&container.application.to_string());
        format!("{}/{link}/logs/{container}", self.own_url)
    }

    fn app(&self, caller: &Caller, report: ApplicationReport) -> App {
        let master = master_of(&report).map(|(id, node)| Master {
            am_container_logs: self.logs_url(id),
            am_host_http_address: format!("{}:{}", node.host, node.http_port),
            master_node_id: format!("{}:{}", node.host, node.port),
        });
        let ApplicationReport { submit_time, start_time, finish_time, priority, .. } = report;
        let (id, used) = (report.application_id.clone(), Resource::from(report.used));
        let is_running = finish_time == 0;
        let while_running = |amount: u64| if is_running { amount as i64 } else { -1 };
        let running_containers = while_running(report.containers.len() as u64);
        let hadoop = proto::ApplicationReport::from(report);
        App {
            state: hadoop.state_name(),
            final_status: hadoop.final_status_name(),
            log_aggregation_status: hadoop.logs().as_str_name().trim_start_matches("LOGS_"),
            progress: if is_running { hadoop.progress * 100.0 } else { 100.0 },
            tracking_ui: if is_running { "ApplicationMaster" } else { "History" },
            tracking_url: format!("{}/proxy/{id}/", self.own_url),
            diagnostics: if caller.may_access(&hadoop.user) {
                hadoop.diagnostics
            } else {
                String::new()
            },
            cluster_id: hadoop.application_id.cluster_timestamp,
            application_tags: hadoop.tags.join(","),
            application_type: hadoop.application_type,
            id,
            user: hadoop.user,
            name: hadoop.name,
            queue: hadoop.queue,
            priority,
            started_time: submit_time,
            launch_time: start_time,
            finished_time: finish_time,
            elapsed_time: if is_running { now_millis() } else { finish_time }
                .saturating_sub(submit_time),
            master,
            allocated_mb: while_running(used.memory_mb),
            allocated_v_cores: while_running(used.vcores.into()),
            running_containers,
            unmanaged_application: false,
        }
    }

    /// Oldest first.
    fn apps(&self, caller: &Caller) -> Result<impl DoubleEndedIterator<Item = App>, Fault> {
        let with_containers = |scheduler: &Scheduler| {
            let complete = |mut report: ApplicationReport| {
                let id = report.application_id.parse().into_iter();
                report.containers =
                    id.flat_map(|id| scheduler.containers(id)).map(Into::into).collect();
                report
            };
            scheduler.summaries().map(complete).collect::<Vec<_>>()
        };
        Ok(self.manager()?.read(with_containers).into_iter().map(|report| self.app(caller, report)))
    }

    async fn find_app(&self, caller: &Caller, id: &str) -> Result<App, Fault> {
        Ok(self.app(caller, self.jobs.find(id).await?.report))
    }
}

fn is_among(wanted: &[String], value: &str) -> bool {
    wanted.is_empty() || wanted.contains(&value.to_uppercase())
}

async fn list(
    State(web): State<Arc<Web>>,
    caller: Caller,
    query: Parameters,
) -> Result<Json<List>, Fault> {
    let states = [query.choices("states", &STATES)?, query.choices("state", &STATES)?].concat();
    let statuses = query.choices("finalStatus", &FINAL_STATUSES)?;
    let (types, tags) = (query.list("applicationTypes"), query.list("applicationTags"));
    let (started, finished) = (query.period("started")?, query.period("finished")?);
    let queue = query.text("queue").map(|path| path.trim_start_matches("root."));
    let is_wanted = |app: &App| {
        is_among(&states, app.state)
            && is_among(&statuses, app.final_status)
            && is_among(&types, &app.application_type)
            && app.application_tags.split(',').any(|tag| is_among(&tags, tag))
            && query.admits("user", &app.user)
            && query.admits("name", &app.name)
            && queue.is_none_or(|queue| queue == app.queue)
            && started.contains(&app.started_time)
            && finished.contains(&app.finished_time)
    };
    let app = web.apps(&caller)?.rev().filter(is_wanted).take(query.limit()?).collect();
    Ok(Json(List { apps: Apps { app } }))
}

async fn statistics(State(web): State<Arc<Web>>, caller: Caller, query: Parameters) -> Answer {
    let (states, types) = (query.choices("states", &STATES)?, query.list("applicationTypes"));
    if types.len() > 1 {
        return Err(Fault::BadRequest("applicationTypes may have one type at most".into()));
    }
    let apps = web.apps(&caller)?.filter(|app| is_among(&types, &app.application_type));
    let found: Vec<_> = apps.map(|app| app.state).collect();
    let kind = types.first().map_or("*".into(), |kind| kind.to_lowercase());
    let items = STATES.iter().filter(|state| is_among(&states, state)).map(|state| {
        json!({"state": state, "type": kind, "count": found.iter().filter(|it| *it == state).count()})
    });
    Ok(Json(json!({"appStatInfo": {"statItem": items.collect::<Vec<_>>()}})))
}

async fn one(State(web): State<Arc<Web>>, caller: Caller, Path(id): Path<String>) -> Answer {
    Ok(Json(json!({"app": web.find_app(&caller, &id).await?})))
}

/// Where and when a master ran is known only while it does.
async fn attempts(State(web): State<Arc<Web>>, Path(id): Path<String>) -> Answer {
    let job = web.jobs.find(&id).await?;
    let (masters, report) = (web.jobs.masters(&job).await, &job.report);
    let attempt = |container: ContainerId| {
        let number = container.attempt;
        let running = master_of(report).filter(|(master, _)| *master == container);
        let address = |port: fn(&NodeAddress) -> u32| {
            running.map(|(_, node)| format!("{}:{}", node.host, port(node))).unwrap_or_default()
        };
        json!({
            "id": number,
            "appAttemptId": container.attempt_id().to_string(),
            "containerId": container.to_string(),
            "nodeId": address(|node| node.port),
            "nodeHttpAddress": address(|node| node.http_port),
            "logsLink": web.logs_url(container),
            "startTime": if number == 1 { report.start_time } else { 0 },
            "finishedTime": if number == report.attempt { report.finish_time } else { 0 },
        })
    };
    let attempts: Vec<_> = masters.into_iter().map(attempt).collect();
    Ok(Json(json!({"appAttempts": {"appAttempt": attempts}})))
}

async fn state(State(web): State<Arc<Web>>, caller: Caller, Path(id): Path<String>) -> Answer {
    Ok(Json(json!({"state": web.find_app(&caller, &id).await?.state})))
}

async fn kill(
    State(web): State<Arc<Web>>,
    caller: Caller,
    Path(id): Path<String>,
    body: Bytes,
) -> Answer {
    if !serde_json::from_slice(&body).is_ok_and(|body: Value| body["state"] == "KILLED") {
        return Err(Fault::BadRequest(r#"The body must be {"state": "KILLED"}"#.into()));
    }
    web.kill(&caller, &id).await?;
    state(State(web), caller, Path(id)).await
}

async fn queue(State(web): State<Arc<Web>>, Path(id): Path<String>) -> Answer {
    Ok(Json(json!({"queue": web.jobs.find(&id).await?.report.queue})))
}

async fn priority(State(web): State<Arc<Web>>, Path(id): Path<String>) -> Answer {
    Ok(Json(json!({"priority": web.jobs.find(&id).await?.report.priority})))
}
