"""One paper in each kind of document, and GIFT and LogiQA."""

import re
import zlib

import docx
import pytest
from docx.enum.text import WD_COLOR_INDEX
from docx.shared import RGBColor

from dcmn_plugin.data import InputError
from tests.data.reading import CLEAN, FERRY, GARDEN, WITHOUT_PASSAGES, questions, read, saved
from tests.helpers import FIXTURES

PAPER = (FIXTURES / "exam_text/paper.txt").read_text()


def written(passage, question, option, right, end=""):
    """The four questions, through a template for each part."""
    parts = []
    for number, (text, asked, options, key) in enumerate(CLEAN, 1):
        parts += [passage.format(text)] * (number % 2) + [question.format(number, asked)]
        parts += [(right if at == key else option).format("ABCD"[at], own) for at, own in enumerate(options)]
        parts.append(end.format("ABCD"[key]))
    return "\n".join(parts)


DOCUMENTS = {
    "bold.md": written("## Passage\n> {}\n", "### {}. {}", "- {}) {}", "- **{}) {}**", "\n---"),
    "ticks.md": written("## Passage\n{}\n", "#### Q{}. {}\n", "- [ ] {1}", "- [x] {1}"),
    "details.md": written(
        "**Passage:** {}\n",
        "{}. *{}*",
        "    * {}. {}",
        "    * {}. {}",
        "<details><summary><b>Answer</b></summary>\n\n**{}**\n\n</details>\n<!-- a\nnote -->",
    ),
    "table.md": written("{}\n", "| {} | {} |\n|---|---|", "| {} | {} |", "| {} | {} |", "> **Answer**: {}\n"),
    "chat.txt": written("{}\n", "**Question {}:** {}", "{}) {}", "{}) {}", "✅ **Correct Answer:** {}\n"),
    "lists.html": written(
        "<h2>Passage</h2><p>{}</p>",
        '<ol start="{}"><li><p>{}</p><ol type="a">',
        "<li>{1}",
        '<li><span style="color: #0a0">{1}</span>',
        "</ol></ol>",
    ),
    "form.html": written(
        "<div>{}</div>", "<p>{}. {}</p>", *['<label><input type="radio"> {}. {}</label>'] * 2
    )
    + '<button>Check</button><script>const answers = {q1: "b", q2: "c", q3: "a", q4: "d"};</script>',
    "counted.md": written("{}\n", "1. {1}", "   1. {1}", "   1. **{1}**")
    .replace("1. Why", "3. Why")
    .replace("1. Who got", "4. Who got"),
    "menus.html": written(
        "<p>{}</p>", "<p>{}. {}</p><select><option>--", "<option>{1}", "<option>{1}", "</select>Answer: {}"
    ),
    "quoted.md": written("> **Passage:** {}\n>", "> {}. {}", "> {}. {}", "> {}. {}", "> *[Answer: {}]*\n>"),
    "tabs.html": '<div style="display: none">'
    + written(
        "<p>{}</p>",
        "<p>{}. {}</p><ol>",
        '<li><input type="radio"><label>{1}</label>',
        '<li><input type="radio" value="correct"><label>{1}</label>',
        "</ol>",
    ),
    "cards.html": written(
        "<p>{}</p>",
        "<p>{}. {}</p>",
        *['<label><input type="radio"><b>{}</b><div>{}</div></label>'] * 2,
        "<p>Ans: {}",
    ),
    "badges.html": written(
        "<p>{}</p>", "<p>{}. {}</p>", *['<p><span class="letter">{}</span><span>{}</span>'] * 2, "<p>Ans: {}"
    ),
    "letters first.html": written(
        "<p>{}", "<p>{}. {}", *['<br>{}. <input type="radio"> {}'] * 2, "<p>Ans: {}"
    ),
    "revealed.html": written("<p>{}</p>", "<p>{}. {}", *["<p>{}. {}"] * 2, "<p hidden>Answer: {}</p>"),
    "buttons.html": written("<p>{}</p>", "<p>{}. {}</p>", *['<button class="option">{1}</button>'] * 2)
    + "<script>const correctAnswers = ['b', 'c', 'a', 'd'];</script>",
    "attributes.html": "".join(
        f"<p>{text * (number % 2)}</p><div data-answer={'abcd'[key]}><p>{number}. {asked}</p>"
        + "".join(f'<input type="radio">{option}<br>' for option in options)
        + "</div>"
        for number, (text, asked, options, key) in enumerate(CLEAN, 1)
    ),
    "folded.md": written(
        "{}\n",
        "{}. {}",
        *["- {}. {}"] * 2,
        "<details><summary>Answer</summary>\n\n**{}**\n\nOne must read it twice.\n\n</details>\n",
    ),
    "solutions.html": written(
        "<p>{}</p>", "<p>{}. {}", *["<p>{}. {}"] * 2, '<div class="answer">Answer: {}<p>Read it twice.</div>'
    ),
    "italic.md": written("{}\n", "{}. {}", "{}. {}", "{}. *{}*", "\n"),
    "marked by a script.html": "".join(
        f"<p>{text * (number % 2)}</p><p>{number}. {asked}</p>"
        + "".join(
            f"<input type=radio name=q{number} value=v{at} {'checked' * (not at)}>{option}"
            for at, option in enumerate(options)
        )
        + f"<script>score += q{number} == 'v{key}'</script>"
        for number, (text, asked, options, key) in enumerate(CLEAN, 1)
    ),
    "rows.md": "# Unit 4\n\n| Passage | Question | A | B | C | D | Answer |\n|---|\n"
    + "".join(f"|{text}|{asked}|{'|'.join(options)}|{'ABCD'[key]}|\n" for text, asked, options, key in CLEAN),
    "both signs.gift": written("{}\n", "::{}::{}{{", "~{1}#As 1 = 2", "~={1}", "}}\n"),
    "quiz.gift": written("{}\n", "// a note\n::Q{}::[html]<p>{}</p>{{", "~{1}#No", "={1}", "####Why}}\n"),
    "gift.txt": written("{}\n", "::{}:: {} {{", "~%-25%{1}", "~%100%{1}", "}}\n"),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_each_kind_of_document(tmp_path, caplog, name):
    assert read(path := saved(tmp_path / name, DOCUMENTS[name])) == CLEAN
    assert [question.number for question in questions(path)] == [*"1234"]
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


@pytest.mark.parametrize("number", ["{}. {}", "{1}"])
def test_a_solution_that_is_never_closed_hides_no_question_in_silence(tmp_path, caplog, number):
    page = written("", f"<p>{number}", *["<p>{}. {}"] * 2, '<div class="answer">Answer: {}')
    found = read(saved(tmp_path / "paper.html", page))
    assert found == WITHOUT_PASSAGES[: 1 if number == "{1}" else 4]
    assert ("may be other questions" in caplog.text) == (number == "{1}")


def test_keys_that_a_page_hides_are_mentioned(tmp_path, caplog):
    page = written("<p>{}</p>", "<p>{}. {}", "<p>{}. {}", "<p>{}. {}", "<p hidden>{} is correct</p>")
    assert [key for *_, key in read(saved(tmp_path / "paper.html", page))] == [None] * 4
    assert "no key was read, but the page's scripts or hidden parts may hold some" in caplog.text


@pytest.mark.parametrize("look", ["bold", "underline", "highlight_color", "colour"])
@pytest.mark.parametrize("unmarked", [(), (2,), (2, 3)])
def test_a_look_is_the_key_only_if_most_questions_have_it_once(tmp_path, caplog, look, unmarked):
    document = docx.Document()
    for number, (_, asked, options, key) in enumerate(CLEAN, 1):
        document.add_paragraph(f"{number}. {asked}")
        line = document.add_paragraph()
        for at, option in enumerate(options):
            line.add_run(f"{'ABCD'[at]}. ").bold = True
            font = line.add_run(option).font
            line.add_run("\t")
            if at == key and number not in unmarked and look == "colour":
                font.color.rgb = RGBColor(200, 0, 0)
            elif at == key and number not in unmarked:
                setattr(font, look, WD_COLOR_INDEX.YELLOW if look == "highlight_color" else True)
    document.save(path := tmp_path / "paper.docx")
    keyless = range(1, 5) if unmarked[1:] else unmarked
    numbered = enumerate(WITHOUT_PASSAGES, 1)
    assert read(path) == [(*rest, None if number in keyless else key) for number, (*rest, key) in numbered]
    assert ("Question 2: no key was found" in caplog.text) == (unmarked == (2,))
    assert ("this does not hold for Questions 2 to 3" in caplog.text) == (unmarked == (2, 3))


@pytest.mark.parametrize("number", ["1. ", ""])
def test_code_is_no_passage_option_or_key(tmp_path, number):
    text = f"{number}Look at this.\n\n```\na = 1\nb = 2\n```\n\nWhat does it print?\n\n"
    text += "a.\n```\nTrue\na=1\n```\n*b.\n```\n1 a\n2 b\n```\n"
    assert read(saved(tmp_path / "paper.md", text)) == [
        ("", "Look at this. a = 1 b = 2 What does it print?", ("True a=1", "1 a 2 b"), 1)
    ]


@pytest.mark.parametrize(("heading", "marks"), [("## ", "--"), ("## Question {}\n", ["1.", "2."])])
def test_a_wording_need_not_ask(tmp_path, heading, marks):
    asked = [("Which is a metal?", ("Tin", "Oak")), ("Ice is", ("cold", "hot"))]
    text = "".join(
        f"{heading.format(number)}{wording}\n{marks[0]} **{right}**\n{marks[1]} {wrong}\n\n"
        for number, (wording, (right, wrong)) in enumerate(asked, 1)
    )
    assert read(saved(tmp_path / "paper.md", text)) == [("", *each, 0) for each in asked]


def saved_pdf(folder, *pages, annotations=""):
    """Each page is its drawing commands."""
    fonts = "".join(f"/{name}<</Subtype/Type1/BaseFont/{name}>>" for name in ("Helvetica", "Helvetica-Bold"))
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]>>".encode()]
    for page in (zlib.compress(page.encode()) for page in pages):
        settings = f"/MediaBox[0 0 600 800]/Resources<</Font<<{fonts}>>>>/Contents {len(objects) + 2} 0 R"
        objects.append(f"<</Type/Page{settings}/Annots[{annotations}]>>".encode())
        objects.append(b"<</Filter/FlateDecode/Length %d>>\nstream\n%b\nendstream" % (len(page), page))
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % each for each in enumerate(objects, 1))
    (folder / "paper.pdf").write_bytes(b"%PDF-1.4\n" + body + b"trailer\n<</Root 1 0 R>>\n%%EOF")
    return folder / "paper.pdf"


