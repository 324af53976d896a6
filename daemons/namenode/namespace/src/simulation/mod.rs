//! Seeded runs of random commands, checked after every step.

mod invariants;
mod workload;

use std::collections::{BTreeMap, BTreeSet};

use self::workload::Workload;
use crate::{Applied, BlockId, Caller, Command, Difference, FileStatus, Namespace, Operation};

const SEEDS: u64 = 12;
const STEPS: usize = 1200;

/// Runs a workload, and shows `observe` each command and the state after it.
fn run(seed: u64, mut observe: impl FnMut(&Namespace, &Command, &Applied)) -> Namespace {
    let (mut namespace, mut workload) = (Namespace::new(), Workload::new(seed));
    for _ in 0..STEPS {
        let command = workload.next(&namespace);
        let applied = namespace.apply(&command);
        observe(&namespace, &command, &applied);
    }
    namespace
}

fn image(namespace: &Namespace) -> Vec<u8> {
    let mut bytes = Vec::new();
    namespace.save(&mut bytes).unwrap();
    bytes
}

/// A tree by relative path, read as a client reads it, less what snapshots do not keep.
type Picture = BTreeMap<String, (FileStatus, Vec<(BlockId, u64)>)>;

fn picture(namespace: &Namespace, top: &str) -> Picture {
    let caller = Caller::superuser("hdfs");
    let (mut picture, mut pending) = (Picture::new(), vec![String::new()]);
    while let Some(relative) = pending.pop() {
        let path = format!("{top}/{relative}");
        let mut status = namespace.file_info(&caller, &path, true).unwrap().unwrap();
        let blocks = status.blocks.take().into_iter().flat_map(|file| file.blocks);
        let blocks = blocks
            .map(|placed| (placed.block.id, placed.block.length))
            .filter(|block| block.1 > 0)
            .collect();
        let (mut after, mut remaining) = (String::new(), status.children as usize);
        while remaining > 0 {
            let page =
                namespace.listing(&caller, &path, after.as_bytes(), 2, false).unwrap().unwrap();
            assert_eq!(page.entries.len() + page.remaining, remaining);
            remaining = page.remaining;
            for entry in page.entries {
                pending
                    .push(format!("{relative}/{}", entry.name).trim_start_matches('/').to_owned());
                after = entry.name;
            }
        }
        picture.insert(relative, (FileStatus { snapshottable: false, ..status }, blocks));
    }
    picture
}

/// Runs a workload, and shows `observe` how each living snapshot's tree looked when it was taken.
fn run_with_pictures(seed: u64, mut observe: impl FnMut(&Namespace, &str, &str, &Picture)) {
    let mut pictures = BTreeMap::new();
    let mut step = 0;
    run(seed, |namespace, command, applied| {
        match (&command.operation, &applied.result) {
            (Operation::CreateSnapshot { path, name }, Ok(_)) => {
                pictures.insert((path.clone(), name.clone()), picture(namespace, path));
            }
            (Operation::DeleteSnapshot { path, name }, Ok(_)) => {
                drop(pictures.remove(&(path.clone(), name.clone())))
            }
            _ => {}
        }
        step += 1;
        for ((path, name), picture) in pictures.iter().filter(|_| step % 25 == 0) {
            observe(namespace, path, name, picture);
        }
    });
}

#[test]
fn derived_state_always_matches_the_tree() {
    for seed in 0..SEEDS {
        run(seed, |namespace, _, _| invariants::check(namespace));
    }
}

#[test]
fn a_replica_that_restarts_from_images_and_replays_the_log_stays_identical() {
    for seed in 0..SEEDS {
        let (mut replica, mut step) = (Namespace::new(), 0);
        let live = run(seed, |_, command, applied| {
            let logged = postcard::from_bytes(&postcard::to_stdvec(command).unwrap()).unwrap();
            assert_eq!(replica.apply(&logged), *applied);
            step += 1;
            if step % 97 == 0 {
                replica = Namespace::load(&image(&replica)[..]).unwrap();
            }
        });
        assert_eq!(image(&replica), image(&live));
    }
}

#[test]
fn a_clone_is_untouched_by_later_commands() {
    let (mut clones, mut step) = (Vec::new(), 0);
    run(0, |namespace, _, _| {
        step += 1;
        clones.extend((step % 100 == 0).then(|| (namespace.clone(), image(namespace))));
    });
    assert!(clones.iter().all(|(clone, before)| image(clone) == *before));
}

#[test]
fn effects_alone_keep_a_copy_of_the_blocks_current() {
    for seed in 0..SEEDS {
        let mut copy = BTreeMap::new();
        run(seed, |namespace, _, applied| {
            for block in &applied.effects.removed {
                assert!(
                    copy.remove(&block.id.index()).is_some() && namespace.was_removed(block.id)
                );
            }
            for &id in &applied.effects.changed {
                let info = namespace.block(id).unwrap();
                copy.insert(id.index(), (info.block, info.state, info.replication));
            }
            assert!(
                namespace
                    .blocks()
                    .map(|info| (info.block, info.state, info.replication))
                    .eq(copy.values().copied())
            );
        });
    }
}

