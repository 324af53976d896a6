"""The built-in programs on a cluster: the same files as standalone, through HDFS and the shuffle."""

import pytest

from harness import corpus
from harness.file_shell import put, read_directory

TEXT = corpus.text(30_000)
SMALL_BLOCKS = ["-D", "dfs.blocksize=1048576"]
COMMANDS = {
    "grep": ["run", "grep", "IN", "OUT", r"w\d\d\b"],
    "sort": ["run", "sort", "-r", "3", "IN", "OUT"],
    "spills": ["run", "sort", "-Dmapreduce.task.io.sort.mb=1", "-Dmapreduce.map.output.compress=true", "-r", "2", "IN", "OUT"],
    "streaming": ["streaming", "-input", "IN", "-output", "OUT", "-file", "first.sh", "-mapper", "first.sh", "-reducer", "uniq -c"],
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_program_writes_on_a_cluster_what_it_writes_standalone(howdah, local_cluster, hdfs_dir, tmp_path, name):
    (tmp_path / "first.sh").write_text("#!/bin/sh\ncut -d' ' -f1\n")
    (tmp_path / "input").write_bytes(TEXT)
    put(local_cluster.user, f"{hdfs_dir}/input", TEXT, *SMALL_BLOCKS)

    for command_line, directory in ((howdah, tmp_path), (local_cluster.user, hdfs_dir)):
        paths = {"IN": f"{directory}/input", "OUT": f"{directory}/output"}
        command_line(*(paths.get(word, word) for word in COMMANDS[name]), cwd=tmp_path)

    standalone = {path.name: path.read_bytes() for path in (tmp_path / "output").iterdir()}
    assert any(standalone.values())
    assert read_directory(local_cluster.user, f"{hdfs_dir}/output") == standalone
    assert local_cluster.user.dfs("-ls", "-C", hdfs_dir).out.split() == [f"{hdfs_dir}/input", f"{hdfs_dir}/output"]


def test_the_sort_benchmark_validates(local_cluster, hdfs_dir):
    generated = local_cluster.user("run", "teragen", *SMALL_BLOCKS, "50k", f"{hdfs_dir}/data")
    local_cluster.user("run", "terasort", "-Dmapreduce.job.reduces=3", f"{hdfs_dir}/data", f"{hdfs_dir}/sorted")
    local_cluster.user("run", "teravalidate", f"{hdfs_dir}/sorted", f"{hdfs_dir}/report")

    checksum = int(generated.err.split("CHECKSUM=")[1].split()[0])
    assert read_directory(local_cluster.user, f"{hdfs_dir}/report")["part-r-00000"] == b"checksum\t%x\n" % checksum


def test_pi_prints_its_estimate_on_the_client(local_cluster):
    assert "Estimated value of Pi is 3.14800000000000000000" in local_cluster.user("run", "pi", "10", "100").out


def test_a_failed_script_shows_its_standard_error_and_leaves_nothing(local_cluster, hdfs_dir):
    put(local_cluster.user, f"{hdfs_dir}/input", b"line\n")

    result = local_cluster.user(
        "streaming", "-input", f"{hdfs_dir}/input", "-output", f"{hdfs_dir}/output", "-mapper", "ls /no-such-file", check=False
    )

    assert result.status != 0
    assert "No such file or directory" in result.err
    assert local_cluster.user.dfs("-ls", "-C", hdfs_dir).out.split() == [f"{hdfs_dir}/input"]


def test_distcp_copies_in_from_apache_hadoop(howdah, local_cluster, real_hdfs, hdfs_dir):
    files = {"empty": b"", "large": corpus.noise(2_500_000), "small": b"x"}
    theirs = howdah.with_env(real_hdfs.env)
    for name, data in files.items():
        put(theirs, f"{hdfs_dir}/{name}", data, *SMALL_BLOCKS)

    local_cluster.user("run", "distcp", f"{real_hdfs.uri}{hdfs_dir}", hdfs_dir)

    assert read_directory(local_cluster.user, hdfs_dir) == files
