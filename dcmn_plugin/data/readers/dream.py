from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from allennlp.data import DatasetReader

from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.files import numbered_json_items
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers.passage_reader import PassageReader
from dcmn_plugin.data.records import Record, as_list, text_indices


@DatasetReader.register("dream")
class DreamReader(PassageReader):
    """DREAM (Sun et al. 2019), and C3, which has its form: a JSON list of `[turns, questions, id]`.

    Each turn is a line of the passage.
    """

    suffixes = (".json",)

    def read_file(self, path: str) -> Iterator[Passage]:
        for number, dialogue in numbered_json_items(path):
            yield _passage(dialogue, f"{path}:{number}")


def _passage(dialogue: Any, source: str) -> Passage:
    with located(source):
        if not isinstance(dialogue, list) or len(dialogue) != 3:
            raise InputError(f"expected a list of turns, questions and an id, not {dialogue!r:.40}")
        turns, entries, dialogue_id = dialogue
        if not all(isinstance(turn, str) for turn in as_list(turns, "the turns")):
            raise InputError("each turn must be text in quotes")
        questions = []
        for number, entry in enumerate(as_list(entries, "the questions"), 1):
            with located(f"question {number} of {dialogue_id}"):
                questions.append(_question(Record(entry)))
        return Passage("\n".join(turns), tuple(questions), dialogue_id, source=source)


def _question(record: Record) -> Question:
    question = Question(record.require("question"), tuple(record.require_list("choice")))
    answer = record.get("answer")
    if answer in (None, ""):
        return question
    matches = text_indices(answer, question.options) if isinstance(answer, str) else []
    if len({question.options[index].strip() for index in matches}) != 1:
        raise InputError(f"answer {answer!r:.40} is not the text of one of its choices")
    return replace(question, answer=matches[0])
