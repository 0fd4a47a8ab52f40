import copy
import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, Self

from allennlp.data import DatasetReader
from more_itertools import peekable

from dcmn_plugin.data.entries import Entry, Note, attempted, faults_of
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.fields.objects import object_entries
from dcmn_plugin.data.fields.shape import Settings
from dcmn_plugin.data.files import COMPRESSIONS, Pipe, suffix_of, with_kept_start
from dcmn_plugin.data.passage import Passage
from dcmn_plugin.data.readers.detection import SUFFIXES, readers_for, readers_for_text
from dcmn_plugin.data.readers.folders import question_files
from dcmn_plugin.data.readers.passage_reader import PassageReader, PassageSample, passage_of
from dcmn_plugin.data.records import ROWS_NAME, opens_a_document, python_rows
from dcmn_plugin.data.unread_formats import UNREAD_SUFFIXES

MOST_ENTRIES_TRIED = 200


@DatasetReader.register("auto")
class AutoReader(PassageReader):
    """Chooses the reader from each file, and reads rows that are Python objects too.

    `preferred`, such as the reader that a model was trained with, keeps the files that it can read.
    The other arguments are `multiple_choice_table`'s, and here they hold for JSON and Python rows too.
    """

    suffixes = tuple(suffix + compression for compression in ("", *COMPRESSIONS) for suffix in SUFFIXES)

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

    def read_passages(self, data_path: Any) -> Iterator[Passage]:
        """Takes a path, or rows: dicts, `Passage` values, a DataFrame or a `datasets.Dataset`."""
        if isinstance(data_path, str | os.PathLike):
            return super().read_passages(data_path)
        if isinstance(data_path, PassageSample):
            return self._passages(self._rows(data_path.passages), data_path.source)
        return self._passages(self._rows(data_path), ROWS_NAME)

    def _rows(self, data: Any) -> Iterator[Entry]:
        yield Note("Python rows")
        entries = peekable(object_entries(python_rows(data), self.settings, one_by_one=False))
        yield from entries or [InputError("there are no rows", ROWS_NAME)]

    def files(self, data_path: str) -> list[str]:
        if isinstance(self._preferred, _StockReader):
            return [data_path]
        return question_files(data_path, self._preferred.suffixes if self._preferred else (), self.suffixes)

    def scan(self, path: str) -> Iterator[Entry]:
        """Uses the first reader that makes a whole passage of the file's start."""
        path = with_kept_start(path)
        if isinstance(path, Pipe) and _starts_json_lines(path):
            # Its lines are not kept, so only one reader can have them.
            kind = readers_for_text(path.kept, ".jsonl", path)[0]
            return self._with_settings(
                self._preferred if isinstance(self._preferred, kind) else kind()
            ).entries(path)
        tried = []
        for nearness, entries in self._readings(path):
            start: list[Entry] = []
            for entry in entries:
                start.append(entry)
                if isinstance(entry, Passage) and not faults_of(entry):
                    return chain(start, entries)
                if len(start) > MOST_ENTRIES_TRIED:
                    break
            # None can read it so far, so the errors will be those of the reader that came nearest.
            tried.append(
                ((any(isinstance(each, Passage) for each in start), nearness), chain(start, entries))
            )
        return max(tried, key=lambda each: each[0])[1]

    def _readings(self, path: str) -> Iterator[tuple[bool, Iterator[Entry]]]:
        """The file as each reader has it, and whether the file looks like one of that reader's."""
        kinds, preferred, suffix = attempted(readers_for, path), self._preferred, suffix_of(path)
        if preferred is not None:
            # Nothing here knows how the files of a reader from another package look.
            is_ours = type(preferred).__module__.startswith("dcmn_plugin.")
            looks_its_own = not isinstance(kinds, InputError) and isinstance(preferred, kinds[0])
            takes_suffix = suffix in preferred.suffixes or isinstance(preferred, _StockReader)
            if looks_its_own or takes_suffix or suffix not in SUFFIXES + UNREAD_SUFFIXES:
                yield looks_its_own or not is_ours, self._with_settings(preferred).entries(path)
        if isinstance(kinds, InputError):
            yield True, iter([kinds])
        else:
            yield from ((True, self._made(kind).entries(path)) for kind in kinds)

    def _made(self, kind: type[PassageReader]) -> PassageReader:
        return self._with_settings(kind())

    def _with_settings(self, reader: PassageReader) -> PassageReader:
        reader.keep_bad_keys = self.keep_bad_keys
        if isinstance(own := getattr(reader, "settings", None), Settings):
            reader.settings = self._over(own)  # type: ignore[attr-defined]
        return reader

    def _over(self, settings: Settings) -> Settings:
        return replace(settings, **{name: value for name, value in vars(self.settings).items() if value})


def _starts_json_lines(pipe: Pipe) -> bool:
    line = pipe.kept.decode(errors="replace").lstrip("\ufeff").strip()
    return line.startswith("{") and not opens_a_document(line)


class _StockReader(PassageReader):
    """Stands for a `DatasetReader` that is no `PassageReader`, but whose instances hold passages."""

    def __init__(self, reader: DatasetReader) -> None:
        super().__init__()
        self._reader = reader

    def scan(self, path: str) -> Iterator[Entry]:
        yield Note(f"read by {type(self._reader).__name__}")
        yield from map(passage_of, self._reader.read(path))
