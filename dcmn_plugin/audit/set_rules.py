"""Faults of keys, and those that show only beside the rest of the set."""

from dcmn_plugin.audit.findings import Case, rule
from dcmn_plugin.data.places import place_of
from dcmn_plugin.data.records import letter

# A letter is lopsided when it is the key this much more often than its share, and this unlikely by chance.
LOPSIDED_BY, BY_CHANCE = 0.15, 0.02


@rule("error", 0.95, "Unusable key")
def unusable_key(case: Case) -> str | None:
    return case.question.key_fault and f"The key cannot be used: {case.question.key_fault}. {_give_one(case)}"


@rule("error", 0.95, "No key")
def no_key(case: Case) -> str | None:
    """A set with no keys at all gets one warning instead, in the report."""
    lacks_one = case.question.answer is None and not case.question.key_fault and case.whole.has_keys
    return f"The question has no key. {_give_one(case)}" if lacks_one else None


def _give_one(case: Case) -> str:
    return f"Give the one right option, from A to {letter(len(case.question.options) - 1)}."


@rule("warning", 0.3, "Repeated question")
def repeated_question(case: Case) -> str | None:
    if (first := case.whole.first_copies[case.place]) == case.place:
        return None
    place = place_of(*case.whole.asked[first]) or "an earlier place"
    return f"The same question, with the same options, stands at {place}. Remove one of them."


@rule("advice", 0.4, "Lopsided keys")
def lopsided_keys(case: Case) -> str | None:
    """It is told once, at the first question that has that key."""
    keyed, key = case.whole.keyed, case.question.answer
    first, count = case.whole.commonest_key or (None, 0)
    if first != case.place or key is None:
        return None
    share = sum(1 / len(q.options) for q in keyed.values() if key < len(q.options)) / len(keyed)
    if count / len(keyed) - share < LOPSIDED_BY or _chance_of(count, len(keyed), share) / share >= BY_CHANCE:
        return None
    return (
        f"{letter(key)} is the key of {count} of the {len(keyed)} questions, so guessing it pays. "
        "Reorder the options of this question and of others like it."
    )


def _chance_of(count: int, trials: int, share: float) -> float:
    from scipy.stats import binom  # slow to import

    return binom.sf(count - 1, trials, share)
