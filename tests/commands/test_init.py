from pathlib import Path

from allennlp.common import Params


def test_the_copied_quickstart_finds_the_copied_sample(allennlp, tmp_path):
    assert allennlp("init", tmp_path / "new").error is None
    config = Params.from_file(tmp_path / "new/training_configs/quickstart.jsonnet")
    assert Path(config["train_data_path"]) == tmp_path / "new/fixtures/sample/train.jsonl"
    assert Path(config["train_data_path"]).is_file()


def test_an_edited_file_is_kept(allennlp, tmp_path):
    allennlp("init", tmp_path)
    edited = tmp_path / "training_configs/cpu/race.jsonnet"
    edited.write_text("{}")
    assert f"Kept {edited}" in allennlp("init", tmp_path).output
    assert edited.read_text() == "{}"
