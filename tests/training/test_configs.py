import pytest
from allennlp.commands.train import TrainModel
from allennlp.common import Params

from tests.helpers import ROOT
from tests.tiny_configs import tiny_config

CONFIGS = ROOT / "training_configs"
NAMES = sorted(str(path.relative_to(CONFIGS).with_suffix("")) for path in CONFIGS.rglob("*.jsonnet"))
NAMES = [name for name in NAMES if not name.startswith("ready/")]  # tests/commands/test_ready.py has those
OVER_A_READOUT = {"quickstart", "table", "gpu/race", "cpu/race", "cpu/race_large"}
OVER_A_READOUT |= {"tune/fast", "tune/accurate", "tune/chat"}
CLOZE_NAMES = [name for name in NAMES if name.endswith(("entity_ranker", "attentive_reader"))]


@pytest.fixture(scope="module")
def whole_encoders(encoders, language_models):
    return encoders | language_models


@pytest.mark.parametrize("name", [name for name in NAMES if name not in CLOZE_NAMES])
def test_every_config_trains_with_a_tiny_encoder(name, whole_encoders, tmp_path):
    config = tiny_config(CONFIGS / f"{name}.jsonnet", whole_encoders, None, tmp_path)
    for key in ("evaluation", "include_in_archive"):
        config.pop(key, None)
    run = TrainModel.from_params(config, serialization_dir=str(tmp_path), local_rank=0)
    assert run.run()["validation_questions"] > 0
    assert run.model.matcher is not None
    if not name.startswith("fields/"):
        assert run.model.option_interaction is not None
        assert (run.model.sentence_selector is None) == name.startswith("paper/story_cloze")
    assert run.model.starts_trained == (name in OVER_A_READOUT)


@pytest.mark.parametrize("name", CLOZE_NAMES)
def test_every_cloze_config_trains(name, rule_parser, tmp_path):
    config = tiny_config(CONFIGS / f"{name}.jsonnet", {}, rule_parser, tmp_path)
    del config["evaluation"]
    run = TrainModel.from_params(config, serialization_dir=str(tmp_path), local_rank=0)
    assert run.run()["validation_questions"] == 5


@pytest.mark.parametrize("dataset", ["race", "mctest", "mcscript", "coin", "story_cloze"])
@pytest.mark.parametrize(
    ("encoder", "batch_size"), [("bert_base", 16), ("bert_large", 8), ("xlnet_large", 8)]
)
def test_the_papers_settings(dataset, encoder, batch_size):
    config = Params.from_file(CONFIGS / f"paper/{dataset}_{encoder}.jsonnet").as_dict(quiet=True)
    embedder, trainer = config["model"]["embedder"], config["trainer"]
    assert encoder.replace("_", "-") in embedder["model_name"]
    assert (embedder["layout"], embedder["max_length"], embedder["dropout"]) == ("per_option", 512, 0.1)
    assert (trainer["num_epochs"], trainer["optimizer"]["lr"]) == (10, pytest.approx(2e-5))
    assert (config["data_loader"]["batch_size"], config["data_loader"]["split_passages"]) == (
        batch_size,
        True,
    )
    assert trainer["optimizer"]["correct_bias"] is False


@pytest.mark.parametrize("name", ["table", "quickstart", "cpu/race", "cpu/race_large"])
def test_a_small_held_out_set_chooses_by_loss(name):
    assert Params.from_file(CONFIGS / f"{name}.jsonnet")["trainer"]["validation_metric"].endswith("loss")
