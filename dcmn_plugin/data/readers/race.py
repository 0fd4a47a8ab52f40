import re
from collections.abc import Iterator
from pathlib import Path

from allennlp.data import DatasetReader

from dcmn_plugin.data.entries import Detail, Entry
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.fields.keys import declared_key, keyed, new_question
from dcmn_plugin.data.files import Source, Syntax, parse_json
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers.passage_reader import POSSIBLE, PassageReader
from dcmn_plugin.data.records import Record, as_list

_QUESTIONS_AS_TEXTS = re.compile(r'"questions"\s*:\s*\[\s*["\]]', re.IGNORECASE)


@DatasetReader.register("race")
class RaceReader(PassageReader):
    """RACE (Lai et al. 2017): one JSON object in each file. The subset is `middle` or `high`."""

    suffixes = (".txt", ".json")

    @classmethod
    def accepts(cls, file: Source) -> float:
        if file.syntax is not Syntax.JSON:
            return False
        return (
            True
            if _QUESTIONS_AS_TEXTS.search(file.opening) and '"article"' in file.opening.lower()
            else POSSIBLE
        )

    def scan(self, file: Source) -> Iterator[Entry]:
        text, path = file.text(code_pages=()), file.path
        if not text.strip():
            return
        parsed, source = parse_json(text, path), f"{path}:1"
        with located(source):
            record = Record(parsed)
            article, questions = record.require("article"), _questions(record, source)
            passage = Passage(article, questions, record.get("id"), _subset(record, path), source)
        yield Detail('RACE; the key is "answers", a letter')
        yield passage


def _subset(record: Record, path: str) -> str | None:
    subset = re.match("(middle|high)", str(record.get("id") or Path(path).parent.name).lower())
    return subset[0] if subset else None


def _questions(record: Record, source: str) -> tuple[Question, ...]:
    texts, options = record.require_list("questions"), record.require_list("options")
    answers = [None] * len(texts) if record.get("answers") is None else record.require_list("answers")
    if not len(texts) == len(options) == len(answers):
        raise InputError(f"{len(texts)} questions, {len(options)} lists of options, {len(answers)} answers")
    questions = []
    for number, (text, choices, letter) in enumerate(zip(texts, options, answers, strict=True), 1):
        with located(f"question {number}"):
            question = new_question(text, as_list(choices, "its options"), source=source)
        questions.append(keyed(question, declared_key(letter, question, "letter")))
    return tuple(questions)
