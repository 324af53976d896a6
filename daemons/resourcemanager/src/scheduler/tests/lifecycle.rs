use super::*;
use crate::error::Refusal;

#[test]
fn a_run_id_names_one_application_of_one_user() {
    let mut world = World::new();
    let id = world.submit(request("run"));
    assert_eq!(world.submit(request("run")), id);
    let other = SubmitRequest { user: "bo".into(), ..request("run") };
    assert_eq!(world.act(|s| s.submit(None, other, None)), Err(Refusal::RunTaken("run".into())));
    assert!(world.diagnostics(id).contains("the cluster has none"));
}

#[test]
fn bad_submissions_are_refused_with_their_cause() {
    let mut world = World::new();
    let cases = [
        (request("a b"), "run id"),
        (SubmitRequest { master: None, ..request("r") }, "no command"),
        (SubmitRequest { queue: "fast".into(), ..request("r") }, "the queues are default"),
        (SubmitRequest { master_resource: cores(9).into(), ..request("r") }, "memory:9216"),
    ];
    for (request, cause) in cases {
        let refusal = world.act(|s| s.submit(None, request, None)).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert!(world.stored.is_empty());
}

#[test]
fn nothing_starts_and_no_result_shows_before_it_is_stored() {
    let mut world = World::new();
    world.add_node(&standing("a"), 2);
    world.held_saves = Some(Vec::new());
    let id = world.submit(request("run"));
    assert_eq!(world.master(id), None);
    world.release_saves();
    let attempt = world.master(id).unwrap().id.attempt_id();
    world.act(|s| s.attach_master(attempt, Endpoint::default())).unwrap();

    world.held_saves = Some(Vec::new());
    world.act(|s| s.finish(attempt, Verdict::Succeeded, String::new()));
    assert_eq!(world.state(id), ApplicationState::Running);
    assert!(!world.take().contains(&Effect::ToMaster(id, Event::Finished)));
    world.release_saves();
    assert_eq!(world.state(id), ApplicationState::Succeeded);
    assert!(world.take().contains(&Effect::ToMaster(id, Event::Finished)));
}

#[test]
fn a_failed_master_is_replaced_and_fenced_until_the_attempts_run_out() {
    let mut world = World::new();
    world.add_node(&standing("a"), 2);
    let first = world.run(request("run"));
    let id = first.application;
    world.act(|s| s.ask(first, 1, ask(1, 1)));
    let task = world.tasks(first)[0].id;
    world.end(&world.master(id).unwrap(), 1);
    let stop = Command::Stop { id: task, exit_status: exit_status::STOPPED };
    assert!(world.take().contains(&Effect::ToNode(standing("a"), stop)));

    assert_eq!(
        world.act(|s| s.attach_master(first, Endpoint::default())),
        Err(Refusal::AttemptOver(id))
    );
    world.act(|s| s.finish(first, Verdict::Succeeded, String::new()));
    let second = world.master(id).unwrap();
    assert_eq!((second.id.attempt, world.state(id)), (2, ApplicationState::Accepted));
    world.end(&second, 0);
    assert_eq!(world.state(id), ApplicationState::Failed);
    assert!(world.diagnostics(id).contains("last words"));
}

#[test]
fn the_loss_of_a_masters_node_uses_up_no_attempt() {
    let mut world = World::new();
    let id = world.submit(request("run"));
    for attempt in 1..=5 {
        let session = world.add_node(&standing("a"), 2);
        assert_eq!(world.master(id).unwrap().id.attempt, attempt);
        world.act(|s| s.node_leaving(&standing("a"), session));
    }
    assert_eq!(world.state(id), ApplicationState::Accepted);
}

#[test]
fn the_token_outlasts_the_application_until_its_logs_are_stored() {
    let mut world = World::new();
    world.add_node(&standing("a"), 2);
    let id = world.run(request("run")).application;
    world.act(|s| s.kill(id, "enough".into()));
    assert_eq!(world.state(id), ApplicationState::Killed);
    assert!(!world.take().contains(&Effect::RevokeToken(id)));
    world.act(|s| s.application_cleaned(&standing("a"), id));
    assert_eq!(world.take(), [Effect::RevokeToken(id)]);
}

#[test]
fn a_node_that_is_stopping_keeps_the_token_in_force_until_it_has_gone() {
    let mut world = World::new();
    let session = world.add_node(&standing("a"), 2);
    let id = world.run(request("run")).application;
    world.act(|s| s.kill(id, String::new()));
    world.act(|s| s.node_leaving(&standing("a"), session));
    assert!(!world.take().contains(&Effect::RevokeToken(id)));
    world.act(|s| s.detach_node(&standing("a"), session));
    assert_eq!(world.take(), [Effect::RevokeToken(id)]);
}

#[test]
fn only_so_many_results_are_remembered() {
    let mut world = World::with(Policy { max_finished: 1, ..World::new().scheduler.policy });
    let ids = ["a", "b"].map(|run| world.submit(request(run)));
    ids.into_iter().for_each(|id| world.act(|s| s.kill(id, String::new())));
    assert_eq!(world.scheduler.find_run("a"), None);
    assert_eq!(world.stored.keys().collect::<Vec<_>>(), [&ids[1]]);
}

#[test]
fn task_pods_serve_their_run_and_its_children_and_leave_with_it() {
    let mut world = World::new();
    let pod = |run: &str, name: &str| NodeKey { pool: Some(run.into()), name: name.into() };
    world.add_node(&standing("a"), 2);
    world.add_node(&pod("other", "o"), 2);
    let launcher =
        SubmitRequest { on_task_pods: true, exit_status_decides: true, ..request("run") };
    let parent = world.submit(launcher);
    assert!(world.diagnostics(parent).contains("task pod"));
    world.add_node(&pod("run", "p"), 2);
    let children =
        ["c1", "c2"].map(|run| world.act(|s| s.submit(None, request(run), Some(parent))).unwrap());
    assert_eq!(children.map(|child| world.master(child).unwrap().node.name), ["p", "p"]);

    let exits = |world: &mut World| {
        let effects = world.take().into_iter();
        effects
            .filter(|effect| matches!(effect, Effect::ToNode(_, Command::Exit)))
            .collect::<Vec<_>>()
    };
    world.act(|s| s.kill(children[0], String::new()));
    assert_eq!(exits(&mut world), []);
    world.end(&world.master(parent).unwrap(), 0);
    assert_eq!(world.state(parent), ApplicationState::Succeeded);
    assert_eq!(world.state(children[1]), ApplicationState::Killed);
    assert_eq!(exits(&mut world), [Effect::ToNode(pod("run", "p"), Command::Exit)]);
    world.add_node(&pod("run", "late"), 2);
    assert_eq!(exits(&mut world), [Effect::ToNode(pod("run", "late"), Command::Exit)]);
}
