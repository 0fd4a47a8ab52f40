"""Records of any shape, as JSON, as tables and as Python objects."""

import json

import numpy
import pyarrow
import pyarrow.parquet
import pytest

from dcmn_plugin.data import InputError
from dcmn_plugin.data.readers import AutoReader, parse_passage
from tests.data.reading import (
    CLEAN,
    FERRY,
    GARDEN,
    LINES,
    SHAPES,
    WITHOUT_PASSAGES,
    keys,
    questions,
    read,
    saved,
    saved_lines,
    saved_table,
    saved_workbook,
)

SAME_AS_CLEAN = ["shape_race_hub.jsonl", "shape_quail.jsonl", "shape_belebele.jsonl", "shape_quality.jsonl"]
SAME_AS_CLEAN += ["shape_reclor.json", "letters_as_headers.csv", "key_named_otherwise.csv"]
SAME_AS_CLEAN += ["passages_on_own_sheet.xlsx", "styled_last_row.xlsx"]


def records_of(name):
    return [json.loads(line) for line in (SHAPES / name).read_text().splitlines()]


def rows_under(header, key="ABCD".__getitem__, passage=lambda text: text):
    return [
        header,
        *([passage(text), asked, *options, key(answer)] for text, asked, options, answer in CLEAN),
    ]


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_each_shape_gives_the_clean_questions(name):
    assert read(SHAPES / name) == CLEAN


@pytest.mark.parametrize("name", ["shape_arc.jsonl", "shape_arc_hub.jsonl", "shape_mmlu.csv"])
def test_some_shapes_have_no_passage(name):
    found = read(SHAPES / name)
    assert found[1] == ("", "What do bees make?", ("Milk", "Silk", "Honey", "Paper"), 2)
    assert [(text, key) for text, *_, key in found] == [("", 1), ("", 2), ("", 0), ("", 3)]


@pytest.mark.parametrize("name", ["race_hub", "quail", "belebele", "arc_hub"])
def test_a_record_means_the_same_in_every_format(tmp_path, name):
    records, expected = records_of(f"shape_{name}.jsonl")[:2], read(SHAPES / f"shape_{name}.jsonl")[:2]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "set.parquet")
    assert read(tmp_path / "set.parquet") == read(records) == expected
    assert read(saved(tmp_path / "list.json", json.dumps(records))) == expected
    assert (
        read(saved(tmp_path / "indented.json", "\n".join(json.dumps(r, indent=1) for r in records)))
        == expected
    )


def numbered(prefix, options, first):
    return {f"{prefix}{number}": option for number, option in enumerate(options, first)}


OPTIONS = ["1", "2", "3"]
PUBLISHED = {
    "MMLU": {"question": "Q", "subject": "sums", "choices": OPTIONS, "answer": 1},
    "CosmosQA": {"context": "T", "question": "Q", **numbered("answer", OPTIONS, 0), "label": 1},
    "Social IQa": {
        "context": "T",
        "question": "Q",
        "answerA": "1",
        "answerB": "2",
        "answerC": "3",
        "label": "2",
    },
    "HellaSwag": {"ctx": "T", "endings": OPTIONS, "label": "1"},
    "SWAG": {"sent1": "T", "sent2": "Q", **numbered("ending", OPTIONS, 0), "label": 1},
    "WinoGrande": {"sentence": "Q", **numbered("option", OPTIONS, 1), "answer": "2"},
    "OpenBookQA": {
        "question_stem": "Q",
        "choices": {"text": OPTIONS, "label": list("ABC")},
        "answerKey": "B",
    },
    "DREAM": {"dialogue": ["T", "U"], "question": "Q", "choice": OPTIONS, "answer": "2"},
    "SciQ": {"question": "Q", "distractor1": "3", "distractor2": "1", "correct_answer": "2"},
    "lettered": {"question": "Q", "options": dict(zip("ABC", OPTIONS, strict=True)), "answer": "B"},
    "marked": {"question": "Q", "options": [{"text": text, "correct": text == "2"} for text in OPTIONS]},
}


@pytest.mark.parametrize("record", PUBLISHED.values(), ids=PUBLISHED)
def test_a_fields_name_says_how_it_counts_even_among_digits(record):
    (question,) = questions([record])
    assert (question.options, question.answer) == (tuple(OPTIONS), 1)


@pytest.mark.parametrize(
    "header",
    [
        ["Story", "Stem", "Choice 1", "Choice 2", "Choice 3", "Choice 4", "Correct"],
        ["Story content", "Ques", "op1", "op2", "op3", "op4", "CorrectOpt"],
        ["Reading passage", "Questions", "(a)", "(b)", "(c)", "(d)", "Answer key"],
        ["CONTEXT", "Question text", "Answer A", "Answer B", "Answer C", "Answer D", "Right answer (A-D)"],
    ],
)
def test_the_usual_headings(tmp_path, header):
    rows = rows_under(header)
    numbered_rows = [[f"{number or 'Question #'}", *row, "N"] for number, row in enumerate(rows)]
    numbered_rows[1:] = [[*row[:-1], ""] for row in numbered_rows[1:]]
    assert read(saved_table(tmp_path, numbered_rows)) == CLEAN


