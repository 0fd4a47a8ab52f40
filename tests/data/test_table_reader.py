import csv
import io
import re
from datetime import datetime, time

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from allennlp.common.checks import ConfigurationError
from hypothesis import given
from hypothesis import strategies as st

from dcmn_plugin.data import InputError, Question
from dcmn_plugin.data.readers import MultipleChoiceTableReader
from tests.helpers import FIXTURES

CLEAN = FIXTURES / "table/questions.csv"
TEXT = CLEAN.read_text(encoding="utf-8")
HEADER, *BODY = ROWS = list(csv.reader(io.StringIO(TEXT)))
SHORT_HEADER = ["passage", "question", "option_a", "option_b", "option_c", "answer"]


def read(path, **settings):
    return list(MultipleChoiceTableReader(**settings).read_passages(path))


def questions(path, **settings):
    return [question for passage in read(path, **settings) for question in passage.questions]


def write(folder, rows, encoding="utf-8", **dialect):
    with open(folder / "table.csv", "w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return folder / "table.csv"


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def save(book, folder):
    book.save(folder / "table.xlsx")
    return folder / "table.xlsx"


def with_answers(*answers):
    return [HEADER, *([*row[:6], answer, row[7]] for row, answer in zip(BODY, answers, strict=True))]


def test_text_stays_text_and_rows_with_one_passage_join():
    locker, cafe, ferry = read(CLEAN)
    assert locker.questions == (
        Question("Which locker is named?", ("007", "7", "70", "N/A"), 0, "detail"),
        Question("How many others are free?", ("All", "None"), 1, "detail"),
    )
    assert cafe.text == 'Zoë ran the café alone. "Back at two," her sign said.'
    assert (ferry.questions[0].options, ferry.source) == (("1.05", "1.50", "15", "TRUE"), f"{CLEAN}:5")


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_any_usual_separator_and_encoding(tmp_path, separator, encoding):
    assert read(write(tmp_path, ROWS, encoding, delimiter=separator)) == read(CLEAN)


@pytest.mark.parametrize(
    ("text", "encoding", "rows_above"),
    [
        ("Is 3≤1?", "utf-8", 0),
        ("Is 3≤1?", "utf-8", 300),
        ("Is it 20°C in the café?", "cp1252", 300),
        ("北京是中国的首都。那里有多少人?", "gbk", 0),
        ("北京是中国的首都。那里有多少人?", "gbk", 400),
        ("Сколько людей живёт в этом большом городе?", "cp1251", 400),
        ("Сколько людей живёт в этом большом городе?", "cp1251", 0),
    ],
)
def test_one_question_tells_the_encoding(tmp_path, text, encoding, rows_above):
    plain = ["It rains all day. " * 60, "Which?", "x", "y", "z", "B"]
    rows = [SHORT_HEADER, *[plain] * rows_above, ["Text.", text, *plain[2:]]]
    assert questions(write(tmp_path, rows, encoding))[-1].text == text


UNTIDY = {
    "title": [["Unit 4; reading, part one"], [], *ROWS],
    "empty rows": [[], HEADER, [""] * 8, *BODY[:1], [" "], *BODY[1:], [], [""] * 8],
    "names": [[f" {name.replace('_', ' ').title()} " for name in HEADER], *BODY],
    "numbered options": [["passage", "question", *(f"Option {n}" for n in "1234"), "answer", "type"], *BODY],
    "column order": [row[::-1] for row in ROWS],
    "other columns": [["", *row, "notes" if row is HEADER else "x", ""] for row in ROWS],
    "repeated header": [HEADER, *BODY[:2], HEADER, *BODY[2:]],
    "lower case": with_answers("a", "b)", "(c)", "Option B"),
    "text answers": with_answers("007", "None", "at two", "1.50"),
    "mixed answers": with_answers("007", "B", "At two", "b"),
    "from 0": with_answers("0", "1", "2", "1"),
    "from 1": with_answers("1", "2", "3.0", "2"),
}


@pytest.mark.parametrize("rows", UNTIDY.values(), ids=UNTIDY)
def test_an_untidy_table_gives_the_clean_result(tmp_path, rows):
    assert read(write(tmp_path, rows, delimiter=";")) == read(CLEAN)
    assert read(save(workbook(Sheet=rows), tmp_path)) == read(CLEAN)


def test_parquet_with_numbers_and_nulls_or_a_list_of_options(tmp_path):
    path = tmp_path / "table.parquet"
    columns = {name: [row[index] or None for row in BODY] for index, name in enumerate(HEADER)}
    columns["answer"] = [0.0, 1.0, 2.0, 1.0]
    pyarrow.parquet.write_table(pyarrow.table(columns), path)
    assert read(path) == read(CLEAN)
    columns = {name: cells for name, cells in columns.items() if "option" not in name}
    pyarrow.parquet.write_table(pyarrow.table(columns | {"options": [row[2:6] for row in BODY]}), path)
    assert read(path) == read(CLEAN)


@pytest.mark.parametrize("options", [{"options": ["one", "other"]}, {"option_a": "one", "option_b": "other"}])
def test_mapped_columns_and_a_passage_for_each_id(tmp_path, options):
    rows = [["id", "tale", "question", "one", "other", "right"]]
    rows += [["007", "Text.", "Why?", "So.", "Thus.", "0"], ["8", "Text.", "How?", "So.", "Thus.", "1"]]
    passages = read(write(tmp_path, rows), columns={"passage": "tale", "answer": "right", **options})
    assert [(passage.id, passage.questions[0].answer) for passage in passages] == [("007", 0), ("8", 1)]
    with pytest.raises(
        InputError, match=r"csv:1: expected the columns option_a.* among: id, tale.*reader's columns"
    ):
        read(tmp_path / "table.csv")


def test_answers_and_questions_can_be_absent(tmp_path):
    path = write(tmp_path, [["passage", "option_a", "option_b"], ["Text.", "So.", "Thus."]])
    assert questions(path, columns={"question": None}) == [Question("", ("So.", "Thus."))]


@pytest.mark.parametrize(
    ("options", "answer", "meanings", "keys"),
    [
        (["x", "y", "z"], "1", "count from 0 or count from 1", {"from_0": 1, "from_1": 0}),
        (["3", "4", "5"], "3", "count from 1 or be the options' text", {"from_1": 2, "text": 0}),
        (["an", "a", "the"], "a", "be letters or be the options' text", {"letter": 0, "text": 1}),
    ],
)
def test_ambiguous_answers_name_the_setting_that_settles_them(tmp_path, options, answer, meanings, keys):
    path = write(tmp_path, [SHORT_HEADER, ["Text.", "Which?", *options, answer]])
    with pytest.raises(
        InputError, match=f"csv:2: the answers could {meanings}; set the reader's answer_format"
    ):
        read(path)
    assert {name: questions(path, answer_format=name)[0].answer for name in keys} == keys


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            with_answers("A", "C", "C", "B"),
            ":3: answer 'C' is not the letter, number or text of one of its 2",
        ),
        (with_answers("0", "1", "3", "1"), ":4: answer '3' must count from 1, but those above count from 0"),
        ([HEADER, BODY[0], ["", *BODY[1][1:]]], ":3: the passage is empty; if it is the one above, set"),
        (
            [SHORT_HEADER, ["Two\nlines.", "Q", "x", "y", "", ""], ["T", "Q", "x", "", "z", "A"]],
            ":3: option 2 is empty, but a later one is not (row 3)",
        ),
        ([SHORT_HEADER, ["T", "Q", "x", "y", "B"]], ":2: the row has 5 cells and the header has 6"),
        ([SHORT_HEADER, ["Yes", " but", "Q", "x", "y", "z", "B"]], ":2: the row has text past the header's"),
        ([[*SHORT_HEADER, "Option A"], ["T", "Q", "x", "y", "z", "B", "w"]], ":1: the header has several"),
        ([["passage", "question", "option_a", "option_c"]], ":1: expected the columns option_a, option_b"),
        ([HEADER], ":1: the file is empty, or holds no passage"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, rows, message):
    with pytest.raises(InputError, match=re.escape(f"table.csv{message}")):
        read(write(tmp_path, rows))


