"""Faults of keys, and those that show only beside the rest of the set."""

from dcmn_plugin.audit.findings import Case, rule
from dcmn_plugin.data.places import place_of
from dcmn_plugin.data.records import letter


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


@rule("warning", 0.2, "Repeated number")
def repeated_number(case: Case) -> str | None:
    if (first := case.whole.numbering.repeats.get(case.place)) is None:
        return None
    source = case.whole.asked[first][1].source or "an earlier place"
    return f"The number {case.question.number} also stands at {source}. Number the questions again."


@rule("advice", 0.6, "Missing number", habit="the numbering skips. Check that no questions were lost.")
def missing_number(case: Case) -> str | None:
    if (last := case.whole.numbering.gaps.get(case.place)) is None:
        return None
    return (
        f"The numbers go from {last} to {case.question.number}. Unless the questions between are of "
        "another kind, restore them or number the rest again."
    )
