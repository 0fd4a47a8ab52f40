from dataclasses import replace

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from torch.testing import assert_close

from dcmn_plugin.data import Passage, Question
from tests.helpers import FAMILIES, LAYOUTS, build_model, fixture_passages

PASSAGE = Passage("The cat is red. The dog is blue.", (Question("Which colour", ("red", "blue green")),))


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
@pytest.mark.parametrize("family", [*FAMILIES, "distilbert", "electra", "roberta", "albert", "modernbert"])
def test_per_passage_keeps_its_blocks_apart(encoders, family, attention):
    embedder = build_model(encoders[family], embedder={"mark_overlap": True}).embedder
    embedder.encoder.transformer.set_attn_implementation(attention)
    other = Question("The hat is", ("pink", "black", "grey hat"))
    alone, second = embedder([PASSAGE]), embedder([replace(PASSAGE, questions=(other, *PASSAGE.questions))])
    assert_close(
        second.passage.vectors[0], embedder([replace(PASSAGE, questions=(other,))]).passage.vectors[0]
    )
    assert_close(second.passage.vectors[1], alone.passage.vectors[0])
    assert_close(second.summaries[1, :2], alone.summaries[0])
    new_rival = embedder([replace(PASSAGE, questions=(Question("Which colour", ("red", "pink")),))])
    assert_close(new_rival.summaries[0, 0], alone.summaries[0, 0])
    changed = embedder([replace(PASSAGE, text="The cat is red. The pen is blue.")])
    assert not torch.allclose(changed.summaries, alone.summaries)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_frozen_encoder_has_no_gradient_or_dropout(encoders, family):
    embedder = build_model(encoders[family], embedder={"frozen": True, "dropout": 0.5}).embedder.train()
    assert not any(weight.requires_grad for weight in embedder.parameters())
    assert not any(module.training for module in embedder.encoder.modules())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_frozen_vectors_are_standardised_by_the_first_training_batch(encoders, layout):
    embedder = build_model(encoders["t5"], layout, {"frozen": True}).embedder.train()
    first = embedder([PASSAGE]).summaries
    assert embedder.standardiser.mean.abs().sum() > 0
    embedder(fixture_passages())
    assert_close(embedder([PASSAGE]).summaries, first, rtol=0, atol=0)


@pytest.mark.parametrize(
    "settings", [{"max_length": 513}, {"frozen": True, "mark_overlap": True}, {"train_top_layers": 2}]
)
def test_impossible_settings_are_refused(encoders, settings):
    with pytest.raises(ConfigurationError, match=list(settings)[-1]):
        build_model(encoders["bert"], embedder=settings)


def test_standardised_top_layers_take_more_than_one_step(encoders):
    model = build_model(encoders["t5"], "prompt", {"frozen": True, "train_top_layers": 1}).train()
    for _ in range(2):
        model(fixture_passages()[:1])["loss"].backward()
    assert model.embedder.standardiser.fitted
    assert not any(buffer.requires_grad for buffer in model.buffers())
