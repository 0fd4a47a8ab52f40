import gzip
import tracemalloc

import pytest

from benchmarks.papers.generated_cloze import write_questions
from dcmn_plugin.data import InputError
from dcmn_plugin.data.cloze import Cloze
from dcmn_plugin.data.readers import CnnDailyMailReader, parse_passage
from dcmn_plugin.data.words import words_of
from tests.helpers import CLOZE

FERRY = (CLOZE / "questions/ferry.question").read_text()
FOUR_LINES = (CLOZE / "four_lines.txt").read_text()


def read(path):
    return list(CnnDailyMailReader().read_passages(path))


def test_a_question_file():
    ferry, _ = read(CLOZE / "questions")
    (question,) = ferry.questions
    assert question.options == ("@entity0", "@entity4", "@entity2", "@entity7")
    assert (ferry.id, question.answer) == ("ferry", 3)
    assert ferry.entity_names["@entity7"] == "Dock Crew: Night Shift"
    assert [len(words) for words in Cloze.of(ferry, question).sentences] == [14, 7, 9]


def test_the_four_line_form_takes_a_passage_with_one_entity():
    questions = [passage.questions[0] for passage in read(CLOZE / "four_lines.txt")]
    assert [(len(each.options), each.options[each.answer]) for each in questions] == [
        (3, "@entity6"),
        (1, "@entity3"),
        (2, "@entity8"),
    ]


@pytest.mark.parametrize(("name", "text"), [("a.question", FERRY), ("a.txt", FOUR_LINES)])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_and_compressed(tmp_path, name, text, encoding):
    (tmp_path / name).write_text(text)
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(text.replace("\n", " \r\n\r\n").encode(encoding)))
    clean, saved = (
        [(each.text, each.questions) for each in read(tmp_path / n)] for n in (name, f"{name}.gz")
    )
    assert saved == clean


def test_a_question_file_may_lack_its_answer(tmp_path):
    (tmp_path / "a.question").write_text(FERRY.replace("\n@entity7\n", "\n"))
    (passage,) = read(tmp_path)
    assert (passage.questions[0].answer, len(passage.entity_names)) == (None, 5)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.question", FERRY[:60], ":3: the file ends early"),
        ("a.question", FERRY.replace("@placeholder", "who"), ":5: expected a question with @placeholder"),
        ("a.question", FERRY.replace("\n@entity7\n", "\n@entity9\n"), ":5: the answer, @entity9, is not in"),
        ("a.question", FERRY + "stray", ":14: expected @entityN:name"),
        ("a.txt", FOUR_LINES.replace("\n@entity3\n", "\n"), ":6: expected an answer such as @entity1"),
        ("a.txt", FOUR_LINES + "@placeholder won", ":13: the file ends early"),
        ("a.txt", "@placeholder won\n@entity1\nnobody won", ":3: a cloze question's options are"),
        ("a.txt", "", ":1: the file is empty"),
    ],
)
def test_bad_files_name_the_line(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=name + message):
        read(tmp_path)


def test_a_large_file_is_never_held_whole(tmp_path):
    write_questions(tmp_path / "a.txt", 500, seed=0, filler=100)
    tracemalloc.start()
    count = sum(1 for _ in CnnDailyMailReader().read_passages(tmp_path / "a.txt"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 500
    assert peak < (tmp_path / "a.txt").stat().st_size / 4


def test_a_cloze_line_needs_no_options_and_survives_being_written():
    line = {"passage": "@entity3 met @Entity1.", "question": "@placeholder came", "answer": "@entity1"}
    (question,) = parse_passage(line).questions
    assert (question.options, question.answer) == (("@entity3", "@entity1"), 1)
    ferry, _ = read(CLOZE / "questions")
    again = parse_passage(ferry.to_json())
    assert (again, again.entity_names) == (ferry, ferry.entity_names)


def test_ordinary_text_is_divided_as_the_corpus_is():
    corpus = "@entity1 's boat cost $ 1,200 , said @placeholder ."
    assert words_of("@Entity1's boat cost $1,200, said @placeholder.") == words_of(corpus) == corpus.split()
