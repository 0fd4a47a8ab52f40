"""A test as Moodle XML, as a QTI 1.2 package in Canvas's dialect, or as input lines."""

import hashlib
import html
import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from itertools import count, groupby

from lxml import etree
from lxml.builder import E, ElementMaker

from dcmn_plugin.data.labels import without_labels
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.places import title_of
from dcmn_plugin.data.records import letter

QTI, MANIFEST, CANVAS = (
    ElementMaker(namespace=name, nsmap={None: name})
    for name in (
        "http://www.imsglobal.org/xsd/ims_qtiasiv1p2",
        "http://www.imsglobal.org/xsd/imsccv1p1/imscp_v1p1",
        "http://canvas.instructure.com/xsd/cccv1p0",
    )
)


def json_lines(passages: Sequence[Passage], title: str) -> bytes:
    lines = []
    for passage in passages:
        line = passage.to_json()
        for fields, question in zip(line["questions"], passage.questions, strict=True):
            fields["options"] = _options(question)
        lines.append(json.dumps(line, ensure_ascii=False) + "\n")
    return "".join(lines).encode(errors="backslashreplace")


def _options(question: Question) -> tuple[str, ...]:
    """Options whose own words would be taken for labels get real ones in front."""
    if without_labels(question.options, question.text)[0] == question.options:
        return question.options
    return tuple(f"({letter(at)}) {text}" for at, text in enumerate(question.options))


def _sections(passages: Sequence[Passage]) -> Iterator[tuple[str, list[tuple[int, Question]]]]:
    """Each passage's text and its questions, which have their places in the whole test."""
    places = count(1)
    for text, same in groupby(passages, lambda passage: passage.text):
        yield text, [(next(places), question) for passage in same for question in passage.questions]


def _xml(root: etree._Element) -> bytes:
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def moodle_xml(passages: Sequence[Passage], title: str) -> bytes:
    """Moodle sorts by category, type and name. So each passage has a category, and names sort in order."""
    quiz, sections = E.quiz(), list(_sections(passages))
    for at, (text, questions) in enumerate(sections, 1):
        name = f"{'Passage' if text else 'Part'} {at:0{len(str(len(sections)))}}"
        path = f"$course$/top/{title.replace('/', '//')}/{name}"
        quiz.append(E.question(E.category(E.text(path)), type="category"))
        if text:
            quiz.append(_moodle_question("description", name, text, E.defaultgrade("0")))
        for order, (_, question) in enumerate(questions, 1):
            own = f"{name}.{order:0{len(str(len(questions)))}}"
            options = _options(question)
            answers = (
                E.answer(E.text(option), format="plain_text", fraction=str(100 * (index == question.answer)))
                for index, option in enumerate(options)
            )
            settings = (
                *(E.defaultgrade("1"), E.single("true"), E.shuffleanswers("false")),
                E.answernumbering("ABCD" if options == question.options else "none"),
            )
            own += f" {title_of(question.number)}" if question.number else ""
            quiz.append(_moodle_question("multichoice", own, question.text, *settings, *answers))
    return _xml(quiz)


def _moodle_question(kind: str, name: str, text: str, *rest: etree._Element) -> etree._Element:
    """Moodle shows plain text as it is, with no markup and no filter."""
    return E.question(
        E.name(E.text(name)), E.questiontext(E.text(text), format="plain_text"), *rest, type=kind
    )


def qti_package(passages: Sequence[Passage], title: str) -> bytes:
    # Canvas replaces what it has imported under the same identifier.
    quiz = "g" + hashlib.sha256(title.encode() + json_lines(passages, title)).hexdigest()[:32]
    items = QTI.section(ident="root_section")
    for at, (text, questions) in enumerate(_sections(passages), 1):
        stimulus = f"{quiz}p{at}" if text else ""
        if text:
            fields = _metadata(question_type="text_only_question", points_possible="0")
            items.append(
                QTI.item(fields, QTI.presentation(_material(text)), ident=stimulus, title=f"Passage {at}")
            )
        items.extend(_qti_item(question, f"{quiz}q{place}", stimulus) for place, question in questions)
    quiz_path, settings_path = f"{quiz}/{quiz}.xml", f"{quiz}/assessment_meta.xml"
    resources = MANIFEST.resources(
        MANIFEST.resource(
            MANIFEST.file(href=quiz_path),
            MANIFEST.dependency(identifierref=f"{quiz}s"),
            identifier=quiz,
            type="imsqti_xmlv1p2",
        ),
        MANIFEST.resource(
            MANIFEST.file(href=settings_path),
            identifier=f"{quiz}s",
            type="associatedcontent/imscc_xmlv1p1/learning-application-resource",
            href=settings_path,
        ),
    )
    schema = MANIFEST.metadata(MANIFEST.schema("IMS Content"), MANIFEST.schemaversion("1.1.3"))
    settings = CANVAS.title(title), CANVAS.shuffle_answers("false"), CANVAS.quiz_type("assignment")
    files = {
        "imsmanifest.xml": MANIFEST.manifest(
            schema, MANIFEST.organizations(), resources, identifier=f"{quiz}m"
        ),
        quiz_path: QTI.questestinterop(QTI.assessment(items, ident=quiz, title=title)),
        settings_path: CANVAS.quiz(*settings, identifier=quiz),
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        for name, root in files.items():
            package.writestr(name, _xml(root))
    return file.getvalue()


def _qti_item(question: Question, identifier: str, stimulus: str) -> etree._Element:
    labels = (
        QTI.response_label(_material(text), ident=str(at)) for at, text in enumerate(_options(question), 1)
    )
    response = QTI.response_lid(QTI.render_choice(*labels), ident="response1", rcardinality="Single")
    scoring = QTI.resprocessing(
        QTI.outcomes(QTI.decvar(maxvalue="100", minvalue="0", varname="SCORE", vartype="Decimal"))
    )
    if question.answer is not None:
        condition = QTI.conditionvar(QTI.varequal(str(question.answer + 1), respident="response1"))
        award = QTI.setvar("100", action="Set", varname="SCORE")
        scoring.append(QTI.respcondition(condition, award, {"continue": "No"}))
    fields = _metadata(
        question_type="multiple_choice_question", points_possible="1", parent_stimulus_item_ident=stimulus
    )
    title = title_of(question.number) if question.number else "Question"
    return QTI.item(
        fields, QTI.presentation(_material(question.text), response), scoring, ident=identifier, title=title
    )


def _metadata(**fields: str) -> etree._Element:
    """With no space between a label and its entry, which Canvas takes to be the very next node."""
    entries = (
        QTI.qtimetadatafield("", QTI.fieldlabel(name), QTI.fieldentry(value))
        for name, value in fields.items()
        if value
    )
    return QTI.itemmetadata(QTI.qtimetadata(*entries))


def _material(text: str) -> etree._Element:
    """As HTML, since Canvas takes a passage for that whatever its type says."""
    paragraphs = (html.escape(each, quote=False).replace("\n", "<br>") for each in text.split("\n\n"))
    return QTI.material(QTI.mattext("".join(f"<p>{each}</p>" for each in paragraphs), texttype="text/html"))
