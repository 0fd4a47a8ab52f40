"""Faults that show only beside the rest of the set."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from dcmn_plugin.audit.findings import Finding
from dcmn_plugin.audit.wording import spaced
from dcmn_plugin.data.records import letter, loose
from dcmn_plugin.models.answering import Asked

# A letter is lopsided when it is the key this much more often than its share, and this unlikely by chance.
LOPSIDED_BY, BY_CHANCE = 0.15, 0.02


def set_findings(asked: Asked) -> Iterator[tuple[int, Finding]]:
    """Each with the index of its question."""
    yield from _missing_keys(asked)
    yield from _repeats(asked)
    yield from _lopsided_keys(asked)


def _missing_keys(asked: Asked) -> Iterator[tuple[int, Finding]]:
    """A set with no keys at all gets one warning instead, in the report."""
    has_keys = any(question.answer is not None or question.key_fault for _, question in asked)
    for number, (_, question) in enumerate(asked):
        advice = f"Give the one right option, from A to {letter(len(question.options) - 1)}."
        if question.key_fault:
            yield number, Finding("unusable_key", f"The key cannot be used: {question.key_fault}. {advice}")
        elif has_keys and question.answer is None:
            yield number, Finding("no_key", f"The question has no key. {advice}")


def _repeats(asked: Asked) -> Iterator[tuple[int, Finding]]:
    firsts: dict[tuple[str, str, frozenset[str]], int] = {}
    loose_passage = lru_cache(None)(loose)
    for number, (passage, question) in enumerate(asked):
        identity = loose_passage(passage.text), loose(question.text), frozenset(map(spaced, question.options))
        if (first := firsts.setdefault(identity, number)) != number:
            place = asked[first][1].source or asked[first][0].source or "an earlier place"
            message = f"The same question, with the same options, stands at {place}. Remove one of them."
            yield number, Finding("repeated_question", message)


def _lopsided_keys(asked: Asked) -> Iterator[tuple[int, Finding]]:
    """It is told once, at the first question that has that key."""
    keyed = {at: q for at, (_, q) in enumerate(asked) if q.answer is not None and not q.is_cloze}
    keys = Counter(question.answer for question in keyed.values() if question.answer is not None)
    for key, count in keys.most_common(1):
        share = sum(1 / len(q.options) for q in keyed.values() if key < len(q.options)) / len(keyed)
        if (
            count / len(keyed) - share >= LOPSIDED_BY
            and _chance_of(count, len(keyed), share) / share < BY_CHANCE
        ):
            message = (
                f"{letter(key)} is the key of {count} of the {len(keyed)} questions, so guessing it pays. "
                "Reorder the options of this question and of others like it."
            )
            yield next(at for at in keyed if keyed[at].answer == key), Finding("lopsided_keys", message)


def _chance_of(count: int, trials: int, share: float) -> float:
    from scipy.stats import binom  # slow to import

    return binom.sf(count - 1, trials, share)
