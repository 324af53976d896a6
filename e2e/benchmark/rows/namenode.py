"""The NameNode against Hadoop's: calls from one Java program, and memory and restart with simulated DataNodes."""

import os
import re
import signal
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmark import builds, server_cpu
from benchmark.bench import PATIENCE, Bench, row
from benchmark.figures import Figure, Goal, Series
from harness import E2E, manifests, site_xml, stock
from harness.howdah import LocalCluster
from harness.processes import Daemon, Env, HarnessError, environment, run, wait_for
from harness.real_hadoop import RealHadoop, get_json

THREADS = 32
FILES_WITH_DATA = 100
PER_SERVER_CPU, PER_SECOND = Goal(2, 5), Goal(1, 2)
PEER = "Hadoop, tuned"
# The peer gets a fixed heap, a handler for each thread of the client, and no line in its log for each call.
JVM_OPTIONS = ["-XX:+UseParallelGC", "-Xms4g", "-Xmx4g"]
PEER_CONFIG = {"dfs.replication": 1, "dfs.namenode.handler.count": THREADS, "dfs.block.access.token.enable": True}
QUIET_LOG = """log4j.rootLogger=WARN,err
log4j.appender.err=org.apache.log4j.ConsoleAppender
log4j.appender.err.layout=org.apache.log4j.SimpleLayout
"""


def howdah_cluster(bench: Bench, directory: Path) -> LocalCluster:
    specs = manifests.write(directory / "hdfs.yaml", manifests.hdfs(replication=1, dataNodes={"replicas": 1}))
    return LocalCluster(bench.howdah, directory / "state", [specs])


def hadoop_cluster(directory: Path, workers: int) -> RealHadoop:
    (directory / "quiet.properties").write_text(QUIET_LOG)
    options = [*JVM_OPTIONS, f"-Dlog4j.configuration=file:{directory}/quiet.properties"]
    return RealHadoop(directory, workers=workers, config=PEER_CONFIG, jvm_options=options)


@dataclass(frozen=True)
class Rates:
    per_second: Series
    per_server_cpu: Series
    sums: set[str]


Result = tuple[float, float, str]


