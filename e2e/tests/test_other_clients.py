"""Older releases of the Java client, Spark and `hdfs-native` work unchanged, with a token."""

import random

import pytest

from conformance import CONFORMANCE
from conformance.programs import JavaProgram, python_with
from harness import site_xml, stock
from harness.file_shell import exists
from harness.processes import run

pytestmark = [pytest.mark.full, pytest.mark.timeout(3600)]

CLIENTS = CONFORMANCE / "clients"


@pytest.mark.parametrize("release", ["2.7.7", "2.10.2", "3.3.6", "3.4.2"])
def test_a_java_client_writes_appends_truncates_and_reads_open_files(local_cluster, hdfs_dir, release):
    tour = JavaProgram("clients", "ClientTour", stock.classpath(CLIENTS / "hadoop-2.7.7.xml"))
    pom = CLIENTS / f"hadoop-{release}.xml"

    printed = tour(local_cluster.env, hdfs_dir, jars=stock.classpath(pom) if pom.exists() else stock.classpath())

    assert printed == f"{release}\n"


def test_pyspark_writes_and_reads_parquet(local_cluster, hdfs_dir, tmp_path):
    python = python_with(CLIENTS / "pyspark.txt")
    env = local_cluster.env | {"PYSPARK_PYTHON": str(python), "SPARK_LOCAL_IP": "127.0.0.1"}

    result = run(python, CLIENTS / "parquet_round_trip.py", f"hdfs://{hdfs_dir}", env=env, cwd=tmp_path, timeout=900)

    assert result.out.split() == ["400000", str(2 * sum(range(1, 200_000, 3)))]
    assert exists(local_cluster.user, f"{hdfs_dir}/_SUCCESS")


def test_hdfs_native_writes_appends_lists_and_reads(local_cluster, hdfs_dir, tmp_path):
    # It offers its token only when its configuration names some authentication.
    properties = site_xml.read(local_cluster.conf_dir) | {"hadoop.security.authentication": "token"}
    site_xml.write(tmp_path / "core-site.xml", properties)
    env = local_cluster.env | {"HADOOP_CONF_DIR": str(tmp_path)}

    result = run(python_with(CLIENTS / "hdfs-native.txt"), CLIENTS / "native_tour.py", properties["fs.defaultFS"], hdfs_dir, env=env)

    assert result.stdout == random.Random(1).randbytes((2 << 20) + 12345)
    assert local_cluster.user.dfs("-cat", f"{hdfs_dir}/second").stdout == result.stdout
