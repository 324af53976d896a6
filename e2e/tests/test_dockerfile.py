"""The Dockerfile's own stages. Other tests put a binary and jars that are already here in the images."""

import json
import tarfile

import pytest

from harness import E2E
from harness.processes import run

HOUR = 3600


def extract(image, member, destination):
    """Takes a file out of the topmost layer of an image archive that has it."""
    with tarfile.open(image) as archive:
        (manifest,) = json.load(archive.extractfile("manifest.json"))
        for name in reversed(manifest["Layers"]):
            with tarfile.open(fileobj=archive.extractfile(name)) as layer:
                if member in layer.getnames():
                    destination.write_bytes(layer.extractfile(member).read())
                    return destination
    raise AssertionError(f"{image} has no {member}")


@pytest.mark.full
@pytest.mark.timeout(HOUR)
def test_the_dockerfile_compiles_a_static_binary_and_fetches_hadoop(tmp_path):
    run(E2E / "build-images", "--from-source", "--output", tmp_path, timeout=HOUR)

    binary = extract(tmp_path / "howdah.tar", "usr/local/bin/howdah", tmp_path / "howdah")
    binary.chmod(0o755)
    assert "INTERP" not in run("readelf", "--program-headers", binary).out
    assert "howdah" in run(binary, "version").out.lower()
    extract(tmp_path / "howdah-java.tar", "opt/hadoop/share/hadoop/common/hadoop-common-3.4.2.jar", tmp_path / "hadoop-common.jar")
