use howdah_namespace::{BlockState, Difference};

use super::*;

/// `/d/f` of 100 bytes, in the snapshot `s`.
fn with_snapshot() -> Session {
    let mut fs = Session::new();
    fs.put("/d/f", &[100]);
    fs.ok(Operation::AllowSnapshot { path: "/d".into() });
    let created = fs.ok(Operation::CreateSnapshot { path: "/d".into(), name: "s".into() });
    assert_eq!(created, Outcome::Path("/d/.snapshot/s".into()));
    fs
}

#[test]
fn blocks_of_a_deleted_file_stay_and_count_until_the_snapshot_goes() {
    let mut fs = with_snapshot();
    let blocks = fs.blocks("/d/f");
    fs.ok(delete("/d/f"));
    assert_eq!((fs.effects.removed.len(), fs.blocks("/d/.snapshot/s/f")), (0, blocks.clone()));
    assert_eq!(fs.namespace.content_summary(&fs.caller, "/").unwrap().in_snapshots.space, 200);
    fs.ok(Operation::DeleteSnapshot { path: "/d".into(), name: "s".into() });
    assert_eq!(fs.effects.removed, blocks);
}

#[test]
fn truncating_a_block_that_a_snapshot_has_makes_a_copy() {
    let mut fs = with_snapshot();
    let original = fs.blocks("/d/f");
    fs.ok(truncate("/d/f", 10));
    assert_eq!(fs.effects.recoveries[0].block, original[0]);
    assert_ne!(fs.effects.recoveries[0].target, original[0].id);
    fs.recover(10);
    assert_eq!((fs.blocks("/d/.snapshot/s/f"), fs.status("/d/f").unwrap().length), (original, 10));
}

#[test]
fn an_unfinished_block_that_only_a_snapshot_has_is_recovered() {
    let append = Operation::Append { path: "/d/f".into(), writer: writer("w"), new_block: false };
    let overwrite = Operation::Rename2 {
        source: "/other".into(),
        destination: "/d/f".into(),
        overwrite: true,
        to_trash: false,
    };
    for (opening, length) in [(truncate("/d/f", 10), 10), (append, 100)] {
        for removal in [delete("/d/f"), overwrite.clone()] {
            let mut fs = with_snapshot();
            fs.put("/other", &[]);
            fs.ok(opening.clone());
            fs.ok(Operation::CreateSnapshot { path: "/d".into(), name: "t".into() });
            fs.ok(removal);
            let first = fs.namespace.recoveries().next().unwrap();
            assert_eq!(first.file, None);

            fs.ok(Operation::RestartRecovery { block: first.target });
            assert!(fs.effects.recoveries[0].stamp > first.stamp);
            fs.recover(length);
            assert!(fs.namespace.blocks().all(|info| info.state == BlockState::Complete));
            let lengths =
                ["s", "t"].map(|name| fs.blocks(&format!("/d/.snapshot/{name}/f"))[0].length);
            assert_eq!(lengths, [100, length]);
        }
    }
}

#[test]
fn snapshots_are_read_only_and_keep_their_directory_in_place() {
    let mut fs = with_snapshot();
    fs.refused(delete("/d/.snapshot/s/f"), ErrorKind::SnapshotAccessControl);
    fs.refused(mkdirs("/d/.snapshot/new", 0o755), ErrorKind::SnapshotAccessControl);
    for operation in
        [delete("/d"), rename("/d", "/e"), Operation::AllowSnapshot { path: "/".into() }]
    {
        fs.refused(operation, ErrorKind::Snapshot);
    }
    fs.ok(Operation::RenameSnapshot {
        path: "/d".into(),
        old_name: "s".into(),
        new_name: "t".into(),
    });
    assert_eq!(fs.names("/d/.snapshot"), ["t"]);
}

