"""Each way to get Howdah, as someone who has nothing of this machine's set-up."""

import os
import pwd
import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import QUICKSTART, ROOT, kubernetes, manifests, manual
from harness.processes import Word, run

HOURS = 3 * 3600
pytestmark = [pytest.mark.full, pytest.mark.timeout(HOURS)]

COUNTS = Counter(word.decode() for book in manifests.staged_files(QUICKSTART) for word in book.split())


@dataclass(frozen=True)
class Stranger:
    """A user who is not root, with an empty environment and a home of their own."""

    home: Path
    # The start of a command that runs as them.
    within: list[Word]

    def own(self, *paths):
        if os.geteuid() == 0:
            run("chown", "--recursive", "--no-dereference", "nobody:", *paths)

    def __call__(self, *command, cwd=None):
        return run(*self.within, *command, cwd=cwd or self.home, timeout=HOURS)


@pytest.fixture
def stranger():
    # Nobody else may enter pytest's own directories.
    with tempfile.TemporaryDirectory(prefix="howdah-stranger-") as directory:
        home, nobody = Path(directory), pwd.getpwnam("nobody")
        switch = ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"] if os.geteuid() == 0 else []
        variables = [f"HOME={home}", f"PATH={home}/.cargo/bin:{home}/rust/bin:/usr/bin:/bin", "CARGO_NET_OFFLINE=true"]
        # These can make the builds cheaper.
        variables += [f"{name}={value}" for name, value in os.environ.items() if name.startswith(("CARGO_PROFILE_", "CARGO_INCREMENTAL"))]
        # 1,024 open files is what most logins start with.
        user = Stranger(home, [*switch, "prlimit", "--nofile=1024:", "env", "--ignore-environment", *variables])
        user.own(home)
        yield user


@pytest.fixture
def stranger_with_rust(stranger):
    """They have this machine's compiler, and the crates as they were downloaded."""
    run("cargo", "fetch", "--locked", cwd=ROOT)
    registry = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")) / "registry"
    for part in ("index", "cache"):
        shutil.copytree(registry / part, stranger.home / ".cargo/registry" / part)
    stranger.own(stranger.home)
    sysroot = Path(run("rustc", "--print", "sysroot", cwd=ROOT).out.strip())
    for part in ("bin", "lib"):
        shutil.copytree(sysroot / part, stranger.home / "rust" / part)
    return stranger


@pytest.fixture(scope="module")
def release(howdah, tmp_path_factory):
    output = tmp_path_factory.mktemp("release")
    run(ROOT / "scripts/release", "--binary", howdah.binary, "--output", output, cwd=output, timeout=1200)
    return output


def assert_runs_the_quick_start(user, binary, quickstart):
    output = user(binary, "local", "-f", quickstart, "--", binary, "dfs", "-cat", "/output/part-*", cwd=Path("/")).out
    assert sorted(output.splitlines()[-len(COUNTS) :]) == sorted(f"{word}\t{count}" for word, count in COUNTS.items())


def test_the_unpacked_archive_runs_the_quick_start_from_another_directory(release, stranger):
    assert run("sha256sum", "--check", "SHA256SUMS", cwd=release).out.count(": OK") == 2
    (archive,) = release.glob("*.tar.gz")
    stranger("tar", "--extract", "--file", shutil.copy(archive, stranger.home))
    tree = stranger.home / archive.name.removesuffix(".tar.gz")

    assert_runs_the_quick_start(stranger, tree / "bin/howdah", tree / "examples/quickstart")
    assert stranger(tree / "hadoop-bin/hdfs", "dfs", "-cat", tree / "LICENSE").stdout == (ROOT / "LICENSE").read_bytes()
    assert "connect" in stranger(tree / "bin/kubectl-howdah", "--help").out
    assert "howdah" in stranger("bash", "-c", 'source "$0" && complete -p howdah', tree / "completions/howdah.bash").out


def test_the_archive_has_its_crates_notices_and_no_dead_link(release, tmp_path):
    (archive,) = release.glob("*.tar.gz")
    run("tar", "--extract", "--strip-components=1", "--file", archive, cwd=tmp_path)
    notices = (tmp_path / "THIRD-PARTY-NOTICES").read_text(errors="replace")

    assert manual.broken_links(list(tmp_path.glob("**/*.md"))) == []
    for words in ("\n# tokio ", "Tokio Contributors", "\n# zstd-sys ", "Meta Platforms"):
        assert words in notices


def test_the_packaged_chart_installs_and_runs_the_quick_start(release, howdah, tmp_path):
    (chart,) = release.glob("*.tgz")
    script = """
        helm install howdah "$0" --namespace howdah --create-namespace --wait
        kubectl apply --filename "$1"
        kubectl wait --for=condition=Complete --timeout=5m mapreducejob/wordcount
    """

    run(*kubernetes.fresh_cluster(howdah.binary, tmp_path), "bash", "-ec", script, chart, QUICKSTART, cwd=tmp_path, timeout=1200)


def test_cargo_installs_the_last_commit_from_a_git_url(stranger, tmp_path):
    """A debug build, on the dependencies that this checkout has compiled. The sources come from git alone."""
    target = os.environ.get("CARGO_TARGET_DIR", ROOT / "target")
    options = ["--locked", "--debug", "--root", tmp_path, "--target-dir", target]
    # Cargo would reuse this checkout's own crates too, unless they are compiled through a wrapper that it has not seen.
    (wrapper := tmp_path / "env").symlink_to("/usr/bin/env")
    cargo = ["env", f"RUSTC_WORKSPACE_WRAPPER={wrapper}", "cargo"]
    installed = run(*cargo, "install", *options, "--git", ROOT.as_uri(), "howdah", cwd=tmp_path, timeout=HOURS)
    assert "Compiling howdah-namenode " in installed.err
    binary = shutil.copy(tmp_path / "bin/howdah", stranger.home)

    assert_runs_the_quick_start(stranger, binary, shutil.copytree(QUICKSTART, stranger.home / "manifests"))


def test_the_readmes_commands_work_in_a_fresh_clone_without_root(stranger_with_rust):
    clone = stranger_with_rust.home / "howdah"
    run("git", "clone", "--quiet", "--no-hardlinks", ROOT, clone)
    stranger_with_rust.own(clone)

    manual.follow("README.md", "fresh clone", clone, {}, within=stranger_with_rust.within, timeout=HOURS)
