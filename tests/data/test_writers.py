import csv
import io
import zipfile
from dataclasses import replace

import docx
import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from lxml import etree

from dcmn_plugin.data import InputError, Passage, Question
from dcmn_plugin.data.places import place_of
from dcmn_plugin.data.readers import AutoReader
from dcmn_plugin.data.writers.formats import FORMATS, converted

AWKWARD = [
    *(
        "=1+1",
        "'=A1",
        "@home",
        "-5",
        "007",
        "1/2",
        "#REF!",
        "_x000D_",
        '"a", b;',
        "caf\u00e9 \u732b \U0001f408",
    ),
    *("<b>bold</b>", "&amp;", "]]>", "**x**", "{=a~b}", "A. Jones", "B) milk", "1. One", "* star", "(a)"),
    *("Answer: B", "Answer key", "Passage 2", "Question 3", "True", "____", "Read the text.", "A", "0"),
]
words = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=3)
texts = st.builds(str.join, st.sampled_from([" ", "\n"]), words)


@st.composite
def questions(draw):
    options = tuple(draw(st.lists(texts, min_size=2, max_size=5)))
    key = draw(st.none() | st.integers(0, len(options) - 1))
    number = draw(st.sampled_from(["1", "6", "12", "3a", "2.1"]))
    return Question(
        draw(texts | st.just("")), options, key, labels=tuple("abcde"[: len(options)]), number=number
    )


passages = st.builds(
    Passage,
    st.just("") | texts.map("The ferry leaves at six.\n{}".format),
    st.lists(questions(), min_size=1, max_size=3).map(tuple),
)
FERRY = Passage(
    "The ferry leaves at six.", (Question("When?", ("Five", "Six"), 1, number="6", source="a.txt:3"),)
)


def asked(passages):
    return [(each.text, q.text, q.options, q.answer, q.number) for each in passages for q in each.questions]


def read(content, path):
    path.write_bytes(content)
    return asked(AutoReader().read_passages(path))


def with_question(**changes):
    return replace(FERRY, questions=(replace(FERRY.questions[0], **changes),))


@pytest.mark.parametrize("ending", FORMATS)
@settings(max_examples=20)
@given(test=st.lists(passages, min_size=1, max_size=3))
@example(test=[with_question(options=("A. Jones", "B. Patel"), labels=("a", "b"))])
@example(
    test=[FERRY, replace(FERRY, text=""), replace(FERRY, text="It is.\n1. Why?\nA. tea\nB. milk\nAnswer: B")]
)
def test_what_is_written_reads_back_the_same(tmp_path_factory, ending, test):
    content, notes = converted(test, ending, "a/b <test>")
    assert read(content, tmp_path_factory.getbasetemp() / f"written{ending}") == asked(test)
    assert all("no usable key" in note.text for note in notes)


@pytest.mark.parametrize("ending", FORMATS)
def test_paragraphs_stay_and_a_passage_with_no_question_is_named(tmp_path, ending):
    ferry = replace(FERRY, text="The ferry leaves.\n\nIt is late.")
    content, notes = converted([Passage("Bees hum.", (), source="a.txt:1"), ferry], ending, "t")
    assert notes[-1].text == "Left out 1 passage with no question: a.txt:1"
    ((text, *_),) = read(content, tmp_path / f"written{ending}")
    assert text == (ferry.text.replace("\n\n", "\n") if ending == ".zip" else ferry.text)


def test_no_cell_is_a_formula():
    test = [with_question(text="=1+1", options=("@x", "-5"), unused=(("=note", "+A1"),))]
    sheet = openpyxl.load_workbook(io.BytesIO(converted(test, ".xlsx", "t")[0])).active
    assert {cell.data_type for row in sheet for cell in row} == {"s"}
    header, row = csv.reader(io.StringIO(converted(test, ".csv", "t")[0].decode("utf-8-sig")))
    assert (header[-2], row[2:7]) == ("'=note", ["'=1+1", "'@x", "-5", "B", "'+A1"])


def test_passages_and_order_survive_moodles_sorting(tmp_path):
    test = [
        Passage(f"Text {at}.", tuple(replace(FERRY.questions[0], number=str(n)) for n in range(12, 0, -1)))
        for at in range(11)
    ]
    quiz, category, order = etree.fromstring(converted(test, ".xml", "t")[0]), 0, {}
    for element in quiz:
        category += element.get("type") == "category"
        order[element] = category, element.get("type"), element.findtext("name/text", "")
    quiz[:] = sorted(order, key=order.get)
    assert read(etree.tostring(quiz), tmp_path / "export.xml") == asked(test)


def test_canvas_finds_the_quiz_and_each_questions_passage():
    package = zipfile.ZipFile(io.BytesIO(converted([FERRY], ".zip", "t")[0]))
    manifest = etree.fromstring(package.read("imsmanifest.xml"))
    path = manifest.find(".//{*}resource[@type='imsqti_xmlv1p2']/{*}file").get("href")
    stimulus, item = etree.fromstring(package.read(path)).iter("{*}item")
    assert f"parent_stimulus_item_ident</fieldlabel><fieldentry>{stimulus.get('ident')}<" in str(
        etree.tostring(item)
    )


def test_a_paper_that_was_typed_into_is_read_as_any_other(tmp_path):
    document = docx.Document(io.BytesIO(converted([FERRY], ".docx", "t")[0]))
    assert [each.text for each in document.paragraphs[-2:]] == ["Answer key", "6.\tB"]
    for line in ("7. Who?", "A. Ann", "B. Bob"):
        document.paragraphs[-2].insert_paragraph_before(line)
    document.save(file := io.BytesIO())
    assert [each[:4] for each in read(file.getvalue(), tmp_path / "edited.docx")] == [
        (FERRY.text, "When?", ("Five", "Six"), 1),
        (FERRY.text, "Who?", ("Ann", "Bob"), None),
    ]


@pytest.mark.parametrize(
    ("ending", "changes", "note"),
    [
        (".docx", {"type": "detail"}, "The type is left out at Question 6 (a.txt:3)"),
        (".zip", {"unused": (("Explanation", "It says so."),)}, "keeps other fields: Explanation"),
        (".zip", {"text": "When,  then?"}, "Only spaces or line breaks differ at Question 6"),
        (".jsonl", {"answer": None, "key_fault": "it is Z"}, "1 question with no usable key: Question 6"),
        (".xml", {"options": ("", "Six", "Ten")}, "Moodle drops empty options"),
        (".xlsx", {"options": ("[empty]", "Six")}, "The list of options reads back otherwise"),
    ],
)
def test_what_a_format_does_not_hold_is_named(ending, changes, note):
    assert note in "\n".join(each.text for each in converted([with_question(**changes)], ending, "t")[1])


@pytest.mark.parametrize("ending", [".docx", ".xml", ".zip"])
def test_a_character_that_xml_lacks_is_refused(ending):
    with pytest.raises(InputError, match=r"Question 6 \(a.txt:3\): .* U\+0007"):
        converted([with_question(text="Ring \a?")], ending, "t")


@pytest.mark.parametrize(
    ("source", "number", "place"),
    [
        ("paper.docx:37", "6", "Question 6 (paper.docx:37)"),
        ("set.csv.gz:4", None, "row 4 (set.csv.gz)"),
        ("set.xlsx:4 (sheet Two)", "3a", "Question 3a, row 4 (set.xlsx, sheet Two)"),
        ("set.jsonl:2", None, "set.jsonl:2"),
    ],
)
def test_a_place_is_named_as_the_user_sees_it(source, number, place):
    assert place_of(FERRY, replace(FERRY.questions[0], source=source, number=number)) == place
