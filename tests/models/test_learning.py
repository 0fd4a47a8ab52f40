import random

import pytest
import torch

from dcmn_plugin.data import Passage, Question
from tests.helpers import LAYOUTS, build_model
from tests.tiny_encoders import COLOURS, THINGS


def colour_questions(draw, count):
    """Every colour is the key equally often, so only the passage can tell."""
    passages = []
    for _ in range(count):
        options, answer, thing = draw.sample(COLOURS, 3), draw.randrange(3), draw.choice(THINGS)
        sentences = [
            f"The {thing} is {options[answer]}.",
            *(f"It is the {t}." for t in draw.sample(THINGS, 2)),
        ]
        question = Question(f"Which colour is the {thing}", tuple(options), answer)
        passages.append(Passage(" ".join(draw.sample(sentences, 3)), (question,)))
    return passages


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_task_that_needs_the_passage_is_learned(encoders, layout, seed):
    draw = random.Random(seed)
    model = build_model(encoders["bert"], layout, {"tokens_per_pass": 4000}, seed).train()
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)
    losses = [1.0]
    # A few lucky batches must not end the training: how many are lucky differs between CPUs.
    while max(losses[-10:]) > 0.05 and len(losses) <= 300:
        optimizer.zero_grad()
        loss = model(colour_questions(draw, 16))["loss"]
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    model.get_metrics(reset=True)
    model.eval()(colour_questions(draw, 100))
    assert model.get_metrics()["accuracy"] >= 0.95
