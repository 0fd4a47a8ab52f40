import pytest

from dcmn_plugin.audit import Case, rule
from dcmn_plugin.audit.findings import RULES, QuestionSet, findings_of
from dcmn_plugin.audit.habits import habits_of
from dcmn_plugin.audit.readings import Reading
from dcmn_plugin.data import Passage, Question


def without_a_model(questions):
    whole, unread = (
        QuestionSet([(Passage("Text.", ()), each) for each in questions]),
        Reading({"warnings": ["Unread."]}),
    )
    cases = (Case(*pair, unread, at, whole) for at, pair in enumerate(whole.asked))
    return [(case.place, finding) for case in cases for finding in findings_of(case)]


def test_a_rule_is_one_registered_function(monkeypatch):
    monkeypatch.setattr("dcmn_plugin.audit.findings.RULES", dict(RULES))

    @rule("warning", 0.2, "Shouting")
    def shouting(case):
        return "Use lower case." if case.question.text.isupper() else None

    ((place, finding),) = without_a_model([Question(text, ("red", "blue")) for text in ("Who?", "WHY?")])
    assert (place, finding.flag, finding.level, finding.priority) == (1, "shouting", "warning", 1.2)


PLAIN = "Tea|Jam|Oil"


@pytest.mark.parametrize(
    ("stem", "options", "flag"),
    [
        ("Which?", "Rye bread|Jam|Rye  bread ", "duplicate_options"),
        ("Which?", "Polish|polish|POLISH", None),
        ("Which of these is not sold?", PLAIN, "unmarked_negative"),
        ("What didn\u2019t Tom buy?", PLAIN, "unmarked_negative"),
        ("Tom sold everything that he made except _ .", PLAIN, "unmarked_negative"),
        ("Which statement is false?", PLAIN, "unmarked_negative"),
        ("Which of these is NOT sold?", PLAIN, None),
        ("Which of these is *not* sold?", PLAIN, None),
        ("Why did Tom not go?", PLAIN, None),
        ("What did Tom drink when the bus did not come?", PLAIN, None),
        ('What does "not bad" mean?', PLAIN, None),
        ("What is wrong with the soup?", PLAIN, None),
        ("Which?", "Tea|Jam|All of the above.", "all_or_none_of_the_above"),
        ("Which?", "None of the above|Tea|Jam", "all_or_none_of_the_above"),
        ("Which?", "Tea|Jam|All of the jam", None),
        ("Which?", "Bees may sting|Bees never sting|Bees hum", "absolutes_in_distractors"),
        ("Which?", "Bees may sting|All bees sting|Only queens hum", "absolutes_in_distractors"),
        ("Which?", "Bees always hum|Bees never sting|Bees nest", None),
        ("Which?", "Bees may sting|Bees don't always sting|Not all bees hum", None),
        ("How often?", "Often|Always|Never", None),
        ("She ate an ___.", "apple|pear|egg", "grammatical_cue"),
        ("It was a:", "union|hour|cat", "grammatical_cue"),
        ("She kept two _ .", "hens|cow|geese", "grammatical_cue"),
        ("She ate a(n) ___.", "apple|pear|egg", None),
        ("It took an", "hour|age|evening", None),
        ("Who took vitamin A?", "Tom|Ida|Al", None),
        ("Why?", "The river rose in the night|Snow fell|It was late", "longest_option_is_key"),
        ("What?", "Hippopotamuses|Cat|Dog", None),
    ],
)
def test_each_rule_fires_on_its_flaw_and_not_on_its_neighbours(stem, options, flag):
    found = [each for _, each in without_a_model([Question(stem, tuple(options.split("|")), 0)])]
    assert [finding.flag for finding in found] == ([flag] if flag else [])


def of_set(*questions):
    return [(at, each.flag) for at, each in without_a_model(questions)]


def test_a_missing_key_counts_only_beside_other_keys():
    keyless = Question("Who?", ("a", "b"))
    assert of_set(keyless) == []
    assert of_set(keyless, Question("Why?", ("a", "b"), 0)) == [(0, "no_key")]


def test_a_repeat_ignores_order_and_spacing_but_not_the_options_case():
    questions = [("Who bakes?", "ab"), ("who  bakes?", "ba"), ("Who bakes?", "AB")]
    assert of_set(*(Question(text, tuple(options)) for text, options in questions)) == [
        (1, "repeated_question")
    ]


def habits(questions):
    flags = [[] for _ in questions]
    for at, finding in without_a_model(questions):
        flags[at].append(finding.flag)
    return {each.flag: len(each.places) for each in habits_of(questions, flags)}


@pytest.mark.parametrize(
    ("keys", "found"),
    [("0222222122", {"lopsided_keys": 8}), ("222", {}), ("0122" * 3, {}), ("012232013" * 200, {})],
)
def test_lopsided_keys_must_be_both_far_from_even_and_unlikely(keys, found):
    assert habits([Question(str(at), tuple("abcd"), int(key)) for at, key in enumerate(keys)]) == found


@pytest.mark.parametrize(("longest", "found"), [(12, {"longest_option_is_key": 12}), (6, {})])
def test_keys_that_are_each_a_little_longer_are_a_habit(longest, found):
    def question(at):
        options = ["tea", "jam", "oil", "rye"]
        options[(at + (at >= longest)) % 4] = "honey"
        return Question(str(at), tuple(options), at % 4)

    assert habits(list(map(question, range(20)))) == found


@pytest.mark.parametrize(("count", "found"), [(5, {"unmarked_negative": 5}), (4, {})])
def test_a_common_flaw_of_wording_is_a_habit(count, found):
    texts = [f"Which is {'not ' * (at < count)}in room {at}?" for at in range(20)]
    assert habits([Question(text, tuple("abcd"), at % 4) for at, text in enumerate(texts)]) == found
