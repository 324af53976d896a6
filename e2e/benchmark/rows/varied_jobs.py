"""Jobs of many kinds on inputs of many shapes, against Hadoop. A row's cases share one cluster of each system."""

import bz2
import gzip
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmark import builds, clusters, shapes, tuning
from benchmark.bench import GB, PATIENCE, Bench, SameOutput, row, size_name
from benchmark.clusters import SLOTS, Cluster
from benchmark.figures import Figure, Goal, Series
from benchmark.rows.cluster_jobs import ONE_REDUCER_A_SLOT, warm_up
from benchmark.shapes import Shape
from conformance import CONFORMANCE
from harness import stock
from harness.processes import Word
from harness.site_xml import Properties, as_flags

NO_SLOWER = Goal(1, 4)
SIZE = 40 * 10**6
LIB = "org.apache.hadoop.mapreduce.lib"
AS_TEXT = [
    *("-r", str(SLOTS), "-inFormat", f"{LIB}.input.KeyValueTextInputFormat"),
    *("-outFormat", f"{LIB}.output.TextOutputFormat", "-outKey", "org.apache.hadoop.io.Text"),
]
SORT = [*AS_TEXT, "-outValue", "org.apache.hadoop.io.Text", "IN", "OUT"]
STREAM = ["-input", "IN", "-output", "OUT", "-mapper", "cat", "-reducer", "uniq -c", "-cmdenv", "LC_ALL=C"]
GZIP_OUTPUT = {
    "mapreduce.output.fileoutputformat.compress": "true",
    "mapreduce.output.fileoutputformat.compress.codec": "org.apache.hadoop.io.compress.GzipCodec",
}


@dataclass(frozen=True)
class Input:
    """`name` is its path in HDFS, whose suffix may name a codec."""

    name: str
    shape: Shape
    size: int = SIZE


@dataclass(frozen=True)
class Case:
    """In `args`, `IN` stands for the inputs and `OUT` for the output."""

    work: str
    program: str
    inputs: Sequence[Input]
    args: Sequence[str] = ("IN", "OUT")
    properties: Properties = field(default_factory=dict)
    # An earlier case with the same output, whose time in Hadoop counts for this one too.
    like: "Case | None" = None


def compressed(shape: Shape, compress: Callable[[bytes], bytes]) -> Shape:
    def write(path: Path, size: int) -> None:
        shape(path, size)
        path.write_bytes(compress(path.read_bytes()))

    return write


def tiny_files(bench: Bench, count: int) -> tuple[Input, str]:
    return Input("/tiny", shapes.tiny_files, count * shapes.TINY_FILE), f"{bench.scaled(count):,} tiny files"


def stream_combined(source: Input, files: str) -> Case:
    args = [*STREAM, "-inputformat", "org.apache.hadoop.mapred.lib.CombineTextInputFormat"]
    return Case(f"Streaming of {files}, combined", "streaming", [source], args, {"stream.map.input.ignoreKey": "true"})


def grep(source: Input, what: str) -> Case:
    return Case(f"Grep of {what}", "grep", [source], ["IN", "OUT", r"items/(\d+)", "1"])


