"""A token, with no Kerberos, says who is calling. Without one, nobody gets in."""

from harness import kubernetes, manifests
from harness.file_shell import exists, put
from harness.howdah import LocalCluster
from harness.stock import StockClient


def assert_refused(result, cause):
    assert result.status != 0
    assert cause in result.err


def assert_anonymous_clients_are_refused(ours, stock, witness, directory):
    put(witness, f"{directory}/input", b"a b\n")
    witness.dfs("-chmod", "777", directory)

    for client in (ours, stock):
        assert_refused(client.dfs("-cat", f"{directory}/input", check=False), "authentication")
        assert_refused(client.dfs("-mkdir", f"{directory}/output", check=False), "authentication")
    assert_refused(ours("run", "wordcount", f"{directory}/input", f"{directory}/output", check=False), "token")
    assert not exists(witness, f"{directory}/output")


def test_clients_without_a_token_are_refused(howdah, local_cluster, hdfs_dir):
    with StockClient(local_cluster.anonymous_env) as stock:
        assert_anonymous_clients_are_refused(howdah.with_env(local_cluster.anonymous_env), stock, local_cluster.user, hdfs_dir)


def test_pods_without_a_token_are_refused(quickstart, client_pod, hdfs_dir):
    pod = quickstart.client("demo-yarn-client", token=False, image=kubernetes.JAVA_IMAGE)

    with pod.stock_client() as stock:
        assert_anonymous_clients_are_refused(pod, stock, client_pod, hdfs_dir)


def test_the_token_names_the_user_whatever_the_client_claims(howdah, local_cluster, hdfs_dir):
    put(local_cluster.superuser, f"{hdfs_dir}/private", b"secret")
    local_cluster.superuser.dfs("-chmod", "600", f"{hdfs_dir}/private")
    claim = local_cluster.env | {"HADOOP_USER_NAME": "hdfs"}

    with StockClient(claim) as stock:
        for client in (stock, howdah.with_env(claim)):
            assert_refused(client.dfs("-cat", f"{hdfs_dir}/private", check=False), "Permission denied: user=hadoop")


def test_a_job_cannot_read_what_its_user_cannot(local_cluster, hdfs_dir):
    put(local_cluster.superuser, f"{hdfs_dir}/private", b"secret")
    local_cluster.superuser.dfs("-chmod", "600", f"{hdfs_dir}/private")

    result = local_cluster.user("run", "wordcount", f"{hdfs_dir}/private", f"{hdfs_dir}-output", check=False)

    assert_refused(result, "Permission denied: user=hadoop")
    assert not exists(local_cluster.user, f"{hdfs_dir}-output")


def test_the_token_of_another_cluster_with_the_same_name_is_refused(howdah, local_cluster, tmp_path):
    with LocalCluster(howdah, tmp_path / "other") as other:
        foreign = local_cluster.env | {"HADOOP_TOKEN_FILE_LOCATION": other.env["HADOOP_TOKEN_FILE_LOCATION"]}

    assert_refused(howdah.with_env(foreign).dfs("-ls", "/", check=False), "token")


def test_simple_authentication_believes_the_name(howdah, tmp_path):
    hdfs = manifests.write(tmp_path / "hdfs.yaml", manifests.hdfs(authentication="Simple"))

    with (
        LocalCluster(howdah, tmp_path / "state", [hdfs]) as cluster,
        StockClient(cluster.anonymous_env | {"HADOOP_USER_NAME": "alice"}) as stock,
    ):
        put(stock, "/tmp/note", b"hello")

        assert cluster.user.dfs("-stat", "%u", "/tmp/note").out == "alice\n"