#[test]
fn a_diff_reads_both_ways() {
    let mut fs = with_snapshot();
    fs.ok(rename("/d/f", "/d/g"));
    fs.put("/d/new", &[]);
    let diff = |from, to| fs.namespace.snapshot_diff(&fs.caller, "/d", from, to).unwrap();
    let top = Difference::Modified(String::new());
    assert_eq!(
        diff("s", ""),
        [
            top.clone(),
            Difference::Created("new".into()),
            Difference::Renamed("f".into(), "g".into())
        ]
    );
    assert_eq!(
        diff("", "s"),
        [top, Difference::Deleted("new".into()), Difference::Renamed("g".into(), "f".into())]
    );
}

#[test]
fn a_diff_of_a_missing_path_says_first_whether_snapshots_cover_it() {
    let fs = with_snapshot();
    let kind = |path| fs.namespace.snapshot_diff(&fs.caller, path, "s", "").unwrap_err().kind;
    assert_eq!(
        [kind("/missing"), kind("/d/missing")],
        [ErrorKind::Snapshot, ErrorKind::FileNotFound]
    );
}

/// More than one command deals with.
const MANY: usize = 12_000;

fn snapshot(name: &str) -> Operation {
    Operation::CreateSnapshot { path: "/d".into(), name: name.into() }
}

fn delete_snapshot(name: &str) -> Operation {
    Operation::DeleteSnapshot { path: "/d".into(), name: name.into() }
}

/// A directory's names, a page at a time, as a client reads them.
fn paged_names(fs: &Session, path: &str) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    loop {
        let after = names.last().map_or(&b""[..], |name| name.as_bytes());
        let page = fs.namespace.listing(&fs.caller, path, after, 1000, false).unwrap().unwrap();
        names.extend(page.entries.into_iter().map(|entry| entry.name));
        if page.remaining == 0 {
            return names;
        }
    }
}

#[test]
fn a_large_tree_goes_in_steps_from_under_a_snapshot_and_then_with_it() {
    let mut fs = with_snapshot();
    let names: Vec<_> = (0..MANY).map(|number| format!("{number:05}")).collect();
    names.iter().for_each(|name| drop(fs.ok(mkdirs(&format!("/d/big/{name}"), 0o755))));
    fs.put("/d/big/11999/f", &[7]);
    fs.ok(snapshot("t"));
    fs.put("/d/big/00000/later", &[9]);
    fs.ok(delete("/d/big"));
    fs.ok(snapshot("u"));
    assert!(fs.namespace.needs_sweeping());
    while fs.namespace.needs_sweeping() {
        assert_eq!(paged_names(&fs, "/d/.snapshot/t/big"), names);
        assert_eq!(fs.status("/d/.snapshot/t/big/11999/f").unwrap().length, 7);
        assert_eq!(fs.names("/d/.snapshot/t/big/00000"), [""; 0]);
        assert_eq!(fs.names("/d/.snapshot/u"), ["f"]);
        fs.ok(Operation::Sweep);
    }
    let kept = |fs: &Session| fs.namespace.content_summary(&fs.caller, "/d").unwrap().in_snapshots;
    assert_eq!((kept(&fs).names(), kept(&fs).length), (MANY as u64 + 2, 7));
    assert_eq!(fs.namespace.block_count(), 2);

    fs.ok(delete_snapshot("t"));
    assert!(fs.status("/d/.snapshot/t").is_none() && fs.namespace.needs_sweeping());
    while fs.namespace.needs_sweeping() {
        fs.ok(Operation::Sweep);
    }
    assert_eq!((kept(&fs).names(), fs.namespace.block_count()), (0, 1));
}