@row(30)
def many_shapes(bench: Bench) -> Iterator[Figure]:
    def zstd_text(path: Path, size: int) -> None:
        """Python has no zstd. The tab that streaming adds to each line makes no word."""
        plain, packed = bench.directory / "plain", bench.directory / "packed"
        shapes.real_text(plain, size)
        codec = as_flags(GZIP_OUTPUT | {"mapreduce.output.fileoutputformat.compress.codec": "zstd"})
        bench.howdah("streaming", *codec, "-input", plain, "-output", packed, "-reducer", "NONE")
        path.write_bytes(b"".join(part.read_bytes() for part in packed.glob("part-*")))

    size = size_name(bench.scaled(SIZE))
    text, logs, in_order = Input("/text", shapes.real_text), Input("/logs", shapes.logs), Input("/in-order", shapes.in_order)
    tiny, files = tiny_files(bench, 2000)

    def count(what: str, source: Input, like: Case | None = None) -> Case:
        return Case(f"Word count of {size}: {what}", "wordcount", [source], like=like)

    plain = count("real text", text)
    slow_start = ["sh -c 'sleep 1; exec cat'" if word == "cat" else word for word in STREAM]
    cases = [
        plain,
        Case("The same as a user's SDK program", "sdk", [text], like=plain),
        count("real text in zstd (Hadoop's is plain)", Input("/text.zst", zstd_text), like=plain),
        count("real text in gzip", Input("/text.gz", compressed(shapes.real_text, partial(gzip.compress, compresslevel=6)))),
        count("real text in bzip2", Input("/text.bz2", compressed(shapes.real_text, bz2.compress))),
        count("logs", logs),
        count("keys of 1,000 bytes", Input("/long", shapes.long_keys)),
        count("all keys distinct", Input("/distinct", shapes.distinct_keys)),
        count("one hot key", Input("/hot", shapes.one_hot_key)),
        Case(f"Sort of {size}: in order already", "sort", [in_order], SORT),
        Case(f"Sort of {size}: in reverse, to gzip", "sort", [Input("/in-reverse", shapes.in_reverse)], SORT, GZIP_OUTPUT),
        Case(f"Sort of {size}: a common prefix of 200 bytes", "sort", [Input("/prefix", shapes.common_prefix)], SORT),
        Case(f"Secondary sort of {size}", "secondarysort", [Input("/pairs", shapes.number_pairs)]),
        Case(
            f"Join of {size} with a third as much",
            "join",
            [in_order, Input("/thirds", shapes.every_third, SIZE // 3)],
            [*AS_TEXT, "IN", "OUT"],
        ),
        grep(logs, f"{size} of logs"),
        Case(f"Streaming of {size} of logs, with a mapper that takes a second to start", "streaming", [logs], slow_start),
        stream_combined(tiny, files),
        Case(f"DistCp of {files}", "distcp", [tiny], ["-m", str(SLOTS), "IN", "OUT"]),
    ]
    yield from race(bench, cases)


@row(31)
def fifty_thousand_files(bench: Bench) -> Iterator[Figure]:
    tiny, files = tiny_files(bench, 50_000)
    combined = {"mapreduce.job.inputformat.class": f"{LIB}.input.CombineTextInputFormat"}
    cases = [
        Case(f"Word count of {files}, combined", "wordcount", [tiny], properties=combined),
        Case("The same, named by a pattern", "wordcount", [tiny], [f"{tiny.name}/*", "OUT"], combined),
        stream_combined(tiny, files),
    ]
    yield from race(bench, cases)


@row(32)
def two_hundred_reducers(bench: Bench) -> Iterator[Figure]:
    reducers = bench.scaled(200)
    work = f"Word count of {size_name(bench.scaled(SIZE))} of real text, with {reducers} reducers"
    yield from race(bench, [Case(work, "wordcount", [Input("/text", shapes.real_text)], properties={"mapreduce.job.reduces": reducers})])


@row(33)
def one_huge_file(bench: Bench) -> Iterator[Figure]:
    yield from race(bench, [grep(Input("/logs", shapes.logs, 5 * GB), f"one file of {size_name(bench.scaled(5 * GB))}")])


def race(bench: Bench, cases: Sequence[Case]) -> Iterator[Figure]:
    """Times every case on each system in turn, and compares every output."""
    local, sizes = {}, {}
    for source in {source.name: source for case in cases for source in case.inputs}.values():
        path = local[source.name] = bench.directory / source.name.lstrip("/")
        source.shape(path, bench.scaled(source.size))
        sizes[source.name] = sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))
    sdk = builds.exercises() if any(case.program == "sdk" for case in cases) else None
    outputs: defaultdict[str, SameOutput] = defaultdict(SameOutput)

    def measure(cluster: Cluster, case: Case, command: Sequence[Word], more: Properties) -> Series:
        # Off the clock both systems are served by Howdah's shell, which starts no JVM.
        shell = bench.howdah.with_env(cluster.env)
        paths = {"IN": [source.name for source in case.inputs], "OUT": ["/output"]}
        flags = as_flags({**ONE_REDUCER_A_SLOT, **case.properties, **more})
        args = [word for arg in case.args for word in paths.get(arg, [arg])]

        def check_and_clear() -> None:
            # Hadoop's grep leaves equal counts in no set order.
            sort = ["sh", "-c", '"$@" | LC_ALL=C sort', "sh"] if case.program == "grep" else []
            outputs[(case.like or case).work].check(
                f"{cluster.name} for {case.work}", [*sort, shell.binary, "dfs", "-text", "/output/*"], cluster.env
            )
            # There is no need to settle: Hadoop's last master only sleeps, and is gone before the next asks for tasks.
            shell("dfs", "-rm", "-r", "-skipTrash", "/output", timeout=PATIENCE)

        return bench.time(f"{cluster.name}: {case.work}", lambda: cluster.run(command, *flags, *args), check_and_clear)

    with clusters.howdah(bench) as cluster:
        load(bench, cluster, local)
        commands: dict[str, Sequence[Word]] = {"sdk": [str(sdk), "wordcount"], "distcp": [*cluster.examples_command, "distcp"]}
        ours = {case.work: measure(cluster, case, commands.get(case.program) or command_of(cluster, case), {}) for case in cases}
    with clusters.hadoop(bench) as cluster:
        load(bench, cluster, local)
        theirs = {
            case.work: measure(cluster, case, command_of(cluster, case), for_hadoop(bench, case, sizes)) for case in cases if not case.like
        }
    peer = "Hadoop's local runner" if bench.short else cluster.name
    for case in cases:
        yield Figure.less_is_better(case.work, ours[case.work], peer, theirs[(case.like or case).work], NO_SLOWER)


def load(bench: Bench, cluster: Cluster, local: Mapping[str, Path]) -> None:
    bench.howdah.with_env(cluster.env)("dfs", "-put", "-d", "-t", 32, *local.values(), "/", timeout=PATIENCE)
    warm_up(bench, cluster)


def command_of(cluster: Cluster, case: Case) -> Sequence[Word]:
    if case.program == "distcp":
        (jar,) = Path(stock.classpath(CONFORMANCE / "jobs/tools.xml")).parent.glob("hadoop-distcp-*")
        return [*stock.java_command(cluster.env, jars=f"{jar}:{stock.classpath()}"), "org.apache.hadoop.tools.DistCp"]
    return cluster.streaming_command if case.program == "streaming" else [*cluster.examples_command, case.program]


def for_hadoop(bench: Bench, case: Case, sizes: Mapping[str, int]) -> Properties:
    # On YARN a job of any size takes Hadoop ten seconds or more, which a short run cannot spare for each case.
    properties: dict[str, object] = {"mapreduce.framework.name": "local", "mapreduce.task.io.sort.mb": 10} if bench.short else {}
    if not bench.tuned:
        return properties
    combines = tuning.COMBINING_JOB if case.program in ("wordcount", "grep") else {}
    return {**tuning.splits(sizes[case.inputs[0].name], SLOTS), **combines, **properties}
