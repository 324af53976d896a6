"""Builds the conformance programs, once for each version of their sources."""

import sys
import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from conformance import CONFORMANCE
from harness import stock
from harness.processes import Env, Word, run

# Hadoop 2 was written for Java 8, and uses these to resolve the host names in tokens.
JAVA_8_INTERNALS = [f"--add-exports=java.base/sun.net.{package}=ALL-UNNAMED" for package in ("dns", "util")]


def cache_entry(name: str, sources: Sequence[Path]) -> Path:
    """A directory beside the fetched jars, whose name changes with the sources."""
    checksum = zlib.crc32(b"".join(source.read_bytes() for source in sources))
    return Path(stock.classpath()).parent.with_name(f"{name}-{checksum}")


@dataclass(frozen=True)
class JavaProgram:
    """The `.java` files of one of this package's directories, and the jars to build and run them with."""

    directory: str
    main_class: str
    jars: str

    def __call__(self, env: Env, *args: Word, stdin: str = "", jars: str | None = None) -> str:
        """Returns what it printed. `jars` runs it on another release than it was built against."""
        command = stock.java_command(env, [*stock.QUICK_START, *JAVA_8_INTERNALS], f"{self._classes()}:{jars or self.jars}")
        with tempfile.TemporaryDirectory() as scratch:  # Hadoop's suites leave files in the working directory.
            return run(*command, self.main_class, *args, env=env, stdin=stdin.encode(), cwd=Path(scratch), timeout=1800).out

    def _classes(self) -> Path:
        sources = sorted((CONFORMANCE / self.directory).glob("*.java"))
        classes = cache_entry(self.directory, sources)
        if not (classes / f"{self.main_class}.class").exists():
            run("javac", "--release", "17", "-encoding", "UTF-8", "-proc:none", "-cp", self.jars, "-d", classes, *sources)
        return classes


def python_with(requirements: Path) -> Path:
    """The interpreter of a virtual environment of its own, for packages that only long tests need."""
    venv = cache_entry(requirements.stem, [requirements])
    if not (venv / "complete").exists():
        run(sys.executable, "-m", "venv", venv)
        run(venv / "bin/pip", "install", "--quiet", "--requirement", requirements, timeout=1800)
        (venv / "complete").touch()
    return venv / "bin/python"
