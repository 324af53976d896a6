"""Large seeded inputs."""

from pathlib import Path

import numpy as np
import numpy.typing as npt

WORDS_A_LINE = 12
SHORTEST_WORD, LONGEST_WORD = 3, 10
RECORD_SIZE, KEY_SIZE = 100, 10


def write_text(path: Path, size: int, distinct: int) -> Path:
    """About `size` bytes of lines, in which `distinct` words each occur, with frequencies that follow Zipf's law."""
    rng = np.random.default_rng(1)
    words = vocabulary(rng, distinct)
    ranks = rng.permutation(distinct)
    with path.open("wb") as file:
        while (missing := size - file.tell()) > 0:
            cells = words[ranks]
            cells[WORDS_A_LINE - 1 :: WORDS_A_LINE, -1] = cells[-1, -1] = ord("\n")
            file.write(cells.tobytes().translate(None, b"\0"))
            count = min(1 << 20, missing // 100 + WORDS_A_LINE)
            # A uniform logarithm gives each rank a weight of about 1/rank.
            ranks = np.power(distinct + 1.0, rng.random(count)).astype(np.int64) - 1
    return path


def vocabulary(rng: np.random.Generator, distinct: int) -> npt.NDArray[np.uint8]:
    """One word a row: its letters, zeros, and a space. Length does not depend on rank, so common words are not short."""
    cells = rng.integers(ord("a"), ord("z") + 1, (2 * distinct, LONGEST_WORD + 1), dtype=np.uint8)
    lengths = rng.integers(SHORTEST_WORD, LONGEST_WORD + 1, (2 * distinct, 1))
    cells[np.arange(LONGEST_WORD + 1) >= lengths] = 0
    cells[:, -1] = ord(" ")
    _, firsts = np.unique(cells.view(f"V{LONGEST_WORD + 1}").ravel(), return_index=True)
    return cells[np.sort(firsts)[:distinct]]


def write_records(path: Path, size: int) -> Path:
    """TeraSort's records as lines of text, which a database can read too: a random key, then the record's number."""
    rng = np.random.default_rng(1)
    alphabet = np.frombuffer(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz", dtype=np.uint8)
    total, batch = size // RECORD_SIZE, 1 << 18
    with path.open("wb") as file:
        for first in range(0, total, batch):
            numbers = np.arange(first, min(first + batch, total))
            records = alphabet[rng.integers(0, len(alphabet), (len(numbers), RECORD_SIZE), dtype=np.uint8)]
            # Sorting whole lines then breaks a tie in input order, as a sort by key does.
            records[:, KEY_SIZE : KEY_SIZE + 10] = ord("0") + numbers[:, None] // 10 ** np.arange(9, -1, -1) % 10
            records[:, -1] = ord("\n")
            file.write(records.tobytes())
    return path
