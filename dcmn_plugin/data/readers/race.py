import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from allennlp.data import DatasetReader

from dcmn_plugin.data.entries import Entry, Note, keyed
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.files import parse_json, read_json_text
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers.passage_reader import PassageReader
from dcmn_plugin.data.records import Record, as_list, letter_index


@DatasetReader.register("race")
class RaceReader(PassageReader):
    """RACE (Lai et al. 2017): one JSON object in each file. The subset is `middle` or `high`."""

    suffixes = (".txt", ".json")

    def scan(self, path: str) -> Iterator[Entry]:
        text = read_json_text(path)
        if not text.strip():
            return
        parsed, source = parse_json(text, path), f"{path}:1"
        with located(source):
            record = Record(parsed)
            article, questions = record.require("article"), _questions(record, source)
            passage = Passage(article, questions, record.get("id"), _subset(record, path), source)
        yield Note('RACE; the key is "answers", a letter')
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
            question = Question(text, tuple(as_list(choices, "its options")), source=source)
        questions.append(keyed(question, _key(letter, len(choices), question.labels)))
    return tuple(questions)


def _key(letter: Any, options: int, labels: tuple[str, ...]) -> int | InputError | None:
    answer = letter_index(letter, options, labels)
    if answer is None and letter is not None:
        return InputError(f"answer {letter!r:.40} is not the letter of one of its {options} options")
    return answer
