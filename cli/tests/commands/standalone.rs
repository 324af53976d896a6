//! Commands that need no cluster.

use crate::{corpus, counted, fails, howdah, sorted_lines, succeeds};

#[test]
fn word_count_runs_on_local_files_and_refuses_to_replace_its_output() {
    let dir = tempfile::tempdir().unwrap();
    let text = corpus();
    std::fs::write(dir.path().join("in.txt"), &text).unwrap();
    let count = ["run", "wordcount", "-D", "mapreduce.job.reduces=3", "in.txt", "out"];
    succeeds(howdah(dir.path()).args(count));
    assert!(fails(howdah(dir.path()).args(count), 1).contains("already exists"));

    let output = succeeds(howdah(dir.path()).args(["dfs", "-cat", "out/part-r-*"]));
    assert!(sorted_lines(&output) == counted(&text));
    assert!(dir.path().join("out/_SUCCESS").exists());
}

#[test]
fn an_unknown_program_is_answered_with_the_known_ones() {
    let message = fails(howdah(&std::env::temp_dir()).args(["run", "wordcont", "a", "b"]), 2);
    assert!(message.contains("wordcont") && message.contains("wordcount"), "{message}");
}

#[test]
fn formatting_a_name_node_changes_nothing() {
    let dir = tempfile::tempdir().unwrap();
    let message = succeeds(howdah(dir.path()).args(["namenode", "-format", "-force"]));
    assert!(message.contains("not needed"), "{message}");
    assert_eq!(dir.path().read_dir().unwrap().count(), 0);
}
