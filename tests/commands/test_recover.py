import csv
import json
import os
import shutil

import pytest

from dcmn_plugin.models import AnsweringModel
from tests.full_disk import full_disk
from tests.helpers import QUESTIONS


@pytest.fixture(scope="module")
def unpacked(trained_run, tmp_path_factory):
    """A model that loads with no room on the disk."""
    shutil.unpack_archive(
        trained_run / "model.tar.gz", folder := tmp_path_factory.mktemp("model"), filter="data"
    )
    return folder


@pytest.fixture
def predict(allennlp, unpacked, tmp_path, monkeypatch):
    """Runs on six copies of five questions. Ctrl-C comes after `batches`. `read` counts the questions."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.jsonl").write_text(QUESTIONS.read_text() * 6)
    score = AnsweringModel.score_questions

    def run(output, *flags, batches=None):
        read = []

        def counting(model, passages):
            if len(read) == batches:
                raise KeyboardInterrupt
            read.append(sum(len(passage.questions) for passage in passages))
            return score(model, passages)

        monkeypatch.setattr(AnsweringModel, "score_questions", counting)
        usual = ["--output-file", output, "--batch-size", 4, "--silent"]
        result = allennlp("predict", unpacked, "in.jsonl", *usual, *flags)
        result.read = sum(read)
        return result

    return run


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_a_recovered_run_reads_the_rest_and_ends_as_an_unbroken_one(predict, tmp_path, suffix):
    unbroken, output = tmp_path / f"unbroken{suffix}", tmp_path / f"out{suffix}"
    predict(unbroken)
    stopped = predict(output, batches=3)
    assert (stopped.error, output.exists()) == (130, suffix == ".jsonl")
    assert 0 < predict(output, "--recover").read == 30 - stopped.read
    assert output.read_bytes() == unbroken.read_bytes()
    assert sorted(os.listdir()) == ["in.jsonl", output.name, unbroken.name]


def test_a_full_disk_is_named_and_leaves_whole_lines(predict, tmp_path):
    with full_disk(9000):
        stopped = predict("out.jsonl")
    assert stopped.error.startswith("error: ") and "out.jsonl" in stopped.error
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert predict("out.jsonl", "--recover").read < 30
    predict("unbroken.jsonl")
    assert (tmp_path / "out.jsonl").read_bytes() == (tmp_path / "unbroken.jsonl").read_bytes()


def test_a_full_disk_leaves_no_part_of_a_workbook(allennlp, unpacked, tmp_path):
    with full_disk(5000):
        error = allennlp(
            "predict", unpacked, QUESTIONS, "--silent", "--output-file", tmp_path / "out.xlsx"
        ).error
    assert error.endswith(f"File too large: '{tmp_path / 'out.xlsx'}'")
    assert os.listdir(tmp_path) == [".out.xlsx.answers"]


def test_a_changed_model_is_refused_and_a_changed_line_is_read_again(predict, tmp_path, caplog):
    data = tmp_path / "in.jsonl"
    data.write_text(QUESTIONS.read_text() + "{not json}\n")
    assert "in.jsonl:4" in predict("out.csv").error
    assert (
        "model has changed" in predict("out.csv", "--recover", "-o", {"model.embedder.max_length": 99}).error
    )
    data.write_text(QUESTIONS.read_text().replace("weak", "warm"))
    assert predict("out.csv", "--recover").read == 1
    assert "The input has changed" in caplog.text
    assert len(list(csv.reader((tmp_path / "out.csv").open(newline="")))) == 6


def test_with_no_reader_only_an_output_file_keeps_the_run_going(allennlp, archive, tmp_path, monkeypatch):
    for flags, status in ([], 141), (["--output-file", tmp_path / "out.jsonl"], None):
        reading, writing = os.pipe()
        os.close(reading)
        with open(writing, "w") as pipe, monkeypatch.context() as patch:
            patch.setattr("sys.stdout", pipe)
            assert allennlp("predict", archive, QUESTIONS, *flags).error == status
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 3


@pytest.mark.parametrize("command", [["export"], ["export", "--int8"], ["ensemble", "MODEL"]])
def test_a_full_disk_leaves_no_part_of_a_model(allennlp, trained_run, tmp_path, command):
    name, *rest = (trained_run if each == "MODEL" else each for each in command)
    with full_disk(20_000):
        error = allennlp(name, trained_run, *rest, "-s", tmp_path / "model").error
    assert error.startswith("error: ") and "File too large" in error
    assert os.listdir(tmp_path) == []
