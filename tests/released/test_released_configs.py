"""Users hold copies of a release's configs, made by `allennlp init`."""

import pytest
from allennlp.commands.train import TrainModel

from tests.helpers import FIXTURES
from tests.tiny_configs import tiny_config

CONFIGS = sorted(FIXTURES.glob("released/*/training_configs/**/*.jsonnet"))


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: str(path.relative_to(FIXTURES)))
def test_a_released_config_builds(path, encoders, rule_parser, tmp_path):
    config = tiny_config(path, encoders, rule_parser, tmp_path)
    config["model"].pop("start_from", None)
    if path.stem == "quickstart_small":  # its upper half is a group, and the tiny encoder has none
        optimizer = config["trainer"]["optimizer"]
        optimizer["parameter_groups"] = [
            each for each in optimizer["parameter_groups"] if "?!" not in each[0][0]
        ]
    del config["evaluation"]
    config.pop("include_in_archive", None)
    run = TrainModel.from_params(config, serialization_dir=str(tmp_path), local_rank=0)
    assert run.model(**next(iter(run.trainer.data_loader)))["loss"].isfinite()
