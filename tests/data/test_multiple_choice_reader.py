import gzip
import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from dcmn_plugin.data import InputError
from dcmn_plugin.data.readers import MultipleChoiceReader, parse_passage
from tests.helpers import QUESTIONS, fixture_passages

LINE = {"passage": "Some text.", "question": "Which?", "options": ["red", "blue", "green"]}


def read(path):
    return list(MultipleChoiceReader().read_passages(path))


def test_reads_both_forms_of_a_line():
    kite, bakery, beans = fixture_passages()
    assert (kite.id, bakery.id, beans.id) == ("kite", 2, None)
    assert [(len(q.options), q.answer) for q in bakery.questions] == [(5, 2), (2, 0), (4, 0)]
    assert bakery.questions[2].text == "He opens at ____ and rests on ____."
    assert beans.questions[0].text == ""
    assert beans.source == f"{QUESTIONS}:3"


def test_a_passage_writes_the_line_that_it_was_read_from():
    assert [parse_passage(passage.to_json()) for passage in fixture_passages()] == fixture_passages()


@pytest.mark.parametrize("answer", [1, 1.0, "B", "b", "(B)", "B.", "blue", " Blue ", "\uff42lue"])
def test_an_answer_is_an_index_a_letter_or_text(answer):
    assert parse_passage(LINE | {"answer": answer}).questions[0].answer == 1


def test_a_number_in_quotes_is_an_options_text():
    assert parse_passage(LINE | {"options": ["2", "0", "1"], "answer": "2"}).questions[0].answer == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"passage": "Some te', "not valid JSON"),
        ('"text"', "expected a JSON object"),
        ("[", "one whole object on each line"),
        ({"question": "Which?", "options": ["a", "b"]}, '"passage" is missing'),
        (LINE | {"passage": " "}, "the passage is empty"),
        (LINE | {"passage": "\ud83d"}, "half a Unicode character"),
        (LINE | {"question": 4}, "the question must be text"),
        (LINE | {"options": "red, blue"}, '"options" must be a list'),
        (LINE | {"options": ["red"]}, "at least 2 options"),
        (LINE | {"options": ["red", 1.5], "answer": "A"}, "option 2 must be text"),
        (LINE | {"answer": 3}, "out of range: options count from 0 to 2"),
        (LINE | {"answer": -2}, "out of range"),
        (LINE | {"answer": True}, "is not the letter or text"),
        (LINE | {"answer": "D"}, "is not the letter or text of one of its 3"),
        (LINE | {"answer": "1"}, "without quotes"),
        (LINE | {"options": ["B", "A"], "answer": "A"}, "could be letters or be the options' text"),
        (LINE | {"options": ["Red", "RED"], "answer": "red"}, "matches several options"),
        (LINE | {"Passage": "Other text."}, "differ only in case"),
        (LINE | {"questions": [LINE]}, 'belongs inside "questions"'),
        ({"passage": "Text.", "questions": []}, '"questions" is empty'),
        ({"passage": "Text.", "questions": [LINE, {"question": "Why?"}]}, 'question 2: "options" is missing'),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    path = tmp_path / "bad.jsonl"
    path.write_text(f"{json.dumps(LINE)}\n\n{line if isinstance(line, str) else json.dumps(line)}\n")
    with pytest.raises(InputError, match=cause) as raised:
        read(path)
    assert str(raised.value).startswith(f"{path}:3: ")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n\r\n").encode(),
        lambda text: text.replace('"answer"', '"Answer"').rstrip().encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, save):
    text = QUESTIONS.read_text().replace("The bakery", "Ren\u00e9e\u2019s caf\u00e9")
    (tmp_path / "clean.jsonl").write_bytes(text.encode())
    (tmp_path / "saved.jsonl").write_bytes(save(text))
    assert read(tmp_path / "saved.jsonl") == read(tmp_path / "clean.jsonl")


@given(st.text())
@example("\u2028 does not end a line")
@example("\u5bdf\u952e\u7ed1\u6697 is not Cyrillic")
def test_any_utf8_text_is_read_as_written(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    path.write_text(json.dumps(LINE | {"question": text}, ensure_ascii=False), encoding="utf-8")
    assert [passage.questions[0].text for passage in read(path)] == [text]


def test_a_code_page_is_refused_at_its_first_line(tmp_path):
    path = tmp_path / "windows.jsonl"
    path.write_text(QUESTIONS.read_text().replace("bakery", "caf\u00e9"), encoding="cp1252")
    with pytest.raises(InputError, match=r"windows\.jsonl:2: .*save the file as UTF-8"):
        read(path)


def test_reads_a_compressed_file(tmp_path):
    (tmp_path / "questions.jsonl.gz").write_bytes(gzip.compress(QUESTIONS.read_bytes()))
    assert read(tmp_path / "questions.jsonl.gz") == fixture_passages()


def test_nothing_to_read_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read(tmp_path / "empty.jsonl")
    with pytest.raises(InputError, match=r"holds no \.jsonl"):
        read(tmp_path)
    (tmp_path / "empty.jsonl").write_text("\n")
    with pytest.raises(InputError, match=r"empty\.jsonl:1: the file is empty"):
        read(tmp_path)
