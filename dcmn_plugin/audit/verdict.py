"""What the audit says of the whole test. It opens the report, and is summary.json."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from dcmn_plugin.answering.statistics import Estimate
from dcmn_plugin.audit.audited import Audited
from dcmn_plugin.audit.ceiling import ceiling_of
from dcmn_plugin.audit.findings import LEVELS
from dcmn_plugin.audit.habits import Habit
from dcmn_plugin.audit.question_types import QUESTION_TYPES
from dcmn_plugin.audit.scores import can_be_judged
from dcmn_plugin.data.found import counted

# A model that agrees with fewer keys than this is wrong about most of those that it disputes.
LEAST_AGREEMENT, FEWEST_KEYS_TO_JUDGE = 0.6, 4


@dataclass(frozen=True)
class Verdict:
    """`levels` counts each question at its most pressing. The `ceiling` is that of the `judged` ones."""

    questions: int
    levels: dict[str, int]
    dismissed: int
    habits: list[Habit]
    types: dict[str, int]
    ceiling: Estimate | None
    judged: int
    temperature: float
    cautions: list[str]

    @property
    def tally(self) -> str:
        levels = self.levels
        return (
            f"Of {counted(self.questions, 'question')}: {levels['error']:,} with an error, "
            f"{levels['warning']:,} with a warning, {levels['advice']:,} with only advice."
        ) + (f" {counted(self.dismissed, 'finding')} dismissed." if self.dismissed else "")

    @property
    def about_ceiling(self) -> str:
        if self.ceiling is None:
            return ""
        mean, low, high = self.ceiling
        which = (
            "" if self.judged == self.questions else f" of the {self.judged:,} that the model could judge,"
        )
        return (
            f"The ceiling:{which} a careful reader could get about {mean:.0%} right "
            f"({low:.0%} to {high:.0%}). A test that is hard for the model gets too low a figure."
        )

    def to_file(self) -> bytes:
        ceiling = self.ceiling
        summary = {
            "questions": self.questions,
            "levels": self.levels,
            "dismissed": self.dismissed,
            "habits": [
                {"flag": each.flag, "message": each.message, "questions": len(each.places)}
                for each in self.habits
            ],
            "types": self.types,
            "ceiling": {
                "estimate": ceiling and ceiling.mean,
                "interval": ceiling and ceiling.interval,
                "questions": self.judged,
            },
            "temperature": self.temperature,
            "cautions": self.cautions,
        }
        return (json.dumps(summary, indent=2) + "\n").encode()


def verdict_of(audited: Sequence[Audited]) -> Verdict:
    levels = Counter(each.level for each in audited)
    judged = [each for each in audited if can_be_judged(each.passage, each.question, each.reading)]
    return Verdict(
        len(audited),
        {level: levels[level] for level in LEVELS},
        sum(len(each.dismissed) for each in audited),
        list({habit.flag: habit for each in audited for habit in each.habits}.values()),
        dict.fromkeys(QUESTION_TYPES, 0) | Counter(each.labels["type"] for each in audited),
        ceiling_of([each.fault_score or 0.0 for each in judged]) if judged else None,
        len(judged),
        audited[0].reading.temperature,
        _cautions(audited),
    )


def _cautions(audited: Sequence[Audited]) -> list[str]:
    """What a reader must know before trusting the findings."""
    found = []
    agreed = [
        each.answers[0]["index"] == key for each in audited if (key := each.question.answer) is not None
    ]
    if not agreed:
        found.append(
            "The file has no keys that can be used, so no key was checked. Add them, and audit it again."
        )
    elif len(agreed) >= FEWEST_KEYS_TO_JUDGE and sum(agreed) < LEAST_AGREEMENT * len(agreed):
        found.append(
            f"The model agrees with only {sum(agreed):,} of the {len(agreed):,} keys, too few for it to be "
            "trusted on this set. The questions may be beyond it, or the keys may have slipped by a row or a "
            "column. Findings about the wording still hold."
        )
    if unread := sum(not each.reading.is_whole for each in audited):
        found.append(
            f"The model could not read all of {counted(unread, 'question')}, "
            "so there only the wording was checked."
        )
    return found
