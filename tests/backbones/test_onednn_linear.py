import copy

import pytest
import torch
from torch.testing import assert_close

from dcmn_plugin.backbones.encoders.onednn_linear import NARROWEST, OneDnnLinear, use_onednn


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this build of torch has no oneDNN")
@pytest.mark.parametrize("bias", [True, False])
def test_outputs_and_gradients_are_those_of_a_linear_layer(bias):
    torch.manual_seed(0)
    plain = torch.nn.Linear(NARROWEST, NARROWEST + 8, bias)
    fast = copy.deepcopy(plain)
    use_onednn(fast)
    assert isinstance(fast, OneDnnLinear)
    inputs = torch.randn(3, 2, NARROWEST).transpose(0, 1).requires_grad_()

    def results(layer):
        outputs = layer(inputs)
        return outputs, *torch.autograd.grad(outputs.square().sum(), [inputs, *layer.parameters()])

    assert_close(results(fast), results(plain))
    with torch.autocast("cpu", torch.bfloat16):
        assert fast(inputs).dtype == torch.bfloat16
