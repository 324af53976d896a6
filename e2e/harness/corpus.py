"""Small seeded inputs, and what a word count must make of them."""

import random
import re
from collections import Counter
from collections.abc import Iterable


def noise(size: int, seed: int = 0) -> bytes:
    return random.Random(seed).randbytes(size)


def text(lines: int, seed: int = 0) -> bytes:
    """Lines of ten words, a few of them common and most of them rare."""
    rng = random.Random(seed)
    return "".join(" ".join(f"w{int(rng.paretovariate(0.3)) % 50_000}" for _ in range(10)) + "\n" for _ in range(lines)).encode()


def word_count_parts(inputs: Iterable[bytes], reducers: int) -> dict[str, bytes]:
    """The files that Hadoop's word count writes, by name."""
    counts = Counter(word for data in inputs for word in re.findall(rb"[^ \t\n\r\f]+", data))
    parts: list[list[bytes]] = [[] for _ in range(reducers)]
    for word, count in sorted(counts.items()):
        parts[partition(word, reducers)].append(b"%s\t%d\n" % (word, count))
    return {"_SUCCESS": b""} | {f"part-r-{number:05}": b"".join(lines) for number, lines in enumerate(parts)}


def partition(key: bytes, reducers: int) -> int:
    """Where Hadoop's `HashPartitioner` sends a `Text` key."""
    code = 1
    for signed_byte in memoryview(key).cast("b"):
        code = (31 * code + signed_byte) & 0x7FFF_FFFF
    return code % reducers
