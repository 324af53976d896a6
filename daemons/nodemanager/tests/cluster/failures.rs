//! Losing a master, a node or the ResourceManager.

use howdah_cluster_rpc::yarn::master_event::Event;
use howdah_cluster_rpc::yarn::master_message::Message;
use howdah_cluster_rpc::yarn::*;
use howdah_yarn::exit_status;

use crate::fixture::*;

#[tokio::test]
async fn work_runs_on_through_a_restart_of_the_resource_manager_and_is_not_repeated() {
    let mut cluster = Cluster::start().await;
    let node = cluster.node("a").await;
    let once = format!("echo ran >> {}", cluster.path("count").display());
    let done = cluster.run("done", sh(&once)).await;
    let mut master = cluster.drive("run").await;
    let wait = format!(
        "echo > {0}.up; until test -e {0}; do sleep 0.01; done",
        cluster.path("go").display()
    );
    let task = master.start(1, &wait).await;
    words(&cluster.path("go.up")).await;

    cluster.restart_resource_manager().await;
    assert!(howdah_cluster_rpc::is_transient(&master.next().await.unwrap_err()));
    let mut master = cluster.attach("run").await;
    std::fs::write(cluster.path("go"), "").unwrap();
    assert_eq!(
        master.completion().await,
        Completion { container_id: task.id, ..Default::default() }
    );
    master.send(Message::Finish(Finish { succeeded: true, ..Default::default() }));
    let report = cluster.watch("run", |report| report.finish_time > 0).await;
    assert_eq!((report.state(), report.attempt), (ApplicationState::Succeeded, 1));
    assert_eq!(cluster.run("done", sh(&once)).await.application_id, done.application_id);
    assert_eq!(words(&cluster.path("count")).await, ["ran"]);
    node.shutdown().await;
}

#[tokio::test]
async fn a_stopped_node_takes_its_processes_along_and_its_master_starts_elsewhere() {
    let cluster = Cluster::start().await;
    let first = cluster.node("a").await;
    let mut old = cluster.drive("run").await;
    std::fs::remove_file(cluster.path("run")).unwrap();
    first.shutdown().await;
    assert!(!is_alive(&old.pid));
    assert_eq!(old.next().await.unwrap_err().code(), tonic::Code::Aborted);

    let second = cluster.node("b").await;
    let new = cluster.attach("run").await;
    assert!(new.register.container_id.ends_with("_02_000001"));
    let refusal = cluster.register(old.register).await.next().await.unwrap_err();
    assert_eq!(refusal.code(), tonic::Code::Aborted);
    second.shutdown().await;
}

#[tokio::test]
async fn a_master_hears_of_the_loss_of_a_node_that_ran_its_task() {
    let cluster = Cluster::start().await;
    let first = cluster.node("a").await;
    let mut master = cluster.drive("run").await;
    master.start(1, "sleep 600").await;
    master.start(2, "sleep 600").await;
    let second = cluster.node("b").await;
    assert_eq!(master.start(3, "sleep 600").await.node.unwrap().name, "b");
    second.shutdown().await;
    assert_eq!(master.completion().await.exit_status, exit_status::ABORTED);
    assert!(matches!(master.next().await, Ok(Event::NodeLost(_))));
    first.shutdown().await;
}
