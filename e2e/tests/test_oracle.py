"""The harness's own word count is the yardstick of other tests, so it is held against Hadoop's."""

from harness import corpus, stock


def test_the_expected_word_count_is_what_hadoop_writes(tmp_path):
    data = corpus.text(2000) + "Ünïcode 象 tab\tfeed\fend\r\nlast".encode()
    (tmp_path / "input").write_bytes(data)
    options = ["-D", "mapreduce.job.reduces=3", "-D", f"hadoop.tmp.dir={tmp_path}", "-D", "mapreduce.client.completion.pollinterval=50"]

    stock.java({}, "org.apache.hadoop.examples.WordCount", *options, tmp_path / "input", tmp_path / "output")

    written = {path.name: path.read_bytes() for path in (tmp_path / "output").glob("[!.]*")}
    assert written == corpus.word_count_parts([data], reducers=3)
