"""Keeps answers on disk as they are found, so that a later run reads only the questions that it lacks."""

import hashlib
import json
import logging
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.common.util import JsonDict

from dcmn_plugin._host.whole_files import naming_failures, whole_file
from dcmn_plugin.data import Passage

logger = logging.getLogger(__name__)


class Journal:
    """The file has a line for `model`, which is a `model_stamp`, and then a line for each batch.

    An answer is found by its passage, question and options, so an edited question is read again and a moved
    one is not. Another model's answers are dropped or, with `recover`, refused so that they stay.
    `recalled` and `read` count this run's questions.
    """

    def __init__(self, path: Path, model: str, recover: bool = False) -> None:
        self.path, self._model = path, model
        self.recalled = self.read = 0
        self._asked: Counter[str] = Counter()
        self._lock = threading.Lock()
        lines = _sound_lines(path)
        earlier_model = next(lines, model)
        if not isinstance(earlier_model, str):  # the first line is damaged, so the answers may be any model's
            earlier_model, lines = model, iter(())
        if earlier_model != model and recover:
            raise ConfigurationError(
                f"the model has changed since {path} was written; "
                "give the same model and settings, or leave out --recover to start again"
            )
        self._earlier = {key: each for line in lines for key, each in line.items() if earlier_model == model}
        if earlier_model != model:
            logger.warning("The model has changed since the last run, so every question is read again")
        if not self._earlier:
            self._rewrite(iter(()))

    @property
    def unused(self) -> int:
        """How many earlier answers this run has not asked for. At its end, any mean a changed input."""
        return len(self._earlier) - self.recalled

    def answer(
        self, read: Callable[[list[Passage]], Sequence[JsonDict]], batch: list[Passage]
    ) -> list[JsonDict]:
        """As `read(batch)`. A recovered run has an unbroken one's batches, and so even its rounding."""
        with self._lock:
            keys = [list(self._keys(passage)) for passage in batch]
        unread = {}
        for at, passage in enumerate(batch):
            lacking = [
                q for q, key in zip(passage.questions, keys[at], strict=True) if key not in self._earlier
            ]
            if lacking or not passage.questions:
                unread[at] = replace(passage, questions=tuple(lacking))
        lines = dict(zip(unread, read(list(unread.values())) if unread else (), strict=True))
        # Each question gets a line of its own, with any fields that the model adds to a line.
        found = [line | {"answers": [answer]} for line in lines.values() for answer in line["answers"]]
        new = dict(zip([key for key in chain(*keys) if key not in self._earlier], found, strict=True))
        with self._lock:
            if new:
                with naming_failures(self.path), self.path.open("ab") as file:
                    file.write(_line(new))
            self.read += len(new)
            self.recalled += sum(map(len, keys)) - len(new)
        for at, passage in enumerate(batch):
            if own := [new.get(key) or self._earlier[key] for key in keys[at]]:
                lines[at] = own[0] | {"id": passage.id, "answers": [each["answers"][0] for each in own]}
        return [lines[at] for at in range(len(batch))]

    def forget_unused(self) -> None:
        """For a journal that outlives its run, which would otherwise grow with every edit."""
        if self.unused:
            used = {f"{text}-{time + 1}" for text, times in self._asked.items() for time in range(times)}
            batches = [line for line in _sound_lines(self.path) if isinstance(line, dict)]
            self._rewrite({key: batch[key] for key in batch if key in used} for batch in batches)

    def _keys(self, passage: Passage) -> Iterator[str]:
        """Repeats of a question are numbered, because each is rounded as its own batch was."""
        of_passage = _digest(passage.text, passage.entity_names)
        for question in passage.questions:
            text = _digest(of_passage, question.text, question.options)
            self._asked[text] += 1
            yield f"{text}-{self._asked[text]}"

    def _rewrite(self, batches: Iterator[JsonDict]) -> None:
        with whole_file(self.path) as partial, partial.open("wb") as file:
            file.writelines(map(_line, chain([self._model], filter(None, batches))))


def _digest(*parts: Any) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).hexdigest()


def _line(value: Any) -> bytes:
    """The line break comes first, to end any half line that a kill has left."""
    content = json.dumps(value).encode()
    return b"\n%08x %b" % (zlib.crc32(content), content)


def _sound_lines(path: Path) -> Iterator[Any]:
    if path.exists():
        with path.open("rb") as file:
            for checksum, _, content in (line.rstrip().partition(b" ") for line in file):
                if checksum == b"%08x" % zlib.crc32(content):
                    yield json.loads(content)
