"""What the tests do with any `hadoop fs`: Howdah's or the stock one, here or in a pod."""

from pathlib import PurePosixPath
from typing import Protocol

from harness.processes import Result, Word


class FileShell(Protocol):
    def dfs(self, *args: Word, stdin: bytes = b"", check: bool = True) -> Result: ...


def put(shell: FileShell, path: str, data: bytes, *options: str) -> None:
    shell.dfs("-mkdir", "-p", path.rpartition("/")[0] or "/")
    shell.dfs(*options, "-put", "-", path, stdin=data)


def read_directory(shell: FileShell, path: str) -> dict[str, bytes]:
    """The content of each file in a directory, by name."""
    return {PurePosixPath(found).name: shell.dfs("-cat", found).stdout for found in shell.dfs("-ls", "-C", path).out.splitlines()}


def exists(shell: FileShell, path: str) -> bool:
    result = shell.dfs("-test", "-e", path, check=False)
    # `-test` also exits with 1 when it cannot tell, but then it says why.
    return (result.checked() if "test: " in result.err else result).status == 0
