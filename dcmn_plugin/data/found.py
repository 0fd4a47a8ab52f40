"""Tells a reader's notes, and says in one line what it found, however many files it read."""

import logging
from collections.abc import Iterable, Iterator, Sequence

from more_itertools import map_reduce

from dcmn_plugin.data.entries import Detail, Entry, Note, Skipped, faults_of
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.passage import Passage

logger = logging.getLogger(__name__)
found_logger = logging.getLogger("dcmn_plugin.found")

MOST_DETAILS = 12


def told(entries: Iterable[Entry], notes: list[Note] | None = None) -> Iterator[Entry]:
    """Passes the entries on. Here alone are the notes among them logged, and added to `notes`."""
    for entry in entries:
        if isinstance(entry, Note):
            (logger.warning if entry.is_warning else found_logger.info)("%s", entry.text)
            if notes is not None:
                notes.append(entry)
        yield entry


def summed_up(entries: Iterable[Entry], name: str, keep_bad_keys: bool) -> Iterator[Entry]:
    """Passes the entries on, and after the last adds notes on what they were, unless one was at fault."""
    details: dict[str, None] = {}
    skipped: list[Skipped] = []
    questions = keyless = 0
    failed = False
    for entry in entries:
        if isinstance(entry, Passage):
            questions += len(entry.questions)
            keyless += sum(question.answer is None for question in entry.questions)
        elif isinstance(entry, Detail):
            details[entry.text] = None
        elif isinstance(entry, Skipped):
            skipped.append(entry)
        failed |= bool(faults_of(entry, keep_bad_keys))
        yield entry
    if failed:
        return
    if skipped and not questions:
        raise InputError(f"no question here has one right option; there are only: {_kinds(skipped)}", name)
    count = counted(questions, "question") + (f" ({keyless:,} with no key)" if keyless else "")
    yield Note(f"{name}: {count}; {listed(list(details), MOST_DETAILS, '; ')}", is_warning=False)
    if skipped:
        yield Note(f"{name}: skipped {counted(len(skipped), 'question')}: {_kinds(skipped)}")


def _kinds(skipped: list[Skipped]) -> str:
    sources = map_reduce(skipped, lambda each: each.kind, lambda each: each.source)
    return ", ".join(f"{len(places):,} {kind} ({listed(places, 3)})" for kind, places in sources.items())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[object], most: int = 10, separator: str = ", ") -> str:
    shown = separator.join(" ".join(str(item).split()) for item in items[:most])
    return f"{shown} and {len(items) - most:,} more" if len(items) > most else shown
