use super::*;

/// DataNode `n` is on Kubernetes node `n / 2`, whose pods are in 10.0.`n / 2`.0/24.
fn two_to_a_node(world: &mut World, count: usize) -> Vec<NodeIndex> {
    let place = |number| Registration {
        topology_node: format!("node{}", number / 2),
        ip_address: format!("10.0.{}.{number}", number / 2),
        ..registration(number)
    };
    (0..count).map(|number| world.attach(place(number), ROOMY).node).collect()
}

fn kubernetes_nodes(world: &World, holders: &[NodeIndex]) -> Vec<String> {
    holders
        .iter()
        .map(|&holder| world.blocks.nodes()[holder].registration.topology_node.clone())
        .collect()
}

#[test]
fn replicas_go_to_different_kubernetes_nodes_beginning_with_the_writers() {
    let mut world = World::new();
    two_to_a_node(&mut world, 6);
    let favoured = ["node1".to_owned()];
    let by_subnet = Client { ip: "10.0.1.99".parse().ok(), favoured: &[] };
    for writer in [by_subnet, Client { ip: None, favoured: &favoured }].repeat(5) {
        let targets = world.blocks.place(Wanted { count: 3, writer, ..Wanted::default() });
        let mut nodes = kubernetes_nodes(&world, &targets);
        assert_eq!(nodes[0], "node1");
        nodes.sort();
        assert_eq!(nodes, ["node0", "node1", "node2"]);
    }
}

#[test]
fn a_kubernetes_node_is_shared_only_when_there_is_no_other_and_a_data_node_never() {
    let mut world = World::new();
    let nodes = two_to_a_node(&mut world, 4);
    let targets =
        world.blocks.place(Wanted { count: 10, excluded: &nodes[3..], ..Wanted::default() });
    assert_eq!(kubernetes_nodes(&world, &targets), ["node0", "node1", "node0"]);
}

#[test]
fn blocks_follow_free_space_and_avoid_data_nodes_that_are_full_or_away() {
    let mut world = World::new();
    let sessions = [3000, 1000, 99, 5000].map(|remaining| {
        world.attach(registration(remaining), Usage { remaining: remaining as u64, ..ROOMY })
    });
    world.blocks.detach(sessions[3]);
    let placed: Vec<_> = (0..400)
        .map(|_| world.blocks.place(Wanted { count: 1, bytes: 100, ..Wanted::default() })[0])
        .collect();
    assert_eq!(
        sessions.map(|session| placed.iter().filter(|&&node| node == session.node).count()),
        [300, 100, 0, 0]
    );
}

#[test]
fn a_reader_gets_the_nearest_replica_first_and_one_that_is_away_last() {
    let mut world = World::new();
    let nodes = two_to_a_node(&mut world, 6);
    world.blocks.detach(world.blocks.nodes().session(nodes[4]));
    let mut holders = [nodes[4], nodes[0], nodes[5]];
    world.blocks.nodes().sort_for_reading(
        &mut holders,
        Client { ip: "10.0.2.4".parse().ok(), favoured: &[] },
        0,
    );
    assert_eq!(holders, [nodes[5], nodes[0], nodes[4]]);
}
