from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from torch.testing import assert_close

from dcmn_plugin.backbones.best_sentences import BestSentences
from dcmn_plugin.backbones.rows import Encoded, arrangement
from dcmn_plugin.data import Passage, Question
from tests.helpers import SHARED_PROMPT, answers, build_model, one_by_one, probabilities
from tests.tiny_encoders import RECIPES

KEEPS_TWO = SHARED_PROMPT | {"kept_sentences": 2}
QUESTIONS = (Question("Which cat", ("red", "blue"), 0), Question("Which dog is it", ("blue", "a", "pen"), 1))
PASSAGE = Passage("The cat is red. The dog is blue. It is a pen. A red dog. The blue cat is it.", QUESTIONS)


def kept_sentences(encoded, number):
    return set(encoded.sentence_ids[number, 0][encoded.passage.mask[number, 0]].tolist())


def test_the_sentences_nearest_an_option_are_kept(encoders):
    placed = build_model(encoders["t5"], KEEPS_TWO).embedder.layout.arrange(PASSAGE)[0]
    row, passage = placed.options[0].row, placed.options[0].passage
    vectors = torch.randn(len(row), 256, generator=torch.Generator().manual_seed(0))
    for option, sentence in zip(placed.options, (3, 1), strict=True):
        vectors[option.option.start : option.option.stop] = vectors[
            passage[placed.sentence_ids.index(sentence)]
        ]
    vectors[-1] = 0  # a token is dropped by the mask alone, whatever its vector
    below = SimpleNamespace(encode=lambda rows: Encoded([vectors], [torch.ones(len(row), dtype=torch.bool)]))
    (found,), (kept,), _ = BestSentences(below, 2).encode([row])
    dropped = [
        at for at, sentence in zip(passage, placed.sentence_ids, strict=True) if sentence not in (1, 3)
    ]
    assert (~kept).nonzero()[:, 0].tolist() == dropped
    assert_close(found, vectors[kept])


@pytest.mark.parametrize("family", RECIPES)
@torch.no_grad()
def test_dropping_a_sentence_equals_hiding_it_from_the_upper_layers(encoders, family):
    embedder = build_model(encoders[family], KEEPS_TWO).embedder
    calls = []
    embedder.encoder.register_forward_hook(lambda _, inputs, output: calls.append(output[0]))
    passage = replace(PASSAGE, questions=QUESTIONS[:1])
    encoded, (placed,) = embedder([passage]), embedder.layout.arrange(passage)
    kept, (lower, upper) = encoded.passage.mask[0, 0], calls
    row, span = placed.options[0].row, placed.options[0].passage
    assert len(kept_sentences(encoded, 0)) == 2
    assert len(upper) == len(row) - (~kept).sum()

    whole = arrangement([row], "cpu")
    whole.visible[:, :, span.start : span.stop] = kept
    expected = embedder.encoder(torch.cat([lower[: row.shared], lower[row.shared + 1 :]])[None], whole, 1)[
        0, span
    ]
    assert_close(encoded.passage.vectors[0, 0, kept], expected[kept], atol=1e-5, rtol=0)


@pytest.mark.parametrize("settings", [{}, {"frozen": True}, {"train_top_layers": 1}, {"max_length": 48}])
def test_it_trains_and_answers_each_question_alone_from_its_kept_sentences(encoders, settings):
    model = build_model(encoders["t5"], KEEPS_TWO, settings, sentence_selector={"type": "cosine", "top_k": 4})
    model.train()([PASSAGE])["loss"].backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters() if weight.grad is not None)
    model.eval()
    apart = [each for passage in one_by_one([PASSAGE]) for each in probabilities(model, [passage])]
    assert probabilities(model, [PASSAGE]) == pytest.approx(apart, abs=5e-5)
    encoded = model.embedder([PASSAGE])
    for number, answer in enumerate(answers(model, [PASSAGE])):
        expected = {PASSAGE.sentences[sentence] for sentence in kept_sentences(encoded, number)}
        assert {(each["start"], each["end"]) for each in answer["evidence"]} == expected


def test_only_a_count_that_drops_something_changes_the_answer_stored_or_not(encoders, monkeypatch, tmp_path):
    def by_count():
        layouts = [SHARED_PROMPT | {"kept_sentences": count} for count in (None, 5, 3, 2)]
        return [
            probabilities(build_model(encoders["t5"], each, {"frozen": True}), [PASSAGE]) for each in layouts
        ]

    whole, five, three, two = by_count()
    assert whole == five != three != two
    monkeypatch.setenv("DCMN_VECTOR_STORE", str(tmp_path))
    assert by_count() == [whole, five, three, two]


@pytest.mark.parametrize("change", [{"kept_sentences": 0}, {"shared_layers": 0}])
def test_it_needs_a_sentence_and_a_shared_layer(encoders, change):
    with pytest.raises(ConfigurationError, match="both it and shared_layers must be at least 1"):
        build_model(encoders["t5"], KEEPS_TWO | change)
