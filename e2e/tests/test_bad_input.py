"""Wrong manifests get an error that names the cause, and touch no data: under `howdah local` and on Kubernetes."""

import pytest

from harness import manifests
from harness.file_shell import exists, put, read_directory
from harness.howdah import LocalCluster
from harness.manifests import hdfs, job, yarn

BOTH_PROGRAMS = {"builtin": {"name": "wordcount"}, "streaming": {"mapper": "cat"}}
INVALID = [
    (hdfs(replication=3, dataNodes={"replicas": 2}), "spec.replication"),
    (hdfs(dataNodes={"replicas": -1}), "spec.dataNodes.replicas"),
    (hdfs(dataNodes={"replicass": 2}), "spec.dataNodes.replicass"),
    (hdfs(dataNodes={"storage": "lots"}), "spec.dataNodes.storage"),
    (hdfs(nameNode={"hostname": "Master_1"}), "spec.nameNode.hostname"),
    (hdfs(nameNode={"rpcPort": 70000}), "spec.nameNode.rpcPort"),
    (hdfs(nameNode={"rpcPort": 9000, "httpPort": 9000}), "spec.nameNode"),
    (hdfs(authentication="Kerberos"), "spec.authentication"),
    (hdfs("n" * 60), "metadata.name"),
    (manifests.resource("YarnCluster", "demo", {}), "spec.hdfsRef"),
    (yarn(jobs={"users": ["hdfs"]}), "spec.jobs.users"),
    (job("count", program={}), "spec.program"),
    (job("count", program=BOTH_PROGRAMS), "spec.program"),
    (job("count", reducers=-1), "spec.reducers"),
    (job("count", runOn="Mainframe"), "spec.runOn"),
    (job("count", taskPods={"podTemplate": {"spec": {"hostNetwork": True}}}), "spec.taskPods.podTemplate.spec.hostNetwork"),
]
invalid_specs = pytest.mark.parametrize(("resource", "field"), INVALID, ids=[field for _, field in INVALID])

# Each job would read /bad/input and write /bad/output, but for its one fault.
FAILING = {
    "missing-input": ({"input": ["/bad/absent"]}, "/bad/absent"),
    "existing-output": ({"output": "/bad/taken"}, "/bad/taken already exists"),
    "unknown-program": ({"program": {"builtin": {"name": "wordcuont"}}}, "wordcuont"),
}
failing_jobs = pytest.mark.parametrize("name", FAILING)


def failing_job(name):
    return job(name, **{"input": ["/bad/input"], "output": "/bad/output"} | FAILING[name][0])


def put_files_at_risk(shell):
    if not exists(shell, "/bad"):
        put(shell, "/bad/input/words", b"a b\n")
        put(shell, "/bad/taken/part-r-00000", b"precious")


def assert_nothing_was_touched(shell):
    assert shell.dfs("-ls", "-C", "/bad").out.split() == ["/bad/input", "/bad/taken"]
    assert read_directory(shell, "/bad/taken") == {"part-r-00000": b"precious"}
    assert read_directory(shell, "/bad/input") == {"words": b"a b\n"}


@invalid_specs
def test_local_refuses_an_invalid_spec_by_its_field(howdah, tmp_path, resource, field):
    result = howdah("local", "-f", manifests.write(tmp_path / "bad.yaml", resource), check=False, timeout=30)

    assert result.status != 0
    assert "bad.yaml" in result.err
    assert field in result.err


@invalid_specs
def test_apply_refuses_an_invalid_spec_by_its_field(operator, resource, field):
    result = operator.apply(resource, check=False)

    assert result.status != 0
    assert field in result.err


@pytest.mark.parametrize(
    ("resource", "missing"), [(yarn(hdfsRef="absent"), "HdfsCluster"), (job("count", yarnRef="absent"), "YarnCluster")]
)
def test_local_names_a_cluster_that_no_manifest_has(howdah, tmp_path, resource, missing):
    result = howdah("local", "-f", manifests.write(tmp_path / "bad.yaml", hdfs(), resource), check=False, timeout=30)

    assert result.status != 0
    assert missing in result.err
    assert "absent" in result.err


@failing_jobs
def test_a_local_job_fails_with_its_cause(howdah, tmp_path, name):
    clusters = manifests.write(tmp_path / "clusters.yaml", hdfs(), yarn())
    cluster = LocalCluster(howdah, tmp_path / "state", [clusters])
    with cluster:
        put_files_at_risk(cluster.user)

    bad_job = manifests.write(tmp_path / "job.yaml", failing_job(name))
    result = howdah("local", "--dir", cluster.directory, "-f", clusters, "-f", bad_job, check=False)

    assert result.status != 0
    assert FAILING[name][1] in result.err
    with cluster:
        assert_nothing_was_touched(cluster.user)


@failing_jobs
def test_a_job_fails_with_the_cause_in_its_status(quickstart, client_pod, name):
    put_files_at_risk(client_pod)

    quickstart.apply(failing_job(name))

    ending = quickstart.outcome(name)
    assert ending["type"] == "Failed"
    assert FAILING[name][1] in ending["message"]
    assert_nothing_was_touched(client_pod)