@pytest.mark.parametrize(
    "record",
    [
        {"q": "Who?", "o": ["Tom", "Ann"], "a": "B"},
        {"title": "Who?", "variants": [{"value": "Tom", "score": 0}, {"value": "Ann", "score": 2}]},
    ],
)
def test_a_quiz_apps_own_names(record):
    assert read([record]) == [("", "Who?", ("Tom", "Ann"), 1)]


def test_a_row_with_no_options_and_no_key_is_counted(tmp_path, caplog):
    rows = [["question", "A", "B", "answer"], ["Explain why.", "", "", ""], ["Who?", "Tom", "Ann", "B"]]
    assert read(saved_table(tmp_path, rows)) == [("", "Who?", ("Tom", "Ann"), 1)]
    assert "1 without options" in caplog.text


def test_tags_and_stars_that_are_read_as_text_are_named(caplog):
    read([{"passage": f"<p>{FERRY}</p>", "question": "Who?", "options": ["Tom", "*Ann"]}])
    assert "the passage has HTML tags" in caplog.text
    assert "a sign on one option may mark the key" in caplog.text


def test_a_kahoot_workbook(tmp_path):
    header = ["", "Question - max 120 characters", *(f"Answer {n} - max 75 characters" for n in "1234")]
    header += ["Time limit (sec) \u2013 5, 10, 20", "Correct answer(s) - choose at least one"]
    rows = [[n, asked, *options, 20, key + 1] for n, (_, asked, options, key) in enumerate(CLEAN[:2], 1)]
    path = saved_workbook(tmp_path, Sheet=[["", "Quiz template"], [], header, *rows, [3], [4, *[""] * 5, 20]])
    assert read(path) == WITHOUT_PASSAGES[:2]


def test_columns_override_the_names_in_every_format(tmp_path):
    records = [
        {"tale": t, "context": "No.", "ask": q, "picks": list(o), "right": k + 1} for t, q, o, k in CLEAN
    ]
    columns = {"passage": "tale", "question": "ask", "options": "picks", "answer": "right"}
    assert read(saved_lines(tmp_path, records), columns=columns) == read(records, columns=columns) == CLEAN
    assert read(SHAPES / "letters_as_headers.csv", columns={"passage": None}) == WITHOUT_PASSAGES
    with pytest.raises(InputError, match='<rows>:1: "tale" is missing'):
        read(LINES, columns={"passage": "tale"})


def test_the_released_names_win_and_other_fields_change_nothing(tmp_path, caplog):
    extra = {
        "_id": "x",
        "text": "Other.",
        "context": None,
        "choices": ["p", "q"],
        "label": 3,
        "A": "p",
        "B": "q",
    }
    assert read([line | extra for line in LINES]) == CLEAN
    assert keys([line | {"answer": None, "label": "unit four"} for line in LINES]) == [None] * 4
    assert '"label" names none of the options' in caplog.text
    with pytest.raises(InputError, match="<rows>:1: answer 'n/a' is not"):
        read([PUBLISHED["CosmosQA"] | {"label": "n/a"}, PUBLISHED["CosmosQA"]])


def test_the_hubs_race_keeps_its_subsets_and_ids():
    first = next(AutoReader().read_passages(SHAPES / "shape_race_hub.jsonl"))
    assert (first.id, first.subset) == ("high1.txt", "high")


def test_a_missing_passage_is_a_mistake_among_passages_unless_the_line_says_so(tmp_path):
    passages = [
        *AutoReader().read_passages(LINES[:1]),
        *AutoReader().read_passages(SHAPES / "shape_mmlu.csv"),
    ]
    lines = [passage.to_json() for passage in passages]
    assert list(map(parse_passage, lines)) == list(AutoReader().read_passages(lines)) == passages
    with pytest.raises(InputError, match='<rows>:2: "passage" is missing'):
        read([LINES[0], PUBLISHED["MMLU"]])
    with pytest.raises(InputError, match='<rows>:1: "passage" is missing'):
        read([PUBLISHED["MMLU"], LINES[0]])
    with pytest.raises(InputError, match="<rows>:1: the passage is empty"):
        read([LINES[0] | {"passage": float("nan")}])


@pytest.mark.parametrize("first", [lambda text: text, lambda text: "7"], ids=["passages", "numbers"])
def test_other_tables_with_no_header_are_not_taken_for_mmlu(tmp_path, first):
    rows = [[first(text), asked, *options[:3], "A"] for text, asked, options, _ in CLEAN]
    with pytest.raises(InputError, match="csv:1: no column named question"):
        read(saved_table(tmp_path, rows))