#[test]
fn a_snapshot_never_changes() {
    let mut compared = 0;
    for seed in 0..SEEDS {
        run_with_pictures(seed, |namespace, path, name, taken| {
            assert_eq!(
                picture(namespace, &format!("{path}/.snapshot/{name}")),
                *taken,
                "seed {seed}"
            );
            compared += taken.len();
        });
    }
    assert!(compared > 5000, "the workload made too little to compare: {compared}");
}

#[test]
fn a_diff_names_what_a_comparison_of_the_trees_finds() {
    for seed in 0..SEEDS {
        run_with_pictures(seed, |namespace, path, name, old| {
            let new = picture(namespace, path);
            let places = |picture: &Picture| -> BTreeMap<_, _> {
                picture.iter().map(|(path, (status, _))| (status.id, path.clone())).collect()
            };
            let (old_places, new_places) = (places(old), places(&new));
            let parent = |picture: &Picture, path: &str| {
                picture[path.rsplit_once('/').map_or("", |split| split.0)].0.id
            };
            let last = |path: &str| path.rsplit('/').next().map(str::to_owned);
            let mut expected = BTreeSet::new();
            for (id, from) in
                old_places.iter().filter(|(_, from)| new_places.contains_key(&parent(old, from)))
            {
                match new_places.get(id) {
                    None => drop(expected.insert(format!("- {from}"))),
                    Some(to) if (parent(old, from), last(from)) != (parent(&new, to), last(to)) => {
                        expected.insert(format!("R {from} {to}"));
                    }
                    Some(_) => {}
                }
            }
            for (_, to) in new_places.iter().filter(|(id, _)| !old_places.contains_key(id)) {
                expected.extend(old_places.get(&parent(&new, to)).map(|above| {
                    format!(
                        "+ {}",
                        format!("{above}/{}", last(to).unwrap()).trim_start_matches('/')
                    )
                }));
            }
            let lines =
                namespace.snapshot_diff(&Caller::superuser("hdfs"), path, name, "").unwrap();
            for (id, from) in &old_places {
                let rewritten = new_places.get(id).is_some_and(|to| old[from].1 != new[to].1);
                assert!(!rewritten || lines.contains(&Difference::Modified(from.clone())));
            }
            let found = lines.iter().filter_map(|line| match line {
                Difference::Created(path) => Some(format!("+ {path}")),
                Difference::Deleted(path) => Some(format!("- {path}")),
                Difference::Renamed(from, to) => Some(format!("R {from} {to}")),
                Difference::Modified(_) => None,
            });
            assert_eq!(found.collect::<BTreeSet<_>>(), expected, "seed {seed}");
        });
    }
}

#[test]
fn a_command_finishes_a_crossing_only_if_sweeps_were_asked_for() {
    let mut compared = 0;
    for seed in 0..SEEDS {
        let mut before = Namespace::new();
        run(seed, |after, command, applied| {
            let is_spared = !before.should_sweep_before(&command.operation);
            let is_work =
                matches!(command.operation, Operation::Sweep | Operation::DeleteSnapshot { .. });
            if is_spared && !is_work {
                let kept = before.crossings.iter().zip(&after.crossings);
                let kept = kept.filter(|(a, b)| (a.root, a.recorded) == (b.root, b.recorded));
                assert_eq!(kept.count(), before.crossings.len(), "seed {seed}: {command:?}");
                compared += usize::from(applied.result.is_ok()) * before.crossings.len();
            }
            before = after.clone();
        });
    }
    assert!(compared > 200, "the workload moved too little: {compared}");
}

#[test]
fn deleting_everything_leaves_nothing() {
    for seed in 0..SEEDS {
        let mut namespace = run(seed, |_, _, _| {});
        let snapshots = ["/a", "/b"].into_iter().flat_map(|path| {
            ["s3", "s1", "s4", "s2"]
                .map(|name| Operation::DeleteSnapshot { path: path.into(), name: name.into() })
        });
        let trees = ["/a", "/b", "/cc", "/é"]
            .map(|path| Operation::Delete { path: path.into(), recursive: true });
        let sweeps = std::iter::repeat_n(Operation::Sweep, STEPS);
        for operation in snapshots.chain(trees).chain(sweeps) {
            namespace.apply(&Command { time: 0, caller: Caller::superuser("hdfs"), operation });
        }
        invariants::check(&namespace);
        assert!(!namespace.needs_sweeping());
        assert_eq!(
            (namespace.inode_count(), namespace.block_count(), namespace.open_files().count()),
            (1, 0, 0)
        );
    }
}
