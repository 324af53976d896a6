//! `/ws/v1/cluster`, in Hadoop's JSON. Figures that Howdah does not keep are left out.

mod applications;

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::routing::get;
use axum::{Json, Router};
use howdah_cluster_rpc::yarn::{NodeReport, QueueReport};
use howdah_platform::clock::now_millis;
use howdah_yarn::{Resource, node_state};
use howdah_yarn_web::Fault;
use howdah_yarn_web::rest::{BUILD, HADOOP_VERSION, Parameters};
use serde_json::{Value, json};

use super::Web;
use super::census::{self, Census};
use crate::scheduler::Scheduler;

const NODE_STATES: [&str; 8] = [
    "NEW",
    "RUNNING",
    "UNHEALTHY",
    "DECOMMISSIONING",
    "DECOMMISSIONED",
    "LOST",
    "REBOOTED",
    "SHUTDOWN",
];

type Answer = Result<Json<Value>, Fault>;

pub fn routes() -> Router<Arc<Web>> {
    let routes = Router::new()
        .route("/", get(info))
        .route("/info", get(info))
        .route("/metrics", get(metrics))
        .route("/scheduler", get(scheduler))
        .route("/nodes", get(nodes))
        .route("/nodes/{id}", get(node));
    Router::new().nest("/ws/v1/cluster", routes.merge(applications::routes()))
}

async fn info(State(web): State<Arc<Web>>) -> Answer {
    let start_time = web.manager()?.read(Scheduler::status).start_time;
    Ok(Json(json!({"clusterInfo": {
        "id": start_time,
        "startedOn": start_time,
        "state": "STARTED",
        "haState": "ACTIVE",
        "resourceManagerVersion": HADOOP_VERSION,
        "resourceManagerBuildVersion": BUILD,
        "hadoopVersion": HADOOP_VERSION,
        "hadoopBuildVersion": BUILD,
    }})))
}

async fn metrics(State(web): State<Arc<Web>>) -> Answer {
    let census = web.manager()?.read(census::take);
    let (tally, total, used) = (census.tally(None), census.capacity(), census.used());
    Ok(Json(json!({"clusterMetrics": {
        "appsSubmitted": tally.submitted,
        "appsCompleted": tally.succeeded,
        "appsPending": tally.waiting,
        "appsRunning": tally.running,
        "appsFailed": tally.failed,
        "appsKilled": tally.killed,
        "totalMB": total.memory_mb,
        "allocatedMB": used.memory_mb,
        "availableMB": (total - used).memory_mb,
        "pendingMB": tally.pending.memory_mb,
        "totalVirtualCores": total.vcores,
        "allocatedVirtualCores": used.vcores,
        "availableVirtualCores": (total - used).vcores,
        "pendingVirtualCores": tally.pending.vcores,
        "containersAllocated": census.containers(),
        "totalNodes": census.nodes.len(),
        "activeNodes": census.count_nodes(node_state::RUNNING),
        "decommissioningNodes": census.count_nodes(node_state::DECOMMISSIONING),
        "unhealthyNodes": census.count_nodes(node_state::UNHEALTHY),
        // Nothing is reserved, and a node that has gone is forgotten.
        "reservedMB": 0,
        "reservedVirtualCores": 0,
        "containersReserved": 0,
        "lostNodes": 0,
        "decommissionedNodes": 0,
        "rebootedNodes": 0,
        "shutdownNodes": 0,
    }})))
}

async fn scheduler(State(web): State<Arc<Web>>) -> Answer {
    let census = web.manager()?.read(census::take);
    let queues: Vec<_> = census.status.queues.iter().map(|report| queue(&census, report)).collect();
    Ok(Json(json!({"scheduler": {"schedulerInfo": {
        "type": "capacityScheduler",
        "queueName": "root",
        "queuePath": "root",
        "capacity": 100.0,
        "maxCapacity": 100.0,
        "usedCapacity": census.percent(census.used()),
        "queues": {"queue": queues},
    }}})))
}

fn queue(census: &Census, report: &QueueReport) -> Value {
    let (tally, percent) = (census.tally(Some(&report.name)), census.percent(report.used.into()));
    let guarantee = f64::from(report.capacity);
    json!({
        "type": "capacitySchedulerLeafQueueInfo",
        "queueName": report.name,
        "queuePath": format!("root.{}", report.name),
        "state": "RUNNING",
        "capacity": report.capacity,
        "absoluteCapacity": report.capacity,
        "maxCapacity": report.maximum_capacity,
        "absoluteMaxCapacity": report.maximum_capacity,
        "usedCapacity": if guarantee > 0.0 { percent * 100.0 / guarantee } else { 0.0 },
        "absoluteUsedCapacity": percent,
        "resourcesUsed": resource(report.used.into()),
        "numApplications": tally.running + tally.waiting,
        "numActiveApplications": tally.running,
        "numPendingApplications": tally.waiting,
    })
}

fn resource(Resource { memory_mb, vcores }: Resource) -> Value {
    json!({"memory": memory_mb, "vCores": vcores})
}

async fn nodes(State(web): State<Arc<Web>>, parameters: Parameters) -> Answer {
    let states = parameters.choices("states", &NODE_STATES)?;
    let all = web.manager()?.read(Scheduler::node_reports).into_iter().map(node_info);
    let is_wanted =
        |node: &Value| states.is_empty() || states.iter().any(|it| node["state"] == *it);
    Ok(Json(json!({"nodes": {"node": all.filter(is_wanted).collect::<Vec<_>>()}})))
}

async fn node(State(web): State<Arc<Web>>, Path(id): Path<String>) -> Answer {
    let mut all = web.manager()?.read(Scheduler::node_reports).into_iter().map(node_info);
    let node = all.find(|node| node["id"] == id);
    Ok(Json(json!({"node": node.ok_or(Fault::NotFound(format!("nodeId, {id}, is not found")))?})))
}

fn node_info(report: NodeReport) -> Value {
    let (total, used) = (Resource::from(report.capacity), Resource::from(report.used));
    let (state, address) = (node_state::of(&report), report.address.unwrap_or_default());
    json!({
        "id": format!("{}:{}", address.host, address.port),
        "nodeHostName": address.host,
        "nodeHTTPAddress": format!("{}:{}", address.host, address.http_port),
        "rack": "/default-rack",
        "state": state,
        "version": HADOOP_VERSION,
        // A node is listed only while its stream is open.
        "lastHealthUpdate": now_millis(),
        "healthReport": report.problem,
        "numContainers": report.containers,
        "usedMemoryMB": used.memory_mb,
        "availMemoryMB": (total - used).memory_mb,
        "usedVirtualCores": used.vcores,
        "availableVirtualCores": (total - used).vcores,
        "usedResource": resource(used),
        "availableResource": resource(total - used),
        "totalResource": resource(total),
    })
}
