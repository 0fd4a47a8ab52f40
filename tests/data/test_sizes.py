"""Small files that unpack to a great deal, and sizes at which quadratic work would take minutes."""

import bz2
import gzip
import json
import lzma
import tracemalloc
import zipfile

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from dcmn_plugin.data.entries import Text, grouped
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.fields import shape
from dcmn_plugin.data.files import streamed_lines
from dcmn_plugin.data.quizzes import package
from dcmn_plugin.data.readers import AutoReader
from tests.data.reading import CLEAN, FERRY, LINES, questions, read, saved, saved_table, saved_workbook

PAST_THE_LIMIT = "it unpacks to more than the limit of 200 times its size or 20 MB"
HEADER, ROW = ["passage", "question", "A", "B", "answer"], [FERRY, "Which?", "x", "y", "B"]
ONE = [(FERRY, "Which?", ("x", "y"), 1)]
ASKED = "Which?\nA. x\nB. y\nAnswer: B\n"
MB = 2**20


def zipped(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def with_sheet_xml(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    sheet = parts["xl/worksheets/sheet1.xml"]
    assert old in sheet
    return zipped(path, parts | {"xl/worksheets/sheet1.xml": sheet.replace(old, new)})


@pytest.mark.parametrize(
    ("name", "compression", "repeated"),
    [
        ("set.csv.bz2", bz2, "a"),
        ("set.jsonl.xz", lzma, "a"),
        ("set.jsonl.gz", gzip, "\n"),
        ("set.txt.gz", gzip, "a\n"),
        ("set.jsonl.gz", gzip, json.dumps(LINES[0]) + "\n"),
    ],
    ids=range(5),
)
def test_a_compressed_file_is_refused_before_its_first_passage(tmp_path, name, compression, repeated):
    (tmp_path / name).write_bytes(compression.compress(repeated.encode() * (MB // len(repeated))) * 200)
    with pytest.raises(InputError, match=f"{name}: {PAST_THE_LIMIT}"):
        next(AutoReader().read_passages(tmp_path / name))


def test_an_ordinarily_compressed_file_may_be_of_any_size(tmp_path):
    lines = "".join(json.dumps(LINES[0] | {"id": number}) + "\n" for number in range(1000))
    (path := tmp_path / "set.jsonl.gz").write_bytes(gzip.compress(lines.encode(), 1) * 100)
    assert len(lines) * 100 > 20 * MB
    assert sum(1 for _ in streamed_lines(str(path))) == 100_000


@pytest.mark.parametrize("suffix", [".zip", ".docx", ".xlsx"])
@pytest.mark.parametrize(("repeated", "times"), [(" ", 21 * MB), ("<p/>", MB)])
def test_a_zip_is_refused(tmp_path, suffix, repeated, times):
    with pytest.raises(InputError, match=f"big{suffix}: {PAST_THE_LIMIT}"):
        read(zipped(tmp_path / f"big{suffix}", {"quiz.xml": repeated * times}))


@pytest.mark.parametrize(
    ("cell", "rows", "settings"),
    [
        (None, 1_000_000, {}),
        ("a" * 50_000, 500, {}),
        ([{"text": "a" * 50_000}], 500, {}),
        ("a" * 50_000, 500, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}),
    ],
    ids=range(4),
)
def test_a_parquet_file_is_refused(tmp_path, cell, rows, settings):
    table = pyarrow.table({"passage": pyarrow.repeat(cell, rows)})
    pyarrow.parquet.write_table(table, tmp_path / "set.parquet", **settings)
    with pytest.raises(InputError, match=f"set.parquet: {PAST_THE_LIMIT}"):
        read(tmp_path / "set.parquet")


@pytest.mark.parametrize(
    "settings", [{}, {"use_dictionary": False, "column_encoding": {"passage": "DELTA_BYTE_ARRAY"}}]
)
def test_a_parquet_file_may_repeat_its_passages(tmp_path, settings):
    table = pyarrow.Table.from_pylist(LINES * 300)
    pyarrow.parquet.write_table(table, tmp_path / "set.parquet", row_group_size=1100, **settings)
    assert read(tmp_path / "set.parquet", answer_format="from_0") == CLEAN * 300


@pytest.mark.parametrize(
    "added",
    [
        '<mergeCells><mergeCell ref="$G$5:$Z$1048576"/></mergeCells>',
        '<mergeCells><mergeCell ref="G:XFD"/></mergeCells>',
        '<hyperlinks><hyperlink ref="A1:XFD1048576" location="Set!A1"/></hyperlinks>',
    ],
)
def test_a_range_may_cover_whole_columns(tmp_path, added):
    path = saved_workbook(tmp_path, Set=[HEADER, ROW])
    assert read(with_sheet_xml(path, "</sheetData>", f"</sheetData>{added}")) == ONE


def test_a_merged_range_hides_all_but_its_first_cell(tmp_path):
    path = saved_workbook(tmp_path, Set=[HEADER, ROW, ["Hidden.", *ROW[1:]], ["Hidden."]])
    merged = '</sheetData><mergeCells><mergeCell ref="A2:A1048576"/></mergeCells>'
    assert read(with_sheet_xml(path, "</sheetData>", merged)) == ONE * 2


def test_a_cell_in_the_last_column_does_not_widen_the_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (HEADER, ROW):
        book.active.append(row)
    book.active["XFD1"], book.active["XFD2"] = "remark", "Easy"
    book.save(tmp_path / "set.xlsx")
    (question,) = questions(tmp_path / "set.xlsx")
    assert len(question.record) < 10
    assert (question.record[-1][0], question.record[-1][1].value) == ("remark", "Easy")


def test_a_sheet_counts_the_empty_cells_between_its_filled_ones(tmp_path):
    with pytest.raises(InputError, match=f"set.xlsx: {PAST_THE_LIMIT}"):
        read(saved_workbook(tmp_path, Set=[HEADER + list(range(1000)), *[["x"]] * 1000]))


@pytest.mark.parametrize(
    ("start", "repeated", "times", "end"),
    [
        (",".join(HEADER), "\n", 100_000, "Text.,Which?,x,y,B"),
        (FERRY, "\r", 500_000, f"1. {ASKED}"),
        (f"{FERRY}\n", "A. x\nB. y\n", 15_000, f"\n1. {ASKED}"),
    ],
    ids=["blank lines", "carriage returns", "letters of no question"],
)
def test_a_long_run_of_lines(tmp_path, start, repeated, times, end):
    path = saved(tmp_path / "set.txt", start + repeated * times + end)
    assert [(each.text, each.answer) for each in questions(path)] == [("Which?", 1)]


def test_a_heading_is_spelt_once_however_many_columns_there_are(tmp_path, monkeypatch):
    spelt, spellings = [], shape.spellings
    monkeypatch.setattr(shape, "spellings", lambda name: spelt.append(name) or spellings(name))
    assert read(saved_table(tmp_path, [HEADER + [f"c{at}" for at in range(5000)], ROW + [1] * 5000])) == ONE
    assert spelt.count("c7") == 1


def test_many_descriptions_in_a_row():
    (question,) = questions(LINES[:1])
    (passage,) = grouped([*[Text("a" * 19, "quiz.xml:2")] * 200_000, question])
    assert (len(passage.text), passage.source) == (20 * 200_000 - 1, "quiz.xml:2")


def test_a_lines_other_fields_are_not_copied_for_each_question():
    asked = [{"question": "Which?", "options": ["x", "y"], "field 0": "own"}] * 2000
    line = {"passage": FERRY, "questions": asked} | {f"field {at}": at for at in range(2000)}
    tracemalloc.start()
    found = questions([line])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 16 * MB
    assert list(found[-1].unused)[-2:] == [("field 1999", 1999), ("field 0", "own")]


def test_many_asides_make_few_copies_of_their_passage(tmp_path):
    text = FERRY + "".join(f"\n\n{at}. In the passage: {ASKED}\nTom has {at} dogs." for at in range(1, 300))
    passages = list(AutoReader().read_passages(saved(tmp_path / "set.txt", text)))
    assert (len(passages), sum(len(each.questions) for each in passages)) == (12, 299)
    assert passages[-1].text.count("dogs.") == 298


def linking_package(folder, passage, own_words):
    choices = "".join(f'<simpleChoice identifier="{each}">{each}</simpleChoice>' for each in "xy")
    item = (
        '<assessmentItem><itemBody><object type="text/html" data="the%20text.html"/>{}'
        f"<choiceInteraction><prompt>Which?</prompt>{choices}</choiceInteraction></itemBody></assessmentItem>"
    )
    items = {f"{at}.xml": item.format(words) for at, words in enumerate(own_words)}
    return zipped(folder / "set.zip", items | {"the text.html": passage})


def test_a_linked_passage_is_read_once(tmp_path, monkeypatch):
    parsed, html_text = [], package.html_text
    monkeypatch.setattr(package, "html_text", lambda html: parsed.append(html) or html_text(html))
    (passage,) = AutoReader().read_passages(linking_package(tmp_path, FERRY, ["Read it."] * 50))
    assert (passage.text, len(passage.questions), parsed) == (f"{FERRY}\nRead it.", 50, [FERRY])


def test_copies_of_a_linked_passage_count_towards_the_limit(tmp_path):
    with pytest.raises(InputError, match=rf"set\.zip/\d+\.xml:1: {PAST_THE_LIMIT}"):
        read(linking_package(tmp_path, "a" * 150_000, range(400)))
