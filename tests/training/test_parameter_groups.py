import pytest
import torch
from allennlp.common import Lazy, Params
from allennlp.training.optimizers import Optimizer
from torch.testing import assert_close

from dcmn_plugin._host.parameter_groups import grouped_optimizer
from tests.helpers import TINY_CONFIG

GROUPS = [[["^0\\."], {"requires_grad": False}], [["^2\\."], {"lr": 0.5}]]


def adam():
    return Lazy(Optimizer, params=Params({"type": "adam", "parameter_groups": GROUPS}).duplicate())


@pytest.mark.parametrize("optimizer", ["adam", "fused_adamw"])
def test_a_group_that_matches_nothing_is_refused(allennlp, tmp_path, optimizer):
    settings = {"type": optimizer, "parameter_groups": [[["^embeder"], {"lr": 0}]]}
    error = allennlp("train", TINY_CONFIG, "-s", tmp_path, "-o", {"trainer.optimizer": settings}).error
    assert "no weight's name matches the parameter group ['^embeder']" in error


def test_a_distributed_checkpoint_of_the_first_release_keeps_each_weights_state():
    model = torch.nn.Sequential(*(torch.nn.Linear(2, 2, bias=False) for _ in range(3)))
    old = adam().construct(model_parameters=list(model.named_parameters(prefix="module")))
    model(torch.ones(2)).sum().backward()
    old.step()
    new = grouped_optimizer(model, adam(), [], strict=True).construct()
    new.load_state_dict(old.state_dict())
    assert [(group["lr"], group["params"]) for group in new.param_groups] == [
        (0.5, [model[2].weight]),
        (0.001, [model[1].weight]),
    ]
    assert len(new.state) == 2
    for layer in model[1:]:
        assert_close(new.state[layer.weight], old.state[layer.weight])


def test_an_optimizer_may_be_given_by_its_name_alone(allennlp, tmp_path):
    assert allennlp("train", TINY_CONFIG, "-s", tmp_path, "-o", {"trainer.optimizer": "adam"}).error is None
