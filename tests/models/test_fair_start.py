"""Mistakes that would make DCMN+ lose to a plain head for no fault of the method."""

import math

import pytest
import torch
from allennlp.commands.train import TrainModel
from allennlp.common.params import with_overrides

from benchmarks.papers.study import BARE, NO_SELECTION, SEPARATE
from dcmn_plugin.data.readers import MultipleChoiceReader
from tests.helpers import FIXTURES, ROOT
from tests.tiny_configs import tiny_config

SAMPLE = FIXTURES / "sample/validation.jsonl"
RECIPES = {
    "shipped": ("cpu/race_fast", {}),
    "bare": ("cpu/race_fast", BARE),
    "separate": ("cpu/race_fast", SEPARATE),
    "paper": ("paper/race_bert_base", {"data_loader.batch_size": 4}),
}


@pytest.fixture
def trainer_for(encoders, tmp_path):
    def build(name, overrides):
        config = tiny_config(ROOT / f"training_configs/{name}.jsonnet", encoders, None, tmp_path)
        config.params = with_overrides(config.as_dict(quiet=True), overrides)
        del config["evaluation"], config["include_in_archive"]
        torch.manual_seed(0)
        return TrainModel.from_params(config, serialization_dir=str(tmp_path), local_rank=0).trainer

    return build


def without_gradient(model):
    """The weights that would not move, bar rounding."""
    model.train()(list(MultipleChoiceReader().read_passages(SAMPLE))[:3])["loss"].backward()
    trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    return {name for name, weight in trained.items() if weight.grad is None or weight.grad.abs().max() < 1e-7}


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_head_starts_near_an_even_guess(trainer_for, recipe):
    model = trainer_for(*RECIPES[recipe]).model.eval()
    outputs = model(list(MultipleChoiceReader().read_passages(SAMPLE)))
    assert outputs["loss"].item() == pytest.approx(math.log(4), abs=0.1)
    assert 1e-3 < outputs["logits"].std(dim=1).mean() < 0.5


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_first_gradient_reaches_every_weight_of_the_head_and_each_layer(trainer_for, recipe):
    # A bias on all of a softmax's keys cancels.
    idle = without_gradient(trainer_for(*RECIPES[recipe]).model)
    # The bilinear selector's last weights start at zero, so those before them wait a step.
    waiting = ("sentence_selector.pooling.weight", "sentence_selector.sentence_projection.weight")
    assert {name for name in idle if not name.endswith(("key.bias", *waiting))} == set()


def test_with_no_selector_and_one_reading_of_the_passage_its_match_with_the_question_is_idle(trainer_for):
    idle = without_gradient(trainer_for("cpu/race_fast", BARE | NO_SELECTION).model)
    assert {name.split(".")[2] for name in idle if name.startswith("matcher")} == {"passage_question"}


@pytest.mark.parametrize(("recipe", "encoder", "new"), [("shipped", 1e-4, 1e-3), ("paper", 2e-5, 2e-5)])
def test_new_weights_learn_at_the_heads_rate(trainer_for, recipe, encoder, new):
    trainer = trainer_for(*RECIPES[recipe])
    rates = {
        weight: group["initial_lr"] for group in trainer.optimizer.param_groups for weight in group["params"]
    }
    for name, weight in trainer.model.named_parameters():
        if weight.requires_grad:
            assert rates[weight] == pytest.approx(encoder if name.startswith("embedder.encoder.") else new), (
                name
            )
