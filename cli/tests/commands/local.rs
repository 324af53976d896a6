//! `howdah local`, and jobs on its clusters.

use std::path::Path;
use std::process::Command;

use crate::{corpus, counted, fails, howdah, sorted_lines, succeeds};

const CLUSTERS: &str = "
apiVersion: howdah.dev/v1alpha1
kind: HdfsCluster
metadata: {name: t}
spec: {replication: 2, dataNodes: {replicas: 2}, config: {dfs.blocksize: 1m}}
---
apiVersion: howdah.dev/v1alpha1
kind: YarnCluster
metadata: {name: t}
spec: {hdfsRef: t, nodeManagers: {replicas: 2}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: text}
data: {a.txt: to be or not to be}
";

/// Runs `script` on clusters whose state is under `dir`, after `jobs`, given as their specs' fields.
fn local(dir: &Path, jobs: &[&str], script: &str) -> Command {
    let job = |(index, fields)| {
        format!(
            "---\napiVersion: howdah.dev/v1alpha1\nkind: MapReduceJob\nmetadata: {{name: job{index}}}\nspec: {{yarnRef: t, {fields}}}\n"
        )
    };
    let jobs: String = jobs.iter().enumerate().map(job).collect();
    std::fs::write(dir.join("manifests.yaml"), format!("{CLUSTERS}{jobs}")).unwrap();
    let script = format!("howdah() {{ \"$HOWDAH\" \"$@\"; }}; {script}");
    let mut command = howdah(dir);
    command.env("HOWDAH", env!("CARGO_BIN_EXE_howdah"));
    command.args(["local", "-f", "manifests.yaml", "--dir", "state", "--", "sh", "-ec", &script]);
    command
}

#[test]
fn a_job_spreads_over_node_managers_and_its_output_survives_a_restart() {
    let dir = tempfile::tempdir().unwrap();
    let text = corpus();
    std::fs::write(dir.path().join("in.txt"), &text).unwrap();
    let script = "howdah dfs -put in.txt
        howdah run wordcount -D mapreduce.job.reduces=3 -D howdah.job.workers.min=2 \
            -D mapreduce.input.fileinputformat.split.maxsize=500k in.txt out";
    succeeds(&mut local(dir.path(), &[], script));
    let output = succeeds(&mut local(dir.path(), &[], "howdah dfs -cat '/user/hadoop/out/part-*'"));
    assert!(sorted_lines(&output) == counted(&text));
}

#[test]
fn a_manifests_job_runs_on_task_processes_and_its_result_is_shown() {
    let dir = tempfile::tempdir().unwrap();
    let job = "program: {builtin: {name: wordcount}}, stage: [{configMap: text, path: /in}], input: [/in], output: /out";
    let output = succeeds(&mut local(dir.path(), &[job], "howdah dfs -test -e /out/_SUCCESS"));
    assert!(output.contains("be\t2\nnot\t1\nor\t1\nto\t2\n"), "{output}");
}

#[test]
fn bad_jobs_fail_with_their_causes_and_touch_no_data() {
    let dir = tempfile::tempdir().unwrap();
    let jobs = [
        "program: {builtin: {name: wordcount}}, input: [/absent], output: /out",
        "program: {builtin: {name: wordcont}}, stage: [{configMap: text, path: /in}], input: [/in], output: /out",
        "program: {builtin: {name: wordcount}}, stage: [{configMap: text, path: /in}], input: [/in], output: /tmp",
    ];
    let message = fails(&mut local(dir.path(), &jobs, "howdah dfs -ls -C / > listing"), 1);
    for cause in ["Input path does not exist", "Unknown program 'wordcont'", "/tmp already exists"]
    {
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(std::fs::read_to_string(dir.path().join("listing")).unwrap(), "/tmp\n/user\n");
}

#[test]
fn a_caller_without_a_token_can_neither_list_nor_submit() {
    let dir = tempfile::tempdir().unwrap();
    let script = "unset HADOOP_TOKEN_FILE_LOCATION
        howdah dfs -ls / 2> listing || howdah run wordcount /in /out 2> submission || exit 7";
    fails(&mut local(dir.path(), &[], script), 7);
    for file in ["listing", "submission"] {
        let message = std::fs::read_to_string(dir.path().join(file)).unwrap();
        assert!(message.contains("HADOOP_TOKEN_FILE_LOCATION"), "{message}");
    }
}

#[test]
fn killing_every_daemon_loses_nothing() {
    let dir = tempfile::tempdir().unwrap();
    let script = "echo a b a | howdah dfs -put - in
        kill -9 $(cat state/daemons/*/pid)
        howdah run wordcount in out
        howdah dfs -cat out/part-r-00000";
    assert_eq!(succeeds(&mut local(dir.path(), &[], script)), "a\t2\nb\t1\n");
}

#[test]
fn snapshots_are_listed_and_compared() {
    let dir = tempfile::tempdir().unwrap();
    let script = "howdah dfs -mkdir /d && howdah dfs -touchz /d/a /d/b
        HADOOP_TOKEN_FILE_LOCATION=state/superuser/token howdah dfsadmin -allowSnapshot /d >&2
        howdah dfs -createSnapshot /d one >&2
        howdah dfs -mv /d/a /d/c && howdah dfs -rm /d/b >&2
        howdah snapshotDiff /d .snapshot/one .
        { howdah lsSnapshottableDir; howdah lsSnapshot /d; } | cut -d' ' -f1,3,8-";
    let expected = "Difference between snapshot one and current directory under directory /d:\n\
        M\t.\n-\t./b\nR\t./a -> ./c\n\n\
        drwxr-xr-x hadoop 1 65536 /d\ndrwxr-xr-x hadoop 0 ACTIVE /d/.snapshot/one\n";
    let output = succeeds(&mut local(dir.path(), &[], script));
    assert_eq!(sorted_lines(&output), sorted_lines(expected));
}
