"""A NameNode at the end of its disk, with a very large tree, and under more clients than it can answer at once."""

import asyncio
import errno
import resource
import shutil
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import manifests
from harness.howdah import LocalCluster
from harness.name_nodes import NameNode
from harness.processes import run, wait_for
from harness.protocols import delimited, varint

pytestmark = pytest.mark.full


def cluster_of(howdah, directory, **spec):
    return LocalCluster(
        howdah, directory / "state", [manifests.write(directory / "hdfs.yaml", manifests.hdfs(dataNodes={"replicas": 1}, **spec))]
    )


@pytest.fixture
def small_volume(howdah, tmp_path):
    """The NameNode's, of 32 MiB. Mounting it takes root."""
    with cluster_of(howdah, tmp_path) as cluster:
        volume = NameNode(cluster).home / "data"
    formatted = volume.rename(tmp_path / "formatted")
    volume.mkdir()
    run("mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", volume)
    shutil.copytree(formatted, volume, dirs_exist_ok=True)
    yield volume
    run("umount", "--lazy", volume)


def fill(volume):
    with pytest.raises(OSError, match="No space") as full:
        (volume / "filler").write_bytes(bytes(64 << 20))
    assert full.value.errno == errno.ENOSPC


@pytest.mark.parametrize("reserve", ["16m", "0"])
def test_a_full_volume_refuses_writes_serves_reads_through_a_restart_and_recovers(howdah, tmp_path, small_volume, reserve):
    config = {"dfs.namenode.resource.du.reserved": reserve}
    with cluster_of(howdah, tmp_path, config=config) as cluster:
        name_node = NameNode(cluster)
        cluster.user.dfs("-put", "-", "/kept", stdin=b"data")
        fill(small_volume)

        def refusal():
            return cluster.user.dfs("-setfattr", "-n", "user.a", "-v", "x" * 16000, "/kept", check=False).err

        assert "full" in wait_for("a refusal", refusal)
        name_node.kill()
        assert cluster.user.dfs("-cat", "/kept").out == "data"
        wait_for("safe mode again", refusal)
        assert "Name node is in safe mode" in cluster.user.dfs("-mkdir", "/refused", check=False).err
        restarted = name_node.pid

        (small_volume / "filler").unlink()

        wait_for("safe mode to end", lambda: name_node.metric("safe_mode") == 0)
        cluster.user.dfs("-put", "-", "/later", stdin=b"more")
        cluster.superuser("dfsadmin", "-saveNamespace")
        assert name_node.pid == restarted
        name_node.kill()
        assert cluster.user.dfs("-cat", "/kept", "/later").out == "datamore"


def test_a_large_tree_that_moves_past_a_snapshot_takes_changes_and_a_kill_at_once(howdah, tmp_path):
    names = [f"{number:05}" for number in range(35_000)]
    with cluster_of(howdah, tmp_path) as cluster, ThreadPoolExecutor(8) as pool:
        dfs = cluster.user.dfs

        def listed(directory):
            return [line.rpartition("/")[2] for line in dfs("-ls", "-C", directory).out.splitlines()]

        dfs("-mkdir", "-p", "/tmp/kept/big")
        list(pool.map(lambda some: dfs("-mkdir", *(f"/tmp/kept/big/{name}" for name in some)), (names[start::14] for start in range(14))))
        cluster.superuser("dfsadmin", "-allowSnapshot", "/tmp/kept")
        dfs("-createSnapshot", "/tmp/kept", "before")

        dfs("-mv", "/tmp/kept/big", "/tmp/away")
        list(pool.map(lambda name: dfs("-rmdir", f"/tmp/away/{name}"), names[-8:]))
        dfs("-mv", "/tmp/away", "/tmp/kept/big")
        NameNode(cluster).kill()
        dfs("-mkdir", "/tmp/kept/big/new")

        assert listed("/tmp/kept/.snapshot/before/big") == names
        assert listed("/tmp/kept/big") == [*names[:-8], "new"]
        changes = cluster.user("snapshotDiff", "/tmp/kept", "before", ".").out.splitlines()
        assert {line for line in changes if line[:1] in ("+", "-")} == {"+\t./big/new", *(f"-\t./big/{name}" for name in names[-8:])}


def frame(call, *messages):
    header = b"\x08\x02\x18" + varint((call << 1) ^ (call >> 31)) + b"\x22\x00"
    content = b"".join(map(delimited, (header, *messages)))
    return struct.pack(">I", len(content)) + content


async def make_directories(address, calls, padding):
    """Sends every call before it reads an answer. The padding is in a field that no version of the call has."""
    method = b"\x0a" + delimited(b"mkdirs") + b"\x12" + delimited(b"org.apache.hadoop.hdfs.protocol.ClientProtocol") + b"\x18\x01"
    mkdirs = b"\x0a" + delimited(b"/made") + b"\x12" + delimited(b"\x08" + varint(0o755)) + b"\x18\x01\x7a" + delimited(padding)
    reader, writer = await asyncio.open_connection(*address.rsplit(":", 1))
    writer.write(b"hrpc\x09\0\0" + frame(-3, b"\x12" + delimited(b"\x0a" + delimited(b"hadoop"))))
    yield
    for call in range(calls):
        writer.write(frame(call, method, mkdirs))
        await writer.drain()
    for _ in range(calls):
        answer = await reader.readexactly(int.from_bytes(await reader.readexactly(4)))
        assert answer.endswith(delimited(b"\x08\x01")), answer
    yield
    writer.close()
    yield


def test_a_thousand_clients_that_send_half_a_gigabyte_at_once_take_bounded_memory_and_leave_nothing(howdah, tmp_path):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with cluster_of(howdah, tmp_path, authentication="Simple") as cluster:
        name_node = NameNode(cluster)

        def files():
            return len(list(Path(f"/proc/{name_node.pid}/fd").iterdir()))

        async def flood():
            small, large = bytes(15_000), bytes(2_000_000)
            clients = [make_directories(name_node.address, *((20, small) if number % 8 else (1, large))) for number in range(1000)]
            for client in clients:
                await anext(client)
            await asyncio.gather(*map(anext, clients))
            assert files() >= idle_files + 1000
            await asyncio.gather(*map(anext, clients))

        idle_files, idle_threads, idle_memory = files(), name_node.status("Threads"), name_node.status("VmRSS")
        asyncio.run(flood())

        grown = (name_node.status("VmHWM") - idle_memory) >> 10
        print(f"The NameNode grew by {grown} MiB")
        assert grown < 200
        wait_for("its files to close", lambda: files() <= idle_files + 1)
        wait_for("its threads to end", lambda: name_node.status("Threads") <= idle_threads)
