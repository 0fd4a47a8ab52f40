import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dcmn_plugin
from dcmn_plugin.data import Question
from dcmn_plugin.data.readers import parse_passage
from tests.data.reading import questions, saved, saved_lines, saved_table
from tests.helpers import prompted

DRINKS = ("tea", "milk", "1.5 litres", "a juice")
FORMS = [
    "{A}. {}",
    "({a}){}",
    "{n}) {}",
    "\u2022 {}",
    "{A}) {}",
    "{a}. {}",
    "[{A}] {}",
    "{A}: {}",
    "{A} - {}",
]
FORMS += ["{n}. {}", "({n}) {}", " {A} . {}", "{A}\uff0e{}", "\uff08{A}\uff09{}", "{A}\t{}", "Option {A}: {}"]
FORMS += ["{A} {}", "{roman}) {}", "{circled} {}", "{act}. {}"]
LINE = {"passage": "Mara drinks milk.", "question": "What does she drink?"}


def labelled(form, options=DRINKS):
    names = {"A": "ABCD", "a": "abcd", "n": "1234", "roman": ["i", "ii", "iii", "iv"], "act": "FGHJ"}
    names["circled"] = "\u2460\u2461\u2462\u2463"
    return [
        form.format(text, **{name: own[at] for name, own in names.items()}) for at, text in enumerate(options)
    ]


@pytest.mark.parametrize("form", FORMS)
def test_labels_go_in_every_format_and_the_key_stays(form, tmp_path):
    options = labelled(form)
    race = {"article": "Text.", "questions": ["Which?"], "options": [options], "answers": ["B"]}
    dream = [[["Text."], [{"question": "Which?", "choice": options, "answer": options[1]}], "1"]]
    for data in (
        [LINE | {"options": options, "answer": 1}],
        [LINE | {"options": options, "answer": options[1]}],
        saved_lines(tmp_path, [LINE | {"options": options, "answer": "B"}]),
        saved_table(tmp_path, [["question", *"ABCD", "key"], ["Which?", *options, options[1]]]),
        saved(tmp_path / "race.txt", json.dumps(race)),
        saved(tmp_path / "dream.json", json.dumps(dream)),
    ):
        assert [(each.options, each.answer) for each in questions(data)] == [(DRINKS, 1)]


@pytest.mark.parametrize(
    "options",
    [
        ("A. Jones", "J. Smith", "B. Patel"),
        ("A. Smith", "B. Smith"),
        ("1.5", "2.5", "3.25"),
        ("1:30", "2:15", "3:45"),
        ("a. c. b", "b. a. c", "c. b. a"),
        ("(1)(2)(3)", "(2)(1)(3)", "(3)(2)(1)"),
        ("(a) and (b)", "(b) and (c)", "(c) only"),
        ("\u2460\u2461", "\u2461\u2462", "\u2462\u2460"),
        ("A: Hello. B: Hi.", "B: Goodbye. A: Bye."),
        ("A is red", "B is blue", "C is green"),
        ("A cat", "A dog", "A cow"),
        ("Nobody", "B thinks so", "C doubts it", "D agrees"),
        ("- 1", "- 2"),
        ("a)", "b)"),
    ],
)
def test_what_only_looks_like_a_label_stays(options):
    assert Question("Which?", options).options == options


@pytest.mark.parametrize("field", ["answer", "label", "correct answer"])
@pytest.mark.parametrize("key", ["B", "(b)", "(B) milk"])
def test_a_key_follows_its_label(field, key):
    (question,) = questions([LINE | {"options": ["(A)tea", "(C)juice", "(B)milk"], field: key}])
    assert question.options[question.answer] == "milk"


@pytest.mark.parametrize(("keys", "expected"), [("213", [0, 1, 2]), ("21", [0, 1]), ("012", [0, 1, 2])])
def test_a_tables_numbers_follow_their_labels_unless_they_count_from_0(tmp_path, keys, expected):
    rows = [["question", *"ABC", "key"], *(["Which?", "2) tea", "1) milk", "3) juice", key] for key in keys)]
    assert [each.answer for each in questions(saved_table(tmp_path, rows))] == expected


def test_a_key_on_an_empty_option_is_unusable():
    (question,) = questions([LINE | {"options": ["tea", "", "milk"], "answer": "B"}], keep_bad_keys=True)
    assert (question.answer, question.key_fault) == (None, "the key is option 2, which is empty")


@given(
    st.lists(
        st.from_regex(r"[a-z]{3,6}( [a-z0-9]{1,5})?", fullmatch=True), min_size=3, max_size=4, unique=True
    )
)
def test_any_words_come_back_from_under_their_labels(options):
    for form in FORMS[:8]:
        assert Question("Which?", tuple(labelled(form, options))).options == tuple(options)


def test_labels_change_no_answer_and_hide_no_finding(archive):
    model, options = dcmn_plugin.load(archive), ["red", "blue", "red", "None of the above"]
    assert model.predict("It is red.", "Which", labelled("({A}){}", options)) == model.predict(
        "It is red.", "Which", options
    )
    (line,) = model.audit([LINE | {"options": labelled("({A}){}", options), "answer": "B"}])
    assert {"duplicate_options", "all_or_none_of_the_above"} <= set(line["flags"])


def test_speakers_in_options_do_not_pass_for_the_prompts_letters(language_models):
    layout = prompted(language_models["t5"]).embedder.layout
    (placed,) = layout.arrange(parse_passage(LINE | {"options": ["A: red B: blue", "A: cat B: dog"]}))
    colon = layout.tokenizer.ids("A:")[0][-1]
    assert all(colon not in each.row.ids_at(each.option) for each in placed.options)
