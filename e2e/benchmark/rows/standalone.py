"""Jobs on local files, against DuckDB. Howdah's clock includes the start of its process; DuckDB's does not."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmark import data
from benchmark.bench import CORES, GB, PATIENCE, Bench, SameOutput, row, size_name
from benchmark.figures import Figure, Goal

LINES = "read_csv($source, columns = {'line': 'VARCHAR'}, delim = '\t', quote = '', escape = '', header = false, auto_detect = false)"


def race(bench: Bench, work: str, goal: Goal, source: Path, program: str, query: str) -> Figure:
    outputs = SameOutput()
    output = bench.directory / "output"

    def run_query() -> None:
        output.mkdir()
        with duckdb.connect(config={"threads": CORES}) as database:
            database.execute(
                f"COPY ({query}) TO $target (FORMAT csv, DELIMITER '\t', QUOTE '', HEADER false)",
                {"source": str(source), "target": str(output / "part-0")},
            )

    def check_and_clear(whose: str) -> None:
        outputs.check(whose, ["cat", "/dev/null", *sorted(output.glob("part-*"))])
        shutil.rmtree(output)

    ours = bench.time("Howdah", lambda: bench.howdah("run", program, source, output, timeout=PATIENCE), lambda: check_and_clear("Howdah"))
    theirs = bench.time("DuckDB", run_query, lambda: check_and_clear("DuckDB"))
    return Figure.less_is_better(work, ours, "DuckDB", theirs, goal)


@row(2)
def word_count(bench: Bench) -> Iterator[Figure]:
    size = bench.scaled(GB)
    text = data.write_text(bench.directory / "text", size, bench.scaled(1_000_000))
    query = f"SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM {LINES}) GROUP BY word ORDER BY word"
    yield race(bench, f"Word count of {size_name(size)}, standalone", Goal(1.3, 2), text, "wordcount", query)


@row(4)
def sort(bench: Bench) -> Iterator[Figure]:
    size = bench.scaled(GB)
    records = data.write_records(bench.directory / "records", size)
    yield race(bench, f"Sort of {size_name(size)}, standalone", Goal(1, 2), records, "terasort", f"SELECT line FROM {LINES} ORDER BY line")
