use super::*;

/// A master and two tasks on the node `a`.
fn busy_world() -> (World, AttemptId, Vec<Grant>) {
    let mut world = World::new();
    world.add_node(&standing("a"), 2);
    let attempt = world.run(request("run"));
    world.act(|s| s.ask(attempt, 1, ask(2, 1)));
    let containers = world.scheduler.containers(attempt.application).collect();
    (world, attempt, containers)
}

fn reattach(world: &mut World, running: &[Grant], completed: Vec<Completion>) -> Vec<Effect> {
    let registration = Registration {
        running: running.iter().map(|grant| (grant.id, grant.resource)).collect(),
        completed,
        applications: world.stored.keys().copied().collect(),
        ..registration(&standing("a"), 2)
    };
    world.take();
    world.act(|s| s.attach_node(&standing("a"), registration));
    world.take()
}

#[test]
fn a_restart_keeps_running_work_and_gives_no_id_twice() {
    let (mut world, attempt, containers) = busy_world();
    let id = attempt.application;
    world.restart();
    assert_eq!(world.submit(request("run")), id);
    let missed = ended(containers[2].id, 0);
    assert_eq!(reattach(&mut world, &containers[..2], vec![missed.clone()]), []);
    world.act(|s| s.attach_master(attempt, Endpoint::default())).unwrap();
    assert_eq!(world.take(), [Effect::ToMaster(id, Event::Completed(missed.clone()))]);
    assert_eq!(reattach(&mut world, &containers[..2], vec![missed]), []);

    world.act(|s| s.timer_fired(Timer::RecoveryOver));
    world.act(|s| s.ask(attempt, 1, ask(5, 1)));
    let tasks = world.tasks(attempt);
    assert_eq!((tasks.len(), tasks[0].id, tasks[1].id.epoch()), (2, containers[1].id, 1));
    assert!(world.submit(request("next")) > id);
}

#[test]
fn when_every_pod_is_new_the_application_gets_a_new_master_and_a_finished_one_does_not() {
    let (mut world, attempt, _) = busy_world();
    let done = world.run(request("done"));
    world.act(|s| s.finish(done, Verdict::Succeeded, String::new()));
    world.restart();
    world.add_node(&standing("a"), 2);
    assert_eq!(world.master(attempt.application), None);
    world.act(|s| s.timer_fired(Timer::RecoveryOver));
    assert_eq!(world.master(attempt.application).unwrap().id.attempt, 2);
    assert_eq!(world.submit(request("done")), done.application);
    assert_eq!(world.state(done.application), ApplicationState::Succeeded);
    assert!(world.take().contains(&Effect::RevokeToken(done.application)));
}

#[test]
fn a_master_that_missed_the_acknowledgement_of_its_result_gets_it_again() {
    let (mut world, attempt, _) = busy_world();
    world.act(|s| s.finish(attempt, Verdict::Failed, "no input".into()));
    world.restart();
    world.act(|s| s.attach_master(attempt, Endpoint::default())).unwrap();
    assert!(world.take().contains(&Effect::ToMaster(attempt.application, Event::Finished)));
}

#[test]
fn a_launch_that_was_lost_with_the_stream_is_reported_as_aborted() {
    let (mut world, _, containers) = busy_world();
    let effects = reattach(&mut world, &containers[..2], Vec::new());
    let [Effect::ToMaster(_, Event::Completed(lost))] = &effects[..] else { panic!("{effects:?}") };
    assert_eq!((lost.id, lost.exit_status), (containers[2].id, exit_status::ABORTED));
}

#[test]
fn a_node_that_comes_back_after_its_expiry_is_told_to_stop_its_containers() {
    let (mut world, attempt, containers) = busy_world();
    world.act(|s| s.detach_node(&standing("a"), 1));
    assert_eq!(world.tasks(attempt).len(), 2);
    world.act(|s| s.timer_fired(Timer::NodeExpiry(standing("a"), 1)));
    let effects = reattach(&mut world, &containers, Vec::new());
    for Grant { id, .. } in containers {
        let stop = Command::Stop { id, exit_status: exit_status::STOPPED };
        assert!(effects.contains(&Effect::ToNode(standing("a"), stop)));
    }
    assert_eq!(world.master(attempt.application).unwrap().id.attempt, 2);
}
