"""The chart, the operator and the quick start, on real Kubernetes."""

import pytest

from harness import QUICKSTART, corpus, manifests
from harness.file_shell import put, read_directory
from harness.manifests import hdfs, job, yarn
from harness.processes import wait_for

QUICKSTART_OUTPUT = corpus.word_count_parts(manifests.staged_files(QUICKSTART), reducers=2)
DAEMONS = ("namenode", "datanode", "resourcemanager", "nodemanager")


def test_the_quick_start_leaves_hadoops_files_in_hdfs(client_pod):
    assert read_directory(client_pod, "/output") == QUICKSTART_OUTPUT
    assert client_pod.dfs("-stat", "%u", "/output/*").out == "hadoop\n" * 3


def test_the_quick_start_brings_up_every_role_with_no_restart(quickstart):
    assert [len(quickstart.pods(role)) for role in DAEMONS] == [1, 2, 1, 2]
    assert {pod["metadata"]["labels"]["app.kubernetes.io/instance"] for role in DAEMONS for pod in quickstart.pods(role)} == {"demo"}
    assert quickstart.restarts() == {}


def test_tasks_run_on_several_nodes_and_their_pods_leave(quickstart):
    status = quickstart.get("mapreducejob/wordcount")["status"]
    counters = {name: value for group in status["counters"].values() for name, value in group.items()}

    assert len(status["nodes"]) == min(2, len(quickstart.get("nodes")["items"]))
    assert status["reduces"] == "2/2"
    assert counters["REDUCE_SHUFFLE_BYTES"] > 0
    wait_for("the task pods to leave", lambda: not quickstart.running_task_pods(), interval=0.5)


def test_a_job_on_the_standing_node_managers_needs_no_pod_of_its_own(quickstart, client_pod):
    quickstart.apply(job("standing", input=["/input"], reducers=2, runOn="NodeManagers"))

    quickstart.complete("standing")
    assert read_directory(client_pod, "/standing-output") == QUICKSTART_OUTPUT
    assert quickstart.get("jobs,pods", "--selector=app.kubernetes.io/instance=standing")["items"] == []


def test_kubectl_lists_and_explains_the_resources(quickstart):
    assert quickstart.kubectl("get", "hdfscluster", "demo").out.split()[:2] == ["NAME", "READY"]
    assert "Succeeded" in quickstart.kubectl("get", "mapreducejob", "wordcount").out
    assert "copies" in quickstart.kubectl("explain", "hdfscluster.spec.replication").out


@pytest.mark.parametrize(
    "request_", ["create pods/exec", "delete persistentvolumeclaims", "create clusterrolebindings", "delete hdfsclusters", "update nodes"]
)
def test_the_operator_lacks_rights_that_it_does_not_need(operator, request_):
    (deployment,) = operator.get("deployments")["items"]
    account = f"system:serviceaccount:{operator.name}:{deployment['spec']['template']['spec']['serviceAccountName']}"
    verb, _, target = request_.partition(" ")
    resource, _, subresource = target.partition("/")

    answer = operator.kubectl("auth", "can-i", verb, resource, f"--subresource={subresource}", f"--as={account}", check=False)

    assert answer.out.strip() == "no"


def test_resources_applied_backwards_wait_for_each_other_and_say_so(namespace):
    def says(what, condition, *words):
        wait_for(
            f"{what} to speak of {words}",
            lambda: all(word in namespace.condition(what, condition).get("message", "") for word in words),
            interval=0.5,
        )

    namespace.apply(job("count", input=["/in"], stage=[{"configMap": "words", "path": "/in"}]))
    says("mapreducejob/count", "Complete", "YarnCluster", "demo")
    namespace.apply(yarn(nodeManagers={"replicas": 1}))
    says("yarncluster/demo", "Ready", "HdfsCluster", "demo")
    namespace.apply(hdfs())
    says("mapreducejob/count", "Complete", "ConfigMap", "words")
    namespace.apply(manifests.config_map("words", {"a.txt": "b a b\n"}))

    namespace.complete("count")
    assert namespace.client("demo-hdfs-client").dfs("-cat", "/count-output/part-r-00000").out == "a\t1\nb\t2\n"
    assert namespace.restarts() == {}


def test_roles_answer_at_the_host_names_and_ports_of_the_specs(namespace):
    workers = {"replicas": 2, "hostnames": ["slave1", "slave2"]}
    namespace.apply(
        hdfs(
            nameNode={"hostname": "master", "rpcPort": 9000, "httpPort": 50070},
            secondaryNameNode={"enabled": True, "hostname": "master2nd", "httpPort": 50090},
            dataNodes=workers | {"dataPort": 50010, "httpPort": 50075},
        ),
        yarn(
            resourceManager={"hostname": "master", "trackerPort": 18025, "httpPort": 18088},
            nodeManagers=workers | {"httpPort": 18042, "shufflePort": 18562},
        ),
    )
    namespace.wait("hdfscluster/demo")
    namespace.wait("yarncluster/demo")
    client = namespace.client("demo-yarn-client")

    put(client, "hdfs://master:9000/input/words", b"b a b\n")
    client("run", "wordcount", f"hdfs://master.{namespace.name}.svc:9000/input", "/output")

    assert client.dfs("-cat", "/output/part-r-00000").out == "a\t1\nb\t2\n"
    addresses = [("master", 50070), ("master", 18088), ("master2nd", 50090)]
    for host, port in addresses + [(worker, port) for worker in workers["hostnames"] for port in (50075, 18042)]:
        assert client.http_status(host, port, "/healthz") == 200
    assert namespace.restarts() == {}


@pytest.mark.parametrize("roles", [("namenode",), (*DAEMONS, "operator")], ids=["the-namenode", "every-pod"])
def test_deleting_pods_loses_nothing(operator, quickstart, client_pod, stock_client_in_pod, hdfs_dir, roles):
    data = corpus.text(60_000)
    put(client_pod, f"{hdfs_dir}/input", data, "-D", "dfs.blocksize=1m")
    tree = client_pod.dfs("-ls", "-R", hdfs_dir, "/input", "/output").out
    finished_run = quickstart.get("mapreducejob/wordcount")["status"]
    selector = f"--selector=app.kubernetes.io/component in ({','.join(roles)})"

    if "operator" in roles:
        operator.kubectl("delete", "pods", "--all", "--now")
    deleted = quickstart.kubectl("delete", "pods", selector, "--now", "--output=name").out

    assert "namenode" in deleted
    name = f"after-{len(roles)}"
    quickstart.apply(job(name, input=[f"{hdfs_dir}/input"]))
    quickstart.complete(name)
    assert read_directory(client_pod, f"/{name}-output") == corpus.word_count_parts([data], reducers=1)
    assert client_pod.dfs("-ls", "-R", hdfs_dir, "/input", "/output").out == tree
    assert stock_client_in_pod.dfs("-cat", f"{hdfs_dir}/input").stdout == data
    assert quickstart.get("mapreducejob/wordcount")["status"] == finished_run
    assert quickstart.restarts() == {}


def test_the_stock_client_finds_its_token_by_each_name_of_the_host(quickstart, stock_client_in_pod):
    for host in ("master", f"master.{quickstart.name}.svc", f"master.{quickstart.name}.svc.cluster.local"):
        assert stock_client_in_pod.dfs("-stat", "%F", f"hdfs://{host}:9000/input").out == "directory\n"
