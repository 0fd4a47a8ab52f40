import re
from collections.abc import Iterator

from allennlp.data import DatasetReader

from dcmn_plugin.data.entries import Detail, Entry, attempted
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.fields.keys import declared_key, keyed, new_question
from dcmn_plugin.data.files import Source, Syntax
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers.passage_reader import PassageReader
from dcmn_plugin.data.records import JsonValue, Record, as_list, json_list_items


@DatasetReader.register("dream")
class DreamReader(PassageReader):
    """DREAM (Sun et al. 2019), and C3, which has its form: a JSON list of `[turns, questions, id]`.

    Each turn is a line of the passage.
    """

    suffixes = (".json",)

    @classmethod
    def accepts(cls, file: Source) -> float:
        return file.syntax is Syntax.JSON and re.match(r"\[\s*\[", file.opening) is not None

    def scan(self, file: Source) -> Iterator[Entry]:
        yield Detail('DREAM; the key is "answer", an option\'s text')
        for item in json_list_items(file):
            yield attempted(_passage, item)


def _passage(item: JsonValue) -> Passage:
    with located(item.source):
        if not isinstance(item.value, list) or len(item.value) != 3:
            raise InputError(f"expected a list of turns, questions and an id, not {item.value!r:.40}")
        turns, entries, dialogue_id = item.value
        if not all(isinstance(turn, str) for turn in as_list(turns, "the turns")):
            raise InputError("each turn must be text in quotes")
        sources = item.sources(len(as_list(entries, "the questions")))
        questions = []
        for number, (entry, source) in enumerate(zip(entries, sources, strict=True), 1):
            with located(f"question {number} of {dialogue_id}"):
                questions.append(_question(Record(entry), source))
        return Passage("\n".join(turns), tuple(questions), dialogue_id, source=item.source)


def _question(record: Record, source: str) -> Question:
    question = new_question(record.require("question"), record.require_list("choice"), source=source)
    return keyed(question, declared_key(record.get("answer"), question, "text"))
