//! Random events, and what must hold after any of them.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn pick<T>(mut items: Vec<T>, choice: usize) -> Option<T> {
    (!items.is_empty()).then(|| items.swap_remove(choice % items.len()))
}

fn step(world: &mut World, kind: u8, choice: usize) {
    let ids: Vec<_> = world.stored.keys().copied().collect();
    let containers = ids.iter().flat_map(|id| world.scheduler.containers(*id)).collect();
    let (node, size) = (standing(["a", "b", "c"][choice % 3]), 1 + choice as u32 % 3);
    let session = world.scheduler.nodes.get(&node).map_or(0, |node| node.session);
    match (kind, pick(containers, choice)) {
        (0 | 1, _) => drop(world.submit(request(&format!("run-{}", choice % 8)))),
        (2 | 3, _) => drop(world.add_node(&node, size)),
        (4, _) => world.act(|s| s.node_leaving(&node, session)),
        (5, _) if choice.is_multiple_of(4) => world.restart(),
        (5, _) => world.act(|s| s.timer_fired(Timer::RecoveryOver)),
        (6, _) if world.held_saves.is_none() => world.held_saves = Some(Vec::new()),
        (6 | 7, _) => world.release_saves(),
        (8..=10, Some(grant)) => world.act(|s| {
            let one_per_node = (kind == 10).then_some(Resource::UNLIMITED);
            s.ask(grant.id.attempt_id(), choice as u64, Ask { one_per_node, ..ask(3, size) });
        }),
        (11 | 12, Some(grant)) => world.end(&grant, choice as i32 % 2),
        (13, Some(grant)) => {
            world.act(|s| s.finish(grant.id.attempt_id(), Verdict::Succeeded, "".into()))
        }
        (14, Some(grant)) => world.act(|s| s.kill(grant.id.application, "".into())),
        _ => {}
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 200, ..Default::default() })]

    #[test]
    fn nodes_are_never_overfull_nothing_launches_twice_and_results_never_change(
        steps in prop::collection::vec((0..15_u8, 0..1000_usize), 0..120),
    ) {
        let mut world = World::new();
        let (mut launched, mut masters, mut results) = (BTreeSet::new(), BTreeSet::new(), BTreeMap::new());
        for (kind, choice) in steps {
            step(&mut world, kind, choice);
            for effect in world.take() {
                if let Effect::ToNode(_, Command::Launch { id, .. }) = effect {
                    prop_assert!(launched.insert(id) && !results.contains_key(&id.application));
                    prop_assert!(!id.is_master() || masters.insert(id.attempt_id()));
                }
            }
            for node in world.scheduler.nodes.values() {
                let held = |id: &ContainerId| world.scheduler.applications[&id.application].containers[id].resource;
                let used: Resource = node.containers.iter().filter(|id| !id.is_master()).map(held).sum();
                prop_assert!(used == node.used && used.fits_in(node.capacity) && node.masters <= 2);
            }
            for id in world.stored.keys() {
                let report = world.scheduler.report(*id).unwrap();
                if report.finish_time > 0 || results.contains_key(id) {
                    prop_assert_eq!(*results.entry(*id).or_insert(report.state), report.state);
                }
            }
        }
    }
}
