from collections.abc import Iterator
from typing import Any

from allennlp.data import DatasetReader
from more_itertools import one

from dcmn_plugin.data.entries import Detail, Entry, sound_passages
from dcmn_plugin.data.fields.key_column import with_keys
from dcmn_plugin.data.fields.objects import object_draft, object_entries
from dcmn_plugin.data.fields.shape import Settings
from dcmn_plugin.data.files import Source, Syntax
from dcmn_plugin.data.found import told
from dcmn_plugin.data.passage import Passage
from dcmn_plugin.data.readers.passage_reader import LIKELY, PassageReader
from dcmn_plugin.data.records import JsonValue, json_values


@DatasetReader.register("multiple_choice")
class MultipleChoiceReader(PassageReader):
    """JSON lines, or one JSON list. Each object has one question or a list of `questions`."""

    suffixes = (".jsonl", ".json")

    def __init__(
        self, columns: dict[str, Any] | None = None, answer_format: str | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.settings = Settings(dict(columns or {}), answer_format)

    @classmethod
    def accepts(cls, file: Source) -> float:
        return file.syntax is Syntax.JSON and LIKELY

    def scan(self, file: Source) -> Iterator[Entry]:
        yield Detail("JSON")
        yield from object_entries(json_values(file), self.settings, one_by_one=file.is_pipe)


def parse_passage(line: Any, source: str = "") -> Passage:
    """A lone line needs its passage, or else `"no_passage": true`."""
    draft = object_draft(JsonValue(line, source), (), needs_passage=True)
    entries = with_keys([draft], Settings(keys_are_optional=True), one_by_one=True)
    return one(sound_passages(told(entries), keep_bad_keys=False))
