"""Question banks as people keep them, in tables and in JSON."""

import json

import pytest

from dcmn_plugin.data import InputError
from dcmn_plugin.data.fields.rows import columns_of
from tests.data.reading import (
    CLEAN,
    FERRY,
    GARDEN,
    LINES,
    keys,
    questions,
    read,
    saved,
    saved_lines,
    saved_table,
    warnings,
)
from tests.helpers import FIXTURES

BANKS = FIXTURES / "banks"


def test_a_question_has_its_own_number_and_the_row_that_a_spreadsheet_shows():
    path = BANKS / "passages_with_paragraphs.csv"
    assert [(each.number, each.source) for each in questions(path)[2:4]] == [
        ("3", f"{path}:4"),
        ("13", f"{path}:5"),
    ]
    lines = [
        LINES[0] | {"number": 6},
        {"passage": "Text.", "questions": [LINES[1] | {"number": "7b"}]},
        LINES[2],
    ]
    assert [each.number for each in questions(lines)] == ["6", "7b", None]


def test_the_columns_are_listed_even_of_a_refused_file(tmp_path):
    assert columns_of(str(saved_table(tmp_path, [["Story", "Ask", "Key"], ["Text.", "Why?", "A"]]))) == (
        ["Story", "Ask", "Key"],
        {"passage": "Story", "answer": "Key"},
    )
    path = saved_lines(tmp_path, [{"tale": "Text.", "questions": [{"stem": "Why?", "gold": "A"}]}])
    assert columns_of(str(path)) == (["tale", "stem", "gold"], {"answer": "gold"})
    assert columns_of(str(FIXTURES / "moodle_xml/quiz.xml")) == ([], {})


@pytest.mark.parametrize(
    ("name", "passage", "options", "key", "warning"),
    [
        ("html_entities.jsonl", "", ("100°C", "50°C"), 0, ""),
        ("key_given_twice.jsonl", "", ("C", "D", "K", "E"), 0, ""),
        ("list_in_csv.csv", "", ("Oak", "Copper"), 1, ""),
        ("passage_in_a_row.csv", "The ferry", ("At eight", "At nine"), 1, ""),
        ("passages_by_id.json", "The ferry", ("Dogs", "Bicycles"), 0, ""),
        ("type_is_an_object.jsonl", "The ferry", ("At five", "At six"), 1, ""),
        ("wrapped.json", "The ferry", ("At eight", "At nine"), 1, ""),
        ("xlsx_superscript.xlsx", "", ("10^2", "10^3"), 0, ""),
        ("xlsx_error_cells.xlsx", "", ("#NAME?", "#REF!"), 0, ":2: a cell shows a formula's error"),
        ("xlsx_typed_fraction.xlsx", "", ("2-Jan", "4-Mar"), 0, ":2: a cell shows a date"),
        ("xlsx_hidden.xlsx", "", ("x", "y"), 0, ":3 (sheet Sheet): the row or its sheet is hidden"),
        ("xlsx_hidden.xlsx", "", ("x", "y"), 0, ":2 (sheet Old): the row or its sheet is hidden"),
    ],
)
def test_a_bank_and_its_warning(name, passage, options, key, warning):
    text, _, *rest = read(BANKS / name)[-1]
    assert (text[:9], *rest) == (passage, options, key)
    assert warning in warnings(BANKS / name) if warning else not warnings(BANKS / name)


ASKED = [{"prompt": asked, "choices": list(options), "correctIndex": key} for _, asked, options, key in CLEAN]
TEXTS = {"a": FERRY, "b": GARDEN}


def linked(name):
    return [each | {name: code} for each, code in zip(ASKED, "aabb", strict=True)]


NESTED = {
    "sections": {
        "test": {"parts": [{"content": FERRY, "items": ASKED[:2]}, {"text": GARDEN, "qs": ASKED[2:]}]}
    },
    "by name": {
        "one": {"passage": {"text": FERRY}, "q1": ASKED[0], "q2": ASKED[1]},
        "two": {"story": [GARDEN], "sets": [{"questions": ASKED[2:]}]},
    },
    "own passages": {
        "questions": [each | {"context": row[0]} for each, row in zip(ASKED, CLEAN, strict=True)]
    },
    "listed": {
        "questions": linked("passageId"),
        "texts": [{"id": code, "text": TEXTS[code]} for code in "ba"],
    },
    "mapped": {"passages": TEXTS, "questions": linked("passage")},
    "ids used twice": {
        "tests": [
            {"texts": [{"id": 1, "body": text}], "items": [each | {"text_id": 1} for each in asked]}
            for text, asked in ((FERRY, ASKED[:2]), (GARDEN, ASKED[2:]))
        ]
    },
    "as in RACE": {
        "data": [
            {"article": text, "questions": [asked], "options": [list(options)], "answers": ["ABCD"[key]]}
            for text, asked, options, key in CLEAN
        ]
    },
}


