"""A key or an option means the same in every format."""

import json

import pytest

from dcmn_plugin.data import InputError
from tests.data.reading import keys, questions, saved, saved_lines, saved_table, saved_workbook

DRINKS, ARTICLES = ["tea", "milk", "juice"], ["an", "a", "the"]


def records(asked, name="answer"):
    return [{"question": "Which?", "options": options, name: key} for options, key in asked]


def rows(asked):
    return [["question", *"ABC", "answer"], *(["Which?", *options, key] for options, key in asked)]


def exam(asked, key_line="Answer: {}\n"):
    return "\n".join(
        f"{number}. Which?\n" + "".join(map("{}) {}\n".format, "ABC", options)) + key_line.format(key)
        for number, (options, key) in enumerate(asked, 1)
    )


def exam_with_a_key_list(asked):
    return exam(asked, "") + "\nAnswers\n" + "".join(f"{at}. {key}\n" for at, (_, key) in enumerate(asked, 1))


FORMATS = {
    "rows": lambda folder, asked: records(asked),
    "json": lambda folder, asked: saved_lines(folder, records(asked)),
    "json, another name": lambda folder, asked: saved_lines(folder, records(asked, "correct answer")),
    "csv": lambda folder, asked: saved_table(folder, rows(asked)),
    "xlsx": lambda folder, asked: saved_workbook(folder, Set=rows(asked)),
    "exam": lambda folder, asked: saved(folder / "exam.txt", exam(asked)),
    "exam, key list": lambda folder, asked: saved(folder / "exam.txt", exam_with_a_key_list(asked)),
}


@pytest.fixture(params=FORMATS)
def written(request, tmp_path):
    return lambda *asked: FORMATS[request.param](tmp_path, asked)


def race(folder, options, key):
    record = {"article": "Text.", "questions": ["Which?"], "options": [options], "answers": [key]}
    return saved(folder / "1.txt", json.dumps(record))


def dream(folder, options, key):
    question = {"question": "Which?", "choice": options, "answer": key}
    return saved(folder / "set.json", json.dumps([[["Text."], [question], "1"]]))


def moodle(folder, options, key):
    answers = "".join(
        f'<answer fraction="{int(each == key)}"><text>{each}</text></answer>' for each in options
    )
    question = (
        f'<question type="multichoice"><questiontext><text>Which?</text></questiontext>{answers}</question>'
    )
    return saved(folder / "quiz.xml", f"<quiz>{question}</quiz>")


def test_a_key_is_a_letter_or_text(written):
    given = ["B", "b", "(B)", "B.", "Option B", "B) milk", "milk", "MILK"]
    assert keys(written(*((DRINKS, key) for key in given))) == [1] * len(given)


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ([(ARTICLES, "a")], [None]),
        ([(ARTICLES, "A")], [0]),
        ([(DRINKS, "B"), (ARTICLES, "a")], [1, None]),
        ([(DRINKS, "b"), (ARTICLES, "a")], [1, 0]),
        ([(ARTICLES, "a"), (DRINKS, "juice")], [1, 2]),
        ([(DRINKS, "juice"), (ARTICLES, "a"), (DRINKS, "B")], [2, None, 1]),
        ([(list("BAC"), "A")], [None]),
        ([(DRINKS, "C"), (list("BAC"), "A")], [2, 0]),
    ],
)
def test_only_the_rest_of_the_set_settles_a_key_of_two_meanings(written, asked, expected):
    found = questions(written(*asked), keep_bad_keys=True)
    assert [each.answer for each in found] == expected
    assert all(
        "be letters or be the options' text" in each.key_fault for each in found if each.answer is None
    )


def test_or_else_the_setting_does(written):
    data = written((ARTICLES, "a"))
    with pytest.raises(InputError, match="answer_format to letter"):
        keys(data)
    assert (keys(data, answer_format="letter"), keys(data, answer_format="text")) == ([0], [1])


@pytest.mark.parametrize(
    ("key", "fault"), [("A, C", "names several options"), ("D", "of one of its 3 options")]
)
def test_an_unusable_key(written, key, fault):
    (question,) = questions(written((DRINKS, key)), keep_bad_keys=True)
    assert question.key_fault.endswith(fault)


def test_empty_options_at_the_end_are_no_options(written):
    sound, faulty = questions(
        written((["tea", "milk", ""], "B"), (["tea", "milk", ""], "C")), keep_bad_keys=True
    )
    assert (sound.options, sound.answer) == (("tea", "milk"), 1)
    assert faulty.key_fault.endswith("of one of its 2 options")


@pytest.mark.parametrize(
    ("write", "key", "expected"), [(race, "a", 0), (race, "Option B", 1), (dream, "a", 1), (moodle, "a", 1)]
)
def test_a_format_may_declare_how_its_keys_are_written(tmp_path, write, key, expected):
    (question,) = questions(write(tmp_path, [*ARTICLES, ""], key))
    assert (question.options, question.answer) == (tuple(ARTICLES), expected)


def test_an_exams_options_lose_only_one_label(tmp_path):
    names = ["A. Jones", "B. Patel", "C. Wu"]
    assert questions(FORMATS["exam"](tmp_path, [(names, "B")]))[0].options == tuple(names)