def drawn(text, left=50, top=750, size=10):
    return "".join(
        f"BT /Helvetica{'-Bold' * line.endswith('*')} {size} Tf {left} {top - 14 * at} Td "
        f"<{line.rstrip('*').encode().hex()}> Tj ET\n"
        for at, line in enumerate(text.split("\n"))
    )


SCAN = "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI\n"


@pytest.mark.parametrize("in_columns", [False, True])
def test_a_pdf_with_wrapped_lines_footers_and_bold_keys(tmp_path, caplog, in_columns):
    text = written("Passage\n{}\n", "{}. {}", "{}) {}", "{}) {}*")
    first, second = re.sub(r"(.{40,46}) ", r"\1\n", text).split("\nPassage")
    pages = [drawn(first), drawn(f"Passage{second}", left=320 if in_columns else 50)]
    footers = [drawn(f"Lunde School, sheet {page}", top=30) for page in (1, 2)]
    pages = ["".join(pages)] if in_columns else map(str.__add__, pages, footers)
    found = read(saved_pdf(tmp_path, *pages))
    assert [(" ".join(passage.split()), *rest) for passage, *rest in found] == CLEAN
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_a_pdf_keeps_powers_and_drawn_blanks(tmp_path):
    page = drawn("1. 10") + drawn("2", 72.5, 754, 6) + drawn(" is", 76) + "90 749 m 130 749 l S\n"
    page += drawn("in all.", 133) + drawn("A) 20\nB) 100", top=736)
    assert read(saved_pdf(tmp_path, page)) == [("", "10^2 is ____ in all.", ("20", "100"), None)]