#[test]
fn a_large_tree_moves_out_and_back_in_steps() {
    let mut fs = with_snapshot();
    let names: Vec<_> = (0..MANY).map(|number| format!("{number:05}")).collect();
    names.iter().for_each(|name| drop(fs.ok(mkdirs(&format!("/d/big/{name}"), 0o755))));
    fs.put("/d/big/11999/f", &[7]);
    fs.ok(snapshot("t"));
    let sweep = |fs: &mut Session| {
        assert!(fs.namespace.needs_sweeping());
        while fs.namespace.needs_sweeping() {
            assert_eq!(paged_names(fs, "/d/.snapshot/t/big"), names);
            assert_eq!(fs.status("/d/.snapshot/t/big/11999/f").unwrap().replication, 2);
            assert_eq!(fs.names("/d/.snapshot/t/big/11999"), ["f"]);
            assert_eq!(fs.names("/d/.snapshot/u"), ["f"]);
            fs.ok(Operation::Sweep);
        }
    };
    let moved =
        |from: &str, to: &str| Operation::Rename { source: from.into(), destination: to.into() };

    fs.ok(moved("/d/big", "/away"));
    fs.ok(snapshot("u"));
    fs.ok(Operation::SetReplication { path: "/away/11999/f".into(), replication: 1 });
    assert!(fs.namespace.should_sweep_before(&mkdirs("/away/11999/new", 0o755)));
    assert!(!fs.namespace.should_sweep_before(&mkdirs("/elsewhere", 0o755)));
    sweep(&mut fs);
    let kept = fs.namespace.content_summary(&fs.caller, "/d").unwrap().in_snapshots;
    assert_eq!((kept.names(), kept.length), (MANY as u64 + 2, 7));

    fs.ok(mkdirs("/away/11999/new", 0o755));
    fs.ok(moved("/away", "/d/big"));
    fs.ok(snapshot("v"));
    assert_eq!(fs.names("/d/.snapshot/v/big/11999"), ["f", "new"]);
    let diff = fs.namespace.snapshot_diff(&fs.caller, "/d", "t", "v").unwrap();
    assert!(diff.contains(&Difference::Created("big/11999/new".into())), "{diff:?}");
    sweep(&mut fs);
    assert_eq!(fs.names("/d/.snapshot/v/big/11999"), ["f", "new"]);
    assert_eq!(fs.names("/d/.snapshot/t/big/11999"), ["f"]);
}

#[test]
fn a_directory_can_go_before_its_deleted_snapshots_have_been_swept() {
    let mut fs = with_snapshot();
    (0..MANY).for_each(|number| drop(fs.ok(mkdirs(&format!("/d/big/{number}"), 0o755))));
    for operation in [snapshot("t"), delete("/d/f"), delete("/d/big")] {
        fs.ok(operation);
    }
    for operation in [Operation::Sweep, delete_snapshot("s"), delete_snapshot("t"), delete("/d")] {
        fs.ok(operation);
    }
    assert!(fs.namespace.needs_sweeping());
    while fs.namespace.needs_sweeping() {
        fs.ok(Operation::Sweep);
    }
    let usage = fs.namespace.content_summary(&fs.caller, "/").unwrap().usage;
    assert_eq!((usage.names(), fs.namespace.inode_count(), fs.namespace.block_count()), (1, 1, 0));
}

#[test]
fn each_of_many_snapshots_keeps_its_own_entries_as_others_go() {
    let mut fs = with_snapshot();
    for number in 0..300 {
        fs.ok(mkdirs(&format!("/d/new-{number}"), 0o755));
        fs.ok(delete(&format!("/d/new-{}", number - 1)));
        fs.ok(snapshot(&format!("s{number}")));
    }
    let (kept, gone): (Vec<_>, Vec<_>) = (0..300).partition(|number| number % 7 == 0);
    gone.iter().for_each(|number| drop(fs.ok(delete_snapshot(&format!("s{number}")))));
    for number in &kept {
        assert_eq!(fs.names(&format!("/d/.snapshot/s{number}")), ["f", &format!("new-{number}")]);
    }
    assert_eq!(
        fs.namespace.snapshot_diff(&fs.caller, "/d", "s7", "s21").unwrap()[1..],
        [Difference::Created("new-21".into()), Difference::Deleted("new-7".into())]
    );
    let retained = fs.namespace.content_summary(&fs.caller, "/d").unwrap().in_snapshots;
    assert_eq!(retained.directories, kept.len() as u64);
}
