"""`howdah run` on local files, with no configuration."""

import pytest

from harness import QUICKSTART, corpus, manifests


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.fixture
def books(tmp_path):
    (tmp_path / "books").mkdir()
    for number, text in enumerate(manifests.staged_files(QUICKSTART)):
        (tmp_path / f"books/{number}.txt").write_bytes(text)
    return tmp_path / "books"


def test_a_word_count_takes_relative_paths_and_needs_no_configuration(howdah, books):
    howdah("run", "wordcount", "books", "counts", cwd=books.parent)

    assert read_directory(books.parent / "counts") == corpus.word_count_parts(manifests.staged_files(QUICKSTART), reducers=1)


def test_many_splits_and_reducers_give_hadoops_files(howdah, tmp_path):
    data = corpus.text(20_000)
    (tmp_path / "input").write_bytes(data)
    options = ["-D", "mapreduce.job.reduces=3", "-D", "mapreduce.input.fileinputformat.split.maxsize=50000"]

    result = howdah("run", "wordcount", *options, tmp_path / "input", tmp_path / "output")

    assert read_directory(tmp_path / "output") == corpus.word_count_parts([data], reducers=3)
    assert "Map input records=20000" in result.err


def test_a_missing_input_is_named_and_nothing_is_written(howdah, tmp_path):
    result = howdah("run", "wordcount", tmp_path / "absent", tmp_path / "output", check=False)

    assert result.status != 0
    assert f"{tmp_path}/absent" in result.err
    assert list(tmp_path.iterdir()) == []


def test_an_existing_output_is_named_and_left_alone(howdah, books, tmp_path):
    (tmp_path / "output").mkdir()
    (tmp_path / "output/part-r-00000").write_bytes(b"precious")

    result = howdah("run", "wordcount", books, tmp_path / "output", check=False)

    assert result.status != 0
    assert f"{tmp_path}/output already exists" in result.err
    assert read_directory(tmp_path / "output") == {"part-r-00000": b"precious"}


def test_an_unknown_program_is_named_beside_the_known_ones(howdah, books, tmp_path):
    result = howdah("run", "wordcuont", books, tmp_path / "output", check=False)

    assert result.status != 0
    assert "wordcuont" in result.err
    assert "wordcount" in result.err
    assert not (tmp_path / "output").exists()
