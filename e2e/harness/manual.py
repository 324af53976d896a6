"""The manual's pages: their links, and their fenced blocks as scripts. docs/contributing.md gives the rules."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT
from harness.processes import Env, HarnessError, Word, run

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]
FENCE = re.compile(r"^(?P<notes>(?:<!-- .* -->\n)*)```(?P<language>.*)\n(?P<text>(?:.*\n)*?)```$", re.MULTILINE)
NOTE = re.compile(r"<!-- (run|not run|file|until|output)(?:: (.+))? -->")
# What another terminal would be running is stopped as a person would stop it.
PREAMBLE = """\
set -euo pipefail
terminals=()
trap 'for group in "${terminals[@]}"; do kill -INT -- "-$group"; wait "$group"; done || true' EXIT
"""


@dataclass(frozen=True)
class Block:
    """A fenced block, with the notes in the comments above it. Its setting is that of the last `run` note on its page."""

    page: Path
    line: int
    language: str
    text: str
    setting: str
    notes: dict[str, str]

    def __str__(self) -> str:
        return f"{self.page.relative_to(ROOT)}:{self.line}"

    @property
    def is_followed(self) -> bool:
        return "not run" not in self.notes and (self.language == "sh" or "file" in self.notes or "output" in self.notes)


def blocks(page: Path) -> Iterator[Block]:
    text, setting = page.read_text(), ""
    for fence in FENCE.finditer(text):
        line, notes = text.count("\n", 0, fence.start("language")) + 1, {}
        for comment in fence["notes"].splitlines():
            if not (note := NOTE.fullmatch(comment)):
                raise HarnessError(f"{page}:{line}: {comment} is no note that docs/contributing.md lists")
            notes[note[1]] = note[2] or ""
        setting = notes.get("run", setting)
        yield Block(page, line, fence["language"], fence["text"], setting, notes)


def all_blocks() -> list[Block]:
    return [block for page in PAGES for block in blocks(page)]


def pages_for(setting: str) -> list[str]:
    return sorted({str(block.page.relative_to(ROOT)) for block in all_blocks() if block.setting == setting})


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text())


def links(page: Path) -> list[str]:
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))


def anchors(page: Path) -> set[str]:
    """The names that GitHub gives the headings."""
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(pages: Sequence[Path]) -> list[str]:
    broken = []
    for page in pages:
        for link in links(page):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            if "://" not in link and not (target.exists() and (not anchor or anchor in anchors(target))):
                broken.append(f"{page}: {link}")
    return broken


def lay_out_checkout(directory: Path) -> Path:
    """Makes a stand-in for the repository's root, in which commands may leave files."""
    directory.mkdir(parents=True)
    for entry in ROOT.iterdir():
        if entry.name == "examples":
            shutil.copytree(entry, directory / entry.name, ignore=shutil.ignore_patterns("target"))
        elif entry.name in ("LICENSE", "Cargo.toml", "Cargo.lock", "charts", "cli", "crds", "daemons", "deploy", "libs", "operator"):
            (directory / entry.name).symlink_to(entry)
    return directory


def search_path(binary: Path, directory: Path) -> str:
    """A `PATH` that starts with `directory`, where the binary has each of its names."""
    directory.mkdir(exist_ok=True)
    for name in ("howdah", "kubectl-howdah", "hadoop", "hdfs", "mapred", "yarn"):
        (directory / name).symlink_to(binary)
    return f"{directory}:{os.environ['PATH']}"


def step(block: Block, log: str) -> str:
    """The lines of a script that do what a reader does with a block."""
    if name := block.notes.get("file"):
        return f"printf %s {shlex.quote(block.text)} >{shlex.quote(name)}"
    if awaited := block.notes.get("until"):
        return (
            f"set -m\n(\n{block.text}) &>{log} &\nset +m\nterminals+=($!)\n"
            f"until grep -qsF -- {shlex.quote(awaited)} {log}; do kill -0 $! || {{ cat {log} >&2; exit 1; }}; sleep 0.1; done"
        )
    return f"{{\n{block.text}}} >{log}"


def follow(page: str, setting: str, directory: Path, env: Env, *, within: Sequence[Word] = (), timeout: float = 540) -> None:
    """Runs a page's blocks of one setting in one shell, which `within` may start, and checks the output that it shows."""
    script = [PREAMBLE, f"cd {shlex.quote(str(directory))}"]
    expected: list[tuple[Block, Path | None]] = []
    log = None
    for block in blocks(ROOT / page):
        if block.setting != setting or not block.is_followed:
            continue
        if "output" in block.notes:
            expected.append((block, log))
        else:
            log = directory / f".line-{block.line}.log"
            script += [f"echo '--- {block}' >&2", step(block, shlex.quote(str(log)))]
    if log is None:
        raise HarnessError(f"{page} has no block to run in the setting `{setting}`")
    result = run(*within, "bash", "-c", "\n".join(script), env=env, check=False, timeout=timeout)
    if result.status != 0:
        printed = max(directory.glob(".line-*.log"), key=lambda file: file.stat().st_mtime_ns, default=Path(os.devnull))
        raise HarnessError(f"{page} stopped with {result.status}:\n{result.err[-6000:]}{printed.read_text(errors='replace')[-4000:]}")
    for block, log in expected:
        found = log.read_text() if log else ""
        if found.split() != block.text.split():
            raise HarnessError(f"{block} shows another output than:\n{found}")
