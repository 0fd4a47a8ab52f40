from itertools import pairwise

import pytest

from dcmn_plugin.audit.audited import audit
from dcmn_plugin.audit.readings import NONE_OF_THEM, Reading, read_questions, with_way_out
from dcmn_plugin.audit.verdict import verdict_of
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.encoding.layouts.option_order import DOES_NOT_SAY, shown_options

TEXT = "Ida sells tea, jam and oil."
OPTIONS = ("Tea", "Jam", "Oil", "Dragons")
EVEN, SURE = [0.25] * 4, [0.994, 0.002, 0.002, 0.002]
TORN, UNSAID = [0.55, 0.15, 0.15, 0.15], [0.05, 0.05, 0.05, 0.05, 0.8]


def answer(probabilities, **fields):
    index = probabilities.index(max(probabilities))
    usual = {"evidence": [{"text": TEXT}], "warnings": [], "truncated": False, "passage_read": 1.0}
    return {"index": index, "probabilities": probabilities, **usual, **fields}


def audited(
    key,
    first,
    second=None,
    blind=EVEN,
    way_out=None,
    options=OPTIONS,
    texts=(TEXT, "What is sold?"),
    **fields,
):
    passage = Passage(texts[0], (Question(texts[1], options, key),))
    (only,) = audit([passage], [Reading(answer(first, **fields), second and answer(second), blind, way_out)])
    return only


def cautions(found):
    return verdict_of(found).cautions


@pytest.mark.parametrize(
    ("key", "readings", "flags", "words"),
    [
        (0, [SURE], [], ""),
        (1, [SURE], ["wrong_key"], "Check whether the key should be A."),
        (1, [[0.5, 0.4, 0.05, 0.05]], ["disputed_key"], "gives it 40% and gives A (\u201cTea\u201d) 50%"),
        (0, [[0.6, 0.38, 0.01, 0.01], [0.004, 0.99, 0.003, 0.003]], ["second_answer"], "Reword B or"),
        (1, [[0.6, 0.3, 0.05, 0.05], [0.004, 0.99, 0.003, 0.003]], ["second_answer"], "Reword A or"),
        (0, [[0.7, 0.26, 0.03, 0.01], [0.01, 0.97, 0.01, 0.01]], ["close_distractor"], "rules B out"),
        (0, [[0.9, 0.04, 0.03, 0.03], [0.7, 0.1, 0.1, 0.1]], [], ""),
        (0, [SURE, None, [0.985, 0.005, 0.005, 0.005]], ["answerable_without_passage"], "gives the key 98%"),
        (1, [[0.7, 0.1, 0.1, 0.1]], ["doubtful_key"], "supports the key"),
        (0, [TORN, None, EVEN, UNSAID], ["not_in_passage"], "gives that 80%"),
        (None, [TORN, None, EVEN, UNSAID], ["not_in_passage"], "gives that 80%"),
        (0, [TORN, None, EVEN, [0.6, 0.1, 0.1, 0.1, 0.1]], [], ""),
    ],
)
def test_each_finding_says_what_the_readings_show(key, readings, flags, words):
    found = audited(key, *readings)
    assert found.flags == flags
    assert words in " ".join(finding.message for finding in found.findings)


@pytest.mark.parametrize("key", [None, 0, 1])
def test_a_second_answers_score_rises_with_its_signs_and_is_always_a_number(key):
    def score(*readings, **settings):
        return audited(key, *readings, **settings).to_json()["second_answer_score"]

    split, holds, falls = [0.6, 0.38, 0.01, 0.01], [0.04, 0.9, 0.03, 0.03], [0.9, 0.04, 0.03, 0.03]
    assert 0 < score(split, falls) < score(split, holds) < 1
    alike = ("Hot tea", "Tea", "Oil", "Jam")
    assert score(split, falls) < score(split, falls, options=alike)
    assert 0 < score([1.0, 0.0], None, None, options=("Tea", "Jam")) < 1
    assert score([0.5, 0.5], None, None, options=("Tea", "Tea")) == 0


