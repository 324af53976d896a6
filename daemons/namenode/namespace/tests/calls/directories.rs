use howdah_namespace::Limits;

use super::*;

#[test]
fn a_big_directory_lists_in_pages_and_in_the_order_of_signed_bytes() {
    let mut fs = Session::new();
    let mut expected: Vec<_> = (0..3000u32).map(|n| (n * 7919 % 3000).to_string()).collect();
    for name in expected.iter().map(String::as_str).chain(["é"]) {
        fs.ok(mkdirs(&format!("/d/{name}"), 0o755));
    }
    expected.sort();
    expected.insert(0, "é".into());
    let mut listed: Vec<String> = Vec::new();
    while listed.len() < expected.len() {
        let after = listed.last().map_or(&b""[..], |name| name.as_bytes());
        let page = fs.namespace.listing(&fs.caller, "/d", after, 700, false).unwrap().unwrap();
        listed.extend(page.entries.into_iter().map(|entry| entry.name));
        assert_eq!(page.remaining, expected.len() - listed.len());
    }
    assert_eq!(listed, expected);
}

#[test]
fn the_old_rename_moves_into_a_directory_and_answers_false_where_the_new_one_fails() {
    let mut fs = Session::new();
    fs.put("/a/f", &[]);
    fs.put("/g", &[]);
    for (source, destination, kind) in [
        ("/missing", "/x", ErrorKind::FileNotFound),
        ("/g", "/no/x", ErrorKind::FileNotFound),
        ("/g", "/a/f", ErrorKind::FileAlreadyExists),
        ("/a", "/a/b", ErrorKind::Io),
        ("/", "/x", ErrorKind::Io),
    ] {
        assert_eq!(fs.ok(rename(source, destination)), Outcome::Flag(false));
        fs.refused(rename2(source, destination, false), kind);
    }
    assert_eq!(fs.ok(rename("/g", "/a")), Outcome::Flag(true));
    assert_eq!(fs.names("/a"), ["f", "g"]);
}

#[test]
fn replacing_a_file_gives_up_its_blocks() {
    let mut fs = Session::new();
    fs.put("/old", &[MIB, 5]);
    fs.put("/new", &[7]);
    let (old, new) = (fs.blocks("/old"), fs.blocks("/new"));
    fs.ok(rename2("/new", "/old", true));
    assert_eq!(fs.effects.removed, old);
    fs.ok(Operation::Create(Create { overwrite: true, ..creation("/old") }));
    assert_eq!(fs.effects.removed, new);
}

#[test]
fn ids_are_not_used_again_when_their_slots_are() {
    let mut fs = Session::new();
    fs.put("/f", &[1]);
    let (inode, block) = (fs.status("/f").unwrap().id, fs.blocks("/f")[0].id);
    assert_eq!(fs.status(&format!("/.reserved/.inodes/{inode}")), fs.status("/f"));
    fs.ok(delete("/f"));
    fs.put("/f", &[1]);
    assert_eq!(fs.blocks("/f")[0].id.index(), block.index());
    assert_eq!((fs.namespace.path_of(inode), fs.namespace.block(block)), (None, None));
    assert!(fs.namespace.was_removed(block) && !fs.namespace.was_removed(fs.blocks("/f")[0].id));
}

#[test]
fn a_large_tree_is_gone_at_once_and_freed_in_steps() {
    let mut fs = Session::new();
    (0..25_000).for_each(|number| fs.put(&format!("/big/{}/{number}", number % 7), &[1]));
    let (open, closed) = (fs.open("/big/open"), fs.status("/big/0/0").unwrap().id);

    fs.ok(delete("/big"));
    assert_eq!(fs.status("/big"), None);
    assert_eq!(fs.namespace.path_of(closed), None);
    assert_eq!((fs.namespace.inode_count(), fs.namespace.open_files().count()), (1, 0));
    fs.refused(Operation::Complete { file: open, last: None }, ErrorKind::FileNotFound);

    fs.put("/big/new", &[1]);
    let mut removed = Vec::new();
    while fs.namespace.needs_sweeping() {
        fs.ok(Operation::Sweep);
        removed.push(fs.effects.removed.len());
    }
    assert_eq!((removed.len(), removed.iter().sum::<usize>()), (3, 25_000));
    assert_eq!((fs.names("/big"), fs.namespace.block_count()), (vec!["new".to_owned()], 1));
}

#[test]
fn a_few_files_of_many_blocks_are_freed_in_steps_too() {
    let mut fs = Session::new();
    (0..250).for_each(|number| fs.put(&format!("/big/{number}"), &[1; 100]));
    fs.ok(delete("/big"));
    assert_eq!((fs.status("/big"), fs.namespace.inode_count()), (None, 1));
    let mut removed = vec![fs.effects.removed.len()];
    while fs.namespace.needs_sweeping() {
        fs.ok(Operation::Sweep);
        removed.push(fs.effects.removed.len());
    }
    assert_eq!(removed, [10_000, 10_000, 5000]);
}

#[test]
fn malformed_and_reserved_paths_are_refused() {
    let mut fs = Session::new();
    for path in ["", "relative", "/a/../b", "/a/./b", "/a:b", "/a//b"] {
        fs.refused(mkdirs(path, 0o755), ErrorKind::InvalidPath);
    }
    for path in ["/.snapshot", "/.reserved/x"] {
        fs.refused(mkdirs(path, 0o755), ErrorKind::IllegalArgument);
    }
    assert!(fs.names("/").is_empty());
}

#[test]
fn each_limit_is_refused_by_name() {
    let mut fs = Session::new();
    fs.ok(Operation::SetLimits(Limits {
        max_directory_items: 1,
        max_blocks_per_file: 1,
        ..Limits::default()
    }));
    fs.refused(mkdirs(&format!("/{}", "n".repeat(256)), 0o755), ErrorKind::PathComponentTooLong);
    assert!(fs.refused(mkdirs(&"/d".repeat(1001), 0o755), ErrorKind::Io).contains("1000 levels"));
    for (create, word) in [
        (Create { block_size: 512, ..creation("/f") }, "min-block-size"),
        (Create { block_size: u64::MAX, ..creation("/f") }, "maximum"),
        (Create { replication: 0, ..creation("/f") }, "minimum of 1"),
        (Create { replication: 70_000, ..creation("/f") }, "maximum of 512"),
    ] {
        assert!(fs.refused(Operation::Create(create), ErrorKind::Io).contains(word));
    }
    let file = fs.open("/f");
    let first = fs.add_block(&file, None);
    assert!(
        fs.refused(add_block(&file, Some(first)), ErrorKind::Io).contains("max-blocks-per-file")
    );
    fs.refused(mkdirs("/d", 0o755), ErrorKind::MaxDirectoryItemsExceeded);
}
