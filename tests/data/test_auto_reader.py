import gzip
import io
import json
import logging
import os
import re
import shutil
import threading
import zipfile

import docx
import pytest
from allennlp.common import Params, Registrable
from allennlp.data import DatasetReader

from dcmn_plugin.data import InputError, Passage, PassageReader, Question, files
from dcmn_plugin.data.files import numbered_lines
from dcmn_plugin.data.readers import (
    AutoReader,
    MultipleChoiceReader,
    MultipleChoiceTableReader,
    RaceReader,
    passage_of,
    to_instance,
)
from tests.data.reading import (
    CLEAN,
    LINES,
    SHAPES,
    keys,
    questions,
    read,
    saved,
    saved_table,
)
from tests.helpers import FIXTURES, READER_SAMPLES

SAMPLES = READER_SAMPLES | {
    "exam_text": "exam_text/paper.txt",
    "moodle_xml": "moodle_xml/quiz.xml",
    "qti": "qti/canvas.xml",
}


def passages(reader, path):
    return list(reader.read_passages(path))


@pytest.fixture
def found(caplog):
    caplog.set_level(logging.INFO, "dcmn_plugin.found")
    return lambda: [record.getMessage() for record in caplog.records if record.name == "dcmn_plugin.found"]


def pipe_in(monkeypatch, content):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(stream := io.BytesIO(content)))
    return stream


@pytest.mark.parametrize("name", SAMPLES)
def test_each_file_gets_its_reader_whichever_is_preferred(name):
    path = FIXTURES / SAMPLES[name]
    expected = passages(DatasetReader.by_name(name)(), path)
    for preferred in (None, *(DatasetReader.by_name(other)() for other in SAMPLES)):
        assert passages(AutoReader(preferred), path) == expected
    assert all(re.fullmatch(rf"{re.escape(str(path))}:\d+", q.source) for p in expected for q in p.questions)


@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - {"mctest", "cnn_dailymail"}))
def test_compressed_or_on_standard_input(tmp_path, monkeypatch, name):
    path = FIXTURES / SAMPLES[name]
    (tmp_path / f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
    pipe_in(monkeypatch, path.read_bytes())
    assert read("-") == read(tmp_path) == read(path)


@pytest.mark.parametrize("name", ["race", "mctest", "mcscript", "cnn_dailymail"])
def test_a_folder_gets_one_line(found, name):
    assert passages(AutoReader(), FIXTURES / name) == passages(DatasetReader.by_name(name)(), FIXTURES / name)
    assert found()[0] == found()[1]
    assert len(found()) == 2


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("shape_belebele.jsonl", '4 questions; JSON; the key is "correct_answer_num", counting from 1'),
        ("some_keys_missing.csv", '4 questions (1 with no key); a table; the key is "answer", a letter'),
        (
            "shape_arc.jsonl",
            """4 questions; JSON; the key is "answerKey", an option's label; """
            """no passage, and so no evidence""",
        ),
    ],
)
def test_it_says_what_it_found(found, name, line):
    read(SHAPES / name)
    assert found() == [f"{SHAPES / name}: {line}"]


def test_it_names_the_columns_that_may_be_the_passage_or_the_key(found, tmp_path):
    read(
        saved_table(
            tmp_path, [["Lesetext", "question", "A", "B", "Richtig"], ["Text.", "Which?", "x", "y", "B"]]
        )
    )
    assert "no passage, and so no evidence (unused: Lesetext, Richtig)" in found()[0]
    assert "no field is a key (unused: Lesetext, Richtig)" in found()[0]


def test_a_question_has_its_own_line(tmp_path):
    assert [q.source[-2:] for q in questions(SHAPES / "letters_as_headers.csv")] == [":2", ":3", ":4", ":5"]
    record = {"passage": "Text.", "questions": [{"question": "Which?", "options": ["x", "y"]}] * 2}
    path = saved(tmp_path / "set.json", json.dumps(record, indent=1))
    assert [q.source for q in questions(path)] == [f"{path}:5", f"{path}:12"]


