from dataclasses import replace

import pytest
from allennlp.data import DatasetReader

from dcmn_plugin.answering import MultipleChoicePredictor
from dcmn_plugin.data import InputError, Passage, Question
from dcmn_plugin.data.batching import slices
from dcmn_plugin.data.limits import check_prompts, check_size, check_work, rough_tokens
from tests.helpers import build_model, fixture_passages, probabilities, prompted

USUAL = Question("Which is it?", ("red", "blue", "green", "white"))
WIDE = Question("Which is it?", tuple(f"the pen with the number {number}" for number in range(200)))
SHORT = "It is the pen. " * 80


def test_tokens_are_counted_alike_for_every_model():
    texts = ["It is 12345.", "a" * 25, "\u4e2d\u6587", "\u043c\u0438\u0440", "\U0001f600"]
    assert list(map(rough_tokens, texts)) == [5, 3, 2, 2, 8]


@pytest.mark.parametrize(
    ("text", "questions", "cause"),
    [
        ("\u4e2d" * 1_000_001, [USUAL], "the passage has about 1,000,001 tokens"),
        ("Go. " * 100_001, [USUAL], "the passage has 100,001 sentences"),
        (SHORT, [replace(USUAL, options=("!" * 600_000, "?" * 600_000))], "a question with its options"),
        (SHORT, [replace(USUAL, options=("a" * 3_000_000, "b" * 3_000_000))], "a question with its options"),
        (SHORT, [WIDE] * 200, "options times tokens come to about 64,160,000"),
        (SHORT * 625, [WIDE], "options times tokens"),
    ],
    ids=["tokens", "sentences", "options", "letters", "many wide questions", "long and wide"],
)
def test_too_much_work_is_refused_with_its_line(encoders, text, questions, cause):
    with pytest.raises(InputError, match=f"^in.jsonl:7: {cause}"):
        build_model(encoders["bert"]).check(Passage(text, tuple(questions), source="in.jsonl:7"))


def test_a_language_model_is_limited_by_the_prompts_that_it_would_read(language_models):
    with pytest.raises(InputError, match="1,300 questions on this passage would take about 530,400 tokens"):
        prompted(language_models["t5"]).check(Passage(SHORT, (USUAL,) * 1300))
    with pytest.raises(InputError, match="5,001 questions"):
        check_prompts(Passage("Go.", (USUAL,) * 5001))


def test_large_inputs_that_people_bring_are_taken():
    book, bank = Passage(SHORT * 625, (USUAL,) * 30), Passage("", (replace(USUAL, text=SHORT),) * 30_000)
    for passage in book, bank, Passage(SHORT, (USUAL,) * 1000), Passage(SHORT, (WIDE,) * 50):
        assert [check(passage) for check in (check_size, check_work, check_prompts)] == [None] * 3


def test_only_a_heavy_batch_is_sliced():
    usual = [Passage(SHORT, (USUAL,) * 5), Passage(SHORT, ())] * 4
    assert list(slices(usual)) == [dict(enumerate(usual))]
    heavy = [Passage(SHORT * 10, (USUAL,) * 20), Passage(SHORT, (WIDE, WIDE, USUAL))]
    sizes = [{at: len(each.questions) for at, each in part.items()} for part in slices(heavy)]
    assert sizes == [{0: 15}, {0: 5}, {1: 1}, {1: 1}, {1: 1}]


def test_slices_change_no_line(encoders, monkeypatch):
    model, passages = build_model(encoders["bert"]), fixture_passages()
    monkeypatch.setattr("dcmn_plugin.data.batching.MOST_QUESTIONS", 2)
    lines = list(MultipleChoicePredictor(model, DatasetReader()).predict_passages(passages, 16))
    assert [len(line["answers"]) for line in lines] == [1, 3, 1]
    sliced = [each for line in lines for answer in line["answers"] for each in answer["probabilities"]]
    assert sliced == pytest.approx(probabilities(model, passages), abs=1e-5)
