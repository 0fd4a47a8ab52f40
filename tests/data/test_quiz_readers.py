"""Moodle XML and QTI."""

import shutil
import zipfile

import pytest

from dcmn_plugin.data import InputError
from dcmn_plugin.data.markup import html_text
from tests.data.reading import (
    CLEAN,
    FERRY,
    questions,
    read,
    saved,
    warnings,
)
from tests.helpers import FIXTURES

MOODLE, CANVAS, ITEMS = FIXTURES / "moodle_xml/quiz.xml", FIXTURES / "qti/canvas.xml", FIXTURES / "qti/items"


def edited(sample, folder, old, new):
    assert old in sample.read_text()
    return saved(folder / sample.name, sample.read_text().replace(old, new, 1))


def zipped(folder, files):
    with zipfile.ZipFile(folder / "quiz.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return folder / "quiz.zip"


def item(body, rules=""):
    return f"<assessmentItem><itemBody>{body}</itemBody>{rules}</assessmentItem>"


@pytest.mark.parametrize(("sample", "kind"), [(MOODLE, "essay"), (CANVAS, "essay_question")])
def test_a_text_is_the_passage_and_other_kinds_are_named(caplog, sample, kind):
    assert read(sample) == CLEAN
    assert f"skipped 1 question: 1 {kind} ({sample}:" in caplog.text


@pytest.mark.parametrize(
    ("sample", "old", "new"), [(MOODLE, "<single>true", "<single>false"), (CANVAS, '"Single"', '"Multiple"')]
)
def test_a_question_with_several_answers_is_skipped(tmp_path, caplog, sample, old, new):
    assert read(edited(sample, tmp_path, old, new)) == CLEAN[1:]
    assert "skipped 2 questions" in caplog.text


def test_moodles_other_category_has_no_passage_and_partial_credit_is_no_key(tmp_path):
    added = """<question type="category"/><question type="truefalse">
        <questiontext format="plain_text"><text>Is &lt;b&gt; a tag?</text></questiontext>
        <answer fraction="100"><text>true</text></answer>
        <answer fraction="50"><text>false</text></answer></question>"""
    found = read(edited(MOODLE, tmp_path, "</quiz>", f"{added}</quiz>"))
    assert found == [*CLEAN, ("", "Is <b> a tag?", ("True", "False"), 0)]


def test_moodles_attachments_may_be_large(tmp_path):
    attachment = f'<file name="talk.mp3" encoding="base64">{"A" * 11_000_000}</file><single>'
    assert read(edited(MOODLE, tmp_path, "<single>", attachment)) == CLEAN


def test_a_quiz_with_only_other_kinds_names_them(tmp_path):
    with pytest.raises(InputError, match=r"there are only: 2 matching \("):
        read(saved(tmp_path / "quiz.xml", "<quiz>" + '<question type="matching"/>' * 2 + "</quiz>"))


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>One\n <b>w</b>ord&nbsp;&amp; more.</p><p>Two<br>lines</p>", "One word & more.\nTwo\nlines"),
        ("x < 10<sup>2</sup><script>run()</script><!-- note -->", "x < 10^2"),
        (
            '<table><tr><td>a</td><td>b</td></tr></table><img src="a.png" alt="A map">',
            "a b\n[picture: A map]",
        ),
        ("", ""),
    ],
)
def test_html_becomes_what_a_person_sees(html, text):
    assert html_text(html) == text


def test_a_canvas_zip_with_the_passage_in_its_description(tmp_path):
    quiz = CANVAS.read_text()
    quiz = quiz[: quiz.index("<item ")] + quiz[quiz.index('<item ident="question1"') :]
    description = f"<quiz><description>&lt;p&gt;{FERRY}&lt;/p&gt;</description></quiz>"
    files = {"imsmanifest.xml": "<manifest/>", "q/q.xml": quiz, "q/assessment_meta.xml": description}
    path = zipped(tmp_path, files | {"non_cc_assessments/q.xml.qti": quiz, "__MACOSX/q/._q.xml": "\0"})
    assert read(path) == CLEAN
    assert questions(path)[0].source == f"{path}/q/q.xml:5"


