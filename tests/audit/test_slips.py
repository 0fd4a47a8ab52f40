import pytest

from dcmn_plugin.audit.findings import Case, QuestionSet, findings_of
from dcmn_plugin.audit.readings import Reading
from dcmn_plugin.data import Passage, Question

TEXT = "The bus to Orle leaves at six. In summer it is full of hikrs.\n\nDogs travel free on it."
OPTIONS = ("At six", "At ten")


def found(*asked):
    whole = QuestionSet([(Passage(text, ()), question) for text, question in asked])
    cases = (
        Case(*pair, Reading({"warnings": ["Unread."]}), at, whole) for at, pair in enumerate(whole.asked)
    )
    return [(case.place, each.flag) for case in cases for each in findings_of(case)]


@pytest.mark.parametrize(
    ("passage", "question", "flag"),
    [
        (TEXT, "When does teh bus leave?", "misspelling"),
        (TEXT, "When do the hikrs leave for Orle, or for Teh?", None),
        (TEXT, "When does your favourite neighbor use an app?", None),
        (TEXT, "Which is spelled right: recieve or receive?", None),
        ("Le car part le matin pour la ville voisine.", "Quand part-il pour chez elle?", None),
        ("", "What is the type of a const that is in the code?", None),
        (TEXT, "When is it, by paragraph 3?", "missing_paragraph"),
        (TEXT, "When is it, by the fourth paragraph?", "missing_paragraph"),
        (TEXT, "When is it, by paragraphs 1 and 2?", None),
        ("(1) It rains. (2) It snows. (3) It ends.", "When is it, by paragraph 3?", None),
        (TEXT, "The word \u201cvoyage\u201d means", "missing_quote"),
        (TEXT, 'What is "packed" in paragraph 1?', "missing_quote"),
        (TEXT, 'The phrase "leave at" means', None),
        (TEXT, 'When would Ida say "Goodbye"?', None),
        ("", 'The word "voyage" in paragraph 3 means', None),
    ],
)
def test_a_slip_is_told_from_its_neighbours(passage, question, flag):
    assert found((passage, Question(question, OPTIONS, 0))) == ([(0, flag)] if flag else [])


@pytest.mark.parametrize(
    ("passage", "other", "flags"),
    [
        (TEXT, "Why does the bus leave at six?", [(0, "given_away")]),
        (TEXT, "Why does the bus leave at six or ten?", []),
        (TEXT, "Why are six dogs here?", []),
        ("Another.", "Why does the bus leave at six?", []),
    ],
)
def test_a_question_may_tell_anothers_answer(passage, other, flags):
    asked = Question("When does the bus leave?", OPTIONS, 0), Question(other, ("Habit", "Law"), 0)
    assert found((TEXT, asked[0]), (passage, asked[1])) == flags


@pytest.mark.parametrize(
    ("numbers", "flags"),
    [
        ("1 2 3 3 6", [(3, "repeated_number"), (4, "missing_number")]),
        ("1 2 3 3 5", [(3, "repeated_number")]),
        ("1 2 | 4 5", [(2, "missing_number")]),
        ("1 2 3 | 1 | 1 2", []),
        ("1 2 3a 3b 4 5", []),
        ("1 2 3 4 6 5 7 8 9", []),
        ("1043 220 871 220", []),
    ],
)
def test_numbers_may_repeat_or_skip(numbers, flags):
    parts = enumerate(numbers.split("|"))
    numbered = [(f"Text {at}.", number) for at, part in parts for number in part.split()]
    asked = ((text, Question(f"{at}?", OPTIONS, number=number)) for at, (text, number) in enumerate(numbered))
    assert found(*asked) == flags
