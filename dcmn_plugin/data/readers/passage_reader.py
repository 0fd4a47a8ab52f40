import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from allennlp.data import DatasetReader, Instance, TokenIndexer, Tokenizer
from allennlp.data.fields import MetadataField

from dcmn_plugin.data.entries import Detail, Entry, Note, sound_passages, with_last_error
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import Source, find_files, is_pipe
from dcmn_plugin.data.found import summed_up, told
from dcmn_plugin.data.passage import Passage
from dcmn_plugin.data.text_fields import TextFields

# How far a reader accepts a file, between False and True.
LAST_RESORT, POSSIBLE, LIKELY = 0.25, 0.5, 0.75


@dataclass(frozen=True)
class PassageSample:
    """Passages that have been read already. A `PassageReader` takes this in place of a path."""

    source: str
    passages: list[Passage] = field(repr=False)


class PassageReader(DatasetReader):
    """The base of every reader: a subclass names its `suffixes` and implements `read_file`.

    One that implements `scan` instead can go on past a bad row, and return notes.
    With `keep_bad_keys`, an unusable key is no error: its question has a `key_fault` and no `answer`.

    An instance is one passage with all its questions. The model tokenises it, so any reader suits any model.
    For a model with a `text_field_embedder`, `tokenizer` and `token_indexers` add AllenNLP's own fields.
    """

    suffixes: tuple[str, ...] = ()
    # Whether it hands each file to another reader.
    delegates = False

    def __init__(
        self,
        keep_bad_keys: bool = False,
        tokenizer: Tokenizer | None = None,
        token_indexers: dict[str, TokenIndexer] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.keep_bad_keys = keep_bad_keys
        self.text_fields = TextFields(tokenizer, token_indexers) if tokenizer or token_indexers else None

    @classmethod
    def accepts(cls, file: Source) -> float:
        """True if the file is surely of this format, False if not, or else `LIKELY` or `POSSIBLE`.

        A suffix alone settles it only if no other reader has that suffix.
        """
        if file.suffix not in cls.suffixes:
            return False
        is_shared = any(file.suffix in other.suffixes for other in registered_readers() if other is not cls)
        return LAST_RESORT if is_shared else True

    def scan(self, file: Source) -> Iterator[Entry]:
        raise NotImplementedError

    def read_file(self, path: str) -> Iterator[Passage]:
        file = Source.of(path)
        return sound_passages(told(self.scan(file)), self.keep_bad_keys, read_on=not file.is_pipe)

    def entries(self, path: str) -> Iterator[Entry]:
        """All that one file holds. It raises no `InputError`, and logs nothing."""
        empty = True
        for entry in with_last_error(self._own_entries(Source.of(path))):
            empty &= isinstance(entry, Detail | Note)
            yield entry
        if empty:
            yield InputError("the file is empty, or holds no passage", f"{path}:1")

    def _own_entries(self, file: Source) -> Iterator[Entry]:
        if type(self).read_file is PassageReader.read_file:
            yield from self.scan(file)
        else:
            yield Detail(f"read by {type(self).__name__}")
            yield from self.read_file(file if file.is_pipe else file.path)

    def files(self, data_path: str) -> Sequence[str | Note]:
        """The paths to read, and notes on those that are left out."""
        return find_files(data_path, self.suffixes)

    def read_passages(self, data: str | os.PathLike, notes: list[Note] | None = None) -> Iterator[Passage]:
        """The reader's notes are logged, and added to `notes`. The last come after the last passage."""
        entries = self._entries_of(self.files(name := str(data)))
        # Whoever writes to a pipe may be waiting to hear of the fault.
        yield from self._passages(entries, name, notes, read_on=not is_pipe(name))

    def _entries_of(self, files: Iterable[str | Note]) -> Iterator[Entry]:
        for each in files:
            yield from [each] if isinstance(each, Note) else self.entries(each)

    def _passages(
        self, entries: Iterable[Entry], name: str, notes: list[Note] | None, read_on: bool = True
    ) -> Iterator[Passage]:
        entries = told(summed_up(entries, name, self.keep_bad_keys), notes)
        return sound_passages(entries, self.keep_bad_keys, read_on)

    def _read(self, file_path: str | os.PathLike | PassageSample) -> Iterator[Instance]:
        if isinstance(file_path, PassageSample):
            return map(self.text_to_instance, file_path.passages)
        return map(self.text_to_instance, self.read_passages(file_path))

    def text_to_instance(self, passage: Passage) -> Instance:
        return Instance(to_instance(passage).fields | (self.text_fields(passage) if self.text_fields else {}))

    def apply_token_indexers(self, instance: Instance) -> None:
        if self.text_fields:
            self.text_fields.apply_token_indexers(instance)


def registered_readers() -> tuple[type[PassageReader], ...]:
    """The reader of each format, ours first."""
    return _formats(tuple(DatasetReader._registry[DatasetReader].values()))


@lru_cache(1)
def _formats(registered: tuple[tuple[type, str | None], ...]) -> tuple[type[PassageReader], ...]:
    kinds = dict.fromkeys(kind for kind, _ in registered)
    return tuple(kind for kind in kinds if issubclass(kind, PassageReader) and not kind.delegates)


class PassageField(MetadataField):
    def __len__(self) -> int:
        """What AllenNLP's `bucket` sampler sorts by."""
        return 1 + len(self.metadata.text)


def to_instance(passage: Passage) -> Instance:
    return Instance({"passages": PassageField(passage)})


def passage_of(instance: Instance) -> Passage:
    return instance["passages"].metadata
