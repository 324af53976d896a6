"""What Hadoop's Java client and `howdah` can do with a cluster, the same on loopback and on Kubernetes."""

import pytest

from harness import corpus
from harness.file_shell import exists, put, read_directory

SMALL_BLOCKS = ("-D", "dfs.blocksize=1048576")
FOUR_BLOCKS = corpus.noise((3 << 20) + 12345)


class Clients:
    @pytest.mark.parametrize(("writer", "reader"), [("stock", "ours"), ("ours", "stock")])
    def test_a_multi_block_file_is_put_listed_read_moved_and_removed(self, ours, stock, hdfs_dir, writer, reader):
        writer, reader = ({"ours": ours, "stock": stock}[name] for name in (writer, reader))

        put(writer, f"{hdfs_dir}/first", FOUR_BLOCKS, *SMALL_BLOCKS)

        listing = reader.dfs("-ls", hdfs_dir).out
        assert listing == writer.dfs("-ls", hdfs_dir).out
        mode, _, owner, _, size, _, _, path = listing.splitlines()[1].split()
        assert (mode, owner, int(size), path) == ("-rw-r--r--", "hadoop", len(FOUR_BLOCKS), f"{hdfs_dir}/first")
        assert reader.dfs("-stat", "%o", path).out == "1048576\n"
        assert reader.dfs("-cat", path).stdout == FOUR_BLOCKS

        writer.dfs("-mv", path, f"{hdfs_dir}/second")
        assert read_directory(writer, hdfs_dir) == {"second": FOUR_BLOCKS}

        writer.dfs("-rm", "-r", "-skipTrash", hdfs_dir)
        assert not exists(reader, hdfs_dir)

    def test_a_missing_file_reads_the_same_from_both(self, ours, stock):
        results = [client.dfs("-cat", "/absent", check=False) for client in (ours, stock)]

        assert [(result.status, result.err) for result in results] == [(1, "cat: `/absent': No such file or directory\n")] * 2

    def test_a_job_from_the_command_line_runs_on_the_cluster(self, ours, stock, hdfs_dir):
        data = corpus.text(60_000)
        put(stock, f"{hdfs_dir}/input", data, *SMALL_BLOCKS)

        result = ours("run", "wordcount", "-D", "mapreduce.job.reduces=3", f"{hdfs_dir}/input", f"{hdfs_dir}/output")

        assert "application_" in result.err
        assert read_directory(stock, f"{hdfs_dir}/output") == corpus.word_count_parts([data], reducers=3)
        assert stock.dfs("-stat", "%u", f"{hdfs_dir}/output/part-r-00000").out == "hadoop\n"


class TestOnLoopback(Clients):
    @pytest.fixture
    def ours(self, local_cluster):
        return local_cluster.user

    @pytest.fixture
    def stock(self, stock_client):
        return stock_client


class TestOnKubernetes(Clients):
    @pytest.fixture
    def ours(self, client_pod):
        return client_pod

    @pytest.fixture
    def stock(self, stock_client_in_pod):
        return stock_client_in_pod