def test_qti_2_in_the_manifests_order_zipped_or_not(tmp_path):
    assert read(ITEMS) == read(ITEMS / "imsmanifest.xml") == CLEAN
    assert read(shutil.make_archive(tmp_path / "items", "zip", ITEMS)) == CLEAN
    assert read(ITEMS / "dogs.xml") == CLEAN[1:2]


def test_qti_2_keyed_by_a_rule_with_a_blank_and_feedback(tmp_path, caplog):
    choices = '<inlineChoice identifier="x">Yes</inlineChoice><inlineChoice identifier="y">No</inlineChoice>'
    body = f"<p>Say <inlineChoiceInteraction>{choices}</inlineChoiceInteraction>."
    body += "<feedbackInline>No!</feedbackInline></p>"
    rule = "<responseIf><match><baseValue>{}</baseValue></match>"
    rule += '<setOutcomeValue identifier="{}"><baseValue>1</baseValue></setOutcomeValue></responseIf>'
    files = {
        "1.xml": item(body, rule.format("x", "FEEDBACK") + rule.format("y", "SCORE")),
        "2.xml": item("<orderInteraction/>"),
    }
    assert read(zipped(tmp_path, files)) == [("", "Say ____.", ("Yes", "No"), 1)]
    assert "1 orderInteraction" in caplog.text


def test_nothing_outside_the_package_is_read(tmp_path):
    secret = saved(tmp_path / "secret.html", "Secret.")
    shutil.copytree(ITEMS, tmp_path / "items")
    for link in ("../secret.html", str(secret), secret.as_uri()):
        edited(ITEMS / "ash.xml", tmp_path / "items", "garden.html", link)
        with pytest.raises(InputError, match=r"ash\.xml:2: it shows .* not in the package"):
            read(tmp_path / "items")
    for sample, root in ((MOODLE, "<quiz>"), (CANVAS, "<questestinterop ")):
        with pytest.raises(InputError, match="the DOCTYPE declares entities"):
            read(
                edited(sample, tmp_path, root, f'<!DOCTYPE a [<!ENTITY e SYSTEM "{secret.as_uri()}">]>{root}')
            )


EXPORTS = FIXTURES / "quizzes"


@pytest.mark.parametrize(
    ("name", "expected", "warning"),
    [
        ("moodle_export_order.xml", [("Mara", "By bicycle"), ("Tom ", "By van")], ""),
        ("moodle_two_languages.xml", [("The ", "At six"), ("The ", "Six")], "several languages"),
        ("moodle_mathml_and_lists.xml", [("", "1/2"), ("", "I only")], ""),
        ("canvas_one_blank.xml", [("", "By bicycle")], "1 fill_in_multiple_blanks_question"),
        ("canvas_course_export.imscc", [("Mara", "By bicycle")], ""),
        ("canvas_stimulus_leaks.xml", [("Mara", "By bicycle"), ("", "run")], ""),
        ("canvas_bank_not_in_export.xml", [("", "By bicycle")], ":3: left out 10 of the questions"),
        ("qti21_section_rubric.zip", [("Mara", "By bicycle")], ""),
        ("qti22_shared_stimulus.zip", [("Mara", "By bicycle")], ""),
    ],
)
def test_an_export_and_its_warning(name, expected, warning):
    assert [(text[:4], options[key]) for text, _, options, key in read(EXPORTS / name)] == expected
    assert warning in warnings(EXPORTS / name) if warning else not warnings(EXPORTS / name)


def test_a_template_is_named():
    with pytest.raises(InputError, match="only: 1 template"):
        read(EXPORTS / "qti2_template.xml")


def test_moodle_names_a_question_whose_passage_nothing_tells_and_a_text_with_no_question(tmp_path):
    path = edited(EXPORTS / "moodle_export_order.xml", tmp_path, "Text 2 Q1", "Question 7")
    assert [each.number for each in questions(path)] == ["Text 1 Q1", "7"]
    assert ":5: nothing tells which of the category's 2 descriptions" in warnings(path)
    path = edited(EXPORTS / "moodle_export_order.xml", tmp_path, "Text 2 Q1", "Text 1 Q2")
    assert ":3: no question that was read has this text: 'Tom missed" in warnings(path)


