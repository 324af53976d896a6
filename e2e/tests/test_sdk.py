"""Users' own binaries: standalone, submitting themselves, and named in a MapReduceJob."""

import hashlib
import io
import json
import os
import platform
import re
import shutil
import tarfile
from collections import Counter
from pathlib import Path

import pytest

from harness import QUICKSTART, ROOT, manifests
from harness.file_shell import put, read_directory
from harness.howdah import Howdah
from harness.processes import run

# The first test to need a binary waits for its build.
pytestmark = pytest.mark.timeout(3600)

CASES = sorted((ROOT / "examples/exercises/cases").iterdir())
OWN_JOB = ROOT / "examples/own-job"
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
BOOKS = manifests.staged_files(QUICKSTART)
LENGTHS = Counter(len(word) for book in BOOKS for word in book.split())
WORD_LENGTHS = {"_SUCCESS": b"", "part-r-00000": b"".join(b"%d\t%d\n" % pair for pair in sorted(LENGTHS.items()))}


def build(manifest, name, directory):
    """A copy of the binary, which a later build cannot replace."""
    run("cargo", "build", "--manifest-path", manifest, "--target-dir", TARGET, "--bin", name, timeout=3600)
    return Path(shutil.copy(TARGET / "debug" / name, directory))


@pytest.fixture(scope="module")
def exercises(tmp_path_factory):
    return build(ROOT / "Cargo.toml", "exercises", tmp_path_factory.mktemp("exercises"))


@pytest.fixture(scope="module")
def own_job(tmp_path_factory):
    """The template crate, built in a copy outside the repository."""
    crate = shutil.copytree(OWN_JOB, tmp_path_factory.mktemp("own") / "crate", ignore=shutil.ignore_patterns("target"))
    (crate / "Cargo.toml").write_text((OWN_JOB / "Cargo.toml").read_text().replace("../..", str(ROOT)))
    for name in ("Cargo.lock", "rust-toolchain.toml"):
        if (ROOT / name).exists():
            shutil.copy(ROOT / name, crate)
    with (crate / "Cargo.toml").open("a") as file:
        file.write("\n[profile.dev]\ndebug = false\n")  # As the workspace has it, so that its builds are reused.
    return build(crate / "Cargo.toml", "word-lengths", crate)


def archive(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, data in files.items():
            entry = tarfile.TarInfo(name.lstrip("/"))
            entry.size, entry.mode = len(data), 0o755
            tar.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def load_image(tag, binary, path):
    """Gives the sandbox's nodes an image with nothing but `binary` and its shared libraries."""
    assert os.environ["HOWDAH_KUBERNETES"] == "sandbox", "only the throw-away cluster can be handed an image"
    libraries = re.findall(r"(/\S+) \(0x", run("ldd", binary).out)
    layer = archive({path: binary.read_bytes()} | {library: Path(library).read_bytes() for library in libraries})
    config = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
        "os": "linux",
        "config": {"User": "1000:1000", "Env": ["PATH=/usr/local/bin"]},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    index = [{"Config": "config.json", "RepoTags": [tag], "Layers": ["layer.tar"]}]
    image = archive({"manifest.json": json.dumps(index).encode(), "config.json": json.dumps(config).encode(), "layer.tar": layer})
    for node in Path(os.environ["SANDBOX"]).glob("node*/pid"):
        run("nsenter", "--mount", "--target", node.read_text().strip(), "ctr", "-n", "k8s.io", "images", "import", "-", stdin=image)


def assert_expected(case, found):
    expected = (case / "expected").read_bytes()
    if case.name == "sort-by-count":  # Hadoop leaves the order of ties open.
        assert found.split()[1::2] == expected.split()[1::2]
        found, expected = (sorted(text.splitlines()) for text in (found, expected))
    assert found == expected, case.name


def test_every_exercise_runs_from_its_manifest_on_a_local_cluster(howdah, exercises, tmp_path):
    files = [word for case in CASES for word in ("-f", case / "job.yaml")]
    on_path = howdah.with_env({"PATH": f"{exercises.parent}:{os.environ['PATH']}"})

    on_path("local", "-f", QUICKSTART / "cluster.yaml", *files, "--", howdah.binary, "dfs", "-get", "/exercises", tmp_path / "all")

    for case in CASES:
        assert_expected(case, (tmp_path / "all" / case.name / "output/part-r-00000").read_bytes())


@pytest.mark.full
def test_every_exercise_runs_in_its_own_image_on_kubernetes(quickstart, client_pod, exercises):
    load_image("localhost/howdah-exercises:dev", exercises, "/usr/local/bin/exercises")

    for case in CASES:
        quickstart.kubectl("apply", "--filename", case / "job.yaml")
        quickstart.complete(f"exercise-{case.name}")
        assert_expected(case, client_pod.dfs("-cat", f"/exercises/{case.name}/output/part-r-00000").stdout)


@pytest.mark.full
def test_a_crate_of_ones_own_runs_standalone(own_job, tmp_path):
    (tmp_path / "books").write_bytes(b"\n".join(BOOKS))

    Howdah(own_job)(tmp_path / "books", tmp_path / "output")

    assert {path.name: path.read_bytes() for path in (tmp_path / "output").iterdir()} == WORD_LENGTHS


@pytest.mark.full
def test_a_crate_of_ones_own_submits_itself(own_job, local_cluster, hdfs_dir):
    put(local_cluster.user, f"{hdfs_dir}/books", b"\n".join(BOOKS))

    result = Howdah(own_job, local_cluster.env)(f"{hdfs_dir}/books", f"{hdfs_dir}/output")

    assert "application_" in result.err
    assert read_directory(local_cluster.user, f"{hdfs_dir}/output") == WORD_LENGTHS


@pytest.mark.full
def test_a_crate_of_ones_own_runs_in_its_own_image_on_kubernetes(quickstart, client_pod, own_job):
    load_image("localhost/word-lengths:dev", own_job, "/word-lengths")

    quickstart.kubectl("apply", "--filename", OWN_JOB / "job.yaml")

    quickstart.complete("word-lengths")
    assert read_directory(client_pod, "/word-lengths") == WORD_LENGTHS
