import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from allennlp.data import DatasetReader, Instance, TokenIndexer, Tokenizer
from allennlp.data.fields import MetadataField

from dcmn_plugin.data.entries import Entry, Note, sound_passages, with_last_error
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import find_files, is_pipe
from dcmn_plugin.data.found import reported
from dcmn_plugin.data.passage import Passage
from dcmn_plugin.data.text_fields import TextFields


@dataclass(frozen=True)
class PassageSample:
    """Passages that have been read already. A `PassageReader` takes this in place of a path."""

    source: str
    passages: list[Passage] = field(repr=False)


class PassageReader(DatasetReader):
    """The base of every reader: a subclass names its `suffixes` and implements `read_file`.

    One that implements `scan` instead can go on past a bad row, and say what it found.
    With `keep_bad_keys`, an unusable key is no error: its question has a `key_fault` and no `answer`.

    An instance is one passage with all its questions. The model tokenises it, so any reader suits any model.
    For a model with a `text_field_embedder`, `tokenizer` and `token_indexers` add AllenNLP's own fields.
    """

    suffixes: tuple[str, ...] = ()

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

    def scan(self, path: str) -> Iterator[Entry]:
        raise NotImplementedError

    def read_file(self, path: str) -> Iterator[Passage]:
        return sound_passages(self.scan(path), self.keep_bad_keys, read_on=not is_pipe(path))

    def entries(self, path: str) -> Iterator[Entry]:
        """All that one file holds. It raises no `InputError`."""
        empty = True
        for entry in with_last_error(self._own_entries(path)):
            empty &= isinstance(entry, Note)
            yield entry
        if empty:
            yield InputError("the file is empty, or holds no passage", f"{path}:1")

    def _own_entries(self, path: str) -> Iterator[Entry]:
        if type(self).read_file is PassageReader.read_file:
            yield from self.scan(path)
        else:
            yield Note(f"read by {type(self).__name__}")
            yield from self.read_file(path)

    def files(self, data_path: str) -> list[str]:
        return find_files(data_path, self.suffixes)

    def read_passages(self, data_path: str | os.PathLike) -> Iterator[Passage]:
        name = str(data_path)
        entries = (entry for path in self.files(name) for entry in self.entries(path))
        # Whoever writes to a pipe may be waiting to hear of the fault.
        yield from self._passages(entries, name, read_on=not is_pipe(name))

    def _passages(self, entries: Iterable[Entry], name: str, read_on: bool = True) -> Iterator[Passage]:
        return sound_passages(reported(entries, name, self.keep_bad_keys), self.keep_bad_keys, read_on)

    def _read(self, file_path: str | os.PathLike | PassageSample) -> Iterator[Instance]:
        if isinstance(file_path, PassageSample):
            return map(self.text_to_instance, file_path.passages)
        return map(self.text_to_instance, self.read_passages(file_path))

    def text_to_instance(self, passage: Passage) -> Instance:
        return Instance(to_instance(passage).fields | (self.text_fields(passage) if self.text_fields else {}))

    def apply_token_indexers(self, instance: Instance) -> None:
        if self.text_fields:
            self.text_fields.apply_token_indexers(instance)


class PassageField(MetadataField):
    def __len__(self) -> int:
        """What AllenNLP's `bucket` sampler sorts by."""
        return 1 + len(self.metadata.text)


def to_instance(passage: Passage) -> Instance:
    return Instance({"passages": PassageField(passage)})


def passage_of(instance: Instance) -> Passage:
    return instance["passages"].metadata