def test_a_quiz_draws_on_its_bank_and_instructions_are_no_passage(tmp_path):
    quiz = (EXPORTS / "canvas_bank_not_in_export.xml").read_text()
    drawn = quiz[quiz.index("<item ") : quiz.index("</item>")].replace("Mara", "Tom") + "</item>"
    rules = "This quiz has ten questions, each worth one point. "
    rules += "You have thirty minutes and two attempts, so take care with it."
    files = {
        "g1/g1.xml": quiz,
        "g1/assessment_meta.xml": f"<quiz><description>{rules}</description></quiz>",
        "gb.xml.qti": f'<questestinterop><objectbank ident="gb">{drawn}</objectbank></questestinterop>',
    }
    path = zipped(tmp_path, files)
    assert [each[:2] for each in read(path)] == [
        ("", f"How did {name} get home?") for name in ("Mara", "Tom")
    ]
    assert "taken for instructions" in warnings(path) and "bank" not in warnings(path).replace(str(path), "")


def test_qti_3(tmp_path):
    choices = "".join(f'<qti-simple-choice identifier="{each}">{each}</qti-simple-choice>' for each in "xy")
    key = "<qti-correct-response><qti-value>y</qti-value></qti-correct-response>"
    text = f"""<qti-assessment-item><qti-response-declaration>{key}</qti-response-declaration><qti-item-body>
        <p>Which?</p><qti-choice-interaction>{choices}</qti-choice-interaction></qti-item-body></qti-assessment-item>"""
    assert read(saved(tmp_path / "item.xml", text)) == [("", "Which?", ("x", "y"), 1)]


def test_a_passage_that_is_pasted_into_each_question(tmp_path):
    answers = '<answer fraction="100"><text>x</text></answer><answer><text>y</text></answer>'
    asked = f'<question type="multichoice"><questiontext><text>{{}}</text></questiontext>{answers}</question>'
    passage = f"{FERRY}\n{FERRY}"
    texts = [f"{passage}\nWhen?", f"{passage}\nWho?", "Choose one.\nWhich?", "Choose one.\nWhy?"]
    found = read(saved(tmp_path / "quiz.xml", f"<quiz>{''.join(map(asked.format, texts))}</quiz>"))
    assert [each[:2] for each in found] == [
        (passage, "When?"),
        (passage, "Who?"),
        ("", texts[2]),
        ("", texts[3]),
    ]


def choice(prompt, *options):
    choices = "".join(
        f'<simpleChoice identifier="c{at}">{each}</simpleChoice>' for at, each in enumerate(options)
    )
    return item(f"<choiceInteraction><prompt>{prompt}</prompt>{choices}</choiceInteraction>")


def test_escaped_html_is_read_and_opinions_and_pictures_are_named(tmp_path, caplog):
    items = {
        "1.xml": choice('<![CDATA[<img src="sum.png">]]>', "&lt;p>Six&lt;/p>", "Ten"),
        "2.xml": choice("Which tag breaks a line?", "&lt;br>", "&lt;p>"),
        "3.xml": choice("I like sums.", "Strongly agree", "Agree", "Disagree"),
    }
    assert read(zipped(tmp_path, items)) == [
        ("", "[picture]", ("Six", "Ten"), None),
        ("", "Which tag breaks a line?", ("<br>", "<p>"), None),
    ]
    assert "1.xml:1: the wording is in a picture" in caplog.text
    assert "1 opinion scale" in caplog.text


def test_an_instruction_that_points_back_does_not_replace_the_passage(tmp_path):
    parts = [FERRY, "One? {=a ~b}", "Read the text again, and choose.", "Two? {=a ~b}"]
    parts += ["Choose according to the text.", "Tom has two dogs.", "Three? {=a ~b}"]
    (path := tmp_path / "quiz.gift").write_text("\n\n".join(parts))
    assert [each[:2] for each in read(path)] == [
        (FERRY, "One?"),
        (FERRY, "Two?"),
        ("Tom has two dogs.", "Three?"),
    ]
