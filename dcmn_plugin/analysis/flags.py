"""Faults that a test writer can act on."""

import unicodedata
from collections.abc import Sequence

from dcmn_plugin.data import Passage, Question
from dcmn_plugin.data.records import loose

# The probability from which a model's choice counts as a firm one.
FIRM = 0.8
# How much longer than every other option a key must be to give itself away.
STANDS_OUT = 1.25

FLAGS = {
    "wrong_key": "The model firmly prefers another option. Check the key.",
    "no_key": "Other questions have a key, and this one has none.",
    "unusable_key": "The key names no option, or more than one.",
    "answerable_without_passage": "With the passage removed, the model still firmly picks the key.",
    "duplicate_options": "Two options have the same text.",
    "longest_option_is_key": "The key is at least a quarter longer than every other option.",
    "repeated_question": "An earlier question has the same passage, text and options.",
}


def wrong_key_score(question: Question, probabilities: Sequence[float]) -> float | None:
    """From 0 to 1: the likeliest other answer's share of its own and the key's probability."""
    if question.answer is None:
        return None
    by_text = _by_text(question, probabilities)
    key = by_text.pop(_spaced(question.options[question.answer]))
    rival = max(by_text.values(), default=0.0)
    return rival / (rival + key)


def _by_text(question: Question, probabilities: Sequence[float]) -> dict[str, float]:
    """Equal options split their probability, so it is put together again."""
    totals: dict[str, float] = {}
    for option, probability in zip(map(_spaced, question.options), probabilities, strict=True):
        totals[option] = totals.get(option, 0.0) + probability
    return totals


def _spaced(option: str) -> str:
    """Letter case and raised digits may be just what a question tests, so only spacing is ignored."""
    return " ".join(unicodedata.normalize("NFC", option).split())


class Flagger:
    """Remembers the questions that it has been given."""

    def __init__(self, set_has_keys: bool = False) -> None:
        self._set_has_keys = set_has_keys
        self._seen: set[tuple[str, str, frozenset[str]]] = set()

    def __call__(
        self,
        passage: Passage,
        question: Question,
        probabilities: Sequence[float],
        blind: Sequence[float] | None,
    ) -> list[str]:
        """`blind` are the probabilities without the passage."""
        by_text = _by_text(question, probabilities)
        identity = (loose(passage.text), loose(question.text), frozenset(map(loose, by_text)))
        raised = {
            "duplicate_options": len(by_text) < len(question.options),
            "repeated_question": identity in self._seen,
            "no_key": self._set_has_keys and question.answer is None and not question.key_fault,
            "unusable_key": bool(question.key_fault),
        }
        self._seen.add(identity)
        if question.answer is not None:
            key = _spaced(question.options[question.answer])
            rivals = [text for text in by_text if text != key]
            raised["wrong_key"] = any(by_text[text] >= FIRM for text in rivals)
            raised["answerable_without_passage"] = (
                blind is not None and _by_text(question, blind)[key] >= FIRM
            )
            longest_rival = max(map(len, rivals), default=len(key))
            raised["longest_option_is_key"] = not question.is_cloze and len(key) >= STANDS_OUT * longest_rival
        return [name for name in FLAGS if raised.get(name)]
