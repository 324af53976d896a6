"""The manual, followed to the letter. docs/contributing.md says how a page names the setting of its commands."""

import os
import shutil
from pathlib import Path

import pytest

from harness import QUICKSTART, ROOT, manual, stock
from harness.howdah import LocalCluster
from harness.kubernetes import fresh_cluster
from harness.processes import run

# test_install.py has the last.
SETTINGS = {"checkout", "client", "java", "cargo", "kubernetes", "new cluster", "fresh clone"}
HOUR = 3600


def pages_for(setting):
    return pytest.mark.parametrize("page", manual.pages_for(setting))


def is_manifest(block):
    return block.language == "yaml" and block.text.startswith("apiVersion")


@pytest.fixture
def checkout(tmp_path):
    return manual.lay_out_checkout(tmp_path / "howdah")


@pytest.fixture
def env(howdah, tmp_path):
    return {"PATH": manual.search_path(howdah.binary, tmp_path / "bin")}


def test_every_block_is_run_or_says_why_not():
    for block in manual.all_blocks():
        if block.is_followed:
            assert block.setting in SETTINGS, f"{block} needs a setting"
        else:
            assert block.notes.get("not run") or block.language in ("text", "json") or is_manifest(block), f"{block} is not run"
    for page in manual.PAGES:
        assert "```" not in manual.prose(page), f"{page} has a fence that is indented or open"


def test_every_link_leads_to_a_file_and_a_heading():
    assert manual.broken_links(manual.PAGES) == []


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} - set(manual.links(ROOT / "README.md")) == set()


@pages_for("checkout")
def test_commands_that_need_only_the_binary_work(page, checkout, env):
    manual.follow(page, "checkout", checkout, env)


@pages_for("client")
def test_commands_for_a_local_cluster_work(page, howdah, checkout, env):
    with LocalCluster(howdah, checkout / "state") as cluster:
        manual.follow(page, "client", checkout, env | cluster.env)


def test_the_api_server_takes_every_manifest(namespace):
    shown = "---\n".join(block.text for block in manual.all_blocks() if is_manifest(block))

    namespace.kubectl("apply", "--dry-run=server", "--validate=strict", "--filename=-", stdin=shown.encode())


@pytest.mark.full
@pages_for("java")
def test_commands_for_a_hadoop_installation_work(page, checkout, env, tmp_path):
    jars = tmp_path / "hadoop/share/hadoop"
    (jars / "mapreduce").mkdir(parents=True)
    (jars / "common").symlink_to(Path(stock.classpath()).parent)
    examples = stock.jar("hadoop-mapreduce-examples")
    (jars / "mapreduce" / examples.name).symlink_to(examples)

    manual.follow(page, "java", checkout, env | {"HADOOP_HOME": str(tmp_path / "hadoop")})


@pytest.mark.full
@pytest.mark.timeout(HOUR)
@pages_for("cargo")
def test_commands_that_compile_a_job_work(page, env):
    # At the same path each time, and with the workspace's profile, so that earlier builds are reused.
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
    shutil.rmtree(target / "manual", ignore_errors=True)
    cargo = {"CARGO_TARGET_DIR": str(target), "CARGO_PROFILE_DEV_DEBUG": "false"}

    manual.follow(page, "cargo", manual.lay_out_checkout(target / "manual"), env | cargo, timeout=HOUR)


@pytest.mark.full
@pages_for("kubernetes")
def test_commands_for_the_quick_start_on_kubernetes_work(page, namespace, checkout, env, tmp_path):
    namespace.kubectl("apply", "--filename", QUICKSTART)
    namespace.wait("mapreducejob/wordcount", "Complete")
    namespace.wait("yarncluster/demo")
    env["KUBECONFIG"] = str(tmp_path / "kubeconfig")
    (tmp_path / "kubeconfig").write_bytes(run("kubectl", "config", "view", "--minify", "--flatten").stdout)
    run("kubectl", "config", "set-context", "--current", "--namespace", namespace.name, env=env)

    manual.follow(page, "kubernetes", checkout, env)


@pytest.mark.full
@pytest.mark.timeout(HOUR)
@pages_for("new cluster")
def test_commands_that_install_howdah_on_kubernetes_work(page, howdah, checkout, env, tmp_path):
    """The cluster has the images already, so Docker and kind only need to be there, and kind to name the context."""
    create = '[ "$1" != create ] || kubectl config rename-context "$(kubectl config current-context)" kind-kind'
    for tool, script in {"docker": "", "kind": create}.items():
        (tmp_path / "bin" / tool).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / tool).chmod(0o755)

    manual.follow(page, "new cluster", checkout, env, within=fresh_cluster(howdah.binary, tmp_path), timeout=HOUR)
