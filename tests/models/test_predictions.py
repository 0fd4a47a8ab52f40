"""What must hold of an answer, under every layout."""

import math
from dataclasses import replace

import pytest
import torch

import dcmn_plugin
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.models.answering import NO_CHOICE
from tests.helpers import FAMILIES, LAYOUTS, answers, build_model, fixture_passages, one_by_one, probabilities

KINDS = {
    "tuned": {"embedder": {"mark_overlap": True, "tokens_per_pass": 2000}, "sentence_selector": "bilinear"},
    "frozen": {"embedder": {"frozen": True}},
}


# tests/modules/test_encoders.py has the other pairs.
CASES = [(family, layout, kind) for layout in LAYOUTS for family, kind in zip(FAMILIES, KINDS, strict=True)]


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def model(request, encoders):
    family, layout, kind = request.param
    built = build_model(
        encoders[family], layout, add_linear_head=True, add_selection_score=True, **KINDS[kind]
    )
    torch.nn.init.normal_(built.linear_head.scorer.weight, std=0.1)
    return built


def close(expected):
    return pytest.approx(expected, abs=5e-5)  # frozen vectors are rounded to half precision


def test_neither_the_batch_nor_other_questions_move_a_probability(model):
    alone = [each for passage in one_by_one(fixture_passages()) for each in probabilities(model, [passage])]
    assert probabilities(model, fixture_passages()) == close(alone)
    assert len({round(each, 4) for each in alone}) > 10


def test_other_questions_do_not_change_how_a_long_passage_is_read(model, monkeypatch):
    monkeypatch.setattr(model.embedder.layout, "max_length", 128)
    questions = (Question("Which", ("red", "blue")), Question("Which colour " * 20, ("red cat", "blue")))
    passage = Passage("The cat is red. The dog is blue. " * 20, questions)
    assert probabilities(model, [passage]) == close(probabilities(model, one_by_one([passage])))
    assert [answer["truncated"] for answer in answers(model, [passage])] == [False, False]


def test_reordering_options_only_reorders_probabilities(model):
    for passage in one_by_one(fixture_passages()):
        (question,) = passage.questions
        turned = replace(passage, questions=(replace(question, options=question.options[::-1]),))
        assert probabilities(model, [turned])[::-1] == close(probabilities(model, [passage]))


def test_equal_options_get_equal_probabilities(model):
    passage = Passage("The cat is red.", (Question("Which", ("red", "blue", "red")),))
    first, other, second = probabilities(model, [passage])
    assert first == second != other


def test_answers_follow_the_contract(model):
    passages = one_by_one(fixture_passages())
    for passage, answer in zip(passages, answers(model, passages), strict=True):
        assert list(answer) == [
            "index",
            "answer",
            "probabilities",
            "evidence",
            "truncated",
            "passage_read",
            "warnings",
        ]
        assert answer["answer"] == passage.questions[0].options[answer["index"]]
        assert answer["probabilities"][answer["index"]] == max(answer["probabilities"])
        assert sum(answer["probabilities"]) == pytest.approx(1)
        assert answer["truncated"] is False
        scores = [found["score"] for found in answer["evidence"]]
        assert scores and scores == sorted(scores, reverse=True)
        assert all(passage.text[e["start"] : e["end"]] == e["text"] for e in answer["evidence"])


def test_empty_texts_give_finite_probabilities(model):
    passages = [Passage(text, (Question("", ("", "\u200b", "red")),)) for text in ("", "\u200b", "Red.")]
    assert all(map(math.isfinite, probabilities(model, passages)))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("selector", ["cosine", "bilinear"])
@pytest.mark.parametrize("family", FAMILIES)
def test_half_precision_stays_finite(encoders, family, selector, dtype):
    model = build_model(encoders[family], sentence_selector=selector, embedder={"tokens_per_pass": 2000})
    model.to(dtype).train()(fixture_passages())["loss"].backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters())


def test_evidence_is_the_sentence_that_holds_the_answer(encoders):
    passage = Passage("It is 7. The cat is red. The dog is blue.", (Question("cat", ("red", "red")),))
    model = build_model(encoders["bert"])
    model.embedder.encoder.transformer.embeddings.position_embeddings.weight.data.zero_()
    assert answers(model, [passage])[0]["evidence"][0]["text"] == "The cat is red."


def test_equal_probabilities_have_no_evidence_and_say_so(encoders):
    model = build_model(encoders["bert"])
    model.scorer.weight.data.zero_()
    (answer,) = answers(model, [Passage("The cat is red.", (Question("Which", ("red", "blue")),))])
    assert (answer["evidence"], answer["warnings"]) == ([], [NO_CHOICE])


def test_a_users_own_layout_is_never_run_from_two_threads(archive):
    ours, theirs = dcmn_plugin.load(archive), dcmn_plugin.load(archive)
    layout = theirs._model.embedder.layout
    layout.__class__ = type("Own", (type(layout),), {"__module__": "mine"})
    assert ours.is_stateless and not theirs.is_stateless
