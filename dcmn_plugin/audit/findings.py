"""What the audit can find, and which to check first. docs/audit.md states when each is raised."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dcmn_plugin.data import Question
from dcmn_plugin.data.records import letter

LEVELS = ("error", "warning", "advice")


class Flag(NamedTuple):
    """Within a level, findings are ranked by their flag's `weight`, from 0 to 1."""

    level: str
    weight: float
    title: str


FLAGS = {
    "unusable_key": Flag("error", 0.95, "Unusable key"),
    "no_key": Flag("error", 0.95, "No key"),
    "wrong_key": Flag("error", 0.9, "Key looks wrong"),
    "duplicate_options": Flag("error", 0.6, "Equal options"),
    "second_answer": Flag("warning", 0.9, "Second defensible option"),
    "answerable_without_passage": Flag("warning", 0.5, "Needs no passage"),
    "repeated_question": Flag("warning", 0.3, "Repeated question"),
    "disputed_key": Flag("advice", 0.9, "Model leans another way"),
    "close_distractor": Flag("advice", 0.9, "Distractor comes close"),
    "grammatical_cue": Flag("advice", 0.45, "Grammar gives a clue"),
    "lopsided_keys": Flag("advice", 0.4, "Lopsided keys"),
    "all_or_none_of_the_above": Flag("advice", 0.35, "All or none of the above"),
    "unmarked_negative": Flag("advice", 0.3, "Unmarked negative"),
    "absolutes_in_distractors": Flag("advice", 0.25, "Absolutes in distractors"),
    "longest_option_is_key": Flag("advice", 0.2, "Key is longest"),
    "stem_word_in_key": Flag("advice", 0.15, "Key echoes the question"),
    "weak_distractor": Flag("advice", 0.1, "Weak distractor"),
}


@dataclass(frozen=True)
class Finding:
    """`message` says what is wrong and what to do. `evidence` is a sentence of the passage that shows it.

    `certainty` is from 0 to 1, and less than 1 only where a model's probabilities raised the flag.
    """

    flag: str
    message: str
    certainty: float = 1.0
    evidence: str = ""

    @property
    def level(self) -> str:
        return FLAGS[self.flag].level

    @property
    def priority(self) -> float:
        """Above 2 for an error, above 1 for a warning, and above 0 for advice."""
        return LEVELS[::-1].index(self.level) + FLAGS[self.flag].weight * self.certainty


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
