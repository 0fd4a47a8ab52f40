import pytest
from torch.testing import assert_close

from dcmn_plugin.modules import ConcatenatedInteraction, OrderFreeInteraction
from tests.modules import looped

THREE_OPTIONS_EACH = [([2], 1, [2, 1, 3]), ([2], 1, [4, 2, 2])]


@pytest.mark.parametrize(
    ("interaction", "shapes"),
    [
        (OrderFreeInteraction(looped.WIDTH), looped.SHAPES),
        (ConcatenatedInteraction(looped.WIDTH, num_options=3), THREE_OPTIONS_EACH),
    ],
)
def test_equations_5_and_6(interaction, shapes):
    examples, batch = looped.examples_and_batch(shapes=shapes)
    interacted = looped.randomised(interaction)(batch.options, batch.option_mask)
    concatenate = isinstance(interaction, ConcatenatedInteraction)
    for q, example in enumerate(examples):
        for o in range(len(example.options)):
            expected = looped.interact(interaction, example.options, o, concatenate)
            assert_close(interacted.vectors[q, o][interacted.mask[q, o]], expected)
