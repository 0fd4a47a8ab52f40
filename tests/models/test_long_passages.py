from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dcmn_plugin import LoadedModel
from dcmn_plugin.audit.report import report
from dcmn_plugin.audit.verdict import verdict_of
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.data.parts import Parts
from dcmn_plugin.data.readers import MultipleChoiceReader
from dcmn_plugin.encoding.layouts import PassageTokens, QuestionTokens
from tests.helpers import LAYOUTS, answers, build_model, prompted

FILLER = "It is the pen. "
QUESTION = Question("cat", ("red cat", "blue cat"), answer=0)


def short_sighted(encoders, layout, **changes):
    model = build_model(encoders["bert"], layout, {"max_length": 64}, **changes)
    # With no positions, a random encoder's vectors say little but which word they are.
    model.embedder.encoder.transformer.embeddings.position_embeddings.weight.data.zero_()
    return model


def rows_read(model, passages):
    lengths = []
    hook = model.embedder.encoder.register_forward_hook(
        lambda _, inputs, output: lengths.append(output.size(1))
    )
    answers(model, passages)
    hook.remove()
    return lengths


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("before", [0, 21, 40])
def test_the_sentence_that_matters_is_found_anywhere(encoders, layout, before):
    passage = Passage(FILLER * before + "The cat is red. " + FILLER * (40 - before), (QUESTION,))
    (answer,) = answers(short_sighted(encoders, layout), [passage])
    assert (answer["evidence"][0]["start"], answer["truncated"]) == (len(FILLER) * before, False)


@pytest.mark.parametrize("before", [0, 100, 200])
def test_a_sure_language_model_reads_only_the_part_with_the_questions_rare_words(
    language_models, before, monkeypatch
):
    monkeypatch.setattr("dcmn_plugin.data.parts.SURE", 0)
    model = prompted(language_models["t5"], max_length=96)
    passage = Passage(FILLER * before + "The cat is red. " + FILLER * (200 - before), (QUESTION,))
    assert len(rows_read(model, [passage])) == 1
    (answer,) = answers(model, [passage])
    assert "The cat is red." in [each["text"] for each in answer["evidence"]]
    assert all(abs(each["start"] / len(FILLER) - before) < 20 for each in answer["evidence"])
    assert 0.02 < answer["passage_read"] < 0.1


def knowing_dogs(language_models, monkeypatch):
    """It is in doubt unless its prompt holds "dog", which no question does."""
    model = prompted(language_models["t5"], max_length=96)
    backbone, (dog,) = model.embedder.backbone, model.embedder.layout.tokenizer.ids("dog")

    def encode(rows, read=backbone.encode):
        scores = [[0.1, 9.0 * (dog[-1] in row.token_ids), *[0.0] * 24] for row in rows]
        return read(rows)._replace(option_scores=torch.tensor(scores))

    monkeypatch.setattr(backbone, "encode", encode)
    return model


def test_a_language_model_in_doubt_reads_on_to_the_end(language_models, monkeypatch):
    passage = Passage("The cat is red. " + FILLER * 200 + "It is a dog.", (QUESTION,))
    (answer,) = answers(knowing_dogs(language_models, monkeypatch), [passage])
    assert max(answer["probabilities"]) > 0.99 and answer["passage_read"] == 1
    assert all(each["start"] > 0.9 * len(passage.text) for each in answer["evidence"])


def test_reading_on_has_a_limit(language_models, monkeypatch):
    monkeypatch.setattr("dcmn_plugin.data.parts.MOST_TOKENS_READ", 300)
    model, passage = knowing_dogs(language_models, monkeypatch), Passage(FILLER * 400, (QUESTION,))
    share = 300 / len(model.embedder.layout.tokenizer.passage(passage))
    assert share < answers(model, [passage])[0]["passage_read"] < 1.5 * share