def test_equal_options_share_their_probability():
    found = audited(2, [0.495, 0.005, 0.495, 0.005], options=("Tea", "Jam", "Tea ", "Oil"))
    assert found.flags == ["duplicate_options"]
    assert found.to_json()["wrong_key_score"] == pytest.approx(0.005 / 0.995)


def test_a_model_that_could_not_read_a_question_disputes_no_key():
    found = audited(1, SURE, warnings=["It lacks these characters."])
    assert found.flags == [] and "could not read all of 1 question" in cautions([found])[0]


def test_errors_come_first_then_warnings_and_the_rest_by_their_fault_scores():
    ranked = [
        audited(1, SURE),
        audited(1, [0.7, 0.1, 0.1, 0.1]),
        audited(1, [0.5, 0.4, 0.05, 0.05]),
        audited(0, TORN),
        audited(0, SURE, None, [0.985, 0.005, 0.005, 0.005]),
        audited(0, SURE),
    ]
    assert [each.level for each in ranked] == ["error", "warning", "advice", None, "advice", None]
    assert all(above.priority > below.priority for above, below in pairwise(ranked))
    assert ranked[0].priority > 2 > ranked[1].priority > 1 > ranked[2].priority
    assert 1 > ranked[0].fault_score > 0.5 > 0.05 > ranked[-1].fault_score > 0
    assert audited(None, SURE).fault_score is None


@pytest.mark.parametrize(
    "settings",
    [
        {"texts": ("", "What is sold?")},
        {"texts": (TEXT, "Which figure of speech is this?")},
        {"options": ("a metaphor", "personification", "a hyperbole", "an idiom")},
    ],
)
def test_a_model_that_may_only_lack_knowledge_raises_no_error(settings):
    found = audited(1, SURE, **settings)
    assert found.flags == ["disputed_key"] and "may lack it" in found.findings[0].message
    assert found.fault_score < audited(1, SURE).fault_score and verdict_of([found]).ceiling is None


@pytest.mark.parametrize(("keys", "is_trusted"), [([0, 0, 0, 1], True), ([0, 0, 1, 1], False)])
def test_a_model_that_agrees_with_few_keys_is_not_trusted(keys, is_trusted):
    assert (cautions([audited(key, SURE) for key in keys]) == []) == is_trusted


def test_only_a_doubtful_question_is_asked_again_and_its_answer_is_in_its_own_order():
    weights = {"Tea": 60, "Jam": 30, "Oil": 6, NONE_OF_THEM: 4, "Rye": 100_000, DOES_NOT_SAY: 104}
    asked = []

    def ask(passages, task):
        questions = [(passage.text, each) for passage in passages for each in passage.questions]
        asked.extend((text, set(each.options)) for text, each in questions)
        own = [[weights[option] for option in each.options] for _, each in questions]
        return [answer([weight / sum(each) for weight in each]) for each in own]

    doubtful, sure = Question("What?", ("Oil", "Tea", "Jam")), Question("What?", ("Rye", "Tea", "Jam"))
    first, second = read_questions([Passage(TEXT, (doubtful, sure))], ask, follows_prompts=True)
    assert first.second["probabilities"] == [0.15, 0.1, 0.75] and first.second["index"] == 2
    assert first.unsaid == 0.52 and second.second is second.with_way_out is None
    assert asked[2:4] == [(TEXT, {"Oil", "Jam", NONE_OF_THEM}), (TEXT, {*doubtful.options, DOES_NOT_SAY})]
    assert [text for text, _ in asked[4:]] == ["", ""]
    assert shown_options(with_way_out(doubtful))[-1] == DOES_NOT_SAY
    for text in ("Which is NOT sold?", "What is the best title?"):
        (reading,) = read_questions([Passage(TEXT, (Question(text, doubtful.options),))], ask, True)
        assert reading.second and not reading.with_way_out