def test_an_unclosed_quotation_mark_swallows_no_rows(tmp_path):
    (tmp_path / "open.csv").write_text(TEXT.replace("The ferry", '"The ferry'), encoding="utf-8")
    with pytest.raises(InputError, match=r'open\.csv:5: a cell that starts with "'):
        read(tmp_path / "open.csv")


@pytest.mark.parametrize("name", ["cut.xlsx", "cut.parquet", "old.xls"])
def test_a_damaged_or_unread_file_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"PK\x03\x04")
    with pytest.raises(InputError, match=re.escape(f"{name}: ")):
        read(tmp_path / name)


def test_a_passage_may_be_written_once_for_its_rows(tmp_path):
    rows = [HEADER, BODY[0], ["", *BODY[1][1:]], *BODY[2:]]
    assert read(write(tmp_path, rows), repeat_passage=True) == read(CLEAN)
    book = workbook(Sheet=rows)
    book["Sheet"].merge_cells("A2:A3")
    assert read(save(book, tmp_path)) == read(CLEAN)


def test_every_sheet_with_the_columns_is_read_unless_one_is_named(tmp_path, caplog):
    path = save(workbook(Cover=[["Spring term"]], One=[HEADER, *BODY[:2]], Two=[HEADER, *BODY[2:]]), tmp_path)
    (tmp_path / "~$table.xlsx").write_bytes(b"lock")
    assert read(tmp_path) == read(CLEAN)
    assert read(path)[-1].source == f"{path}:3 (sheet Two)"
    assert "(sheet Cover): skipped" in caplog.text
    assert read(path, sheet="Two") == read(CLEAN)[1:]
    with pytest.raises(InputError, match="no sheet 'Three'; the sheets are Cover, One, Two"):
        read(path, sheet="Three")


