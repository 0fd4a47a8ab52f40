"""Audits uploaded files in the background. A file is deleted once it is read; its report stays in memory."""

import io
import logging
import os
import re
import secrets
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from werkzeug.datastructures import FileStorage

from dcmn_plugin.analysis.workbook import write_findings
from dcmn_plugin.api import LoadedModel
from dcmn_plugin.data import InputError, Passage
from dcmn_plugin.data.found import listed
from dcmn_plugin.data.readers import AutoReader
from dcmn_plugin.data.readers.folders import every_file
from dcmn_plugin.web.report import readers_notes, report, within_limit
from dcmn_plugin.web.turns import Busy, Dropped, Job, Turns

logger = logging.getLogger(__name__)

MOST_RUNNING, MOST_KEPT = 4, 8
# In seconds. A browser lets a tab in the background ask only once a minute.
LONGEST_UNWATCHED, LONGEST_KEPT = 150, 3600
# These would make a name a path or a pattern, or one that Windows refuses.
_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f:*?"<>|\[\]]')
_LONGEST_NAME = 60


@dataclass
class Upload:
    """It ends with either `files` or an `error`."""

    name: str
    task: str = "reading the file"
    done: int = 0
    total: int = 0
    files: dict[str, bytes] = field(default_factory=dict)
    error: str = ""
    is_cancelled: bool = False
    last_seen: float = field(default_factory=time.monotonic)

    @property
    def has_ended(self) -> bool:
        return bool(self.files or self.error)

    def is_wanted(self) -> bool:
        return not self.is_cancelled and time.monotonic() - self.last_seen < LONGEST_UNWATCHED


class Uploads:
    """Whoever knows an upload's token may see it."""

    def __init__(self, model: LoadedModel, model_name: str, turns: Turns) -> None:
        self._model, self._model_name, self._turns = model, model_name, turns
        self._by_token: dict[str, Upload] = {}
        self._places = threading.Semaphore(MOST_RUNNING)
        self._lock = threading.Lock()

    def start(self, files: Sequence[FileStorage], reader: AutoReader) -> str:
        """Returns the token."""
        contents = {_plain_name(file.filename or ""): file.read() for file in files}
        if len(contents) < len(files):
            raise InputError("two of the files have the same name")
        upload, token = Upload(listed(list(contents), 3)), secrets.token_urlsafe()
        job = self._turns.admit(upload.is_wanted)
        if not self._places.acquire(blocking=False):
            self._turns.finish(job)
            raise Busy
        with self._lock:
            self._by_token[token] = upload
        threading.Thread(target=self._run, args=(upload, job, contents, reader), daemon=True).start()
        return token

    def find(self, token: str) -> Upload | None:
        with self._lock:
            if upload := self._by_token.get(token):
                upload.last_seen = time.monotonic()
            return upload

    def cancel(self, token: str) -> None:
        with self._lock:
            if upload := self._by_token.pop(token, None):
                upload.is_cancelled = True

    def forget_old(self) -> None:
        with self._lock:
            ended = sorted(
                (each.last_seen, token) for token, each in self._by_token.items() if each.has_ended
            )
            for place, (last_seen, token) in enumerate(reversed(ended)):
                if place >= MOST_KEPT or time.monotonic() - last_seen > LONGEST_KEPT:
                    del self._by_token[token]

    def _run(self, upload: Upload, job: Job, contents: dict[str, bytes], reader: AutoReader) -> None:
        try:
            upload.files = self._audit(upload, job, *self._read(job, contents, reader))
        except InputError as error:
            upload.error = str(error)
        except Dropped:
            upload.error = "The audit was stopped, because its page had been closed. Upload the file again."
        except Exception as error:  # otherwise its page would wait for ever
            logger.exception("The audit of an upload failed")
            upload.error = f"The audit failed: {error}"
        finally:
            self._places.release()
            self._turns.finish(job)

    def _read(
        self, job: Job, contents: dict[str, bytes], reader: AutoReader
    ) -> tuple[list[Passage], list[str]]:
        """The passages and the readers' notes. All name the user's own file, and not our copy of it."""
        with tempfile.TemporaryDirectory() as folder, readers_notes() as notes:
            for name, content in contents.items():
                Path(folder, name).write_bytes(content)
            paths = sorted(os.path.join(folder, name) for name in contents)
            path = paths[0] if len(paths) == 1 else folder
            reader.files = lambda data_path: every_file(paths)  # type: ignore[method-assign]

            def shown(text: str) -> str:
                return text.replace(os.path.join(folder, ""), "").replace(folder, "the upload")

            def renamed(passage: Passage) -> Passage:
                self._turns.wait_for_turn(job)
                questions = tuple(
                    replace(
                        each, source=shown(each.source), key_fault=each.key_fault and shown(each.key_fault)
                    )
                    for each in passage.questions
                )
                return replace(passage, questions=questions, source=shown(passage.source))

            try:
                return within_limit(map(renamed, self._model.read(path, reader)), path), [*map(shown, notes)]
            except InputError as error:
                raise InputError(shown(str(error))) from None

    def _audit(self, upload: Upload, job: Job, passages: list[Passage], notes: list[str]) -> dict[str, bytes]:
        def ask(asked: Sequence[Passage], task: str) -> list[dict[str, Any]]:
            upload.task, upload.done, upload.total = task, 0, sum(len(each.questions) for each in asked)
            answers = []
            for answer in self._turns.answers(job, asked):
                answers.append(answer)
                upload.done += 1
            return answers

        job.measure(passages)
        upload.task = "waiting for the model"
        self._turns.wait_for_turn(job)
        audited = self._model.examine(passages, ask=ask)
        upload.task, upload.total, job.size = "writing the report", 0, None
        page = report(passages, audited, [self._model_name], upload.name, notes, is_served=True)
        write_findings(workbook := io.BytesIO(), audited)
        return {"report.html": page, "findings.xlsx": workbook.getvalue()}


def _plain_name(name: str) -> str:
    """The last part of the name that the browser sent, in any script. Its suffix chooses the reader."""
    return _NOT_IN_A_NAME.sub("_", re.split(r"[/\\]", name)[-1])[-_LONGEST_NAME:].strip(". ") or "upload"
