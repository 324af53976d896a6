"""`howdah local`: the manifests' daemons and jobs as processes on loopback."""

import socket
import sys

from harness import QUICKSTART, corpus, manifests, site_xml
from harness.file_shell import put, read_directory
from harness.howdah import LocalCluster
from harness.processes import free_ports, wait_for


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_quick_start_shows_its_result_and_exits_0(howdah):
    expected = corpus.word_count_parts(manifests.staged_files(QUICKSTART), reducers=2)

    shown = howdah("local", "-f", QUICKSTART).out

    assert expected["part-r-00000"].decode().splitlines()[0] in shown


def test_a_command_runs_after_the_jobs_and_finds_their_output(howdah, tmp_path):
    howdah("local", "-f", QUICKSTART, "--", howdah.binary, "dfs", "-get", "/output", tmp_path / "output")

    fetched = {path.name: path.read_bytes() for path in (tmp_path / "output").iterdir()}
    assert fetched == corpus.word_count_parts(manifests.staged_files(QUICKSTART), reducers=2)


def test_a_failed_command_fails_the_run(howdah):
    assert howdah("local", "--", sys.executable, "-c", "exit(7)", check=False).status == 7


def test_a_job_runs_on_the_standing_node_managers(howdah, tmp_path):
    job = manifests.job("count", input=["/in"], stage=[{"configMap": "words", "path": "/in"}], runOn="NodeManagers")
    words = manifests.config_map("words", {"a.txt": "b a b\n"})
    path = manifests.write(tmp_path / "all.yaml", job, words, manifests.yarn(), manifests.hdfs())

    howdah("local", "-f", path, "--", howdah.binary, "dfs", "-get", "/count-output/part-r-00000", tmp_path / "counts")

    assert (tmp_path / "counts").read_bytes() == b"a\t1\nb\t2\n"


def test_daemons_listen_on_the_ports_of_the_specs_until_stopped(howdah, tmp_path):
    rpc, http, tracker, yarn_http = ports = free_ports(4)
    hdfs = manifests.hdfs(nameNode={"hostname": "master", "rpcPort": rpc, "httpPort": http})
    yarn = manifests.yarn(resourceManager={"hostname": "master", "trackerPort": tracker, "httpPort": yarn_http})

    with LocalCluster(howdah, tmp_path / "state", [manifests.write(tmp_path / "all.yaml", hdfs, yarn)]) as cluster:
        assert all(map(is_listening, ports))
        assert f"127.0.0.1:{rpc}" in site_xml.read(cluster.conf_dir).values()
        assert cluster.daemon.stop() == 0

    assert not any(map(is_listening, ports))


def test_a_state_directory_keeps_files_across_a_stop_and_a_kill(howdah, tmp_path):
    (rpc,) = free_ports(1)
    hdfs = manifests.write(tmp_path / "hdfs.yaml", manifests.hdfs(nameNode={"rpcPort": rpc}))
    cluster = LocalCluster(howdah, tmp_path / "state", [hdfs])
    files = {"stopped": corpus.noise(3 << 20, seed=1), "killed": corpus.noise(3 << 20, seed=2)}

    with cluster:
        put(cluster.user, "/kept/stopped", files["stopped"], "-D", "dfs.blocksize=1m")
    with cluster:
        put(cluster.user, "/kept/killed", files["killed"], "-D", "dfs.blocksize=1m")
        cluster.daemon.process.kill()
        wait_for("the daemons to follow their parent", lambda: not is_listening(rpc), timeout=30)
    with cluster:
        assert read_directory(cluster.user, "/kept") == files
