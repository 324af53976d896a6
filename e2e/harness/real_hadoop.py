"""Apache Hadoop's own daemons, each in its own JVM on loopback: the tests' oracle and the benchmark's peer."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from harness import site_xml, stock
from harness.processes import Daemon, environment, free_ports, run, unwind_on_sigterm
from harness.site_xml import Properties

MAIN_CLASSES = {
    "namenode": "org.apache.hadoop.hdfs.server.namenode.NameNode",
    "datanode": "org.apache.hadoop.hdfs.server.datanode.DataNode",
    "resourcemanager": "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager",
    "nodemanager": "org.apache.hadoop.yarn.server.nodemanager.NodeManager",
}
MASTER_ADDRESSES = [
    "dfs.namenode.rpc-address",
    "dfs.namenode.http-address",
    "yarn.resourcemanager.address",
    "yarn.resourcemanager.scheduler.address",
    "yarn.resourcemanager.resource-tracker.address",
    "yarn.resourcemanager.admin.address",
    "yarn.resourcemanager.webapp.address",
]
WORKER_ADDRESSES = [
    "dfs.datanode.address",
    "dfs.datanode.ipc.address",
    "dfs.datanode.http.address",
    "yarn.nodemanager.address",
    "yarn.nodemanager.localizer.address",
    "yarn.nodemanager.webapp.address",
]
SUPERUSER = "hdfs"


class RealHadoop:
    """A cluster that runs for the length of a `with` block.

    Like Howdah's, its superuser is `hdfs`. `env` makes a client that user; `env_of` makes it another.
    """

    def __init__(
        self,
        directory: Path,
        *,
        workers: int = 2,
        yarn: bool = False,
        config: Properties | None = None,
        jvm_options: Sequence[str] = stock.QUICK_START,
    ) -> None:
        self.directory = directory
        self.workers = workers
        self.yarn = yarn
        self.jvm_options = jvm_options
        self.daemons: dict[str, Daemon] = {}
        self.conf_dir = directory / "client"
        self.properties = self._defaults() | dict(config or {})
        self.uri = str(self.properties["fs.defaultFS"])
        self.http = f"http://{self.properties['dfs.namenode.http-address']}"
        self.env = self.env_of(SUPERUSER)

    def env_of(self, user: str) -> dict[str, str]:
        return {"HADOOP_CONF_DIR": str(self.conf_dir), "HADOOP_USER_NAME": user}

    def __enter__(self) -> Self:
        with ExitStack() as on_failure:
            on_failure.push(self)
            self._write_conf("client")
            if not (self.directory / "namenode/dfs").exists():
                env = self._write_conf("namenode")
                run(*stock.java_command(env), MAIN_CLASSES["namenode"], "-format", "-nonInteractive", env=env)
            self._start("namenode", "datanode")
            self.daemons["namenode"].wait_for("HDFS was ready", self._hdfs_is_ready)
            if self.yarn:
                self._start("resourcemanager", "nodemanager")
                self.daemons["resourcemanager"].wait_for("YARN was ready", self._yarn_is_ready)
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        # Last started, first stopped: each daemon would wait for the one that it depends on.
        while self.daemons:
            self.daemons.popitem()[1].stop(patience=5)

    def start_daemon(self, role: str, number: int | None = None) -> None:
        """Starts a daemon, or starts it again after `daemons[name].stop()`. Workers are named like `datanode1`."""
        name = f"{role}{number or ''}"
        env = self._write_conf(name)
        command = stock.java_command(env, [*self.jvm_options, "-Dhadoop.log.level=INFO", f"-Djava.io.tmpdir={self.directory / name}"])
        self.daemons[name] = Daemon(*command, MAIN_CLASSES[role], log=self.directory / f"{name}.log", env=env)

    def wait_until_idle(self) -> None:
        """An application master keeps its container for some seconds after its job has ended."""
        self.daemons["resourcemanager"].wait_for("every container had ended", lambda: self._yarn_metric("containersAllocated") == 0)

    def _start(self, master: str, worker: str) -> None:
        self.start_daemon(master)
        for number in range(1, self.workers + 1):
            self.start_daemon(worker, number)

    def _write_conf(self, name: str) -> dict[str, str]:
        home = self.directory / name
        # Maven's jars lack the HDFS web pages, and the daemons will not start without their folders.
        for webapp in ("hdfs", "datanode", "static"):
            (home / "webapps" / webapp).mkdir(parents=True, exist_ok=True)
        properties = self.properties | {"hadoop.tmp.dir": home, "yarn.nodemanager.log-dirs": home / "logs"}
        for site in ("core", "hdfs", "yarn", "mapred"):
            site_xml.write(home / f"{site}-site.xml", properties)
        site_xml.write(home / "capacity-scheduler.xml", properties)
        java_home = Path(shutil.which("java") or "java").resolve().parent.parent
        return {"HADOOP_CONF_DIR": str(home), "HADOOP_USER_NAME": SUPERUSER, "JAVA_HOME": str(java_home)}

    def _defaults(self) -> dict[str, object]:
        masters = {key: f"127.0.0.1:{port}" for key, port in zip(MASTER_ADDRESSES, free_ports(len(MASTER_ADDRESSES)), strict=True)}
        jars = f"{self.conf_dir},{stock.classpath()}"
        return {
            **masters,
            **dict.fromkeys(WORKER_ADDRESSES, "127.0.0.1:0"),
            "fs.defaultFS": f"hdfs://{masters['dfs.namenode.rpc-address']}",
            "dfs.replication": min(self.workers, 3),
            "dfs.datanode.hostname": "localhost",
            "dfs.namenode.safemode.extension": 0,
            "yarn.nodemanager.hostname": "localhost",
            "yarn.nodemanager.aux-services": "mapreduce_shuffle",
            "yarn.nodemanager.vmem-check-enabled": False,
            "yarn.nodemanager.disk-health-checker.enable": False,
            "yarn.application.classpath": jars,
            "yarn.scheduler.capacity.root.queues": "default",
            "yarn.scheduler.capacity.root.default.capacity": 100,
            "mapreduce.framework.name": "yarn" if self.yarn else "local",
            "mapreduce.application.classpath": jars,
            "mapreduce.shuffle.port": 0,
            # There is no history server for a client to turn to once the application master has gone.
            "mapreduce.jobhistory.address": "",
            "yarn.app.mapreduce.am.command-opts": " ".join(["-Xmx1024m", *stock.ADD_OPENS]),
        }

    def _hdfs_is_ready(self) -> bool:
        reply = get_json(f"{self.http}/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState")
        beans = reply.get("beans", [])
        return any(bean["NumLiveDataNodes"] == self.workers and bean["FSState"] == "Operational" for bean in beans)

    def _yarn_is_ready(self) -> bool:
        return self._yarn_metric("activeNodes") == self.workers

    def _yarn_metric(self, name: str) -> object:
        reply = get_json(f"http://{self.properties['yarn.resourcemanager.webapp.address']}/ws/v1/cluster/metrics")
        return reply.get("clusterMetrics", {}).get(name)


def get_json(url: str) -> dict[str, Any]:
    """The object at a loopback URL, or an empty one while its server is starting."""
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=20) as reply:
            return dict(json.load(reply))
    except (OSError, ValueError):
        return {}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="e2e/real-hadoop",
        description="Runs COMMAND against a throw-away Apache Hadoop cluster, with HADOOP_CONF_DIR, HADOOP_USER_NAME and CLASSPATH set.",
    )
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--yarn", action="store_true", help="start a ResourceManager and NodeManagers too")
    parser.add_argument("-D", dest="config", action="append", default=[], metavar="KEY=VALUE", help="a Hadoop property")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND")
    args = parser.parse_args()
    if not args.command or not all("=" in pair for pair in args.config):
        parser.error("expected [-D KEY=VALUE]... COMMAND")
    unwind_on_sigterm()
    config = dict(pair.split("=", 1) for pair in args.config)
    with (
        tempfile.TemporaryDirectory(prefix="real-hadoop.") as directory,
        RealHadoop(Path(directory), workers=args.workers, yarn=args.yarn, config=config) as cluster,
    ):
        env = cluster.env | {"CLASSPATH": stock.java_command(cluster.env)[-1]}
        return subprocess.call(args.command, env=environment(env))


if __name__ == "__main__":
    sys.exit(main())
