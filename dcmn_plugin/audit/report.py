"""The audit's report.html: the verdict, the questions in order, and how the model fared on them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from more_itertools import map_reduce

from dcmn_plugin.answering.statistics import (
    accuracy_interval,
    calibration_error,
    describe,
    difference_interval,
    key_spread,
    passage_numbers,
)
from dcmn_plugin.audit.audited import STANDARD_LABELS, Audited
from dcmn_plugin.audit.findings import per_cent
from dcmn_plugin.audit.labels import KINDS
from dcmn_plugin.audit.question_types import QUESTION_TYPES
from dcmn_plugin.audit.verdict import Verdict
from dcmn_plugin.data import InputError, Note, Passage
from dcmn_plugin.pages import render

_IN_WORDS = {
    "exact_match": "Stated word for word",
    "paraphrase": "Stated in other words",
    "partial_clue": "Partial clue",
    "multiple_sentences": "Spread over sentences",
    "coreference_error": "Names confused",
    "ambiguous_or_hard": "No clear clue",
}


def in_words(label: str) -> str:
    """A user's own label keeps its spelling."""
    is_ours = label in (*QUESTION_TYPES, "no_passage", "all")
    return _IN_WORDS.get(label, label.replace("_", " ").capitalize() if is_ours else label)


def ranked(audited: Sequence[Audited]) -> list[Audited]:
    return sorted(audited, key=lambda each: -each.priority)


def accuracies(audited: Sequence[Audited]) -> dict[str, Any]:
    """An estimate for each model, and for the second less the first, where there are keys."""
    keyed = [each for each in audited if each.question.answer is not None]
    passages = passage_numbers(each.passage.text for each in keyed)
    marks = ([answer["index"] == each.question.answer for answer in each.answers] for each in keyed)
    by_model = list(zip(*marks, strict=True))
    return {
        "questions": len(audited),
        "accuracies": [accuracy_interval(right, passages) for right in by_model],
        "gains": [difference_interval(by_model[0], right, passages) for right in by_model[1:]],
    }


def accuracies_by(kind: str, audited: Sequence[Audited]) -> dict[str, dict[str, Any]]:
    groups = map_reduce(audited, lambda each: each.labels[kind])
    return {
        label: accuracies(groups.get(label, [])) for label in dict.fromkeys([*STANDARD_LABELS[kind], *groups])
    }


def calibration_errors(audited: Sequence[Audited]) -> list[float]:
    keyed = [each for each in audited if each.question.answer is not None]
    return [
        calibration_error(
            [max(answer["probabilities"]) for answer in answers],
            [answer["index"] == each.question.answer for answer, each in zip(answers, keyed, strict=True)],
        )
        for answers in zip(*(each.answers for each in keyed), strict=True)
    ]


# The report shows each question with its whole passage, and a browser must hold it.
LARGEST_REPORT_MB = 200


def within_limit(read: Iterable[Passage], path: str) -> list[Passage]:
    passages, size = [], 0
    for passage in read:
        passages.append(passage)
        size += sum(len(passage.text) + 200 * len(question.options) for question in passage.questions)
        if size > LARGEST_REPORT_MB * 2**20:
            raise InputError(
                f"the report would pass {LARGEST_REPORT_MB} MB here; audit the set in parts", passage.source
            )
    if not size:
        raise InputError("there are no questions to audit", path)
    return passages


class Download(NamedTuple):
    """The test in another format, beside a served report. With no `file`, the `notes` say why."""

    name: str
    file: str | None
    notes: list[Note]


def report(
    passages: list[Passage],
    audited: list[Audited],
    verdict: Verdict,
    models: list[str],
    data: str,
    notes: list[Note],
    downloads: Sequence[Download] = (),
    workbook: str = "findings.xlsx",
) -> bytes:
    accuracy = {kind: accuracies_by(kind, audited) for kind in KINDS}
    findings = sorted((own for each in audited for own in each.findings), key=lambda each: -each.priority)
    return render(
        "audit",
        data=data,
        models=models,
        notes=notes,
        downloads=downloads,
        workbook=workbook,
        verdict=verdict,
        in_words=in_words,
        per_cent=per_cent,
        ranked=sorted(enumerate(audited), key=lambda pair: -pair[1].priority),
        has_findings=bool(findings),
        titles={each.flag: each.title for each in findings}
        | {each.flag: each.title for each in verdict.habits},
        calibration=calibration_errors(audited),
        accuracy={"set": {"all": accuracies(audited)}, **accuracy},
        statistics=describe(passages),
        keys=key_spread(passages),
    ).encode(errors="backslashreplace")  # a file's name need not be Unicode