def option_in_a_cell(folder, value, number_format):
    book = workbook(Sheet=[SHORT_HEADER, ["Text.", "Which?", "x", "y", value, "A"]])
    book["Sheet"]["E2"].number_format = number_format
    return questions(save(book, folder))[0].options[2]


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (7, "000", "007"),
        (1.5, "0.00", "1.50"),
        (0.1 + 0.2, "General", "0.3"),
        (1945.0, "General", "1945"),
        (0, "General", "0"),
        (False, "General", "FALSE"),
        (0.125, "0%", "13%"),
        (-1234.5, '"$"#,##0.00', "-$1,234.50"),
        (-5, r"[$£-809]#,##0_);[Red]\([$£-809]#,##0\)", "(£5)"),
        (1.75, "# ?/?", "1 3/4"),
        (time(14, 5), "h:mm AM/PM", "2:05 PM"),
        (datetime(2024, 3, 4), "d-mmm", "4-Mar"),
        (datetime(2024, 3, 4), "mm-dd-yy", "2024-03-04"),
    ],
)
def test_a_cell_reads_as_it_is_shown(tmp_path, value, number_format, shown):
    assert option_in_a_cell(tmp_path, value, number_format) == shown


@pytest.mark.parametrize(
    ("value", "number_format", "cause"),
    [("=1+1", "General", "is a formula"), (1500, "0.00E+00", "shows 1500")],
)
def test_a_cell_whose_text_is_unknown_is_refused(tmp_path, value, number_format, cause):
    with pytest.raises(InputError, match=f"xlsx:2: cell E2 {cause}"):
        option_in_a_cell(tmp_path, value, number_format)


@pytest.mark.parametrize(
    "settings", [{"columns": {"story": "a"}}, {"columns": {"passage": 0}}, {"answer_format": "1"}]
)
def test_a_wrong_setting_is_refused(settings):
    with pytest.raises(ConfigurationError, match=next(iter(settings))):
        MultipleChoiceTableReader(**settings)


cells = st.text("ab ,;\t\"'\né北", min_size=1, max_size=12).map(str.strip).filter(bool)


@given(texts=st.lists(cells, min_size=5, max_size=5), separator=st.sampled_from(",;\t"))
def test_any_text_comes_back_whole(tmp_path_factory, texts, separator):
    (passage,) = read(
        write(tmp_path_factory.getbasetemp(), [SHORT_HEADER, [*texts, ""]], delimiter=separator)
    )
    assert [passage.text, passage.questions[0].text, *passage.questions[0].options] == texts
