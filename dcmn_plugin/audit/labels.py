"""A user's own categories and types, which override the automatic ones."""

from collections import Counter

from dcmn_plugin.data import InputError, Passage, located
from dcmn_plugin.data.files import parse_json, streamed_lines
from dcmn_plugin.data.records import Record

KINDS = ("category", "type")
# For each of `question_names`, a label of each kind that the user gave.
OwnLabels = dict[tuple[str, int], dict[str, str]]


def question_names(passage: Passage, number: int) -> set[tuple[str, int]]:
    """With no id, a question goes by its own line or by its passage's."""
    sources = [passage.source, passage.questions[number - 1].source or passage.source]
    return {(str(name), number) for name in (sources if passage.id is None else [passage.id])}


def read_labels(path: str, passages: list[Passage]) -> OwnLabels:
    """The lines have the form of questions.jsonl, and each must name just one of the questions."""
    known = Counter(
        name
        for each in passages
        for at in range(len(each.questions))
        for name in question_names(each, at + 1)
    )
    labels = {}
    for number, line in streamed_lines(path):
        fields = parse_json(line, path, number)
        with located(f"{path}:{number}"):
            record = Record(fields)
            name = record.get("source") if record.get("id") is None else record.get("id")
            place = record.get("question_number") or 1
            if type(place) is not int:
                raise InputError(f'"question_number" must be a whole number, not {place!r:.40}')
            if (count := known[str(name), place]) != 1:
                raise InputError(
                    f"the data has {count} questions with id {name!r} and question_number {place}"
                )
            own = {kind: record.get(kind) for kind in KINDS if record.get(kind)}
            if not all(isinstance(label, str) for label in own.values()):
                raise InputError("a label must be text in quotes")
            labels[str(name), place] = own
    return labels
