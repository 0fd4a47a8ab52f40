from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from allennlp.data import DatasetReader

from dcmn_plugin.data.cloze import cloze_options
from dcmn_plugin.data.entities import has_placeholder
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.files import parse_json, streamed_lines
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers.passage_reader import PassageReader
from dcmn_plugin.data.records import Record, answer_index


@DatasetReader.register("multiple_choice")
class MultipleChoiceReader(PassageReader):
    """JSON lines, each with a `passage` and either one question or a list of `questions`."""

    suffixes = (".jsonl", ".json")

    def read_file(self, path: str) -> Iterator[Passage]:
        for number, line in streamed_lines(path):
            source = f"{path}:{number}"
            if line.strip() == "{" or line.lstrip().startswith("["):
                raise InputError("expected JSON lines: one whole object on each line, in no list", source)
            yield parse_passage(parse_json(line, path, number), source)


def parse_passage(line: Any, source: str = "") -> Passage:
    with located(source):
        record = Record(line)
        text = record.require("passage")
        if isinstance(text, str) and not text.strip():
            raise InputError("the passage is empty")
        with located('"entities"'):
            names = Record(record.get("entities") or {}).fields
        passage = Passage(text, (), id=record.get("id"), source=source, entity_names=names)
        return replace(passage, questions=_questions(record, text))


def _questions(record: Record, passage: str) -> tuple[Question, ...]:
    if record.get("questions") is None:
        return (_question(record, passage),)
    for key in ("question", "options", "answer"):
        if record.get(key) is not None:
            raise InputError(f'"{key}" belongs inside "questions" when a line has that list')
    questions = []
    for number, entry in enumerate(record.require_list("questions"), 1):
        with located(f"question {number}"):
            questions.append(_question(Record(entry), passage, record.get("type")))
    if not questions:
        raise InputError('"questions" is empty')
    return tuple(questions)


def _question(record: Record, passage: str, line_type: str | None = None) -> Question:
    is_cloze = record.get("options") is None and has_placeholder(record.get("question"))
    options = cloze_options(passage) if is_cloze else tuple(record.require_list("options"))
    question = Question(
        record.require("question"),
        options,
        type=record.get("type") or line_type,
        category=record.get("category"),
    )
    return replace(question, answer=answer_index(record.get("answer"), options))
