import pytest
import torch
from allennlp.common import Params
from allennlp.training.optimizers import Optimizer


@pytest.mark.parametrize("name", ["fused_adamw", "huggingface_adamw"])
def test_berts_adam_corrects_no_bias(name):
    torch.manual_seed(0)
    weight = torch.nn.Parameter(torch.randn(5))
    settings = {"type": name, "lr": 0.1, "eps": 1e-6, "weight_decay": 0.01, "correct_bias": False}
    optimizer = Optimizer.from_params(Params(settings), model_parameters=[("weight", weight)])
    expected, mean, square = weight.detach().clone(), 0, 0
    for gradient in torch.randn(4, 5):
        weight.grad = gradient.clone()
        optimizer.step()
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        expected -= 0.1 * (mean / (square.sqrt() + 1e-6) + 0.01 * expected)
        torch.testing.assert_close(weight.detach(), expected)
