"""A key is never guessed, and one run names every bad row."""

import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmn_plugin.data import InputError
from tests.data.reading import (
    LINES,
    SHAPES,
    keys,
    questions,
    read,
    saved,
    saved_lines,
    saved_table,
)
from tests.helpers import FIXTURES

HEADER = ["question", *"ABCD", "answer"]


def keyed_rows(*answers):
    return [dict(zip(HEADER, ["Which?", *"wxyz", answer], strict=True)) for answer in answers]


def error_of(data, **settings):
    with pytest.raises(InputError) as raised:
        read(data, **settings)
    return str(raised.value)


def test_a_blank_key_and_minus_one_are_no_key():
    assert keys(SHAPES / "some_keys_missing.csv") == [1, 2, None, 3]
    assert (
        keys([LINES[0] | {"answer": -1}, *({"passage": "T", **row} for row in keyed_rows("-1", -1))])
        == [None] * 3
    )
    assert keys([{"question": "2 - 3?", "A": "1", "B": "-1", "answer": "-1"}]) == [1]


def test_a_key_keeps_its_case():
    assert keys(SHAPES / "options_differ_in_case.jsonl") == [1]


def test_a_letter_may_come_with_its_text():
    assert keys(keyed_rows("B) x", "c. Y")) == [1, 2]
    assert "is not the letter" in error_of(keyed_rows("B) y"))


def test_one_message_names_every_bad_row():
    path = SHAPES / "several_bad_keys.csv"
    assert [line.split(": answer ")[0] for line in error_of(path).splitlines()] == [f"{path}:3", f"{path}:4"]


def test_faults_of_any_kind_and_file_are_named_together_up_to_a_cap(tmp_path):
    saved(saved_lines(tmp_path, []), '{"passage": \n[]\n')
    saved_table(tmp_path, [HEADER, ["Q", "w", "", "y", "z", "A"], [*"QwxyzA", "more"], *[[*"QwxyzF"]] * 15])
    lines = error_of(tmp_path).splitlines()
    assert re.findall(r"set\.(\w+:\d+): ", "\n".join(lines)) == [
        *(f"csv:{n}" for n in range(2, 19)),
        "jsonl:1",
        "jsonl:2",
    ]
    assert error_of(keyed_rows(*"F" * 30)).splitlines()[20:] == [
        "and more: only the first 20 faults are listed"
    ]


def test_bad_keys_can_be_kept():
    found = questions(SHAPES / "several_bad_keys.csv", keep_bad_keys=True)
    assert [(each.answer, each.source[-1], bool(each.key_fault)) for each in found] == [
        (1, "2", False),
        (None, "3", True),
        (None, "4", True),
        (3, "5", False),
    ]
    assert found[2].key_fault == "answer 'F' is not the letter, number or text of one of its 4 options"


@pytest.mark.parametrize(
    ("sample", "right", "wrong"),
    [
        ("multiple_choice.jsonl", r'"answer": \d', '"answer": 9'),
        ("race/middle/1.txt", '"B"', '"Z"'),
        ("dream/sample.json", '"answer": "B"', '"answer": "D"'),
        ("mcscript/semeval.xml", '"False" id="1"', '"True" id="1"'),
        ("mctest/mc160.sample.ans", "B", "Z"),
        ("story_cloze/cloze sample - val.csv", ",2\n", ",0\n"),
        ("cnn_dailymail/questions/ferry.question", "\n@entity7\n", "\n@entity9\n"),
        ("exam_text/paper.txt", "Answer: C", "Answer: A, C"),
        ("moodle_xml/quiz.xml", 'fraction="0"', 'fraction="100"'),
        ("qti/canvas.xml", ">101<", ">999<"),
    ],
)
def test_every_reader_refuses_or_keeps_a_bad_key(tmp_path, sample, right, wrong):
    path = saved(
        tmp_path / (FIXTURES / sample).name, re.sub(right, wrong, (FIXTURES / sample).read_text(), count=1)
    )
    if path.suffix == ".ans":
        path = shutil.copy((FIXTURES / sample).with_suffix(".tsv"), tmp_path)
    (bad,) = [question for question in questions(path, keep_bad_keys=True) if question.key_fault]
    assert bad.answer is None
    assert error_of(path).startswith(f"{bad.source}: ")
    assert bad.key_fault in error_of(path)


def test_one_may_mean_true():
    path = SHAPES / "true_false_keyed_1_0.csv"
    error = error_of(path, keep_bad_keys=True)
    assert "from_0 ('1' is then 'False') or true_false ('1' is then 'True')" in error
    assert """--reader "{type: 'auto', answer_format: 'true_false'}\"""" in error
    assert (keys(path, answer_format="true_false"), keys(path, answer_format="from_0")) == (
        [0, 1, 0],
        [1, 0, 1],
    )
    assert keys([LINES[0] | {"options": ["True", "False"], "answer": key} for key in (True, 1)]) == [0, 1]


def test_a_stray_zero_shifts_no_keys():
    path = SHAPES / "stray_zero.csv"
    assert error_of(path).startswith(f"{path}:13: this key is 0, as only 1 of 12 are")
    assert keys(path, answer_format="from_1", keep_bad_keys=True) == [*[1, 2, 0] * 3, 1, 2, None]
    assert (
        error_of(keyed_rows(0, 4, 4, 4))
        == "<rows>:1: answer '0' must count from 0, but the others count from 1"
    )


def test_a_number_among_letters_is_the_only_bad_key():
    assert keys(keyed_rows("A", "2", "C"), keep_bad_keys=True) == [0, None, 2]


@pytest.mark.parametrize(
    ("answers", "warning"),
    [([1, 2, 3, 1], "but none is 0"), ([0] * 4, "all 4 keys are 0"), ([1, 2, 0, 3], "")],
)
def test_a_documented_index_stays_so_with_a_warning(caplog, answers, warning):
    assert keys([LINES[0] | {"answer": answer} for answer in answers]) == answers
    assert warning in caplog.text
    assert bool(warning) == bool(caplog.text)


@given(answers=st.lists(st.integers(0, 3), min_size=1, max_size=15), first=st.integers(0, 1))
def test_numbers_are_read_rightly_or_the_setting_is_named(answers, first):
    rows = keyed_rows(*(answer + first for answer in answers))
    assert keys(rows, answer_format=f"from_{first}") == answers
    try:
        assert keys(rows) == answers
    except InputError as error:
        assert f"from_{first}" in str(error)
