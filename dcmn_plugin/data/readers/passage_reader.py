import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from allennlp.data import DatasetReader, Instance
from allennlp.data.fields import MetadataField

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.files import find_files
from dcmn_plugin.data.passage import Passage


@dataclass(frozen=True)
class PassageSample:
    """Passages that have been read already. A `PassageReader` takes this in place of a path."""

    source: str
    passages: list[Passage] = field(repr=False)


class PassageReader(DatasetReader):
    """The base of every reader: a subclass names its `suffixes` and implements `read_file`.

    An instance is one passage with all its questions. The model tokenises it, so any reader suits any model.
    """

    suffixes: tuple[str, ...] = ()

    def read_file(self, path: str) -> Iterator[Passage]:
        raise NotImplementedError

    def read_passages(self, data_path: str | os.PathLike) -> Iterator[Passage]:
        for path in find_files(str(data_path), self.suffixes):
            empty = True
            for passage in self.read_file(path):
                empty = False
                yield passage
            if empty:
                raise InputError("the file is empty, or holds no passage", f"{path}:1")

    def _read(self, file_path: str | os.PathLike | PassageSample) -> Iterator[Instance]:
        if isinstance(file_path, PassageSample):
            return map(self.text_to_instance, file_path.passages)
        return map(self.text_to_instance, self.read_passages(file_path))

    def text_to_instance(self, passage: Passage) -> Instance:
        return to_instance(passage)


def to_instance(passage: Passage) -> Instance:
    return Instance({"passages": MetadataField(passage)})


def passage_of(instance: Instance) -> Passage:
    return instance["passages"].metadata
