"""Tells from a file's name and first bytes which readers it may be for."""

import re

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import encoding_of, read_start, suffix_of
from dcmn_plugin.data.readers.cnn_dailymail import CnnDailyMailReader
from dcmn_plugin.data.readers.dream import DreamReader
from dcmn_plugin.data.readers.exam_text import ExamTextReader
from dcmn_plugin.data.readers.mcscript import MCScriptReader
from dcmn_plugin.data.readers.mctest import MCTestReader
from dcmn_plugin.data.readers.moodle_xml import MoodleXmlReader
from dcmn_plugin.data.readers.multiple_choice import MultipleChoiceReader
from dcmn_plugin.data.readers.multiple_choice_table import MultipleChoiceTableReader
from dcmn_plugin.data.readers.passage_reader import PassageReader
from dcmn_plugin.data.readers.qti import QtiReader
from dcmn_plugin.data.readers.race import RaceReader
from dcmn_plugin.data.readers.story_cloze import StoryClozeReader
from dcmn_plugin.data.tables import TABLE_SUFFIXES
from dcmn_plugin.data.tables.formats import PARQUET_START
from dcmn_plugin.data.unread_formats import refuse_unread_format
from dcmn_plugin.data.zips import ZIP_START

Readers = list[type[PassageReader]]

START_BYTES = 2**16
_TABLES: Readers = [MultipleChoiceTableReader, StoryClozeReader]
_BY_SUFFIX: dict[str, Readers] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".parquet"), _TABLES),
    ".zip": [QtiReader],
    ".imscc": [QtiReader],
    ".docx": [ExamTextReader],
    ".question": [CnnDailyMailReader],
}
SUFFIXES = (*_BY_SUFFIX, ".jsonl", ".json", ".csv", ".tsv", ".txt", ".xml", ".qti")
_BY_ROOT: dict[str, type[PassageReader]] = {
    "quiz": MoodleXmlReader,
    "data": MCScriptReader,
    **dict.fromkeys(("questestinterop", "assessmentItem", "manifest"), QtiReader),
}
_XML_ROOT = re.compile(r"<(?:[\w.-]+:)?([A-Za-z_][\w.-]*)")
_XML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_JSON = re.compile(r'\{\s*["}]|\[\s*[\[{\]]')
# RACE's questions are texts, where other files have objects.
_RACE = re.compile(r'"questions"\s*:\s*\[\s*["\]]', re.IGNORECASE)
_MCTEST = re.compile(r"mc\d+\.[^\t\n]*\t|[^\n]*\t(?:one|multiple):", re.IGNORECASE)
_OPTION_B = re.compile(r"^[^\S\n]*\*?\(?B[.)]", re.IGNORECASE | re.MULTILINE)


def readers_for(path: str) -> Readers:
    """The likeliest first."""
    start, suffix = read_start(path, START_BYTES), suffix_of(path)
    refuse_unread_format(path, start)
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if start.startswith(ZIP_START):
        return [MultipleChoiceTableReader, ExamTextReader, QtiReader]
    return _TABLES if start.startswith(PARQUET_START) else readers_for_text(start, suffix, path)


def readers_for_text(start: bytes, suffix: str, path: str) -> Readers:
    # Only ASCII is looked for, so a code page can do no harm here.
    text = start.decode(encoding_of(start), "replace").lstrip()
    first_line = text.partition("\n")[0]
    if suffix in (".json", ".jsonl") or _JSON.match(text):
        return _json_readers(text)
    if suffix in (".xml", ".qti") or (
        suffix not in TABLE_SUFFIXES and text.startswith(("<?xml", "<quiz", "<ques"))
    ):
        return [_xml_reader(text, path)]
    if _MCTEST.match(first_line):
        return [MCTestReader, *_TABLES]
    if re.search(r"input[ _]?sentence[ _]?\d", text[:5000], re.IGNORECASE):
        return _TABLES[::-1]
    if suffix in TABLE_SUFFIXES:
        return _TABLES
    if "@placeholder" in first_line.lower():
        return [CnnDailyMailReader]
    if (
        re.search(r"[\t,;|].*[\t,;|]", first_line)
        and "question" in first_line.lower()
        and not _OPTION_B.search(text)
    ):
        return [MultipleChoiceTableReader, ExamTextReader]
    return [ExamTextReader, MultipleChoiceTableReader]


def _json_readers(text: str) -> Readers:
    if re.match(r"\[\s*\[", text):
        return [DreamReader]
    return (
        [RaceReader, MultipleChoiceReader]
        if _RACE.search(text) and '"article"' in text.lower()
        else [MultipleChoiceReader, RaceReader]
    )


def _xml_reader(text: str, path: str) -> type[PassageReader]:
    root = _XML_ROOT.search(_XML_COMMENT.sub("", text))
    if root and root[1] not in _BY_ROOT:
        raise InputError(
            f"XML with the root <{root[1]}> is not Moodle XML, QTI 1.2 or 2, or MCScript", f"{path}:1"
        )
    return _BY_ROOT[root[1]] if root else MoodleXmlReader  # which will say what is wrong