def test_standard_input_is_read_no_further_than_needed(monkeypatch):
    line = json.dumps(LINES[0]).encode() + b"\n"
    stream = pipe_in(monkeypatch, line + b"{}\n" + line)
    reading = AutoReader().read_passages("-")
    assert (next(reading).source, stream.tell()) == ("-:1", len(line))
    with pytest.raises(InputError, match="-:2: "):
        next(reading)
    assert stream.read() == line


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
@pytest.mark.parametrize("name", ["clean.jsonl", "styled_last_row.xlsx"])
def test_a_named_pipe_is_opened_once(tmp_path, name):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[(SHAPES / name).read_bytes()], daemon=True).start()
    assert read(pipe) == CLEAN


def test_the_preferred_readers_settings_hold_only_for_its_own_files(tmp_path):
    preferred = MultipleChoiceTableReader(columns={"passage": "tale"}, answer_format="from_1")
    path = saved_table(tmp_path, [["tale", "question", *"ABC", "answer"], ["Text.", "Which?", *"xyz", "2"]])
    assert read(path, preferred=preferred) == [("Text.", "Which?", ("x", "y", "z"), 1)]
    assert read(path, preferred=preferred, answer_format="from_0") == [
        ("Text.", "Which?", ("x", "y", "z"), 2)
    ]
    assert keys(path, preferred=AutoReader(preferred)) == [1]
    assert read(SHAPES / "clean.jsonl", preferred=preferred) == CLEAN
    assert read(SHAPES / "letters_as_headers.csv", preferred=preferred) == CLEAN


def test_a_folder_keeps_to_the_preferred_readers_files(tmp_path, caplog):
    shutil.copy(FIXTURES / "race/middle/1.txt", tmp_path)
    shutil.copy(SHAPES / "clean.jsonl", tmp_path)
    saved(tmp_path / "README.txt", "Notes.")
    assert read(tmp_path) == read(tmp_path / "*[1l].*") + CLEAN
    assert read(tmp_path, preferred=RaceReader()) == read(tmp_path / "1.txt")
    assert f"left out 1 file of other kinds: {tmp_path / 'clean.jsonl'}" in caplog.text


@pytest.mark.parametrize("preferred", [MultipleChoiceReader(), MultipleChoiceTableReader()])
def test_a_mixed_folder_is_read_whole_but_for_its_stray_files(tmp_path, caplog, preferred):
    for name in ("clean.jsonl", "styled_last_row.xlsx"):
        shutil.copy(SHAPES / name, tmp_path)
    saved(tmp_path / "notes.txt", "Notes.")
    assert read(tmp_path, preferred=preferred) == CLEAN * 2
    assert f"left out 1 file of other kinds: {tmp_path / 'notes.txt'}" in caplog.text


def test_an_audits_results_are_not_read_with_the_folder_that_they_lie_in(tmp_path, allennlp, archive):
    path = shutil.copy(SHAPES / "styled_last_row.xlsx", tmp_path)
    assert not allennlp("audit", archive, path, "-s", tmp_path / "audit").error
    for preferred in (None, MultipleChoiceReader(), MultipleChoiceTableReader()):
        sources = [question.source for question in questions(tmp_path, preferred=preferred)]
        assert len(sources) == len(CLEAN) and all("styled_last_row" in source for source in sources)


class Bars(PassageReader):
    suffixes = (".txt",)

    def read_file(self, path):
        with open(path) as file:
            text, *options = file.read().split("|")
        yield Passage(text, (Question("", tuple(options)),), source=f"{path}:1")


class StockBars(DatasetReader):
    def _read(self, path):
        return map(to_instance, Bars().read_file(path))


@pytest.mark.parametrize("preferred", [Bars(), StockBars()])
def test_a_users_own_reader_keeps_its_files(tmp_path, preferred):
    (question,) = questions(path := saved(tmp_path / "own.txt", "Text.|x|y"), preferred=preferred)
    assert (question.options, question.source) == (("x", "y"), f"{path}:1")
    assert read(FIXTURES / "exam_text/paper.txt", preferred=preferred) == CLEAN


@pytest.fixture
def register(monkeypatch):
    return lambda kind: monkeypatch.setitem(Registrable._registry[DatasetReader], kind.__name__, (kind, None))


def test_a_registered_reader_is_found_by_a_suffix_of_its_own(tmp_path, register):
    register(type("OwnSuffix", (Bars,), {"suffixes": (".bars",)}))
    saved(tmp_path / "own.bars", "Text.|x|y")
    assert read(tmp_path) == [("Text.", "", ("x", "y"), None)]


