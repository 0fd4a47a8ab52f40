"""Keeps answers on disk as they are found, so that a later run reads only the questions that it lacks."""

import hashlib
import json
import logging
import sqlite3
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.common.util import JsonDict

from dcmn_plugin.data import Passage

logger = logging.getLogger(__name__)

# The lock is held until the file is closed. Not waiting for the disk risks only what a power cut would lose.
_SET_UP = """
    PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; PRAGMA page_size = 512;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS answers (question TEXT PRIMARY KEY, model TEXT, line BLOB) WITHOUT ROWID;
    COMMIT;
"""


class Journal:
    """A database of the answers of `model`, which is a `model_stamp`. Only one run at a time can open it.

    An answer is found by its passage, question and options, so an edited question is read again and a moved
    one is not. Another model's answers are dropped or, with `recover`, refused so that they stay.
    With `afresh`, all are dropped. `recalled` and `read` count this run's questions.
    """

    def __init__(self, path: Path, model: str, recover: bool = False, afresh: bool = False) -> None:
        self.path, self._model = path, model
        self.recalled = self.read = 0
        self._asked: Counter[str] = Counter()
        self._lock = threading.Lock()
        try:
            kept = self._open()
        except sqlite3.DatabaseError:  # it is damaged, and only ever saved time
            self.delete()
            kept = self._open()
        if not afresh and (afresh := any(earlier != model for _, earlier, _ in kept)):
            if recover:
                self.close()
                raise ConfigurationError(
                    f"the model has changed since {path} was written; "
                    "give the same model and settings, or leave out --recover to start again"
                )
            logger.warning("The model has changed since the last run, so every question is read again")
        self._earlier: dict[str, JsonDict] = {}
        for key, _, line in [] if afresh else kept:
            with suppress(zlib.error, TypeError):  # zlib keeps a checksum, and SQLite does not
                self._earlier[key] = json.loads(zlib.decompress(line))
        self._forget([key for key, _, _ in kept if key not in self._earlier])

    def _open(self) -> list[tuple[str, str, bytes]]:
        self._database = sqlite3.connect(self.path, timeout=0, check_same_thread=False)
        self._database.text_factory = lambda text: text.decode(errors="replace")
        with self._transaction() as database:
            if database.executescript(_SET_UP).execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError
            return database.execute("SELECT * FROM answers").fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._database:
                yield self._database
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                cause = "another run is writing there; wait for it to end, or name another output"
                raise ConfigurationError(f"{self.path} is in use: {cause}") from None
            raise OSError(f"{self.path} cannot be written: {error}") from None

    def close(self) -> None:
        self._database.close()

    def delete(self) -> None:
        self.close()  # Windows cannot remove an open file
        self.path.unlink(missing_ok=True)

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
        rows = [(key, self._model, zlib.compress(json.dumps(line).encode())) for key, line in new.items()]
        with self._lock:
            with self._transaction() as database:
                database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", rows)
            self.read += len(new)
            self.recalled += sum(map(len, keys)) - len(new)
        for at, passage in enumerate(batch):
            if own := [new.get(key) or self._earlier[key] for key in keys[at]]:
                lines[at] = own[0] | {"id": passage.id, "answers": [each["answers"][0] for each in own]}
        return [lines[at] for at in range(len(batch))]

    def forget_unused(self) -> None:
        """For a journal that outlives its run, which would otherwise grow with every edit."""
        used = {f"{text}-{time + 1}" for text, times in self._asked.items() for time in range(times)}
        self._forget(list(self._earlier.keys() - used))

    def _forget(self, keys: list[str]) -> None:
        with self._transaction() as database:
            database.executemany("DELETE FROM answers WHERE question = ?", zip(keys))

    def _keys(self, passage: Passage) -> Iterator[str]:
        """Repeats of a question are numbered, because each is rounded as its own batch was."""
        of_passage = _digest(passage.text, passage.entity_names)
        for question in passage.questions:
            text = _digest(of_passage, question.text, question.options)
            self._asked[text] += 1
            yield f"{text}-{self._asked[text]}"


def _digest(*parts: Any) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).hexdigest()
