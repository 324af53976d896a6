"""Hadoop's own Java client, as Maven Central ships it."""

import struct
import subprocess
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Self

from harness import E2E
from harness.processes import Env, HarnessError, Result, Word, end, environment, run

# What Hadoop's scripts pass on Java 17.
ADD_OPENS = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.lang", "java.util", "java.util.zip", "java.io")]
WARNINGS_TO_STDERR = ["-Xlog:disable", "-Xlog:all=warning:stderr"]  # The JVM would mix them with a program's output.
# For a JVM that lives for seconds, the optimizing compiler and a parallel collector cost more than they give.
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]

FS_SHELL = "org.apache.hadoop.fs.FsShell"
DFS_ADMIN = "org.apache.hadoop.hdfs.tools.DFSAdmin"
FSCK = "org.apache.hadoop.hdfs.tools.DFSck"


@cache
def classpath(pom: Path = E2E / "hadoop/pom.xml") -> str:
    """The jars that a POM lists, as one wildcard. They are fetched on first use."""
    return run(E2E / "hadoop-classpath", pom, timeout=1200).out.strip()


def jar(artifact: str) -> Path:
    """One of stock Hadoop's jars, such as `hadoop-mapreduce-examples` or `hadoop-streaming`."""
    (found,) = Path(classpath()).parent.glob(f"{artifact}-[0-9]*.jar")
    return found


def java_command(env: Env, jvm_options: Sequence[str] = QUICK_START, jars: str | None = None) -> list[str]:
    """The start of a `java` command that reads the `HADOOP_CONF_DIR` of `env`."""
    entries = [env.get("HADOOP_CONF_DIR"), str(E2E / "hadoop"), jars or classpath()]
    # Howdah's client configuration has log settings of its own, and Hadoop's must say as much or as little.
    log_settings = f"-Dlog4j.configuration=file:{E2E}/hadoop/log4j.properties"
    return ["java", *ADD_OPENS, *WARNINGS_TO_STDERR, log_settings, *jvm_options, "-cp", ":".join(filter(None, entries))]


def java(env: Env, *args: Word, jars: str | None = None, check: bool = True, timeout: float = 600) -> Result:
    """Runs a main class, or a `.java` file, in a JVM of its own."""
    return run(*java_command(env, jars=jars), *args, env=env, check=check, timeout=timeout)


@cache
def tool_server() -> Path:
    """`ToolServer.class`, compiled beside the jars."""
    source = E2E / "hadoop/ToolServer.java"
    compiled = Path(classpath()).parent / f"classes-{zlib.crc32(source.read_bytes())}/ToolServer.class"
    if not compiled.exists():
        run("javac", "--release", "17", "-proc:none", "-cp", classpath(), "-d", compiled.parent, source)
    return compiled


class StockClient:
    """Stock command-line tools, as the user that `env` sets up, all in one JVM.

    `command` starts that JVM somewhere else, such as in a pod.
    """

    def __init__(self, env: Env, command: Sequence[str] = ()) -> None:
        self.process = subprocess.Popen(
            command or [*java_command(env, jars=f"{tool_server().parent}:{classpath()}"), "ToolServer"],
            env=environment({"LC_ALL": "C.UTF-8", **env}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        assert self.process.stdin
        self.process.stdin.close()
        end(self.process)

    def dfs(self, *args: Word, stdin: bytes = b"", check: bool = True) -> Result:
        """`hadoop fs ARGS`."""
        return self.tool(FS_SHELL, *args, stdin=stdin, check=check)

    def tool(self, main_class: str, *args: Word, stdin: bytes = b"", check: bool = True) -> Result:
        """Any of Hadoop's `Tool` classes that returns its status, and does not call `System.exit`."""
        assert self.process.stdin
        words = [main_class, *map(str, args)]
        for field in ("\0".join(words).encode(), stdin):
            self.process.stdin.write(struct.pack(">i", len(field)) + field)
        self.process.stdin.flush()
        status = self._read_int() & 0xFF  # As the shell would see it.
        result = Result(words, status, self._read(self._read_int()), self._read(self._read_int()))
        return result.checked() if check else result

    def _read_int(self) -> int:
        return int.from_bytes(self._read(4), signed=True)

    def _read(self, size: int) -> bytes:
        assert self.process.stdout
        data = self.process.stdout.read(size)
        if len(data) < size:
            raise HarnessError(f"the stock client's JVM exited with {self.process.wait()}")
        return data
