"""Howdah's resources, as the dictionaries that `kubectl apply` and `howdah local -f` read."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

Resource = dict[str, Any]


def resource(kind: str, name: str, spec: Mapping[str, Any]) -> Resource:
    return {"apiVersion": "howdah.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": dict(spec)}


def hdfs(name: str = "demo", **spec: Any) -> Resource:
    return resource("HdfsCluster", name, spec)


def yarn(name: str = "demo", **spec: Any) -> Resource:
    return resource("YarnCluster", name, {"hdfsRef": name} | spec)


def job(name: str, **spec: Any) -> Resource:
    """A word count on the cluster `demo`, unless `spec` says otherwise."""
    defaults = {"yarnRef": "demo", "program": {"builtin": {"name": "wordcount"}}, "output": f"/{name}-output"}
    return resource("MapReduceJob", name, defaults | spec)


def config_map(name: str, files: Mapping[str, str]) -> Resource:
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": dict(files)}


def dump(*resources: Resource) -> str:
    return yaml.safe_dump_all(resources)


def write(path: Path, *resources: Resource) -> Path:
    path.write_text(dump(*resources))
    return path


def load(directory: Path) -> list[Resource]:
    return [found for path in sorted(directory.glob("*.yaml")) for found in yaml.safe_load_all(path.read_text()) if found]


def staged_files(directory: Path) -> list[bytes]:
    """The content of every ConfigMap in a directory of manifests."""
    return [text.encode() for found in load(directory) if found["kind"] == "ConfigMap" for text in found["data"].values()]
