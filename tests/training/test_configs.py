import json

import pytest
from allennlp.commands.train import train_model
from allennlp.common import Params

from tests.helpers import FIXTURES, QUESTIONS, ROOT

CONFIGS = ROOT / "training_configs"


@pytest.mark.parametrize("path", sorted(CONFIGS.rglob("*.jsonnet")), ids=lambda path: path.stem)
def test_every_config_trains_with_a_tiny_encoder(path, encoders, tmp_path):
    config = Params.from_file(path)
    embedder = config["model"]["embedder"]
    embedder["model_name"] = encoders["t5" if "t5" in embedder["model_name"] else "bert"]
    data = FIXTURES / "race" if config["dataset_reader"]["type"] == "race" else QUESTIONS
    config["train_data_path"] = config["validation_data_path"] = str(data)
    model = train_model(config, str(tmp_path))
    assert json.loads((tmp_path / "metrics.json").read_text())["validation_questions"] > 0
    if not path.stem.endswith("_plain"):
        assert None not in (model.sentence_selector, model.option_interaction, model.matcher)
