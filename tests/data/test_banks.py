"""Question banks as people keep them, in tables and in JSON."""

from dcmn_plugin.data.fields.rows import columns_of
from tests.data.reading import LINES, questions, saved_lines, saved_table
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
    assert columns_of(str(path)) == (["tale", "questions", "stem", "gold"], {"answer": "gold"})
    assert columns_of(str(FIXTURES / "moodle_xml/quiz.xml")) == ([], {})
