"""Labels and flags every question of a set, given a model's answers."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from allennlp.common import Tqdm
from more_itertools import map_reduce

from dcmn_plugin.analysis.categories import CATEGORIES, Categoriser
from dcmn_plugin.analysis.flags import Flagger, wrong_key_score
from dcmn_plugin.analysis.labels import question_names
from dcmn_plugin.analysis.question_types import QUESTION_TYPES, question_type
from dcmn_plugin.analysis.statistics import calibration_error, mean_and_margin, wilson_interval
from dcmn_plugin.data import Passage, Question

Answer = dict[str, Any]
# Passages, and a word for the progress bar → an answer for each of their questions.
Answerer = Callable[[Sequence[Passage], str], list[Answer]]

STANDARD_LABELS = {"category": CATEGORIES, "type": QUESTION_TYPES}
# The types that MCTest and MCScript come with answer another question than ours.
_DATASET_TYPES = {"one", "multiple", "text", "commonsense", "positive-merged"}


@dataclass(frozen=True)
class Finding:
    """`answers` has one for each model. `own` names the kinds of label that the user gave."""

    passage: Passage
    question: Question
    number: int
    answers: list[Answer]
    labels: dict[str, str]
    own: list[str]
    flags: list[str]

    @property
    def wrong_key_score(self) -> float | None:
        return wrong_key_score(self.question, self.answers[0]["probabilities"])

    def to_json(self) -> dict[str, Any]:
        first, *others = self.answers
        return {
            "id": self.passage.id,
            "question_number": self.number,
            "source": self.question.source or self.passage.source,
            **self.labels,
            "automatic_labels": [kind for kind in self.labels if kind not in self.own],
            "flags": self.flags,
            "wrong_key_score": self.wrong_key_score,
            "key": self.question.answer,
            **{name: first[name] for name in ("index", "probabilities", "evidence", "warnings")},
            **({"compared": [other["index"] for other in others]} if others else {}),
        }


def audit(
    passages: list[Passage],
    models: Sequence[Answerer],
    own_labels: dict[tuple[str, int], dict[str, str]],
    quiet: bool = False,
) -> Iterator[Finding]:
    """The first model gives the flags and the evidence."""
    by_question = zip(*(model(passages, "answering") for model in models), strict=True)
    # A cloze question's entities mean nothing without their passage.
    blinded = [
        Passage("", tuple(q for q in each.questions if each.text and not q.is_cloze), source=each.source)
        for each in passages
    ]
    blind = iter(models[0]([each for each in blinded if each.questions], "without the passage"))
    flag = Flagger(any(question.answer is not None for passage in passages for question in passage.questions))
    for passage in Tqdm.tqdm(passages, desc="labelling", disable=quiet):
        categorise = Categoriser(passage)
        for number, question in enumerate(passage.questions, 1):
            answers = list(next(by_question))
            key = answers[0]["index"] if question.answer is None else question.answer
            labels = {"category": categorise(question, key), "type": question_type(question.text)}
            given = {
                "category": question.category,
                "type": None if question.type in _DATASET_TYPES else question.type,
            }
            for name in question_names(passage, number):
                given |= own_labels.get(name, {})
            own = {kind: _standard_spelling(kind, label) for kind, label in given.items() if label}
            unread = None if question.is_cloze or not passage.text else next(blind)["probabilities"]
            flags = flag(passage, question, answers[0]["probabilities"], unread)
            yield Finding(passage, question, number, answers, labels | own, list(own), flags)


def _standard_spelling(kind: str, label: str) -> str:
    spelling = "_".join(re.findall(r"[^\W_]+", label.lower()))
    return spelling if spelling in STANDARD_LABELS[kind] else label.strip()


def accuracies(findings: Sequence[Finding]) -> dict[str, Any]:
    """A mean and its margin for each model, and for the second less the first, where there are keys."""
    keyed = [each for each in findings if each.question.answer is not None]
    columns = list(
        zip(
            *([answer["index"] == each.question.answer for answer in each.answers] for each in keyed),
            strict=True,
        )
    )
    gains = [[second - first for first, second in zip(*columns, strict=True)]] if len(columns) == 2 else []
    return {
        "questions": len(findings),
        "accuracies": list(map(mean_and_margin, [*columns, *gains])),
        "intervals": list(map(wilson_interval, columns)),
    }


def accuracies_by(kind: str, findings: Sequence[Finding]) -> dict[str, dict[str, Any]]:
    groups = map_reduce(findings, lambda finding: finding.labels[kind])
    return {
        label: accuracies(groups.get(label, [])) for label in dict.fromkeys([*STANDARD_LABELS[kind], *groups])
    }


def calibration_errors(findings: Sequence[Finding]) -> list[float]:
    keyed = [each for each in findings if each.question.answer is not None]
    return [
        calibration_error(
            [max(answer["probabilities"]) for answer in answers],
            [answer["index"] == each.question.answer for answer, each in zip(answers, keyed, strict=True)],
        )
        for answers in zip(*(each.answers for each in keyed), strict=True)
    ]