@pytest.mark.parametrize(
    ("behind", "annotations"),
    [
        ("", "<</Subtype/Highlight/QuadPoints[50 731 90 731 50 719 90 719]>><</Subtype/Link>>"),
        ("1 1 0 rg 50 719 40 12 re f 0 g\n", ""),
    ],
)
def test_a_pdfs_highlight_is_a_key(tmp_path, behind, annotations):
    path = saved_pdf(tmp_path, behind + drawn("1. Who?\nA) Tom\nB) Noor\nC) Ann"), annotations=annotations)
    assert read(path) == [("", "Who?", ("Tom", "Noor", "Ann"), 1)]


def test_a_pdfs_widely_spaced_passage_keeps_its_sentences(tmp_path):
    passage = "The ferry to Lunde leaves at seven, and its crew tell the same\n\nstory. It is a long one."
    above = "Directions: Read each passage.\nYou have an hour for the questions.\nPASSAGE 1 - Questions 1-1"
    page = drawn(f"{above}\n{passage}\n1. When?\nA) Six\nB) Seven\nC) Ten")
    assert read(saved_pdf(tmp_path, page))[0][0] == passage.replace("\n\n", " ")


def test_a_scan_is_named(tmp_path, caplog):
    with pytest.raises(InputError, match=r"paper\.pdf: this PDF holds no text; if it is a scan, run"):
        read(saved_pdf(tmp_path, SCAN))
    assert len(read(saved_pdf(tmp_path, drawn("1. Who?\nA) Tom\nB) Noor"), SCAN))) == 1
    assert "text on page 2 cannot be read" in caplog.text