@contextmanager
def caller(name: str, env: Env, daemons: bytes) -> Iterator[Callable[[str, int], Result]]:
    """A function that has a Java client do some work, and gives its two rates and the sum of its answers."""
    command = [*stock.java_command(env, ["-XX:+UseParallelGC"]), str(E2E / "hadoop/NameNodeCalls.java"), str(THREADS)]
    with subprocess.Popen(command, env=environment(env), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as client:

        def do(work: str, count: int) -> Result:
            assert client.stdin
            assert client.stdout
            before = server_cpu.seconds(daemons)
            print(work, count, file=client.stdin, flush=True)
            if not (answer := client.stdout.readline().split()):
                raise HarnessError(f"the client of {name} failed at `{work}`")
            cpu = max(server_cpu.seconds(daemons) - before, server_cpu.TICK)
            print(f"  {name}: {work} took {float(answer[1]):.2f} s, and {cpu:.2f} s of the servers' CPU", file=sys.stderr)
            return count / float(answer[1]), count / cpu, answer[0]

        do("write", FILES_WITH_DATA)
        yield do


def rates(results: Sequence[Result]) -> Rates:
    clock, cpu, sums = zip(*results, strict=True)
    return Rates(Series(clock, "/s"), Series(cpu, "/s"), set(sums))


@row(9)
def calls(bench: Bench) -> Iterator[Figure]:
    """The systems take turns at each call, since a shared machine's speed drifts. The first round only warms up the JVMs."""
    files = bench.scaled(50_000)
    counts = {"create": files, "stat": files, "open": files, "list": files, "rename": files, "delete": files}
    with (
        bench.scratch() as our_directory,
        bench.scratch() as their_directory,
        howdah_cluster(bench, our_directory) as local,
        hadoop_cluster(their_directory, workers=1) as real,
        caller("Howdah", local.env, server_cpu.HOWDAH) as we,
        caller(PEER, real.env, server_cpu.HADOOP) as they,
    ):
        rounds = [{work: (we(work, count), they(work, count)) for work, count in counts.items()} for _ in range(1 + bench.runs)][1:]
    ours, theirs = ({work: rates([results[work][side] for results in rounds]) for work in counts} for side in (0, 1))
    for work, mine in ours.items():
        if len(mine.sums | theirs[work].sums) != 1:
            raise HarnessError(f"the answers to `{work}` differ")
        yield Figure.more_is_better(f"NameNode {work}", mine.per_second, PEER, theirs[work].per_second, PER_SECOND)
        yield Figure.more_is_better(
            f"NameNode {work}: per server CPU", mine.per_server_cpu, PEER, theirs[work].per_server_cpu, PER_SERVER_CPU
        )


@dataclass(frozen=True)
class Restarts:
    """Each is from a checkpoint, and ends with safe mode."""

    seconds: Series
    bytes_a_file: Series


def seconds_until(what: str, probe: Callable[[], object]) -> float:
    start = time.perf_counter()
    wait_for(what, probe, PATIENCE, interval=0.05)
    return time.perf_counter() - start


def howdah_restarts(bench: Bench, files: int) -> Restarts:
    program = builds.simulated_load()
    with bench.scratch() as directory, howdah_cluster(bench, directory) as cluster:
        home = cluster.directory / "daemons/demo-namenode-0"
        address = site_xml.read(home / "conf")["dfs.namenode.http-address"]

        def pid() -> int:
            return int((home / "pid").read_text() or 0)

        def resident() -> int:
            return int(Path(f"/proc/{pid()}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

        def shows(**wanted: int) -> bool:
            try:
                with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{address}/metrics") as reply:
                    metrics = dict(re.findall(r"^howdah_namenode_(\w+) (\d+)$", reply.read().decode(), re.MULTILINE))
            except OSError:
                return False
            return all(metrics.get(name) == str(value) for name, value in wanted.items())

        empty, seconds, sizes = resident(), [], []
        with Daemon(program, cluster.directory / "clusters/demo", files, log=directory / "load.log", env=cluster.env) as load:
            load.wait_for("the files were there", lambda: "filled" in load.log.read_text(), PATIENCE)
            for _ in range(bench.runs):
                cluster.superuser("dfsadmin", "-saveNamespace")
                killed = pid()
                os.kill(killed, signal.SIGKILL)
                while pid() in (0, killed):
                    time.sleep(0.005)
                seconds.append(seconds_until("Howdah served", lambda: shows(active=1, safe_mode=0, blocks=files)))
                wait_for("every replica was reported", lambda: shows(live_data_nodes=4, under_replicated_blocks=0))
                time.sleep(0 if bench.short else 15)  # The allocator keeps freed pages for a while.
                sizes.append((resident() - empty) / files)
                print(f"  Howdah: {seconds[-1]:.2f} s, {sizes[-1]:.0f} B a file", file=sys.stderr)
    return Restarts(Series(seconds), Series(sizes, "B"))


def hadoop_restarts(bench: Bench, files: int) -> Restarts:
    with bench.scratch() as directory, hadoop_cluster(directory, workers=0) as cluster:

        def bean(query: str) -> dict[str, object]:
            return dict(next(iter(get_json(f"{cluster.http}/jmx?qry={query}").get("beans", [])), {}))

        def live_heap() -> int:
            """The histogram's last word is the total size of the objects that survive a full collection."""
            return int(run("jcmd", cluster.daemons["namenode"].process.pid, "GC.class_histogram").out.split()[-1])

        def serves() -> bool:
            state = bean("Hadoop:service=NameNode,name=FSNamesystemState")
            return state.get("FSState") == "Operational" and state.get("BlocksTotal") == files

        empty, seconds, sizes = live_heap(), [], []
        env = cluster.env | {"HADOOP_CONF_DIR": str(directory / "namenode")}
        run("javac", "-proc:none", "-cp", stock.classpath(), "-d", directory / "classes", E2E / "hadoop/SimulatedLoad.java")
        java = stock.java_command(env, ["-XX:+UseParallelGC", "-Xmx4g"], f"{directory / 'classes'}:{stock.classpath()}")
        load = [*java, "org.apache.hadoop.hdfs.server.namenode.SimulatedLoad"]
        cluster.daemons["namenode"].stop()
        run(*load, "image", files, env=env, timeout=PATIENCE)

        def restart(log: Path) -> float:
            cluster.daemons["namenode"].stop()
            with Daemon(*load, "report", files, log=log, env=env) as reports:
                reports.wait_for("the reports were ready", lambda: "ready" in log.read_text())
                cluster.start_daemon("namenode")
                elapsed = seconds_until("Hadoop served", lambda: reports.process.poll() or serves())
                if reports.process.wait(PATIENCE) != 0:
                    raise HarnessError(f"the reports failed: {log.read_text()}")
            return elapsed

        for number in range(bench.runs):
            seconds.append(restart(directory / f"report{number}.log"))
            sizes.append((live_heap() - empty) / files)
            print(f"  {PEER}: {seconds[-1]:.2f} s, {sizes[-1]:.0f} B a file", file=sys.stderr)
    return Restarts(Series(seconds), Series(sizes, "B"))


_RESTARTS: list[tuple[Restarts, Restarts]] = []


def restarts(bench: Bench) -> tuple[str, Restarts, Restarts]:
    """Two rows come from the same runs."""
    files = bench.scaled(5_000_000)
    if not _RESTARTS:
        _RESTARTS.append((howdah_restarts(bench, files), hadoop_restarts(bench, files)))
    return f"at {files:,} files", *_RESTARTS[0]


@row(11)
def memory(bench: Bench) -> Iterator[Figure]:
    size, ours, theirs = restarts(bench)
    peer = f"{PEER}, live heap: {theirs.bytes_a_file}"
    yield Figure(
        f"NameNode memory a one-block file, {size}", ours.bytes_a_file, peer, ours.bytes_a_file.median, Goal(150, 100, " B", at_most=True)
    )


@row(12)
def restart(bench: Bench) -> Iterator[Figure]:
    size, ours, theirs = restarts(bench)
    yield Figure.less_is_better(f"NameNode restart to serving, {size}", ours.seconds, PEER, theirs.seconds, Goal(4, 10))
