"""The audit's report.html, for the command and for the server."""

import logging
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from dcmn_plugin.analysis import summary
from dcmn_plugin.analysis.audit import Audited
from dcmn_plugin.analysis.findings import FLAGS
from dcmn_plugin.analysis.labels import KINDS
from dcmn_plugin.analysis.statistics import describe, key_spread
from dcmn_plugin.data import InputError, Passage
from dcmn_plugin.web.pages import render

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


class _Notes(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self.messages: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:  # the server may be reading someone else's file too
            self.messages.append(record.getMessage())


@contextmanager
def readers_notes() -> Iterator[list[str]]:
    """What the readers log, such as that they skipped an essay. Whoever opens the report must know."""
    notes, logger = _Notes(), logging.getLogger("dcmn_plugin")
    logger.addHandler(notes)
    try:
        yield notes.messages
    finally:
        logger.removeHandler(notes)


def report(
    passages: list[Passage],
    audited: list[Audited],
    models: list[str],
    data: str,
    notes: list[str],
    is_served: bool = False,
    workbook: str = "findings.xlsx",
) -> bytes:
    accuracy = {kind: summary.accuracies_by(kind, audited) for kind in KINDS}
    return render(
        "audit",
        data=data,
        models=models,
        notes=notes,
        is_served=is_served,
        workbook=workbook,
        cautions=summary.cautions(audited),
        tally=summary.tally(audited),
        ranked=sorted(enumerate(audited), key=lambda pair: -pair[1].priority),
        flags=FLAGS,
        flag_counts=Counter(flag for each in audited for flag in each.flags),
        calibration=summary.calibration_errors(audited),
        accuracy={"set": {"all": summary.accuracies(audited)}, **accuracy},
        statistics=describe(passages),
        keys=key_spread(passages),
    ).encode(errors="backslashreplace")  # a file's name need not be Unicode