def test_no_error_is_raised_against_a_key_from_part_of_a_passage(language_models, monkeypatch):
    model = LoadedModel(knowing_dogs(language_models, monkeypatch), MultipleChoiceReader())
    asked = (QUESTION, replace(QUESTION, answer=1))
    for filler, flag in ("", "wrong_key"), (FILLER * 200, "disputed_key"):
        passages = [Passage("The cat is a dog. " + filler, asked)]
        audited = model.examine(passages)
        assert {"wrong_key", "disputed_key"} & {each for one in audited for each in one.flags} == {flag}
        assert (
            b"The model read only" in report(passages, audited, verdict_of(audited), ["tiny"], "data", [])
        ) == bool(filler)


def test_a_short_passage_is_read_whole(encoders):
    assert answers(build_model(encoders["bert"]), [Passage(FILLER, (QUESTION,))])[0]["passage_read"] == 1


def test_a_long_passage_trains_and_can_be_encoded_again(encoders):
    model = short_sighted(encoders, "per_option", reencode_selection=True)
    passage = Passage(FILLER * 40 + "The cat is red.", (QUESTION,))
    assert answers(model, [passage])[0]["evidence"][0]["text"] == "The cat is red."
    model.train()([passage])["loss"].backward()
    assert all(weight.grad is not None for weight in model.parameters())


def test_work_grows_in_line_with_the_passage_even_without_stops(encoders):
    model = short_sighted(encoders, "per_passage")
    short, long = (rows_read(model, [Passage("pen " * count, (QUESTION,))]) for count in (200, 2000))
    assert max(long) == max(short)
    assert 2000 < sum(long) <= 10 * sum(short)


def test_lines_that_repeat_a_passage_cost_no_more_than_one_line(encoders):
    model = build_model(encoders["bert"])
    joined = Passage(FILLER * 9, (QUESTION, replace(QUESTION, text="dog")))
    first, second = (replace(joined, questions=(question,)) for question in joined.questions)
    other = Passage("It is red.", (QUESTION,))
    assert rows_read(model, [first, other, second]) == rows_read(model, [joined, other])


@given(
    sentences=st.lists(st.integers(1, 30), min_size=1, max_size=20), length=st.integers(1, 40), data=st.data()
)
def test_windows_hold_every_token_once_and_the_excerpt_fits(sentences, length, data):
    sentence_ids = [number for number, count in enumerate(sentences) for _ in range(count)]
    passage = PassageTokens(list(range(len(sentence_ids))), sentence_ids)
    windows = (parts := Parts(passage, length, str)).windows
    pieces = [piece for window in windows for piece in window]
    assert [at for piece in pieces for at in piece] == passage.ids
    assert all(sum(map(len, window)) <= length for window in windows)

    scores = data.draw(st.lists(st.floats(0, 2), min_size=len(pieces), max_size=len(pieces)))
    excerpt = passage.only(parts.best(scores))
    assert 0 < len(excerpt) <= length
    assert excerpt.ids == sorted(set(excerpt.ids))
    assert excerpt.sentence_ids == [sentence_ids[at] for at in excerpt.ids]


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name != "separate"])
def test_a_question_that_crowds_the_passage_out_is_reported(encoders, layout):
    model = short_sighted(encoders, layout)
    taken = model.embedder.layout.overhead(QuestionTokens([], [[0, 0], [0, 0]]))
    questions = tuple(replace(QUESTION, text="cat " * (64 - taken - room)) for room in (16, 15, 2))
    assert [each["truncated"] for each in answers(model, [Passage(FILLER * 8, questions)])] == [
        False,
        True,
        True,
    ]
    assert not any(each["truncated"] for each in answers(model, [Passage("It is", questions)]))


def test_the_standardiser_is_fitted_on_the_batch_and_not_on_a_window(encoders):
    embedder = build_model(
        encoders["bert"], "per_option", {"max_length": 64, "frozen": True}
    ).embedder.train()
    calls = []
    embedder.standardiser.register_forward_hook(lambda _, inputs, output: calls.append(inputs[0]))
    embedder([Passage(FILLER * 40, (QUESTION,)), Passage("The dog is blue.", (QUESTION,))])
    assert len(calls) > 1
    assert embedder.standardiser.mean.equal(calls[-1].mean(dim=0))