def coded(heading):
    header = [heading, "Question", *"ABCD", "Key"]
    return rows_under(header, passage={FERRY: "P1", GARDEN: "p2 "}.get)


@pytest.mark.parametrize(
    ("heading", "header"),
    [
        ("Passage", ["ID", "Text"]),
        ("Passage", ["Passage", "Text"]),
        ("Text no.", ["Code", "Story", "Author"]),
    ],
)
def test_passages_are_joined_from_their_own_sheet(tmp_path, heading, header):
    path = saved_workbook(tmp_path, Texts=[header, ["P1", FERRY], ["P2", GARDEN]], Items=coded(heading))
    assert read(path) == read(path, sheet="Items") == CLEAN


@pytest.mark.parametrize(
    ("heading", "texts", "message"),
    [
        ("Passage ID", [["P1", FERRY]], r":4 \(sheet Items\): no passage has the id 'p2"),
        (
            "Passage",
            [["P1", FERRY]],
            r":4 \(sheet Items\): the passage is only 'p2', which looks like a code",
        ),
        (
            "Passage",
            [["P1", FERRY], ["P1", GARDEN]],
            r":3 \(sheet Texts\): another passage also has the id 'P1'",
        ),
        ("Unit", [["P1", FERRY]], r":1 \(sheet Texts\): no column named question"),
    ],
)
def test_a_passage_that_cannot_be_joined_is_named(tmp_path, heading, texts, message):
    with pytest.raises(InputError, match=message):
        read(saved_workbook(tmp_path, Items=coded(heading), Texts=[["Passage ID", "Passage"], *texts]))


@pytest.mark.parametrize("code", ["P1", "12", "Passage 2", "RC-03", "Text B"])
def test_a_code_is_never_a_passage(tmp_path, code):
    with pytest.raises(InputError, match=r"csv:2: the passage is only .* a code"):
        read(
            saved_table(tmp_path, rows_under(["passage", "question", *"ABCD", "key"], passage=lambda _: code))
        )


def test_a_rare_passage_that_looks_like_a_code_is_read_with_a_warning(tmp_path, caplog):
    header, *rows = rows_under(["passage", "question", *"ABCD", "key"])
    rows = [["Passage 1", *rows[0][1:]], *rows * 10]
    expected = [("Passage 1", *CLEAN[0][1:]), *CLEAN * 10]
    assert read(saved_table(tmp_path, [header, *rows])) == expected
    assert read([dict(zip(header, row, strict=True)) for row in rows]) == expected
    assert "set.csv:2: the passage looks like a code" in caplog.text


def test_a_column_that_numbers_the_questions_is_not_their_wording(tmp_path):
    path = saved_table(tmp_path, [["Question", "Text", "A", "B"], ["1", "Which?", "x", "y"]])
    with pytest.raises(InputError, match=r"csv:2: the question is only '1'; .* {question: 'Text'}"):
        read(path)
    assert read(path, columns={"question": "Text"}) == [("", "Which?", ("x", "y"), None)]


def test_windows_line_breaks_in_a_workbook():
    assert read(SHAPES / "windows_line_breaks.xlsx")[0][0] == FERRY.replace(". ", ".\n")


class Frame:
    """The part of a pandas DataFrame that is used."""

    columns = iloc = ()

    def __init__(self, records):
        self.to_dict = {"records": records}.__getitem__


def test_python_rows_with_numpy_values():
    rows = [
        line | {"options": numpy.array(line["options"]), "answer": numpy.int64(line["answer"])}
        for line in LINES
    ]
    assert (
        read(rows) == read(iter(rows)) == read(Frame(rows)) == read(AutoReader().read_passages(rows)) == CLEAN
    )
    assert questions(rows)[3].source == "<rows>:4"


def test_a_frame_of_a_spreadsheet_is_read_as_the_spreadsheet_is():
    row = {"Question": "Which year?", "A": 1945, "B": numpy.float64(1950), "C": numpy.nan}
    assert read(Frame([row | {"Answer": 2.0}, row | {"Answer": numpy.nan}])) == [
        ("", "Which year?", ("1945", "1950"), key) for key in (1, None)
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([], "there are no rows"),
        (7, "expected a path or rows"),
        ({"dev": pyarrow.table({})}, "choose one split"),
    ],
)
def test_other_python_objects_are_explained(data, cause):
    with pytest.raises(InputError, match=f"<rows>: {cause}"):
        read(data)


def test_a_body_beside_a_question_is_its_passage(tmp_path):
    record = {
        "body": ["It is red.", "It is late."],
        "question": "Which?",
        "options": ["red", "blue"],
        "answer": "red",
    }
    (path := tmp_path / "bank.json").write_text(json.dumps([record]))
    assert [each[:2] for each in read(path)] == [("It is red.\nIt is late.", "Which?")]
