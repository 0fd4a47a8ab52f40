"""The audit's rules, and which of their findings to check first. docs/audit.md states when each is raised."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from dcmn_plugin.audit.numbering import Numbering, numbering_of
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
    def numbering(self) -> Numbering:
        return numbering_of(self.asked)


class Case(NamedTuple):
    """What a rule is shown: a question, a model's `reading` of it, and its `place` in the `whole` set."""

    passage: Passage
    question: Question
    reading: Reading
    place: int
    whole: QuestionSet


@dataclass(frozen=True)
class Finding:
    """`message` says what is wrong and what to do. `evidence` is a sentence of the passage that shows it."""

    message: str
    evidence: str = ""
    flag: str = ""

    @property
    def level(self) -> str:
        return RULES[self.flag].level

    @property
    def title(self) -> str:
        return RULES[self.flag].title

    @property
    def priority(self) -> float:
        """Above 2 for an error, above 1 for a warning, and above 0 for advice."""
        return LEVELS[::-1].index(self.level) + RULES[self.flag].weight


Check = Callable[[Case], Finding | str | None]


class Rule(NamedTuple):
    level: str
    weight: float
    title: str
    check: Check
    habit: str


RULES: dict[str, Rule] = {}


def rule(level: str, weight: float, title: str, habit: str = "") -> Callable[[Check], Check]:
    """Registers a function that returns a message, a `Finding` or None. Its name is the flag.

    Within a level, a question's findings are ranked by their `weight`, from 0 to 1. A rule with a `habit`
    is told once for a test in which it is common. Those words follow "In 9 of the 20 questions,".
    """

    def register(check: Check) -> Check:
        RULES[check.__name__] = Rule(level, weight, title, check, habit)
        return check

    return register


def findings_of(case: Case) -> list[Finding]:
    """The most pressing first."""
    raised = ((flag, found) for flag, each in RULES.items() if (found := each.check(case)))
    findings = (replace(Finding(each) if isinstance(each, str) else each, flag=flag) for flag, each in raised)
    return sorted(findings, key=lambda finding: -finding.priority)


def priority_of(findings: Sequence[Finding], fault_score: float) -> float:
    """Errors come first, then warnings, and each group is ordered by its `fault_score`.

    Advice lifts no question above one that is likelier to be faulty. The rules' weights only break ties.
    """
    level = LEVELS[::-1].index(findings[0].level) if findings else 0
    weight = RULES[findings[0].flag].weight if findings else 0.0
    return round(level + 0.999 * fault_score + 0.0009 * weight, 5)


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