def test_a_registered_reader_is_found_by_what_it_accepts(tmp_path, monkeypatch, register):
    class Signed(PassageReader):
        @classmethod
        def accepts(cls, file):
            return file.opening.startswith("#bars")

        def read_file(self, path):
            for _, line in list(numbered_lines(path))[1:]:
                yield Passage("", (Question("", tuple(line.strip().split("|"))),))

    register(Signed)
    pipe_in(monkeypatch, b"#bars\nx|y\n")
    assert read("-") == read(saved(tmp_path / "own.csv", "#bars\nx|y\n")) == [("", "", ("x", "y"), None)]


def test_a_shared_suffix_takes_only_files_that_are_not_ours(tmp_path, register):
    class Greedy(Bars):
        def read_file(self, path):
            (_, line), *_ = numbered_lines(path)
            text, _ = line.split(" ", 1)
            yield Passage(text, (Question("", ("x", "y")),))

    register(Greedy)
    register(type("OwnRace", (RaceReader,), {"read_file": Greedy.read_file}))
    assert read(saved(tmp_path / "own.txt", "Two words")) == [("Two", "", ("x", "y"), None)]
    assert read(FIXTURES / "exam_text/paper.txt") == CLEAN
    assert passages(AutoReader(), FIXTURES / "race") == passages(RaceReader(), FIXTURES / "race")
    for text, message in [
        ("1. Which?\nA) x\nB) y\nD) z", "options missing or out of order"),
        ("Word", "found no question"),
    ]:
        with pytest.raises(InputError, match=message):
            read(saved(tmp_path / "paper.txt", text))


def test_a_file_is_opened_once(monkeypatch):
    paths, opened = [], files.opened
    monkeypatch.setattr(files, "opened", lambda path: paths.append(path) or opened(path))
    assert read(FIXTURES / "exam_text/paper.txt", preferred=RaceReader()) == CLEAN
    assert len(paths) == 1


def test_it_is_built_from_settings_and_reads_rows_as_instances():
    settings = Params({"type": "auto", "answer_format": "from_1", "preferred": {"type": "race"}})
    reader = DatasetReader.from_params(settings, keep_bad_keys=True)
    assert [passage_of(each).questions[0].answer for each in reader.read(LINES)] == [0, 1, None, 2]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("quiz.xls", b"", r"\.xls files are not read; save this one as \.xlsx or \.csv"),
        ("quiz.ods", b"", r"\.ods files are not read; save this one as \.xlsx or \.csv"),
        ("quiz.txt", b"%PDF-1.7", "not a whole PDF"),
        ("quiz.xlsx", b"\xd0\xcf\x11\xe0", "old or password-protected"),
        ("quiz.xml", b"<page/>", "the root <page> is not Moodle XML"),
        ("quiz.txt", b"Only a passage.", "found no question"),
        ("quiz.docx", b"PK\x03\x04", r"not a whole \.docx"),
        ("quiz.csv", b"", "the file is empty"),
    ],
)
def test_a_file_that_is_not_read_says_what_to_do(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    for path in (tmp_path / name, tmp_path):
        with pytest.raises(InputError, match=f"{re.escape(name)}(:1)?: .*{message}"):
            read(path, preferred=RaceReader())


def changed_zip(path, member, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert old.encode() in parts[member]
    parts[member] = parts[member].replace(old.encode(), new.encode(), 1)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def test_a_workbook_with_a_damaged_part_is_named(tmp_path):
    path = shutil.copyfile(SHAPES / "styled_last_row.xlsx", tmp_path / "set.xlsx")
    with pytest.raises(InputError, match=r"set\.xlsx: not a whole \.xlsx workbook"):
        read(changed_zip(path, "xl/workbook.xml", "tabRatio", "tabRat"))


def test_a_word_file_cannot_bring_in_another_file(tmp_path):
    document, secret = docx.Document(), saved(tmp_path / "secret.txt", "Secret")
    document.add_paragraph("1. Which? HERE\nA. x\nB. y")
    document.save(path := tmp_path / "paper.docx")
    entity = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{secret.as_uri()}">]><w:document'
    changed_zip(path, "word/document.xml", "<w:document", entity)
    assert read(changed_zip(path, "word/document.xml", "HERE", "&e;")) == [("", "Which?", ("x", "y"), None)]
