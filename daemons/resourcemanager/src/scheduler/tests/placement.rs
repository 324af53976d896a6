use super::*;

fn sizes(world: &World, attempt: AttemptId) -> Vec<(String, u32)> {
    world.tasks(attempt).into_iter().map(|task| (task.node.name, task.resource.vcores)).collect()
}

#[test]
fn one_per_node_takes_each_nodes_free_slots_as_nodes_come() {
    let mut world = World::new();
    world.add_node(&standing("a"), 4);
    let attempt = world.run(request("run"));
    world.act(|s| s.ask(attempt, 1, Ask { one_per_node: Some(cores(3)), ..ask(2, 1) }));
    assert_eq!(sizes(&world, attempt), [("a".into(), 3)]);
    world.add_node(&standing("b"), 2);
    world.add_node(&standing("c"), 2);
    assert_eq!(sizes(&world, attempt), [("a".into(), 3), ("b".into(), 2)]);
}

#[test]
fn a_preferred_host_is_used_first_and_never_waited_for() {
    let mut world = World::new();
    world.add_node(&standing("a"), 4);
    world.add_node(&standing("b"), 1);
    let attempt = world.run(request("run"));
    world.act(|s| {
        s.ask(attempt, 1, Ask { preferred_hosts: vec!["/machine-b".into()], ..ask(2, 1) })
    });
    assert_eq!(sizes(&world, attempt), [("b".into(), 1), ("a".into(), 1)]);
}

#[test]
fn an_ask_that_can_never_fit_is_refused_with_both_sizes() {
    let mut world = World::new();
    world.add_node(&standing("a"), 2);
    let attempt = world.run(request("run"));
    world.take();
    world.act(|s| s.ask(attempt, 7, ask(1, 3)));
    let [Effect::ToMaster(_, Event::Refused { ask: 7, reason })] = &world.take()[..] else {
        panic!("the ask was not refused");
    };
    assert!(reason.contains("memory:3072") && reason.contains("memory:2048"), "{reason}");
}

#[test]
fn masters_take_no_slots_and_wait_their_turn_by_priority() {
    let mut world = World::new();
    world.add_node(&standing("a"), 1);
    let [first, _second] = ["1", "2"].map(|run| world.run(request(run)));
    world.act(|s| s.ask(first, 1, ask(1, 1)));
    assert_eq!(world.tasks(first).len(), 1);
    let plain = world.submit(request("plain"));
    let urgent = world.submit(SubmitRequest { priority: 1, ..request("urgent") });
    assert!(world.diagnostics(plain).contains("all the masters"));
    world.act(|s| s.finish(first, Verdict::Succeeded, String::new()));
    world.end(&world.master(first.application).unwrap(), 0);
    assert!(world.master(urgent).is_some() && world.master(plain).is_none());
}

#[test]
fn queues_get_their_shares_of_freed_slots_and_keep_to_their_limits() {
    let mut world = World::with(policy(&[("big", 75.0, 100.0), ("small", 25.0, 50.0)]));
    world.add_node(&standing("a"), 8);
    let small = world.run(SubmitRequest { queue: "root.small".into(), ..request("s") });
    let big = world.run(request("b"));
    world.act(|s| s.ask(small, 1, ask(100, 1)));
    assert_eq!(world.tasks(small).len(), 4);
    world.act(|s| s.ask(big, 1, ask(100, 1)));
    assert_eq!(world.tasks(big).len(), 4);
    world.tasks(small).iter().for_each(|task| world.end(task, 0));
    assert_eq!((world.tasks(big).len(), world.tasks(small).len()), (6, 2));
}

#[test]
fn hadoops_counts_start_from_now_and_its_blacklist_is_kept() {
    let mut world = World::new();
    world.add_node(&standing("a"), 4);
    let attempt = world.run(request("run"));
    world.act(|s| s.ask_for_more(attempt, 1, ask(2, 1)));
    world.act(|s| s.avoid_hosts(attempt, vec![String::new()], &[]));
    world.act(|s| s.ask_for_more(attempt, 1, ask(1, 1)));
    assert_eq!(world.tasks(attempt).len(), 2);
    world.act(|s| s.avoid_hosts(attempt, Vec::new(), &[String::new()]));
    assert_eq!(world.tasks(attempt).len(), 3);
    assert_eq!(world.scheduler.headroom(attempt.application), cores(1));
}