@pytest.mark.parametrize("document", NESTED.values(), ids=NESTED)
@pytest.mark.parametrize("indent", [None, 1])
def test_questions_are_found_under_any_wrapper_each_with_its_own_place(tmp_path, document, indent):
    path = saved(tmp_path / "set.json", json.dumps(document, indent=indent))
    assert (read(path), warnings(path)) == (CLEAN, "")
    assert len({each.source for each in questions(path)}) == 4


@pytest.mark.parametrize(
    ("record", "warning"),
    [
        ({"tale": GARDEN, "items": ASKED}, "tale may be a passage, but no question has it"),
        ({"items": linked("passage_id")}, "no one passage has that id"),
        (
            {"items": [{"q": "Which?", "options": ["x", "y"]}], "answer_key": ["A"]},
            "answer_key may hold keys",
        ),
        ({"items": [*ASKED, {"prompt": "Discuss.", "type": "essay"}]}, "1 essay (<rows>:1 (items[4]))"),
        ({"items": [*ASKED, ASKED[0] | {"type": "multi-select"}]}, "1 multi-select"),
        (ASKED[0], "the keys count from 0, but none is 0"),
        (ASKED[0] | {"tale": GARDEN}, '"tale" is not read, but may be the passage'),
        (ASKED[0] | {"context": "The garden", "tale": GARDEN}, "the passage is only a word or two"),
        (ASKED[0] | {"answer": "D"}, '"correctIndex" names another option'),
        ({"q": "Which?", "options": ["x", "y"], "richtig": "B"}, '"richtig" is not read, but may be the key'),
    ],
)
def test_what_is_left_out_or_doubted_is_named(record, warning):
    assert warning in warnings([record])


def test_an_explanation_is_no_passage_and_a_passage_may_be_declined():
    assert not warnings([ASKED[2] | {"explanation": GARDEN}])
    assert not warnings([ASKED[2] | {"context": GARDEN}], columns={"passage": None})


@pytest.mark.parametrize(
    ("fields", "options", "key"),
    [
        ({"options": [{"id": 1, "text": "x"}, {"id": 2, "text": "y"}], "answer": 1}, ("x", "y"), 0),
        (
            {"options": [{"label": "Oak", "value": "a"}, {"label": "Tin", "value": "b"}], "answer": ["b"]},
            ("Oak", "Tin"),
            1,
        ),
        ({"options": [10, 20], "answer": 20}, ("10", "20"), 1),
        ({"incorrect_answers": ["z", "x"], "correct_answer": "y"}, ("x", "y", "z"), 1),
        ({"option1": "x", "option2": "y", "answer": "option2"}, ("x", "y"), 1),
        ({"answer": False}, ("True", "False"), 1),
        ({"options": ["&lt;", "<"], "answer": 0}, ("&lt;", "<"), 0),
    ],
)
def test_other_ways_to_give_options(fields, options, key):
    assert read([{"question": "Which?"} | fields]) == [("", "Which?", options, key)]


def test_a_number_among_numbers_is_not_guessed():
    with pytest.raises(InputError, match="could count from 0 or"):
        keys([{"question": "Which?", "options": [1, 2, 4], "answer": 2}])


@pytest.mark.parametrize(("code", "again"), [("", "SAME"), ("", "(see above)"), ("P", "")])
def test_a_row_may_point_to_the_passage_above(tmp_path, code, again):
    rows = [["Passage ID", "Passage", "Question", "Options", "Key", "Question type"]]
    for at, (text, asked, options, key) in enumerate(CLEAN):
        rows.append(
            [code and f"P{at // 2}", again if at % 2 else text, asked, " | ".join(options), "ABCD"[key], ""]
        )
    path = saved_table(tmp_path, [*rows, ["", "", "Discuss.", "", "", "Open-Ended"]])
    assert read(path) == CLEAN
    assert warnings(path) == f"{path}: skipped 1 question: 1 Open-Ended ({path}:6)"


def test_a_table_names_passages_that_it_does_not_hold(tmp_path):
    path = saved_table(tmp_path, [["Passage ID", "Text", "A", "B"], ["P1", "Which?", "x", "y"]])
    assert read(path) == [("", "Which?", ("x", "y"), None)]
    assert '"Passage ID" is not read, but may be the passage or name it' in warnings(path)


def test_cloth_asks_each_gap_in_its_sentence(tmp_path):
    article = "Noor had  _  garden. She  _  beans and  _  them."
    options = [["an", "a"], ["grew", "flew"], ["ate", "met"]]
    record = {"article": article, "options": options, "answers": ["B", "A", "A"], "source": "high7.json"}
    assert [each[1::2] for each in read(saved(tmp_path / "high7.json", json.dumps(record)))] == [
        ("Noor had ____ garden.", 1),
        ("She ____ beans and ... them.", 0),
        ("She ... beans and ____ them.", 0),
    ]
