import json
import shutil

import pytest

from dcmn_plugin.data import InputError
from dcmn_plugin.data.readers import RaceReader
from tests.helpers import FIXTURES, QUESTIONS

RACE = FIXTURES / "race"


def read(path):
    return list(RaceReader().read_passages(path))


def changed_file(tmp_path, **changes):
    path = tmp_path / "1.txt"
    path.write_text(json.dumps(json.loads((RACE / "middle/1.txt").read_text()) | changes))
    return path


def test_reads_a_folder_in_string_order():
    assert [(passage.id, passage.subset, len(passage.questions)) for passage in read(RACE)] == [
        ("high7.txt", "high", 2),
        ("middle1.txt", "middle", 2),
        ("middle10.txt", "middle", 0),
        ("middle2.txt", "middle", 1),
    ]


def test_keeps_blanks_and_equal_options():
    first, second = read(RACE / "middle/1.txt")[0].questions
    assert (first.text, first.answer) == ("Lena takes  _  to school.", 1)
    assert second.options == ("five", "five", "thirty", "ten")


def test_an_answer_is_a_letter_even_when_options_are_letters():
    assert read(RACE / "middle/2.txt")[0].questions[0].answer == 0


def test_skips_the_hidden_files_that_systems_leave(tmp_path):
    shutil.copytree(RACE, tmp_path / "race")
    (tmp_path / "race/middle/._1.txt").write_bytes(b"\x00\x05\x16\x07")
    assert read(tmp_path / "race") == read(RACE)


def test_answers_are_optional(tmp_path):
    assert [q.answer for q in read(changed_file(tmp_path, answers=None))[0].questions] == [None, None]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"answers": ["A"]}, "2 questions, 2 lists of options, 1 answers"),
        ({"answers": ["A", "E"]}, "question 2: answer 'E' is not the letter"),
        ({"options": ["ab", "cd"]}, "question 1: its options must be a list"),
        ({"article": None}, '"article" is missing'),
    ],
)
def test_a_bad_file_is_named(tmp_path, changes, cause):
    with pytest.raises(InputError, match=rf"1\.txt:1: {cause}"):
        read(changed_file(tmp_path, **changes))


def test_json_lines_are_refused():
    with pytest.raises(InputError, match=r"multiple_choice\.jsonl:2: not valid JSON"):
        read(QUESTIONS)
