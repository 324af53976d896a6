use super::*;
use crate::blocks::drain::Departure;

impl Cluster {
    fn departure(&mut self) -> Departure {
        self.world.blocks.count_departures(&self.world.namespace, self.world.now).remove(0)
    }

    fn progress(&mut self) -> (u64, bool) {
        let departure = self.departure();
        (departure.blocks_left, departure.is_drained)
    }

    #[track_caller]
    fn expect_obstacle(&mut self, words: &str) {
        let departure = self.departure();
        let says_so = departure.obstacle.as_ref().is_some_and(|it| it.contains(words));
        assert!(says_so && !departure.is_drained, "{departure:?}");
    }
}

#[test]
fn the_count_falls_as_blocks_move_off_and_a_removed_data_node_is_forgotten() {
    let mut cluster = Cluster::new(4);
    let store =
        |at: u32| cluster.store(&format!("/{at}"), 1 + at % 2, &[3, 0][..1 + at as usize % 2]);
    let blocks: Vec<_> = (0..20).map(store).collect();
    cluster.set_leaving(&[3], None);
    assert_eq!((cluster.progress(), cluster.departure().obstacle), ((20, false), None));
    assert_eq!(cluster.node(3).admin_state(), AdminState::Decommissioning);
    let moved = cluster.run(1) as u64;
    assert!((1..20).contains(&moved));
    assert_eq!(cluster.progress(), (20 - moved, false));
    cluster.run(10);
    assert_eq!(cluster.progress(), (0, true));
    assert_eq!(cluster.node(3).admin_state(), AdminState::Decommissioned);
    assert!(!cluster.place(4).contains(&3));
    assert!(blocks.iter().all(|&block| cluster.holders(block).contains(&3)));

    cluster.stop(3);
    cluster.set_leaving(&[], None);
    assert_eq!(cluster.world.blocks.nodes().iter().count(), 3);
    assert_eq!(cluster.run(700), 0);
    assert_eq!(cluster.census(), Census { complete: 20, ..Census::default() });
}

#[test]
fn a_large_file_system_is_counted_in_steps_but_never_found_drained_by_them() {
    let mut cluster = Cluster::new(2);
    cluster.world.blocks.slow_count.blocks_per_step = 3;
    (0..20).for_each(|at| _ = cluster.store(&format!("/{at}"), 1, &[1]));
    cluster.set_leaving(&[1], None);
    assert_eq!(cluster.progress(), (20, false));
    cluster.world.apply(Operation::Delete { path: "/7".into(), recursive: false });
    for blocks_left in [20, 20, 20, 20, 20, 20, 19] {
        cluster.world.blocks.advance_slow_count(&cluster.world.namespace);
        assert_eq!(cluster.progress(), (blocks_left, false));
    }
    cluster.run(30);
    assert_eq!(cluster.progress(), (0, true));
    cluster.stop(0);
    assert_eq!(cluster.progress(), (19, false));
}

#[test]
fn calling_a_drain_off_puts_the_data_node_back_in_service_and_drops_the_surplus() {
    let mut cluster = Cluster::new(3);
    let block = cluster.store("/a", 2, &[1, 2]);
    cluster.set_leaving(&[2], None);
    cluster.run(5);
    assert_eq!(cluster.holders(block), [0, 1, 2]);
    cluster.set_leaving(&[], None);
    cluster.run(5);
    assert_eq!(cluster.holders(block).len(), 2);
    assert_eq!((cluster.node(2).admin_state(), cluster.place(3).len()), (AdminState::InService, 3));
}

#[test]
fn it_waits_when_too_few_would_remain_and_new_blocks_still_get_all_their_replicas() {
    let mut cluster = Cluster::new(3);
    cluster.store("/precious", 3, &[0, 1, 2]);
    cluster.set_leaving(&[2], None);
    cluster.run(700);
    cluster.expect_obstacle("/precious, need 3 replicas, and 2 DataNodes stay");
    assert_eq!((cluster.place(3).len(), cluster.place(2).contains(&2)), (3, false));
    cluster.set_leaving(&[2], Some(2));
    assert_eq!(cluster.progress(), (0, true));
}

#[test]
fn a_file_that_asks_for_a_replica_everywhere_holds_nothing_up() {
    let mut cluster = Cluster::new(4);
    cluster.store("/job.jar", 10, &[0, 1, 2, 3]);
    cluster.set_leaving(&[3], None);
    assert_eq!(cluster.progress(), (0, true));
}

#[test]
fn it_waits_for_a_data_node_that_is_down_and_for_room() {
    let mut cluster = Cluster::new(3);
    cluster.store("/a", 2, &[0, 2]);
    cluster.capacities[1] = LARGE - 1;
    cluster.set_leaving(&[2], None);
    cluster.run(5);
    cluster.expect_obstacle("fit on no DataNode that stays");
    cluster.capacities[1] = 1 << 40;
    cluster.run(5);
    assert_eq!(cluster.progress(), (0, true));
    cluster.stop(1);
    cluster.expect_obstacle("wait for pod1, which is down");
}

#[test]
fn a_leaving_data_node_that_dies_with_a_last_copy_is_never_drained_and_gives_it_up_on_its_return() {
    let mut cluster = Cluster::new(2);
    let block = cluster.store("/a", 1, &[1]);
    cluster.stop(1);
    cluster.set_leaving(&[1], None);
    cluster.expect_obstacle("only on DataNodes that are down");
    cluster.run(700);
    cluster.expect_obstacle("1 blocks that are missing");
    cluster.start(1);
    cluster.run(5);
    assert_eq!((cluster.progress(), cluster.holders(block)), ((0, true), vec![0, 1]));
}

#[test]
fn a_damaged_last_copy_keeps_its_data_node() {
    let mut cluster = Cluster::new(2);
    let (block, node) = (cluster.store("/a", 1, &[1]), cluster.index(1));
    cluster.world.blocks.report_corrupt(&cluster.world.namespace, node, block);
    cluster.set_leaving(&[1], None);
    cluster.expect_obstacle("no replica but a damaged one");
}

#[test]
fn a_new_name_node_lets_a_silent_data_node_go_only_once_its_blocks_are_replaced() {
    let mut cluster = Cluster::new(3);
    let block = cluster.store("/a", 2, &[0, 2]);
    cluster.set_leaving(&[2], None);
    cluster.fail_over(&[0, 1]);
    cluster.expect_obstacle("has just started");
    assert_eq!(cluster.progress(), (1, false));
    cluster.run(35);
    assert_eq!((cluster.progress(), cluster.holders(block)), ((0, true), vec![0, 1, 2]));
}

#[test]
fn writers_are_moved_off_and_one_that_has_nowhere_else_is_waited_for() {
    let mut cluster = Cluster::new(3);
    let shared = cluster.world.open("/shared", 2, [0, 2].into_iter());
    let single = cluster.world.open("/single", 1, [2].into_iter());
    cluster.set_leaving(&[2], None);
    assert_eq!(cluster.progress(), (2, false));
    let orders: Vec<_> = (0..20).flat_map(|_| cluster.tick()).collect();
    assert_eq!(orders, [(2, Order::ReleaseWriter(shared.id))]);

    cluster.run(600);
    cluster.expect_obstacle("1 blocks, such as one of /single, are being written");
    cluster.close("/single", single, &[2]);
    cluster.run(5);
    assert_eq!(cluster.progress(), (0, true));
}
