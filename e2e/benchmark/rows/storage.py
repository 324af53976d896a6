"""HDFS's data path and its shell, against Hadoop's. Each system has its own shell; the random reads use Java's client on both."""

import random
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from benchmark import clusters, server_cpu
from benchmark.bench import GB, PATIENCE, Bench, SameOutput, row, size_name
from benchmark.clusters import Cluster
from benchmark.figures import Figure, Goal, Series
from harness import E2E, stock
from harness.processes import HarnessError, Word, run

SMALL_FILE, RANDOM_READ = 4096, 64 << 10
THREADS = ["-t", "8"]
BY_THE_CLOCK, BY_SERVER_CPU = Goal(1, 2), Goal(2, 2)
LISTINGS_A_RUN = 5
# DataNodes delete replicas in batches, a heartbeat apart. That work is not the next run's.
DELETION_SECONDS = 20


@dataclass(frozen=True)
class Cost:
    clock: Series
    server_cpu: Series


def cost(bench: Bench, what: str, action: Callable[[], object], after: Callable[[], object] = lambda: None) -> Cost:
    used, before = [], server_cpu.seconds()

    def count_then_clear() -> None:
        nonlocal before
        used.append(max(server_cpu.seconds() - before, server_cpu.TICK))
        after()
        before = server_cpu.seconds()

    return Cost(bench.time(what, action, count_then_clear), Series(used))


class Workload:
    """The same data for both systems, and checks that each gives it back."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.size, self.files, self.reads = bench.scaled(4 * GB), bench.scaled(10_000), bench.scaled(20_000)
        self.large, self.small, self.copy = (bench.directory / name for name in ("large", "small", "copy"))
        rng = random.Random(1)
        with self.large.open("wb") as file:
            while missing := self.size - file.tell():
                file.write(rng.randbytes(min(missing, 1 << 24)))
        self.small.mkdir()
        for number in range(self.files):
            (self.small / f"{number:05}").write_bytes(rng.randbytes(SMALL_FILE))
        self.contents = SameOutput()
        self.contents.check("the input", ["cat", self.large])
        self.read_checksums: set[str] = set()

    def measure(self, cluster: Cluster) -> dict[str, Cost]:
        large, small = size_name(self.size), f"{self.files:,} files of 4 KB"
        costs = {
            f"Write of {large}": self.write(cluster, self.large, "/large"),
            f"Read of {large}": cost(self.bench, cluster.name, lambda: discard_output(cluster, "-cat", "/large")),
            f"{self.reads:,} random reads of 64 KB": self.read_at_random(cluster),
            f"Write of {small}": self.write(cluster, self.small, "/small"),
            f"Read of {small}": cost(self.bench, cluster.name, lambda: cluster.dfs("-get", *THREADS, "/small", self.copy), self.check_copy),
        }
        self.contents.check(cluster.name, [*cluster.dfs_command, "-cat", "/large"], cluster.env)
        return costs

    def write(self, cluster: Cluster, source: Path, target: str) -> Cost:
        """The last copy stays, to be read."""
        runs_left = iter(range(self.bench.runs - 1, -1, -1))

        def clear() -> None:
            if next(runs_left):
                cluster.dfs("-rm", "-r", "-skipTrash", target)
                time.sleep(0 if self.bench.short else DELETION_SECONDS)

        return cost(self.bench, cluster.name, lambda: cluster.dfs("-put", *THREADS, source, target), clear)

    def read_at_random(self, cluster: Cluster) -> Cost:
        """The clock is the program's own, which leaves out compiling it."""
        command: list[Word] = [*stock.java_command(cluster.env, []), E2E / "hadoop/RandomReads.java", "/large", self.reads, RANDOM_READ]
        seconds = []

        def read() -> None:
            checksum, elapsed = run(*command, env=cluster.env, timeout=PATIENCE).out.split()
            self.read_checksums.add(checksum)
            seconds.append(float(elapsed))

        measured = cost(self.bench, cluster.name, read)
        if len(self.read_checksums) > 1:
            raise HarnessError(f"the random reads from {cluster.name} gave other bytes than the first did")
        return replace(measured, clock=Series(seconds))

    def check_copy(self) -> None:
        run("diff", "--recursive", "--brief", self.small, self.copy)
        shutil.rmtree(self.copy)


def discard_output(cluster: Cluster, *args: str) -> None:
    cluster.run(["sh", "-c", 'exec "$@" > /dev/null', "sh", *cluster.dfs_command], *args)


@row(10)
def data_path(bench: Bench) -> Iterator[Figure]:
    workload = Workload(bench)
    with clusters.howdah(bench) as cluster:
        ours = workload.measure(cluster)
    with clusters.hadoop(bench, yarn=False) as cluster:
        theirs = workload.measure(cluster)
    for work, mine in ours.items():
        yield Figure.less_is_better(work, mine.clock, cluster.name, theirs[work].clock, BY_THE_CLOCK)
        yield Figure.less_is_better(f"{work}: server CPU", mine.server_cpu, cluster.name, theirs[work].server_cpu, BY_SERVER_CPU)


@row(14)
def listing(bench: Bench) -> Iterator[Figure]:
    names = SameOutput()

    def measure(cluster: Cluster) -> Series:
        cluster.dfs("-mkdir", "/listed")
        cluster.dfs("-touchz", *(f"/listed/{number}" for number in range(10)))
        names.check(cluster.name, [*cluster.dfs_command, "-ls", "-C", "/listed"], cluster.env)
        times = replace(bench, runs=bench.runs * LISTINGS_A_RUN).time(cluster.name, lambda: cluster.dfs("-ls", "/listed"))
        return Series([1000 * seconds for seconds in times.values], "ms")

    with clusters.howdah(bench) as cluster:
        ours = measure(cluster)
    with clusters.hadoop(bench, yarn=False) as cluster:
        theirs = measure(cluster)
    yield Figure.less_is_better("`dfs -ls` of ten files, start to exit", ours, cluster.name, theirs, Goal(30, 100))
