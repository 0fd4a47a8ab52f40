"""Finds the key in QTI's rules for scoring."""

from collections.abc import Iterable

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.fields.keys import keyed, scored_key
from dcmn_plugin.data.passage import Question


def points(text: str | None) -> float:
    try:
        return float(text or 0)
    except ValueError:
        return float(str(text).strip().endswith(".max"))  # Blackboard writes SCORE.max


def with_key(
    question: Question, identifiers: list[str], awards: Iterable[tuple[str | None, float]]
) -> Question:
    """`awards` has what a rule compares the response with, and the points that it then gives."""
    texts = [option.casefold() for option in question.options]
    scores = [0.0] * len(identifiers)
    for named, score in awards:
        name = (named or "").strip()
        if not name or score <= 0:
            continue
        if name not in identifiers and texts.count(name.casefold()) != 1:
            return keyed(question, InputError(f"the key {name!r:.40} names none of the options"))
        # Some of Canvas's true-or-false items name the option by its text.
        index = identifiers.index(name) if name in identifiers else texts.index(name.casefold())
        scores[index] = max(scores[index], score)
    return keyed(question, scored_key(scores))
