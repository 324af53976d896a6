use std::fs;

use crate::shell::Shell;

#[test]
fn wordcount_splits_and_partitions_as_hadoop_does() {
    let mut shell = Shell::with(&[("in", "b a\tc\x0cb\r\n\x0bd  a a")]);
    let parts = shell.parts("wordcount -D mapreduce.job.reduces=2 @in @out", &[]);
    assert_eq!(parts, ["\x0bd\t1\na\t3\nc\t1\n", "b\t2\n"]);
    assert!(shell.failure("wordcount @in", &[]).starts_with("Usage: wordcount <in>"));
}

#[test]
fn grep_lists_matches_from_the_most_frequent_down() {
    let mut shell = Shell::with(&[("in", "dfs.b=1 dfs.a=2\ndfs.b=3 dfs.é ${x}\n")]);
    assert_eq!(shell.parts("grep @in @out", &[r"dfs\.\w*"]), ["2\tdfs.b\n1\tdfs.\n1\tdfs.a\n"]);
    assert_eq!(shell.parts("grep @in @out", &[r" dfs\.(.)", "1"]), ["1\ta\n1\té\n"]);
    assert_eq!(shell.parts("grep @in @out absent", &[]), [""]);
    assert!(shell.failure("grep @in @out (", &[]).starts_with("Cannot use ("));
    assert_eq!(shell.failure("grep @in @out a 1", &[]), "a has no group 1");
}

#[test]
fn sort_orders_lines_across_reducers_and_keeps_a_sequence_file_one() {
    let mut shell = Shell::with(&[("in", "d\t1\nb\t2\na\t3\nb\t1\n")]);
    assert_eq!(
        shell.parts("sort -r 2 -totalOrder 1 10 1 @in @out", &[]),
        ["a\t3\nb\t1\n", "b\t2\nd\t1\n"]
    );
    shell.run("sort -r 0 -inFormat KeyValueTextInputFormat -outFormat SequenceFileOutputFormat @in @unsorted", &[]).unwrap();
    shell.run("sort @unsorted @sorted", &[]).unwrap();
    let parts = shell.parts("sort -r 0 -outFormat TextOutputFormat @sorted @out", &[]);
    assert_eq!(parts, ["a\t3\nb\t2\nb\t1\nd\t1\n"]);
}

#[test]
fn secondarysort_rules_off_each_group() {
    let (mut shell, rule) = (Shell::with(&[("in", "2 5\n-1\n\n2 -7\n")]), "-".repeat(48));
    assert_eq!(
        shell.parts("secondarysort @in @out", &[]),
        [format!("{rule}\n-1\t0\n{rule}\n2\t-7\n2\t5\n")]
    );
}

#[test]
fn join_is_inner_outer_or_override() {
    let mut shell = Shell::with(&[("a", "k\t1\nonly\tx\nk\t2\n"), ("b", "z\ty\nk\t3\nk\t4\n")]);
    let both = "k\t[1,3]\nk\t[1,4]\nk\t[2,3]\nk\t[2,4]\n";
    assert_eq!(shell.parts("join @a @b @out", &[]), [both]);
    assert_eq!(
        shell.parts("join -joinOp outer @a @b @out", &[]),
        [format!("{both}only\t[x,]\nz\t[,y]\n")]
    );
    assert_eq!(
        shell.parts("join -joinOp override @a @b @out", &[]),
        ["k\t3\nk\t4\nonly\tx\nz\ty\n"]
    );
}

#[test]
fn pi_prints_hadoops_estimate() {
    let mut shell = Shell::with(&[]);
    shell.run("pi 10 100", &[]).unwrap();
    assert_eq!(shell.printed.last().unwrap(), "Estimated value of Pi is 3.14800000000000000000");
    assert!(shell.failure("pi 0 100", &[]).starts_with("pi takes"));
}

#[test]
fn teravalidate_passes_what_terasort_wrote_and_nothing_else() {
    let mut shell = Shell::with(&[]);
    shell.run("teragen -D mapreduce.job.maps=3 1k @data", &[]).unwrap();
    let checksum =
        shell.counters.get("org.apache.hadoop.examples.terasort.TeraGen$Counters", "CHECKSUM");
    shell.run("terasort -D mapreduce.job.reduces=3 @data @sorted", &[]).unwrap();
    let validate = "teravalidate -D mapreduce.input.fileinputformat.split.maxsize=100 @sorted @out";
    assert_eq!(shell.parts(validate, &[]), [format!("checksum\t{checksum:x}\n")]);

    let mut part = fs::read(shell.path("sorted/part-r-00001")).unwrap();
    part[..200].rotate_left(100);
    shell.write("sorted/part-r-00001", part);
    assert!(shell.parts(validate, &[])[0].contains("error\tmisorder in part-r-00001"));
    fs::rename(shell.path("sorted/part-r-00000"), shell.path("sorted/part-r-00003")).unwrap();
    let report = &shell.parts("teravalidate @sorted @out", &[])[0];
    assert!(
        report.contains("error\tmisorder in part-r-00001")
            && report.contains("error\tbad key partitioning")
    );
}
