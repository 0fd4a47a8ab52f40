"""A reader returns its notes, whatever is logged."""

import logging
import shutil

import pytest

from dcmn_plugin.data import Note
from dcmn_plugin.data.readers import AutoReader, MultipleChoiceReader, MultipleChoiceTableReader, PickedFiles
from tests.data.reading import LINES, SHAPES, saved, saved_lines, saved_workbook
from tests.helpers import FIXTURES

TABLE = [["question", "A", "B", "answer"], ["Which?", "x", "y", "B"]]


@pytest.fixture
def folder(tmp_path):
    saved_workbook(tmp_path, Cover=[["Spring term"]], Set=TABLE)
    saved_lines(tmp_path, [LINES[0]] * 4)
    saved(tmp_path / "notes.txt", "Notes.")
    shutil.copy(FIXTURES / "moodle_xml/quiz.xml", tmp_path)
    return tmp_path


def notes_of(data, reader):
    notes = []
    assert list(reader.read_passages(data, notes))
    return notes


def test_no_log_level_hides_a_note(folder, caplog):
    caplog.set_level(logging.CRITICAL, "dcmn_plugin")
    notes = notes_of(folder, AutoReader(MultipleChoiceReader()))
    expected = ["left out 1 file", "placeholders", "none is 0", "Cover): skipped", "9 questions", "1 essay"]
    assert all(words in note.text for words, note in zip(expected, notes, strict=True))
    assert [note.is_warning for note in notes] == [True] * 4 + [False, True]


def test_each_is_logged_once(folder, caplog):
    caplog.set_level(logging.INFO, "dcmn_plugin")
    notes = notes_of(folder, AutoReader(MultipleChoiceReader()))
    assert [Note(each.getMessage(), each.levelno == logging.WARNING) for each in caplog.records] == notes


def test_entries_have_them_and_log_nothing(folder, caplog):
    entries = list(MultipleChoiceTableReader().entries(str(folder / "set.xlsx")))
    assert (sum(isinstance(entry, Note) for entry in entries), caplog.text) == (1, "")


def test_picked_files_are_all_read_whichever_reader_is_preferred():
    paths = [str(FIXTURES / "mctest" / f"mc160.sample.{suffix}") for suffix in ("ans", "tsv")]
    picked = PickedFiles("the upload", [*paths, str(SHAPES / "clean.jsonl")])
    beside, found = notes_of(picked, AutoReader(MultipleChoiceReader()))
    assert beside == Note(f"Read only where another file needs them: {paths[0]}")
    assert found.text.startswith("the upload: 8 questions; MCTest")
