"""The audit's rules, and which of their findings to check first. docs/audit.md states when each is raised."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from dcmn_plugin.audit.readings import Reading
from dcmn_plugin.audit.wording import spaced
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.data.records import letter, loose
from dcmn_plugin.models.answering import Asked

LEVELS = ("error", "warning", "advice")


@dataclass(frozen=True)
class QuestionSet:
    """What rules need to know of all the questions, worked out once."""

    asked: Asked

    @cached_property
    def has_keys(self) -> bool:
        return any(question.answer is not None or question.key_fault for _, question in self.asked)

    @cached_property
    def first_copies(self) -> list[int]:
        """For each question, the place of the first with the same passage, wording and options."""
        firsts: dict[tuple[str, str, frozenset[str]], int] = {}
        loose_passage = lru_cache(None)(loose)
        return [
            firsts.setdefault(
                (loose_passage(each.text), loose(q.text), frozenset(map(spaced, q.options))), at
            )
            for at, (each, q) in enumerate(self.asked)
        ]

    @cached_property
    def keyed(self) -> dict[int, Question]:
        """By their places, the questions that have a key and options that someone wrote."""
        return {at: q for at, (_, q) in enumerate(self.asked) if q.answer is not None and not q.is_cloze}

    @cached_property
    def commonest_key(self) -> tuple[int, int] | None:
        """The place of the first question that has it, and how many do."""
        for key, count in Counter(question.answer for question in self.keyed.values()).most_common(1):
            return next(at for at, question in self.keyed.items() if question.answer == key), count
        return None


class Case(NamedTuple):
    """What a rule is shown: a question, a model's `reading` of it, and its `place` in the `whole` set."""

    passage: Passage
    question: Question
    reading: Reading
    place: int
    whole: QuestionSet


@dataclass(frozen=True)
class Finding:
    """`message` says what is wrong and what to do. `evidence` is a sentence of the passage that shows it.

    `certainty` is from 0 to 1, and less than 1 only where a model's probabilities raised the flag.
    """

    message: str
    certainty: float = 1.0
    evidence: str = ""
    flag: str = ""

    @property
    def level(self) -> str:
        return RULES[self.flag].level

    @property
    def priority(self) -> float:
        """Above 2 for an error, above 1 for a warning, and above 0 for advice."""
        return LEVELS[::-1].index(self.level) + RULES[self.flag].weight * self.certainty


Check = Callable[[Case], Finding | str | None]


class Rule(NamedTuple):
    level: str
    weight: float
    title: str
    check: Check


RULES: dict[str, Rule] = {}


def rule(level: str, weight: float, title: str) -> Callable[[Check], Check]:
    """Registers a function that returns a message, a `Finding` or None. Its name is the flag.

    Within a level, findings are ranked by their `weight`, from 0 to 1.
    """

    def register(check: Check) -> Check:
        RULES[check.__name__] = Rule(level, weight, title, check)
        return check

    return register


def findings_of(case: Case) -> list[Finding]:
    """The most pressing first."""
    raised = ((flag, found) for flag, each in RULES.items() if (found := each.check(case)))
    findings = (replace(Finding(each) if isinstance(each, str) else each, flag=flag) for flag, each in raised)
    return sorted(findings, key=lambda finding: -finding.priority)


def priority_of(findings: Sequence[Finding]) -> float:
    """That of the most pressing. Further findings break ties, and never lift a question to another level."""
    return (
        round(max(each.priority for each in findings) + 0.001 * (len(findings) - 1), 4) if findings else 0.0
    )


def option_named(question: Question, index: int) -> str:
    """Such as `B ("At five")`."""
    text = " ".join(question.options[index].split())
    return f"{letter(index)} ({quoted(text if len(text) <= 60 else text[:57] + '...')})"


def quoted(text: str) -> str:
    return f"\u201c{text}\u201d"


def joined(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def per_cent(probability: float) -> str:
    return "under 1%" if probability < 0.005 else "over 99%" if probability > 0.995 else f"{probability:.0%}"
