//! What callers may rely on, whichever file system they are given.

use howdah_hdfs_client::{CreateOptions, Error, FileSystem, LocalFileSystem, Path, RenameMode};

use crate::cluster::Cluster;

fn on_both(test: impl Fn(&dyn FileSystem, &dyn Fn(&str) -> Path)) {
    let directory = tempfile::tempdir().unwrap();
    let root = Path::local(directory.path()).unwrap();
    test(&LocalFileSystem::new().unwrap(), &|name| root.join(name));
    let cluster = Cluster::start(1);
    let hdfs = cluster.client();
    test(&hdfs, &|name| hdfs.qualify(&Path::plain("/tmp").join(name)));
}

fn put(fs: &dyn FileSystem, path: &Path, text: &str) {
    fs.write(path, &CreateOptions::default(), text.as_bytes()).unwrap();
}

#[test]
fn creating_replaces_nothing_and_makes_no_parent_unless_asked() {
    on_both(|fs, at| {
        put(fs, &at("d/f"), "one");
        let refusal = |name, options| fs.write(&at(name), &options, b"two").unwrap_err();
        assert!(matches!(refusal("d/f", CreateOptions::default()), Error::AlreadyExists(_)));
        assert!(matches!(refusal("d", CreateOptions::overwrite()), Error::AlreadyExists(_)));
        let orphan = CreateOptions { create_parent: false, ..CreateOptions::default() };
        assert!(matches!(refusal("none/f", orphan), Error::NotFound(_)));
        assert_eq!(fs.read(&at("d/f")).unwrap(), b"one");
        fs.write(&at("d/f"), &CreateOptions::overwrite(), b"2").unwrap();
        assert_eq!(fs.read(&at("d/f")).unwrap(), b"2");
    });
}

#[test]
fn an_atomic_rename_refuses_even_an_empty_directory_and_the_old_one_moves_into_it() {
    on_both(|fs, at| {
        put(fs, &at("from/f"), "one");
        fs.mkdirs(&at("to")).unwrap();
        let refused = fs.rename_atomic(&at("from"), &at("to"), RenameMode::NoReplace);
        assert!(matches!(refused, Err(Error::AlreadyExists(_))));
        assert!(fs.rename(&at("from"), &at("to")).unwrap());
        put(fs, &at("g"), "two");
        assert!(!fs.rename(&at("g"), &at("to/from/f")).unwrap());
        assert!(!fs.rename(&at("none"), &at("other")).unwrap());
        fs.rename_atomic(&at("g"), &at("to/from/f"), RenameMode::Overwrite).unwrap();
        assert_eq!(fs.read(&at("to/from/f")).unwrap(), b"two");
    });
}

#[test]
fn deleting_a_tree_must_be_asked_for() {
    on_both(|fs, at| {
        put(fs, &at("d/f"), "one");
        assert!(matches!(fs.delete(&at("d"), false), Err(Error::NotEmpty(_))));
        assert!(fs.delete(&at("d"), true).unwrap());
        assert!(!fs.delete(&at("d"), true).unwrap());
        assert!(matches!(fs.list(&at("d")), Err(Error::NotFound(_))));
        assert!(matches!(fs.open(&at("d")), Err(Error::NotFound(_))));
    });
}

#[test]
fn patterns_match_in_order_and_never_below_a_file() {
    on_both(|fs, at| {
        ["b/x", "a/x", "a/y/z", "c"].iter().for_each(|name| put(fs, &at(name), ""));
        let glob = |pattern| {
            fs.glob(&at(pattern)).unwrap().into_iter().map(|found| found.path).collect::<Vec<_>>()
        };
        assert_eq!(glob("*/x"), [at("a/x"), at("b/x")]);
        assert_eq!(glob("{c,a/y/*}"), [at("a/y/z"), at("c")]);
        assert_eq!([glob("c/*"), glob("none")], [[], []]);
    });
}
