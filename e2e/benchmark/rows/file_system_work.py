"""The work of the rows in `file_system`: what is done to a file system, the same for every system and client.

A piece of work yields where another system may take its turn.
"""

import hashlib
import random
import re
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any
from zlib import crc32

import requests

from benchmark.bench import PATIENCE, size_name
from harness.howdah import Howdah
from harness.processes import HarnessError, Word, run

TOP, TINY, DEEP, LARGE, SNAPPED, WIDE = "/bench", "/bench/tiny", "/bench/deep", "/bench/large", "/bench/kept", "/bench/kept/wide"
FILES_A_DIRECTORY, FILES_A_COMMAND, COMMANDS_AT_ONCE = 100, 2000, 4
THREADS = ["-t", "8"]
DATE_OR_CLUSTER = re.compile(rb"\d{4}-\d\d-\d\d \d\d:\d\d|hdfs://[^/]+")
# What both systems know of an entry, and must agree on.
STATUS_FIELDS = ("pathSuffix", "type", "length", "permission", "owner", "childrenNum")

Turns = Iterator[None]


def lines(output: bytes) -> object:
    """A command's output, less its dates, the cluster's name, its columns' widths and its order."""
    return sorted(b" ".join(line.split()) for line in DATE_OR_CLUSTER.sub(b"", output).splitlines())


def fsck_totals(output: bytes) -> object:
    """Hadoop's goes on with the same totals for erasure-coded files."""
    return re.findall(rb"Status: \w+|Total (?:dirs|files|size):\s+\d+", output)[:4]


@dataclass
class Record:
    """How long each piece of work took through one client, and the start and the digest of each answer."""

    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    answers: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def time(self, work: str, action: Callable[[], Any], gist: Callable[[Any], object]) -> None:
        start = time.perf_counter()
        output = action()
        self.add(work, time.perf_counter() - start, gist(output))

    def add(self, work: str, seconds: float, answer: object) -> None:
        self.seconds[work].append(seconds)
        text = repr(answer)
        self.answers[work].add(f"{text[:200]} ({hashlib.sha256(text.encode()).hexdigest()})")
        print(f"  {work}: {seconds:.3f} s", file=sys.stderr)


@dataclass(frozen=True)
class Shell:
    """`run` takes the name of a tool and its arguments, and gives its output."""

    run: Callable[[str, Sequence[Word]], bytes]
    tools: Sequence[str]
    record: Record = field(default_factory=Record)

    def time(self, work: str, *args: Word, tool: str = "dfs", gist: Callable[[bytes], object] = lines) -> None:
        if tool in self.tools:
            self.record.time(work, lambda: self.run(tool, args), gist)


@dataclass(frozen=True)
class WebHdfs:
    url: str
    session: requests.Session
    record: Record = field(default_factory=Record)

    def call(self, method: str, path: str, op: str, **query: Any) -> requests.Response:
        options = {name: query.pop(name) for name in ("data", "stream") if name in query}
        url, params = f"{self.url}webhdfs/v1{path}", {"op": op, **query}
        if "data" in options:
            url, params = self.call(method, path, op, noredirect="true", **query).json()["Location"], {}
        reply = self.session.request(method, url, params=params, timeout=PATIENCE, **options)
        if not reply.ok:
            raise HarnessError(f"{op} of {path} answered {reply.status_code}: {reply.text[:500]}")
        return reply


@dataclass(frozen=True)
class System:
    """A cluster and its clients. `user` and `superuser` only prepare the work."""

    shell: Shell
    web: WebHdfs
    user: Howdah
    superuser: Howdah
    # By piece of work, the longest that another caller's change took meanwhile.
    waits: dict[str, float] = field(default_factory=dict)

    def with_new_records(self) -> "System":
        return replace(self, shell=replace(self.shell, record=Record()), web=replace(self.web, record=Record()), waits={})

    @contextmanager
    def watched(self, work: str) -> Iterator[None]:
        done = False

        def longest_wait() -> float:
            longest = 0.0
            while not (done and longest):
                start = time.perf_counter()
                self.web.call("PUT", TOP, "SETTIMES", modificationtime=1)
                longest = max(longest, time.perf_counter() - start)
                time.sleep(0.02)
            return longest

        with ThreadPoolExecutor(1) as pool:
            watching = pool.submit(longest_wait)
            try:
                yield
            finally:
                done = True
        self.waits[work] = max(self.waits.get(work, 0), watching.result())

    def time_watched(self, work: str, *args: Word, tool: str = "dfs", gist: Callable[[bytes], object] = lines) -> None:
        if tool not in self.shell.tools:
            return
        with self.watched(work):
            # The output is digested afterwards, since that would keep the watcher's thread from running.
            start, output = time.perf_counter(), self.shell.run(tool, args)
            seconds = time.perf_counter() - start
        self.shell.record.add(work, seconds, gist(output))


