"""The NameNode as a process: killed under load, and restored from the SecondaryNameNode."""

import os
import random
import shutil
import signal
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import manifests, site_xml, stock
from harness.howdah import LocalCluster
from harness.processes import HarnessError, wait_for

pytestmark = pytest.mark.full


def cluster_of(howdah, directory, **spec):
    manifest = manifests.write(directory / "hdfs.yaml", manifests.hdfs(replication=2, dataNodes={"replicas": 2}, **spec))
    return LocalCluster(howdah, directory / "state", [manifest])


def home(cluster, role):
    return cluster.directory / f"daemons/demo-{role}-0"


def applied_index(cluster, role, key):
    port = site_xml.read(home(cluster, role) / "conf")[key].rpartition(":")[2]
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics") as reply:
            return [line.split()[1] for line in reply.read().decode().splitlines() if line.startswith(f"howdah_{role}_applied_index")]
    except OSError:
        return []


def test_the_stock_client_loses_and_repeats_nothing_while_the_namenode_is_killed_among_checkpoints(howdah, tmp_path):
    config = {"dfs.namenode.checkpoint.txns": "20", "dfs.namenode.checkpoint.period": "50ms"}
    source = tmp_path / "source"
    source.mkdir()
    contents = {f"{number:02}": random.Random(number).randbytes(1000 * number) for number in range(20)}
    for name, content in contents.items():
        (source / name).write_bytes(content)
    with cluster_of(howdah, tmp_path, config=config) as cluster, stock.StockClient(cluster.env) as java, ThreadPoolExecutor() as pool:

        def kill_again_and_again():
            pauses, pid_file = random.Random(1), home(cluster, "namenode") / "pid"
            for _ in range(8):
                time.sleep(pauses.uniform(1, 2.5))
                os.kill(int(pid_file.read_text()), signal.SIGKILL)

        java.dfs("-mkdir", "/done")
        killing, rounds = pool.submit(kill_again_and_again), 0
        while not killing.done():
            # A rename or a delete that ran twice would fail.
            java.dfs("-put", "-t", "4", source, "/writing")
            java.dfs("-mv", "/writing", f"/done/{rounds}")
            java.dfs("-rm", "-skipTrash", f"/done/{rounds}/07")
            rounds += 1
        killing.result()
        cluster.user.dfs("-get", "/done", tmp_path / "copy")
    del contents["07"]
    found = {str(file.relative_to(tmp_path / "copy")): file.read_bytes() for file in tmp_path.glob("copy/*/*")}
    assert found == {f"{number}/{name}": content for number in range(rounds) for name, content in contents.items()}


def test_a_namenode_that_lost_its_volume_stops_until_it_is_told_to_restore_from_the_secondary(howdah, tmp_path):
    secondary = {"enabled": True}
    with cluster_of(howdah, tmp_path, secondaryNameNode=secondary) as cluster:
        cluster.user.dfs("-put", "-", "/precious", stdin=b"the only copy")
        wait_for(
            "the SecondaryNameNode had caught up",
            lambda: (
                applied_index(cluster, "secondarynamenode", "dfs.namenode.secondary.http-address")
                == applied_index(cluster, "namenode", "dfs.namenode.http-address")
            ),
        )
    shutil.rmtree(home(cluster, "namenode") / "data")
    with pytest.raises(HarnessError, match="is empty, but this cluster was formatted before"), cluster:
        pass
    with cluster_of(howdah, tmp_path, secondaryNameNode=secondary, nameNode={"restoreFrom": "SecondaryNameNode"}) as cluster:
        assert cluster.user.dfs("-cat", "/precious").out == "the only copy"
        cluster.user.dfs("-put", "-", "/later", stdin=b"more")
