"""HDFS's features on awkward trees, through Howdah's shell, Hadoop's shell and WebHDFS, against Hadoop's own.

Hadoop's shell runs in a JVM that stays up, so its times leave out the JVM's start. Every answer is compared with Hadoop's.
"""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial

from benchmark import tuning
from benchmark.bench import GB, PATIENCE, Bench, row
from benchmark.clusters import TASK_MB
from benchmark.figures import Figure, Goal, Series
from benchmark.rows.file_system_work import TOP, LargeFile, Record, Shell, System, TinyFiles, Turns, WebHdfs, deep_tree, wide_directory
from benchmark.rows.namenode import PEER, hadoop_cluster
from harness import manifests, stock, web
from harness.howdah import Howdah, LocalCluster
from harness.processes import Env, HarnessError

NO_SLOWER, NO_STALL = Goal(1, 2), Goal(1, 0.3, " s", at_most=True)
OURS, STOCK, REPLICATED = "Howdah's shell", "Hadoop's shell", "Howdah's shell and three NameNodes"
STOCK_TOOLS = {"dfs": stock.FS_SHELL, "snapshotDiff": "org.apache.hadoop.hdfs.tools.snapshot.SnapshotDiff", "fsck": stock.FSCK}
MAX_DEPTH = 1000

Work = Callable[[System], Turns]
Start = Callable[[Bench], AbstractContextManager[System]]


@contextmanager
def stock_shell(env: Env, tools: Sequence[str]) -> Iterator[Shell]:
    with stock.StockClient(env) as client:
        client.dfs("-ls", "/")  # Loads the classes.
        yield Shell(lambda tool, args: client.tool(STOCK_TOOLS[tool], *args).stdout, tools)


def prepared(shell: Shell, rest: WebHdfs, user: Howdah, superuser: Howdah) -> System:
    superuser.dfs("-mkdir", TOP)
    superuser.dfs("-chown", "hadoop", TOP)
    rest.call("GET", TOP, "LISTSTATUS")
    return System(shell, rest, user, superuser)


@contextmanager
def howdah(bench: Bench, name_nodes: int = 1, *, is_stock: bool = False) -> Iterator[System]:
    hdfs = manifests.hdfs(replication=1, nameNode={"replicas": name_nodes}, dataNodes={"replicas": 1})
    with ExitStack() as stack:
        directory = stack.enter_context(bench.scratch())
        cluster = stack.enter_context(LocalCluster(bench.howdah, directory / "state", [manifests.write(directory / "hdfs.yaml", hdfs)]))
        shell = Shell(lambda tool, args: cluster.user(tool, *args, timeout=PATIENCE).stdout, list(STOCK_TOOLS))
        if is_stock:
            # Hadoop's fsck is only a front for a page of its own NameNode.
            shell = stack.enter_context(stock_shell(cluster.env, ["dfs", "snapshotDiff"]))
        session = stack.enter_context(web.session(cluster.user("token").out.strip()))
        yield prepared(shell, WebHdfs(web.daemon_url(cluster, "namenode"), session), cluster.user, cluster.superuser)


@contextmanager
def hadoop(bench: Bench) -> Iterator[System]:
    with bench.scratch() as directory:
        cluster = hadoop_cluster(directory, workers=1)
        cluster.properties |= {"dfs.datanode.synconclose": True, **tuning.cluster(1, TASK_MB)}
        env = cluster.env_of("hadoop")
        with cluster, stock_shell(env, list(STOCK_TOOLS)) as shell, web.session() as session:
            session.params = {"user.name": "hadoop"}
            user, superuser = bench.howdah.with_env(env), bench.howdah.with_env(cluster.env)
            yield prepared(shell, WebHdfs(f"{cluster.http}/", session), user, superuser)


def against(ours: Record, theirs: Record, client: str) -> Iterator[Figure]:
    answers = {work: own | theirs.answers[work] for work, own in ours.answers.items()}
    if differing := [f"{work}: {sorted(given)}" for work, given in answers.items() if len(given) > 1]:
        raise HarnessError("\n".join([f"through {client}, the answers differ for", *differing]))
    for work, seconds in ours.seconds.items():
        yield Figure.less_is_better(f"{work}, through {client}", Series(seconds), PEER, Series(theirs.seconds[work]), NO_SLOWER)


def measure(bench: Bench, starts: Mapping[str, Start], works: Sequence[Work]) -> dict[str, System]:
    """The systems take turns, since a shared machine's speed drifts by more than they may differ."""
    print(f" {', '.join(starts)}", file=sys.stderr)
    with ExitStack() as stack:
        started = {name: stack.enter_context(bench.reused(f"{name}, for the file system", start)) for name, start in starts.items()}
        systems = {name: system.with_new_records() for name, system in started.items()}
        for work in [*works] * bench.runs:
            list(zip(*map(work, systems.values()), strict=True))
    return systems


def figures(systems: Mapping[str, System]) -> Iterator[Figure]:
    ours, theirs = {client: system for client, system in systems.items() if client != PEER}, systems[PEER]
    for client, system in ours.items():
        yield from against(system.shell.record, theirs.shell.record, client)
    yield from against(ours[OURS].web.record, theirs.web.record, "WebHDFS")
    if waits := [(wait, work) for system in ours.values() for work, wait in system.waits.items()]:
        (wait, worst), peer = max(waits), Series([max(theirs.waits.values())])
        yield Figure(f"The longest wait of another caller, in {worst}", Series([wait]), f"{PEER}, at worst: {peer}", wait, NO_STALL)


def compare_apart(bench: Bench, works: Sequence[Work]) -> Iterator[Figure]:
    """For work that needs the machine's memory and disk to itself."""
    yield from figures(measure(bench, {OURS: howdah}, works) | measure(bench, {PEER: hadoop}, works))


@row(40)
def every_feature(bench: Bench) -> Iterator[Figure]:
    tiny = TinyFiles(bench.directory, bench.scaled(2000))
    works: list[Work] = [
        tiny,
        tiny.through_webhdfs,
        LargeFile(bench.directory, bench.scaled(GB)),
        lambda system: deep_tree(system, bench.scaled(MAX_DEPTH)),
        lambda system: wide_directory(system, bench.scaled(100_000), bench.scaled(500)),
    ]
    systems = measure(bench, {OURS: howdah, STOCK: partial(howdah, is_stock=True), PEER: hadoop}, works)
    # Hadoop keeps its one NameNode, which is its faster way.
    yield from figures(systems | measure(bench, {REPLICATED: partial(howdah, name_nodes=3)}, [tiny]))


def full_size(bench: Bench, amount: int) -> int:
    """The long rows repeat work of the first, so a short run needs only a thousandth."""
    return amount // 1000 if bench.short else amount


@row(41)
def many_files_and_a_large_one(bench: Bench) -> Iterator[Figure]:
    yield from compare_apart(
        bench, [TinyFiles(bench.directory, full_size(bench, 50_000)), LargeFile(bench.directory, full_size(bench, 5 * GB))]
    )


@row(42)
def a_million_entries(bench: Bench) -> Iterator[Figure]:
    yield from compare_apart(bench, [lambda system: wide_directory(system, full_size(bench, 1_000_000), bench.scaled(1000))])
