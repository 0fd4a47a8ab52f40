"""Whatever the text, a reader gives it back as written; whatever the damage, it reads or names the line."""

import csv
import io
import json
import re
import shutil
from xml.sax.saxutils import escape, quoteattr

import pytest
from allennlp.data import DatasetReader
from hypothesis import given
from hypothesis import strategies as st

from dcmn_plugin.data import InputError
from dcmn_plugin.data.readers.story_cloze import ENDINGS, SENTENCES
from tests.helpers import FIXTURES, READER_SAMPLES


def race(passage, options, key):
    return json.dumps(
        {"article": passage, "questions": ["?"], "options": [options], "answers": ["ABCD"[key]]}
    )


def dream(passage, options, key):
    return json.dumps([[[passage], [{"question": "?", "choice": options, "answer": options[key]}], "1"]])


def mcscript(passage, options, key):
    answers = "".join(
        f'<answer text={quoteattr(option)} correct="{index == key}"/>' for index, option in enumerate(options)
    )
    questions = f'<questions><question text="?">{answers}</question></questions>'
    return f"<data><instance><text>{escape(passage)}</text>{questions}</instance></data>"


def mctest(passage, options, key):
    return "\t".join(["mc160.1", "Author: 1", passage, *["one: ?", *options] * 4])


def read(reader, path):
    return list(DatasetReader.by_name(reader)().read_passages(path))


texts = st.text("ab É中'\",;<&>0.{[", min_size=1, max_size=30).map(lambda text: f"x{text}x")


@pytest.mark.parametrize(
    ("write", "name"), [(race, "1.txt"), (dream, "1.json"), (mcscript, "1.xml"), (mctest, "1.tsv")]
)
@given(passage=texts, options=st.lists(texts, min_size=4, max_size=4, unique=True), key=st.integers(0, 3))
def test_texts_and_keys_come_back_as_written(tmp_path_factory, write, name, passage, options, key):
    path = tmp_path_factory.getbasetemp() / name
    path.write_text(write(passage, options, key), encoding="utf-8")
    path.with_suffix(".ans").write_text("\t".join("ABCD"[key] * 4))
    (found,) = read(write.__name__, path)
    assert found.text == passage
    assert {(question.options, question.answer) for question in found.questions} == {(tuple(options), key)}


@given(cells=st.lists(texts, min_size=6, max_size=6), key=st.integers(0, 1))
def test_a_story_comes_back_as_written(tmp_path_factory, cells, key):
    table, path = io.StringIO(), tmp_path_factory.getbasetemp() / "stories.csv"
    csv.writer(table).writerows([[*SENTENCES, *ENDINGS, "AnswerRightEnding"], [*cells, key + 1]])
    path.write_bytes(table.getvalue().encode())
    (found,) = read("story_cloze", path)
    assert found.text == " ".join(cells[:4])
    assert (found.questions[0].options, found.questions[0].answer) == (tuple(cells[4:]), key)


@given(words=st.lists(texts, min_size=1, max_size=5), numbers=st.lists(st.integers(0, 600), min_size=1))
def test_a_cloze_has_each_entity_once_in_order(tmp_path_factory, words, numbers):
    markers, path = [f"@entity{number}" for number in numbers], tmp_path_factory.getbasetemp() / "cloze.txt"
    passage = " ".join(words + markers)
    path.write_text(f"@placeholder won\n{markers[-1]}\n{passage}\n", encoding="utf-8")
    (found,) = read("cnn_dailymail", path)
    (question,) = found.questions
    assert (found.text, question.options) == (passage, tuple(dict.fromkeys(markers)))
    assert question.options[question.answer] == markers[-1]


@pytest.mark.parametrize("reader", READER_SAMPLES)
@given(
    place=st.floats(0, 1),
    removed=st.sampled_from([0, 1, 5, 40, 10_000]),
    added=st.sampled_from([b"", b"\n", b"\t", b'"', b",", b"null", b"7", b"[]", b"<", b"\xff", b"\0"]),
)
def test_a_damaged_file_is_read_or_refused_at_a_line(tmp_path_factory, reader, place, removed, added):
    sample, folder = FIXTURES / READER_SAMPLES[reader], tmp_path_factory.getbasetemp() / reader
    folder.mkdir(exist_ok=True)
    if reader == "mctest":
        shutil.copy(sample.with_suffix(".ans"), folder)
    content = sample.read_bytes()
    start = int(place * len(content))
    (folder / sample.name).write_bytes(content[:start] + added + content[start + removed :])
    try:
        passages = read(reader, folder / sample.name)
    except InputError as error:
        assert re.match(rf"{re.escape(str(folder))}/[^:]+:[1-9]\d*: \S", str(error))
    else:
        keys = [(each.answer, len(each.options)) for passage in passages for each in passage.questions]
        assert passages
        assert all(key is None or 0 <= key < count for key, count in keys)
