"""Hadoop's own suites, and seeded random calls, give on Howdah what they give on Hadoop's HDFS."""

import difflib

import pytest

from conformance import CONFORMANCE
from conformance.programs import JavaProgram
from harness import manifests, stock
from harness.howdah import LocalCluster
from harness.real_hadoop import RealHadoop

pytestmark = [pytest.mark.full, pytest.mark.timeout(3600)]

SMALL_BLOCKS = {"dfs.namenode.fs-limits.min-block-size": "512"}
GROUPS = {"ann": "staff", "bob": "guests"}
CALLS = 1000
RUNS = [f"{feature}:{seed}" for feature in ("quotas", "snapshots") for seed in (1, 2)]


def cluster_of_its_own(howdah, directory, **spec):
    hdfs = manifests.hdfs(replication=2, dataNodes={"replicas": 2}, config=SMALL_BLOCKS, **spec)
    return LocalCluster(howdah, directory / "state", [manifests.write(directory / "cluster.yaml", hdfs)])


def run_suites(env, names=()):
    """Each test's verdict, and the reason for it."""
    program = JavaProgram("suites", "RunSuites", f"{stock.classpath()}:{stock.classpath(CONFORMANCE / 'suites/pom.xml')}")
    lines = (line.split("\t", 2) for line in program(env, stdin="\n".join(names)).splitlines())
    return {name: (verdict, reason) for name, verdict, reason in lines}


def test_whatever_passes_on_hadoop_of_its_own_suites_passes_on_howdah(howdah, tmp_path):
    with cluster_of_its_own(howdah, tmp_path) as cluster:
        ours = run_suites(cluster.superuser_env)
    rest = {name: outcome for name, outcome in ours.items() if outcome[0] != "passed"}
    print(f"{len(ours) - len(rest)} of {len(ours)} passed", *rest.items(), sep="\n")
    with RealHadoop(tmp_path / "hadoop", config=SMALL_BLOCKS) as hadoop:
        theirs = run_suites(hadoop.env, rest)

    assert len(ours) > 400
    assert {name: outcome for name, outcome in rest.items() if outcome[0] != theirs[name][0]} == {}


@pytest.fixture(scope="module")
def transcripts(howdah, tmp_path_factory):
    """For Hadoop and for Howdah, the lines of each run."""
    program, directory = JavaProgram("differential", "RandomCalls", stock.classpath()), tmp_path_factory.mktemp("random-calls")
    users = [{"name": user, "groups": [group]} for user, group in GROUPS.items()]
    mapping = ";".join(f"{user}={user},{group}" for user, group in GROUPS.items())
    config = SMALL_BLOCKS | {"hadoop.user.group.static.mapping.overrides": f"hdfs=supergroup;{mapping}"}
    with cluster_of_its_own(howdah, directory, authentication="Simple", users=users) as cluster:
        ours = program(cluster.anonymous_env, CALLS, *RUNS)
    with RealHadoop(directory / "hadoop", config=config) as hadoop:
        theirs = program(hadoop.env, CALLS, *RUNS)
    return [dict(zip(RUNS, (run.splitlines() for run in text.split("\f")), strict=False)) for text in (theirs, ours)]


@pytest.mark.parametrize("run", RUNS)
def test_answers_errors_and_trees_are_the_same(transcripts, run):
    theirs, ours = (transcript[run] for transcript in transcripts)

    difference = list(difflib.unified_diff(theirs, ours, "Hadoop", "Howdah", lineterm="", n=2))
    assert len(theirs) > CALLS
    assert not difference, "\n".join(difference[:40])
