import re

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st

from dcmn_plugin.data import InputError
from tests.data.reading import (
    CLEAN,
    FERRY,
    GARDEN,
    WITHOUT_PASSAGES,
    read,
    saved,
)
from tests.helpers import FIXTURES

PAPER = (FIXTURES / "exam_text/paper.txt").read_text()
NO_KEYS = re.sub("Answer: .\n?", "", PAPER)
RIGHT = "At seven|Dogs|To keep snails away|Her neighbour"


def edited(pattern, replacement, text=PAPER):
    changed, count = re.subn(pattern, replacement, text, flags=re.MULTILINE)
    assert count
    return changed


def read_paper(folder, text, **settings):
    return read(saved(folder / "paper.txt", text), **settings)


TYPED = {
    "as it is": PAPER,
    "no blank lines": edited("\n\n", "\n"),
    "double spaced": edited("\n", "\n\n"),
    "indented": edited("^", "    "),
    "no headings": edited("^(Passage|Reading).*\n", ""),
    "heading in the line": edited(r"^(Passage \d)\n", r"\1: "),
    "instructions": edited(
        r"^([13])\. ", r"Questions \1-4 are about the text above.\nChoose the best answer.\n\1. "
    ),
    "instructions for headings": edited("^(Passage|Reading).*", "Read the text and answer the questions."),
    "question labels": edited(r"^(\d)\. ", r"Question \1\n"),
    "short labels": edited(r"^(\d)\.", r"Q\1:"),
    "no numbers": edited(r"^\d\. ", ""),
    "lower case in brackets": edited(r"^([A-D])\)", lambda match: f"({match[1].lower()})"),
    "bare letters": edited(r"^([A-D])\)", r"\1"),
    "no space": edited(r"^([A-D]\)|\d\.) ", r"\1"),
    "options in one line": edited(r"\n([B-D])\)", r" \1.", edited(r"^A\)", "A.")),
    "options in two lines": edited(r"\n([BD]\))", r"\t\1"),
    "options in two columns": edited(r"^(A\).*)\n(B.*)\n(C.*)\n(D.*)", r"\1\t\3\n\2    \4"),
    "options beside the question": edited(r"\n([A-D]\))", r" \1"),
    "wrapped": edited(" (away|the path|need a ticket|ferry leave)(?=[?\n])", r"\n\1"),
    "keys with text": edited("Answer: B", "Correct answer: b) at seven", edited("Answer: C", "ANS - Dogs")),
    "explanations": edited(
        "^(Answer: .)", r"\1\nExplanation: The second sentence says so,\nand so does the third."
    ),
    "unlabelled explanations": edited("^(Answer: [BA])", r"\1\nThe second sentence says so."),
    "star before": edited(rf"^(.\) (?:{RIGHT}))$", r"*\1", NO_KEYS),
    "star after": edited(f"({RIGHT})$", r"\1 *", NO_KEYS),
    "key list": NO_KEYS + "\nAnswer key\n1. B\n2. C (the last sentence)\n3) a\n4. Her neighbour\n",
    "key line": NO_KEYS + "\nAnswers: 1-B, 2-C, 3-A, 4-D",
    "key table": NO_KEYS + "\nAnswers\n1\t2\t3\t4\nB\tC\tA\tD",
    "key ranges": NO_KEYS + "\n1-2 BC  3-4 AD",
    "keys after each passage": edited("^Passage 2", "Key: 1 B 2 C\n\nPassage 2", NO_KEYS) + "Key: 3 A 4 D",
    "numbers start again": edited("^4", "2", edited("^3", "1", NO_KEYS))
    + "\nANSWERS\nPassage 1\n1. B\n2. C\nPassage 2\n1. A\n2. D",
}


@pytest.mark.parametrize("text", TYPED.values(), ids=TYPED)
def test_a_paper_as_people_type_it(tmp_path, text):
    assert read_paper(tmp_path, text) == CLEAN


def test_keys_may_be_absent_or_left_to_fill_in(tmp_path):
    unkeyed = [(*rest, None) for *rest, _ in CLEAN]
    assert (
        read_paper(tmp_path, NO_KEYS) == read_paper(tmp_path, edited("Answer: .", "Answer: ____")) == unkeyed
    )
    assert read_paper(tmp_path, edited("Answer: .", "Answer:")) == unkeyed


@pytest.mark.parametrize("between", ["\n", ""])
def test_aiken(tmp_path, between):
    aiken = edited(r"^(Reading|Passage|The ferry|Noor).*\n+|^\d\. ", "").replace("Answer", "ANSWER")
    assert read_paper(tmp_path, aiken.replace("\n\n", f"\n{between}")) == WITHOUT_PASSAGES


@pytest.mark.parametrize(
    "passage",
    [
        "1. Dig the bed.\n2. Plant the beans.\n3. Spread the ash.",
        "A: Did you plant beans?\nB: Yes.\nA: Where?\nB: By the wall.",
        "The Garden\nA. Noor planted beans.\nB. Snails ate them.",
        "Mark read the letter.\nDate: 4 May",
        "A bean grew.\nI ate it.\n\n1945 was dry.\n3.5 metres was its height.",
    ],
)
def test_a_passage_may_have_numbers_and_letters_of_its_own(tmp_path, passage):
    assert read_paper(tmp_path, PAPER.replace(GARDEN, passage)) == [
        *CLEAN[:2],
        *((passage, *rest) for _, *rest in CLEAN[2:]),
    ]


