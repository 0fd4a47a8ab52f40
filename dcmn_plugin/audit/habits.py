"""Habits of the whole test. Each is told once, and not on every question that shows it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dcmn_plugin.audit.findings import RULES
from dcmn_plugin.audit.wording import others_than, spaced
from dcmn_plugin.data import Question
from dcmn_plugin.data.records import letter

# A guess pays when it is right this much more often than chance, which would seldom do as well.
PAYS_BY, BY_CHANCE = 0.15, 0.02
# A finding is a habit once it stands on this many questions, and on this share of them.
FEWEST, LEAST_SHARE = 5, 0.05


class Habit(NamedTuple):
    """`places` are those, from 0, of the questions that show it."""

    flag: str
    title: str
    message: str
    places: list[int]


def habits_of(questions: Sequence[Question], flags: Sequence[Sequence[str]]) -> list[Habit]:
    """`flags` has each question's."""
    keyed = {at: each for at, each in enumerate(questions) if each.answer is not None and not each.is_cloze}
    found = {each.flag: each for each in (*_lopsided_keys(keyed), *_longest_keys(keyed))}
    for flag, count in Counter(flag for own in flags for flag in own).most_common():
        if (rule := RULES[flag]).habit and count >= max(FEWEST, LEAST_SHARE * len(questions)):
            places = [at for at, own in enumerate(flags) if flag in own]
            message = f"In {count:,} of the {len(questions):,} questions, {rule.habit}"
            found.setdefault(flag, Habit(flag, rule.title, message, places))
    return list(found.values())


def _lopsided_keys(keyed: dict[int, Question]) -> Iterator[Habit]:
    for key, count in Counter(each.answer or 0 for each in keyed.values()).most_common(1):
        share = sum(1 / len(each.options) for each in keyed.values() if key < len(each.options)) / len(keyed)
        if _pays(count, len(keyed), share, guesses=1 / share):
            message = (
                f"{letter(key)} is the key of {count:,} of the {len(keyed):,} questions, so guessing it "
                "pays. Reorder the options; allennlp convert does so with --balance-keys."
            )
            yield Habit(
                "lopsided_keys", "Lopsided keys", message, [at for at in keyed if keyed[at].answer == key]
            )


def _longest_keys(keyed: dict[int, Question]) -> Iterator[Habit]:
    places = [at for at, question in keyed.items() if _key_is_longest(question)]
    chance = sum(1 / len(each.options) for each in keyed.values())
    if places and _pays(len(places), len(keyed), chance / len(keyed)):
        message = (
            f"The key is the longest option in {len(places):,} of the {len(keyed):,} questions, where "
            f"chance would give {chance:,.0f}. Shorten those keys, or lengthen their distractors."
        )
        yield Habit("longest_option_is_key", "Key is longest", message, places)


def _key_is_longest(question: Question) -> bool:
    key, lengths = question.answer or 0, [len(spaced(option)) for option in question.options]
    return lengths[key] > max((lengths[at] for at in others_than(question, key)), default=lengths[key])


def _pays(count: int, trials: int, share: float, guesses: float = 1) -> bool:
    """The best of several `guesses` has as many chances to look good."""
    if count / trials - share < PAYS_BY:
        return False
    from scipy.stats import binom  # slow to import

    return binom.sf(count - 1, trials, share) * guesses < BY_CHANCE
