"""The processor time that HDFS's daemons use, which is what they would cost on machines of their own."""

import os
import re
from contextlib import suppress
from pathlib import Path

from harness.processes import HarnessError

# Howdah's command, and Hadoop's main class.
HOWDAH, HADOOP = rb"^[^\0]*\0(name|data)node\0", rb"\.(Name|Data)Node\0"
TICK = 1 / os.sysconf("SC_CLK_TCK")


def seconds(kind: bytes = HOWDAH + b"|" + HADOOP) -> float:
    """The user and system time so far of every NameNode and DataNode that this process has started, by default of either kind."""
    parents, daemons = {}, {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            fields = (process / "stat").read_text().rpartition(")")[2].split()
            parents[int(process.name)] = int(fields[1])
            if re.search(kind, (process / "cmdline").read_bytes()):
                daemons[int(process.name)] = int(fields[11]) + int(fields[12])

    def is_ours(pid: int) -> bool:
        return pid == os.getpid() or (pid in parents and is_ours(parents[pid]))

    if not (ticks := [ticks for pid, ticks in daemons.items() if is_ours(pid)]):
        raise HarnessError("no NameNode or DataNode is running whose processor time could be counted")
    return TICK * sum(ticks)