@pytest.mark.parametrize("steps", ["1. Buy\n2. Sail\n3. Land", "a. Buy\nb. Sail", "A: Who?\nB: ____"])
def test_a_question_may_have_them_too(tmp_path, steps):
    found = read_paper(tmp_path, edited("needs a ticket.$", f"needs a ticket?\n{steps}"))
    assert found == [
        CLEAN[0],
        (FERRY, " ".join(["Who needs a ticket?", *steps.split()]), *CLEAN[1][2:]),
        *CLEAN[2:],
    ]


def test_a_few_words_between_questions_do_not_replace_the_passage(tmp_path):
    found = read_paper(tmp_path, edited(r"^2\.", "Tom has a dog.\n\n2."))
    assert [passage for passage, *_ in found] == [FERRY, f"{FERRY}\n\nTom has a dog.", GARDEN, GARDEN]


def test_names_and_stars_in_options_stay(tmp_path):
    options = ("John B. Smith", "2 * 3 * 4", "Arthur D. Little")
    text = "1. Who?\n" + "".join(
        f"{letter}. {option}\n" for letter, option in zip("ABC", options, strict=True)
    )
    assert read_paper(tmp_path, text) == [("", "Who?", options, None)]


@pytest.mark.parametrize("number", range(4))
def test_a_question_with_no_options_is_counted_and_is_no_passage(tmp_path, caplog, number):
    text = edited(rf"^({number + 1}\..*\n)(.\).*\n)+Answer: .", r"\1Answer: It says so.")
    assert read_paper(tmp_path, text) == CLEAN[:number] + CLEAN[number + 1 :]
    assert "skipped 1 question: 1 with no lettered options" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (edited(r"^C\) Dogs\n", ""), r":16: expected option C, not 'D\) Only the crew'"),
        (edited(r"^A\) Bicycles\n", ""), ":14: this option has no question above it.*\n.*:17: this key"),
        (edited(r"^A\) Bicycles\n", "", NO_KEYS), ":13: this option has no question"),
        (edited(r"^A\) At four", "*A) At four"), ":6: its keys disagree: B under its question, A starred"),
        (NO_KEYS + "\n1. B 7. C", ":33: a key is listed for question 7, but there is none"),
        (NO_KEYS + "\nAnswers\nB, C, A, D", ":34: write each key after its question's number"),
        (edited(r"^C\) Dogs", ""), r":17: expected option C"),
        (NO_KEYS + "\n1-4 BCA", ":33: 3 keys are listed for the questions 1 to 4"),
        (edited("^3", "1", NO_KEYS) + "\n1. B", ":6: the number 1 is given to 2 questions, and to 1 key"),
    ],
    ids=range(9),
)
def test_a_fault_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=f"paper.txt{message}"):
        read_paper(tmp_path, text)


@given(
    lines=st.lists(
        st.sampled_from([*PAPER.splitlines(), "Answers", "1. B", "1", "B", "*", "A.", "Key:"]), max_size=25
    )
)
def test_any_lines_are_read_or_refused_at_a_line(tmp_path_factory, lines):
    try:
        assert read_paper(tmp_path_factory.getbasetemp(), "\n".join(lines))
    except InputError as error:
        assert re.search(r"paper\.txt:\d+", str(error))


def word_list(document, design, *formats):
    levels = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/></w:lvl>'
        for at, kind in enumerate(formats)
    )
    numbering = document.part.numbering_part.element
    numbering.insert(
        0, parse_xml(f'<w:abstractNum {nsdecls("w")} w:abstractNumId="{design}">{levels}</w:abstractNum>')
    )
    return lambda: numbering.add_num(design).numId


def add_item(document, text, list_id, level):
    settings = document.add_paragraph(text)._p.get_or_add_pPr().get_or_add_numPr()
    settings.get_or_add_numId().val, settings.get_or_add_ilvl().val = list_id, level


@pytest.mark.parametrize(
    "nested", [True, False], ids=["one list of two levels", "a style, and a list for each question"]
)
def test_words_automatic_numbering(tmp_path, nested):
    document = docx.Document()
    outline, new_letters = (
        word_list(document, 90, "decimal", "lowerLetter")(),
        word_list(document, 91, "upperLetter"),
    )
    for number, (passage, asked, options, _) in enumerate(CLEAN):
        if number % 2 == 0:
            document.add_table(1, 1).cell(0, 0).text = passage
        if nested:
            add_item(document, asked, outline, 0)
        else:
            document.add_paragraph(asked, style="List Number")
        place = (outline, 1) if nested else (new_letters(), 0)
        for option in options:
            add_item(document, option, *place)
    document.add_heading("Answer key")
    for row, key in zip(document.add_table(4, 2).rows, ["1B", "2C", "3A", "4D"], strict=True):
        row.cells[0].text, row.cells[1].text = key
    document.save(tmp_path / "paper.docx")
    assert read(tmp_path / "paper.docx") == CLEAN


def test_word_shows_tracked_changes_as_accepted(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("1. What is 10")
    paragraph.add_run("2").font.superscript = True
    for change in (
        "<w:del {}><w:r><w:delText>!</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>?</w:t></w:r></w:ins>",
    ):
        paragraph._p.append(parse_xml(change.format(nsdecls("w"))))
    document.add_paragraph("A. 20\n*B. 100")
    document.save(tmp_path / "paper.docx")
    assert read(tmp_path / "paper.docx") == [("", "What is 10^2?", ("20", "100"), 1)]
