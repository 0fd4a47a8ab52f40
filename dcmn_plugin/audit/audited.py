"""Labels and checks every question of a set, given a model's readings of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from more_itertools import partition

from dcmn_plugin.audit.categories import CATEGORIES, Categoriser
from dcmn_plugin.audit.dismissals import Dismissals, fingerprint
from dcmn_plugin.audit.findings import Case, Finding, QuestionSet, findings_of, priority_of
from dcmn_plugin.audit.habits import Habit, habits_of
from dcmn_plugin.audit.labels import OwnLabels, question_names
from dcmn_plugin.audit.model_rules import DOUBTS
from dcmn_plugin.audit.question_types import QUESTION_TYPES, question_type
from dcmn_plugin.audit.readings import Answer, Reading
from dcmn_plugin.audit.scores import fault_score, runner_up, wrong_key_score
from dcmn_plugin.audit.temperature import fitted_temperature
from dcmn_plugin.audit.wording import pooled
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.data.places import place_of
from dcmn_plugin.models.answering import questions_of

STANDARD_LABELS = {"category": CATEGORIES, "type": QUESTION_TYPES}
# The types that MCTest and MCScript come with answer another question than ours.
_DATASET_TYPES = {"one", "multiple", "text", "commonsense", "positive-merged"}


@dataclass(frozen=True)
class Audited:
    """A question, with its `findings` most pressing first. `own` names the `labels` that are the user's.

    `findings` has neither the `dismissed` ones nor those that are told once, as `habits` of the whole test.
    `reading` has the audit's temperature, and `given` is the answer as the model gave it.
    """

    passage: Passage
    question: Question
    number: int
    reading: Reading
    compared: list[Answer]
    labels: dict[str, str]
    own: list[str]
    findings: list[Finding]
    given: Answer
    fault_score: float | None
    dismissed: list[Finding] = field(default_factory=list)
    habits: list[Habit] = field(default_factory=list)

    @property
    def answers(self) -> list[Answer]:
        """One for each model."""
        return [self.reading.answer, *self.compared]

    @property
    def source(self) -> str:
        return self.question.source or self.passage.source

    @property
    def place(self) -> str:
        return place_of(self.passage, self.question)

    @property
    def flags(self) -> list[str]:
        return [finding.flag for finding in self.findings]

    @property
    def level(self) -> str | None:
        return self.findings[0].level if self.findings else None

    @property
    def priority(self) -> float:
        lacks_a_key = self.fault_score is None and self.level == "error"
        return priority_of(self.findings, 1.0 if lacks_a_key else self.fault_score or 0.0)

    @property
    def best_sentences(self) -> list[str]:
        """Those that the findings quote or, if none does, the first of the model's evidence."""
        quoted = [finding.evidence for finding in self.findings if finding.evidence]
        return quoted or [sentence["text"] for sentence in self.reading.answer["evidence"][:1]]

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.passage.id,
            "question_number": self.number,
            "number": self.question.number,
            "source": self.source,
            **self.labels,
            "automatic_labels": [kind for kind in self.labels if kind not in self.own],
            "flags": self.flags,
            "findings": [
                {"flag": each.flag, "level": each.level, "message": each.message} for each in self.findings
            ],
            "dismissed": [each.flag for each in self.dismissed],
            "habits": [each.flag for each in self.habits],
            "priority": self.priority,
            "fault_score": self.fault_score,
            "wrong_key_score": wrong_key_score(self.question, self.reading),
            "second_answer_score": runner_up(self.question, self.reading).score,
            "key": self.question.answer,
            **{
                name: self.given[name]
                for name in ("index", "probabilities", "evidence", "warnings", "passage_read")
            },
            **({"compared": [other["index"] for other in self.compared]} if self.compared else {}),
        }


def audit(
    passages: Sequence[Passage],
    readings: Sequence[Reading],
    compared: Sequence[Sequence[Answer]] = (),
    own_labels: OwnLabels | None = None,
    dismissals: Dismissals | None = None,
) -> list[Audited]:
    """`readings` has one for each question, and so has each other model's list in `compared`."""
    audited = list(_one_by_one(passages, readings, compared, own_labels or {}))
    if dismissals:
        audited = [_without_dismissed(each, dismissals) for each in audited]
    for habit in habits_of([each.question for each in audited], [each.flags for each in audited]):
        for each in map(audited.__getitem__, habit.places):
            each.habits.append(habit)
            each.findings[:] = [finding for finding in each.findings if finding.flag != habit.flag]
    return audited


def _one_by_one(
    passages: Sequence[Passage],
    readings: Sequence[Reading],
    compared: Sequence[Sequence[Answer]],
    own_labels: OwnLabels,
) -> Iterator[Audited]:
    whole, places = QuestionSet(questions_of(passages)), count()
    temperature = fitted_temperature(whole.asked, readings)
    for passage in passages:
        categorise = Categoriser(passage)
        for number, (question, place) in enumerate(zip(passage.questions, places, strict=False), 1):
            given, reading = readings[place].answer, readings[place].at_temperature(temperature)
            key = given["index"] if question.answer is None else question.answer
            probability = pooled(question, reading.answer["probabilities"])[key]
            labels = {
                "category": categorise(question, key, probability),
                "type": question_type(question.text),
            }
            own = _own_labels(passage, number, own_labels)
            findings = findings_of(Case(passage, question, reading, place, whole))
            others, score = [answers[place] for answers in compared], fault_score(passage, question, reading)
            yield Audited(
                passage, question, number, reading, others, labels | own, list(own), findings, given, score
            )


def _without_dismissed(audited: Audited, dismissals: Dismissals) -> Audited:
    flags = dismissals.get(fingerprint(audited.passage, audited.question), set())
    # Edits to other questions move the temperature, which may give the same doubt another name.
    flags = flags | DOUBTS if flags & DOUBTS else flags
    kept, dismissed = map(list, partition(lambda finding: finding.flag in flags, audited.findings))
    return replace(audited, findings=kept, dismissed=dismissed)


def _own_labels(passage: Passage, number: int, from_file: OwnLabels) -> dict[str, str]:
    question = passage.questions[number - 1]
    given = {
        "category": question.category,
        "type": None if question.type in _DATASET_TYPES else question.type,
    }
    for name in question_names(passage, number):
        given |= from_file.get(name, {})
    return {kind: _standard_spelling(kind, label) for kind, label in given.items() if label}


def _standard_spelling(kind: str, label: str) -> str:
    spelling = "_".join(re.findall(r"[^\W_]+", label.lower()))
    return spelling if spelling in STANDARD_LABELS[kind] else label.strip()
