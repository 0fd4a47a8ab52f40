import copy
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from inspect import signature
from itertools import chain, islice
from typing import Any, Self

from allennlp.data import DatasetReader
from more_itertools import peekable

from dcmn_plugin.data.entries import Detail, Entry, Note, attempted, faults_of
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.fields.objects import object_entries
from dcmn_plugin.data.fields.shape import Settings
from dcmn_plugin.data.files import UNREAD_SUFFIXES, Source
from dcmn_plugin.data.passage import Passage
from dcmn_plugin.data.readers.folders import PickedFiles, every_file, question_files, readable_suffixes
from dcmn_plugin.data.readers.passage_reader import (
    LAST_RESORT,
    POSSIBLE,
    PassageReader,
    PassageSample,
    passage_of,
    registered_readers,
)
from dcmn_plugin.data.records import ROWS_NAME, python_rows

MOST_ENTRIES_TRIED = 200

# The readers that accept a file, the likeliest first, with how far each does.
Accepting = dict[type[PassageReader], float]


class _EverySuffix:
    """Looked up at each use, since a user's reader is registered after ours."""

    def __get__(self, *_: Any) -> tuple[str, ...]:
        return readable_suffixes()


@DatasetReader.register("auto")
class AutoReader(PassageReader):
    """Gives each file to the registered reader that `accepts` it, and reads Python rows too.

    `preferred`, such as the reader that a model was trained with, keeps the files that it can read.
    The other arguments are `multiple_choice_table`'s, and here they hold for JSON and Python rows too.
    """

    suffixes = _EverySuffix()  # type: ignore[assignment]
    delegates = True

    def __init__(
        self,
        preferred: DatasetReader | None = None,
        columns: dict[str, Any] | None = None,
        answer_format: str | None = None,
        sheet: str | None = None,
        repeat_passage: bool = False,
        keep_bad_keys: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(keep_bad_keys=keep_bad_keys, **kwargs)
        self.settings = Settings(dict(columns or {}), answer_format, sheet, repeat_passage)
        if isinstance(preferred, AutoReader):
            self.settings, preferred = self._over(preferred.settings), preferred._preferred
        if preferred is not None and not isinstance(preferred, PassageReader):
            preferred = _StockReader(preferred)
        self._preferred: PassageReader | None = copy.copy(preferred)

    def for_prediction(self) -> Self:
        """Keys are then not needed, so a doubt about any field but `answer` is only a warning."""
        self.settings = replace(self.settings, keys_are_optional=True)
        return self

    def read_passages(self, data: Any, notes: list[Note] | None = None) -> Iterator[Passage]:
        """Takes a path, `PickedFiles`, or rows: dicts, `Passage` values, a DataFrame or a `Dataset`."""
        if isinstance(data, str | os.PathLike):
            return super().read_passages(data, notes)
        if isinstance(data, PickedFiles):
            return self._passages(self._entries_of(every_file(data.paths)), data.name, notes)
        if isinstance(data, PassageSample):
            return self._passages(self._rows(data.passages), data.source, notes)
        return self._passages(self._rows(data), ROWS_NAME, notes)

    def _rows(self, data: Any) -> Iterator[Entry]:
        yield Detail("Python rows")
        entries = peekable(object_entries(python_rows(data), self.settings, one_by_one=False))
        yield from entries or [InputError("there are no rows", ROWS_NAME)]

    def files(self, data_path: str) -> Sequence[str | Note]:
        if isinstance(self._preferred, _StockReader):
            return [data_path]
        return question_files(
            data_path, self._preferred.suffixes if self._preferred else (), _holds_questions
        )

    def scan(self, file: Source) -> Iterator[Entry]:
        """Uses the first reader that makes a whole passage of the file's start."""
        accepting = _accepting(file)
        if file.is_live and accepting:
            kind = next(iter(accepting))
            return self._with_settings(
                self._preferred if isinstance(self._preferred, kind) else kind()
            ).entries(file)
        tried = []
        for is_likely, entries in self._attempts(file, accepting):
            start, is_whole = _start_of(entries)
            if is_whole:
                return chain(start, entries)
            tried.append((any(isinstance(each, Passage) for each in start), is_likely, chain(start, entries)))
        # None can read it so far, so the errors will be those of the reader that came nearest.
        has_passage, _, nearest = max(tried, key=lambda each: each[:2])
        if not has_passage and max(accepting.values(), default=0) <= POSSIBLE:
            for kind in (kind for kind, degree in accepting.items() if degree <= LAST_RESORT):
                # Only the suffix says that the file is this reader's, so any failure says that it is not.
                with suppress(Exception):
                    start, is_whole = _start_of(entries := self._with_settings(kind()).entries(file))
                    if is_whole:
                        return chain(start, entries)
        return nearest

    def _attempts(self, file: Source, accepting: Accepting) -> Iterator[tuple[bool, Iterator[Entry]]]:
        """Whether the file looks like one of a reader's, and the file as that reader has it."""
        kinds = [kind for kind, degree in accepting.items() if degree > LAST_RESORT]
        if (preferred := self._preferred) is not None:
            is_likeliest = isinstance(preferred, tuple(kinds[:1]))
            takes_suffix = file.suffix in preferred.suffixes or isinstance(preferred, _StockReader)
            if is_likeliest or takes_suffix or file.suffix not in readable_suffixes() + UNREAD_SUFFIXES:
                # Nothing here knows how the files of a reader from another package look.
                is_ours = type(preferred).__module__.startswith("dcmn_plugin.")
                yield is_likeliest or not is_ours, self._with_settings(preferred).entries(file)
        if True not in accepting.values() and (refusal := attempted(file.refuse_unread_format)):
            yield True, iter([refusal])
        else:
            yield from ((True, self._with_settings(kind()).entries(file)) for kind in kinds)

    def _with_settings(self, reader: PassageReader) -> PassageReader:
        reader.keep_bad_keys = self.keep_bad_keys
        if isinstance(own := getattr(reader, "settings", None), Settings):
            reader.settings = self._over(own)  # type: ignore[attr-defined]
        return reader

    def _over(self, settings: Settings) -> Settings:
        return replace(settings, **{name: value for name, value in vars(self.settings).items() if value})


def _accepting(file: Source) -> Accepting:
    degrees = ((kind, kind.accepts(file)) for kind in registered_readers())
    usable = [(kind, degree) for kind, degree in degrees if degree and _needs_no_arguments(kind.__init__)]
    return dict(sorted(usable, key=lambda each: -each[1]))


@cache
def _needs_no_arguments(constructor: Callable[..., None]) -> bool:
    _self, *others = signature(constructor).parameters.values()
    named = (each for each in others if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD))
    return all(each.default is not each.empty for each in named)


def _start_of(entries: Iterator[Entry]) -> tuple[list[Entry], bool]:
    """The entries up to the first passage that has no fault, and whether there was one."""
    start = []
    for entry in islice(entries, MOST_ENTRIES_TRIED):
        start.append(entry)
        if isinstance(entry, Passage) and not faults_of(entry):
            return start, True
    return start, False


def _holds_questions(path: str) -> bool:
    return any(isinstance(entry, Passage) for entry in _start_of(AutoReader().entries(path))[0])


class _StockReader(PassageReader):
    """Stands for a `DatasetReader` that is no `PassageReader`, but whose instances hold passages."""

    def __init__(self, reader: DatasetReader) -> None:
        super().__init__()
        self._reader = reader

    def scan(self, file: Source) -> Iterator[Entry]:
        yield Detail(f"read by {type(self._reader).__name__}")
        yield from map(passage_of, self._reader.read(file.path))
