"""`howdah application`, `node`, `logs` and `job`, and a job's life when YARN's own daemons die."""

import re

import pytest

from harness import manifests
from harness.howdah import LocalCluster
from harness.processes import Daemon, wait_for

APPLICATION = r"application_\d+_\d+"


def job_id(application):
    return application.replace("application", "job")


def start_gated_job(cluster, hdfs_dir, gate):
    """A job whose mapper adds a line to `GATE.workers`, and goes on once the file `gate` exists."""
    cluster.user.dfs("-mkdir", "-p", hdfs_dir)
    cluster.user.dfs("-put", "-", f"{hdfs_dir}/input", stdin=b"b\na\n")
    mapper = f"sh -c 'echo $PPID >> {gate}.workers; until test -e {gate}; do sleep 0.05; done; cat'"
    args = ["-input", f"{hdfs_dir}/input", "-output", f"{hdfs_dir}/output", "-mapper", mapper, "-reducer", "cat"]
    client = Daemon(cluster.howdah.binary, "streaming", *args, log=gate.with_suffix(".log"), env=cluster.env)
    client.wait_for("the mapper ran", gate.with_suffix(".workers").exists)
    return client, client.wait_for("the job had an id", lambda: re.search(APPLICATION, client.log.read_text()))[0]


def test_a_finished_job_is_listed_with_its_counters_tasks_and_logs(local_cluster, hdfs_dir):
    howdah = local_cluster.user
    howdah.dfs("-mkdir", hdfs_dir)
    howdah.dfs("-put", "-", f"{hdfs_dir}/input", stdin=b"to be or\nnot to be\n")
    application = re.search(APPLICATION, howdah("run", "wordcount", f"{hdfs_dir}/input", f"{hdfs_dir}/output").err)[0]
    job = job_id(application)

    assert application not in howdah("application", "-list").out
    assert re.search(rf"{application}\t.*FINISHED\t +SUCCEEDED\t +100%", howdah("application", "-list", "-appStates", "FINISHED").out)
    assert re.search(rf"{job}\t +wordcount\t +SUCCEEDED", howdah("job", "-list", "all").out)
    assert "Number of maps: 1\n" in howdah("job", "-status", job).out
    assert howdah("job", "-counter", job, "org.apache.hadoop.mapreduce.TaskCounter", "MAP_INPUT_RECORDS").out == "2\n"
    wait_for("the logs to move", lambda: "Log Aggregation Status : SUCCEEDED" in howdah("application", "-status", application).out)
    assert re.findall(r"SUCCEEDED attempt_\w+_([mr])_000000_0", howdah("job", "-events", job, 0, 10).out) == ["m", "r"]
    logs = howdah("logs", "-applicationId", application, "-am", "1", "-log_files", "stderr").out
    assert re.findall(r"_(\d+) on .*\nLogAggregationType: (\w+)\n=+\nLogType:(\w+)", logs) == [("000001", "AGGREGATED", "stderr")]


def test_a_running_job_shows_its_containers_and_logs_and_can_be_killed(local_cluster, hdfs_dir, tmp_path):
    howdah = local_cluster.user
    client, application = start_gated_job(local_cluster, hdfs_dir, tmp_path / "gate")
    with client:
        assert re.search(rf"{application}\t.*RUNNING", howdah("application", "-list").out)
        assert re.search(r"RUNNING\t.*\t +[1-9]\n", howdah("node", "-list").out)
        assert "LogAggregationType: LOCAL" in howdah("logs", "-applicationId", application).out

        assert howdah("application", "-kill", application).out == f"Killing application {application}\n"

        assert client.process.wait(60) != 0
    assert "was killed by hadoop" in client.log.read_text()
    assert "as it has already killed" in howdah("job", "-kill", job_id(application), check=False).err
    assert howdah.dfs("-test", "-e", f"{hdfs_dir}/output/_SUCCESS", check=False).status == 1


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["application", "-status", "application_1_0001"], "doesn't exist in RM"),
        (["application", "-list", "-appStates", "DONE"], "state DONE is invalid"),
        (["job", "-status", "job_1_0001"], "Could not find job job_1_0001"),
        (["job", "-status", "17"], "not an id of the form job_"),
        (["logs", "-applicationId", "application_1_0001"], "Can not find the logs"),
        (["node", "-lost"], "Unknown option: -lost\nusage: node"),
    ],
)
def test_a_mistake_is_named(local_cluster, command, cause):
    result = local_cluster.user(*command, check=False)

    assert result.status == 255
    assert cause in result.err


@pytest.mark.full
@pytest.mark.parametrize(("victim", "runs"), [("--howdah-driver", 2), ("--howdah-worker", 2), ("nodemanager", 2), ("resourcemanager", 1)])
def test_a_job_outlives_the_sudden_death_of_any_process(howdah, tmp_path, victim, runs):
    specs = manifests.write(tmp_path / "cluster.yaml", manifests.hdfs(), manifests.yarn())
    workers = tmp_path / "gate.workers"
    with LocalCluster(howdah, tmp_path / "state", [specs]) as cluster:
        client, _ = start_gated_job(cluster, "/job", tmp_path / "gate")
        with client:
            cluster.kill(victim)
            wait_for("the ResourceManager", lambda: "RUNNING" in cluster.user("application", "-list", check=False).out.partition("\n")[2])
            wait_for("the mapper", lambda: len(workers.read_text().split()) == runs)
            (tmp_path / "gate").touch()

            assert client.process.wait(120) == 0, client.log.read_text()
        assert cluster.user.dfs("-cat", "/job/output/part-*").out == "a\t\nb\t\n"
    assert len(workers.read_text().split()) == runs


@pytest.mark.full
def test_a_job_and_its_history_outlive_a_restart_of_every_daemon(howdah, tmp_path):
    config = {"yarn.nm.liveness-monitor.expiry-interval-ms": "1000"}
    specs = manifests.write(tmp_path / "cluster.yaml", manifests.hdfs(), manifests.yarn(config=config))
    cluster = LocalCluster(howdah, tmp_path / "state", [specs])
    with cluster:
        client, application = start_gated_job(cluster, "/job", tmp_path / "gate")
        client.process.kill()
        client.stop()
    (tmp_path / "gate").touch()

    with cluster:
        wait_for("the job to end", lambda: "Final-State : UNDEFINED" not in cluster.user("application", "-status", application).out)
        assert cluster.user.dfs("-cat", "/job/output/part-*").out == "a\t\nb\t\n"
    with cluster:
        assert "Job state: SUCCEEDED" in cluster.user("job", "-status", job_id(application)).out
        masters = cluster.user("logs", "-applicationId", application, "-am", "ALL", "-log_files", "stderr").out
        assert len(re.findall("^Container: ", masters, re.MULTILINE)) >= 2
    assert len((tmp_path / "gate.workers").read_text().split()) == 2