class TinyFiles:
    def __init__(self, directory: Path, count: int) -> None:
        self.source, self.copy, self.count = directory / "tiny", directory / "copy", count
        rng = random.Random(1)
        for number in range(count):
            file = self.source / f"{number // FILES_A_DIRECTORY:04}/{number:06}.txt"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{rng.randbytes(rng.randrange(1, 500)).hex()}\n")

    def __call__(self, system: System) -> Turns:
        shell, files, every = system.shell, f"{self.count:,} tiny files", f"{TINY}/*/*"
        shell.time(f"{files}: `-put`", "-put", *THREADS, self.source, TINY)
        yield
        shell.time(f"{files}: `-get`", "-get", *THREADS, TINY, self.copy)
        run("diff", "--recursive", "--brief", self.source, self.copy)
        shutil.rmtree(self.copy)
        yield
        shell.time(f"{files}: `-getmerge`", "-getmerge", f"{TINY}/*", self.copy, gist=lambda _: self.copy.read_bytes())
        self.copy.unlink()
        yield
        shell.time(f"{files}: `-checksum`", "-checksum", every)
        shell.time(f"{files}: `fsck`", TINY, tool="fsck", gist=fsck_totals)
        yield
        shell.time(f"{files}: `-cp`", "-cp", *THREADS, TINY, f"{TOP}/copy")
        yield
        shell.time(f"{files}: `-chmod -R`", "-chmod", "-R", "g+w", TINY)
        shell.time(f"{files}: `-setrep`", "-setrep", "2", TINY)
        shell.time(f"{files}: `-ls -R` of them and their copies", "-ls", "-R", TINY, f"{TOP}/copy")
        shell.time(f"{files}: `-rm` by a pattern", "-rm", "-skipTrash", every)
        system.user.dfs("-rm", "-r", "-skipTrash", TINY, f"{TOP}/copy")

    def through_webhdfs(self, system: System) -> Turns:
        web, files = system.web, sorted(self.source.glob("*/*"))[: self.count // 10]

        def write() -> None:
            for file in files:
                web.call("PUT", f"{TINY}/{file.name}", "CREATE", data=file.read_bytes())

        def read() -> list[bytes]:
            return [web.call("GET", f"{TINY}/{file.name}", "OPEN").content for file in files]

        web.record.time(f"{len(files):,} tiny files: CREATE", write, repr)
        yield
        web.record.time(f"{len(files):,} tiny files: OPEN", read, repr)
        system.user.dfs("-rm", "-r", "-skipTrash", TINY)


class LargeFile:
    def __init__(self, directory: Path, size: int) -> None:
        self.source, self.name = directory / "large", f"A file of {size_name(size)}"
        rng = random.Random(1)
        with self.source.open("wb") as file:
            while missing := size - file.tell():
                file.write(rng.randbytes(min(missing, 1 << 24)))

    def __call__(self, system: System) -> Turns:
        web = system.web
        with self.source.open("rb") as file:
            pieces = iter(lambda: file.read(1 << 20), b"")
            web.record.time(f"{self.name}: CREATE", lambda: web.call("PUT", LARGE, "CREATE", data=pieces), repr)
        yield

        def read() -> int:
            return reduce(lambda crc, piece: crc32(piece, crc), web.call("GET", LARGE, "OPEN", stream=True).iter_content(1 << 20), 0)

        web.record.time(f"{self.name}: OPEN", read, repr)
        yield
        system.shell.time(f"{self.name}: `-cp`", "-cp", LARGE, f"{LARGE}.copy")
        system.shell.time(f"{self.name}: `-checksum`", "-checksum", f"{LARGE}.copy")
        system.user.dfs("-rm", "-skipTrash", LARGE, f"{LARGE}.copy")


def deep_tree(system: System, depth: int) -> Turns:
    shell, tree = system.shell, f"A tree {depth:,} deep"
    shell.time(f"{tree}: `-mkdir -p`", "-mkdir", "-p", DEEP + "/d" * (depth - DEEP.count("/")))
    shell.time(f"{tree}: `-chmod -R`", "-chmod", "-R", "g+w", DEEP)
    yield
    shell.time(f"{tree}: `-ls -R`", "-ls", "-R", DEEP)
    shell.time(f"{tree}: `-rm -r`", "-rm", "-r", "-skipTrash", DEEP)


def wide_directory(system: System, entries: int, snapshots: int) -> Turns:
    def make(start: int) -> None:
        numbers = range(start, min(start + FILES_A_COMMAND, entries))
        system.user("dfs", "-touchz", *(f"{WIDE}/entry-{number:07}" for number in numbers), timeout=PATIENCE)

    system.user.dfs("-mkdir", "-p", f"{WIDE}/below")
    with ThreadPoolExecutor(COMMANDS_AT_ONCE) as pool:
        list(pool.map(make, range(0, entries, FILES_A_COMMAND)))
    wide, web = f"A directory of {entries:,}", system.web
    system.superuser("dfsadmin", "-allowSnapshot", SNAPPED)
    yield
    out_of_a_snapshot_and_back(system, wide)
    yield
    system.time_watched(f"{wide}: `-ls`", "-ls", WIDE)
    yield
    system.shell.time(f"{wide}: `-find`", "-find", WIDE, "-name", "*99")
    system.shell.time(f"{wide}: a pattern", "-ls", f"{WIDE}/*99")
    yield
    system.time_watched(f"{wide}: `-du`", "-du", WIDE)
    yield
    system.time_watched(f"{wide}: `-count`", "-count", WIDE)
    system.time_watched(f"{wide}: `fsck`", WIDE, tool="fsck", gist=fsck_totals)

    def statuses(reply: requests.Response) -> object:
        return [[entry[name] for name in STATUS_FIELDS] for entry in reply.json()["FileStatuses"]["FileStatus"]]

    web.record.time(f"{wide}: LISTSTATUS", lambda: web.call("GET", WIDE, "LISTSTATUS"), statuses)
    with system.watched(f"{wide}: `-setQuota`"):
        system.superuser("dfsadmin", "-setQuota", 2 * entries + snapshots, WIDE)
    yield from under_snapshots(system, f"The same with {snapshots:,} snapshots", [f"s{number}" for number in range(snapshots)])
    system.user.dfs("-rm", "-r", "-skipTrash", SNAPPED)


def out_of_a_snapshot_and_back(system: System, wide: str) -> None:
    """The searches run, and other callers are watched, while the NameNode does what a move leaves for later."""
    system.user.dfs("-createSnapshot", SNAPPED, "still")
    for way, paths in (("out of", (WIDE, f"{TOP}/away")), ("back under", (f"{TOP}/away", WIDE))):
        system.time_watched(f"{wide}: `-mv` {way} a snapshot", "-mv", *paths)
        system.time_watched(f"{wide}: `-find` after the move {way} it", "-find", f"{SNAPPED}/.snapshot/still", "-name", "*99")
    system.user.dfs("-deleteSnapshot", SNAPPED, "still")


def under_snapshots(system: System, wide: str, names: Sequence[str]) -> Turns:
    web, oldest = system.web, f"{SNAPPED}/.snapshot/{names[0]}/wide"

    def take() -> None:
        for name in names:
            web.call("PUT", SNAPPED, "CREATESNAPSHOT", snapshotname=name)
            web.call("PUT", f"{WIDE}/after-{name}", "MKDIRS")

    def delete() -> None:
        for name in names[1:]:
            web.call("DELETE", SNAPPED, "DELETESNAPSHOT", snapshotname=name)

    web.record.time(f"{wide}: CREATESNAPSHOT and MKDIRS in turn", take, repr)
    yield
    system.time_watched(f"{wide}: `-ls` in the oldest", "-ls", oldest)
    system.time_watched(f"{wide}: `-du -s` in the oldest", "-du", "-s", oldest)
    system.time_watched(f"{wide}: `snapshotDiff`", SNAPPED, names[0], names[-1], tool="snapshotDiff")
    yield
    web.record.time(f"{wide}: DELETESNAPSHOT of all but one", delete, repr)
    yield
    system.time_watched(f"{wide}: `-rm -r` under the last", "-rm", "-r", "-skipTrash", WIDE)
    system.time_watched(f"{wide}: `-ls` of what it keeps", "-ls", oldest)
    system.time_watched(f"{wide}: `-deleteSnapshot` of the last", "-deleteSnapshot", SNAPPED, names[0])
