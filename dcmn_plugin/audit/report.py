"""The audit's report.html: how a model fared on the set, and whether its findings can be trusted."""

from collections import Counter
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
from dcmn_plugin.audit.findings import LEVELS, RULES
from dcmn_plugin.audit.labels import KINDS
from dcmn_plugin.data import InputError, Note, Passage
from dcmn_plugin.data.found import counted
from dcmn_plugin.pages import render

# A model that agrees with fewer keys than this is wrong about most of those that it disputes.
LEAST_AGREEMENT, FEWEST_KEYS_TO_JUDGE = 0.6, 4


def cautions(audited: Sequence[Audited]) -> list[str]:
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


def tally(audited: Sequence[Audited]) -> str:
    """Each question counts once, at its most pressing level."""
    levels = Counter(each.level for each in audited)
    return (
        f"Of {counted(len(audited), 'question')}: {levels['error']:,} with an error, "
        f"{levels['warning']:,} with a warning, {levels['advice']:,} with only advice."
    )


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
    models: list[str],
    data: str,
    notes: list[Note],
    downloads: Sequence[Download] = (),
    workbook: str = "findings.xlsx",
) -> bytes:
    accuracy = {kind: accuracies_by(kind, audited) for kind in KINDS}
    return render(
        "audit",
        data=data,
        models=models,
        notes=notes,
        downloads=downloads,
        workbook=workbook,
        cautions=cautions(audited),
        tally=tally(audited),
        ranked=sorted(enumerate(audited), key=lambda pair: -pair[1].priority),
        flags=dict(sorted(RULES.items(), key=lambda pair: (LEVELS.index(pair[1].level), -pair[1].weight))),
        flag_counts=Counter(flag for each in audited for flag in each.flags),
        calibration=calibration_errors(audited),
        accuracy={"set": {"all": accuracies(audited)}, **accuracy},
        statistics=describe(passages),
        keys=key_spread(passages),
    ).encode(errors="backslashreplace")  # a file's name need not be Unicode
