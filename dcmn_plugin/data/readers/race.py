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
from dcmn_plugin.data.sentences import split_sentences

_GAP = re.compile(r"_+")
# Of a sentence, the most characters that are kept on each side of its gap.
_AROUND_A_GAP = 400
_QUESTIONS_AS_TEXTS = re.compile(r'"questions"\s*:\s*\[\s*["\]]|"options"\s*:\s*\[\s*\[', re.IGNORECASE)


@DatasetReader.register("race")
class RaceReader(PassageReader):
    """RACE (Lai et al. 2017): one JSON object in each file. The subset is `middle` or `high`.

    CLOTH (Xie et al. 2018) has its form, with gaps in the article in place of questions.
    """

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
            passage = Passage(article, questions, _id(record), _subset(record, path), source)
        yield Detail(
            f'{"CLOTH" if record.get("questions") is None else "RACE"}; the key is "answers", a letter'
        )
        yield passage


def _id(record: Record) -> str | None:
    return record.get("source" if record.get("questions") is None else "id")


def _subset(record: Record, path: str) -> str | None:
    subset = re.match("(middle|high)", str(_id(record) or Path(path).parent.name).lower())
    return subset[0] if subset else None


def _gap_sentences(article: str) -> Iterator[str]:
    """For each gap, its sentence. Other gaps in that are dots, so that it has one blank."""
    for start, end in split_sentences(article):
        for gap in _GAP.finditer(article, start, end):
            before = article[max(start, gap.start() - _AROUND_A_GAP) : gap.start()]
            after = article[gap.end() : min(end, gap.end() + _AROUND_A_GAP)]
            yield " ".join(f"{_GAP.sub('...', before)}____{_GAP.sub('...', after)}".split())


def _questions(record: Record, source: str) -> tuple[Question, ...]:
    article = record.get("article")
    is_cloth = record.get("questions") is None and isinstance(article, str) and "_" in article
    texts = list(_gap_sentences(article)) if is_cloth else record.require_list("questions")
    options = record.require_list("options")
    answers = [None] * len(texts) if record.get("answers") is None else record.require_list("answers")
    if not len(texts) == len(options) == len(answers):
        raise InputError(f"{len(texts)} questions, {len(options)} lists of options, {len(answers)} answers")
    questions = []
    for number, (text, choices, letter) in enumerate(zip(texts, options, answers, strict=True), 1):
        with located(f"question {number}"):
            question = new_question(text, as_list(choices, "its options"), source=source)
        questions.append(keyed(question, declared_key(letter, question, "letter")))
    return tuple(questions)