def test_a_pdf_is_held_to_the_limit_on_unpacking(tmp_path):
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(saved_pdf(tmp_path, " " * 25 * 2**20))


def test_gifts_other_forms(tmp_path, caplog):
    text = (
        f"{FERRY}\n\nIt leaves at {{~four =seven}} daily.\n\n$CATEGORY: sums\n\n"
        "Is 1 \\= 2 \\{at all\\}?{F#No}\n\nWhich tag?{=<b> ~<i>}\n\n"
        "Why?{}\n\nWhen?{#7:1}\n\nWho?{=Tom =Thomas}\n\nPair{=a->1 =b->2}\n\nBoth{~%50%a ~%50%b ~c}"
    )
    assert read(saved(tmp_path / "quiz.gift", text)) == [
        (FERRY, "It leaves at _____ daily.", ("four", "seven"), 1),
        ("", "Is 1 = 2 {at all}?", ("True", "False"), 1),
        ("", "Which tag?", ("<b>", "<i>"), 0),
    ]
    assert re.search("skipped 5 .*essay.*numerical.*shortanswer.*matching.*several answers", caplog.text)
    with pytest.raises(InputError, match=r"quiz\.gift:3: the answers must stand between"):
        read(saved(tmp_path / "quiz.gift", "Yes?{T}\n\nWho?{=Tom ~Noor"))


def test_braces_do_not_make_a_paper_gift(tmp_path):
    path = saved(tmp_path / "paper.txt", "1. Is {T} a set?\nA) Yes\nB) No")
    assert read(path) == [("", "Is {T} a set?", ("Yes", "No"), None)]


def test_logiqa_with_its_lost_and_disordered_labels(tmp_path):
    text = f"\nb\n{FERRY}\nWhen?\nA.Four\nC.Noon\nB.Seven\nD.Nine\n"
    text += f"\nc\n{GARDEN}\nWho?\nA Tom\nB? Ann\nA cook\nD.Noor"
    assert read(saved(tmp_path / "Eval.txt", text)) == [
        (FERRY, "When?", ("Four", "Seven", "Noon", "Nine"), 1),
        (GARDEN, "Who?", ("Tom", "Ann", "A cook", "Noor"), 2),
    ]


def test_a_folders_notes_are_named_and_its_papers_are_read(tmp_path, caplog):
    saved(tmp_path / "notes.md", "# Notes\nThese were set in May.")
    saved(tmp_path / "paper.md", PAPER)
    assert read(tmp_path) == CLEAN
    assert "left out 1 file" in caplog.text
