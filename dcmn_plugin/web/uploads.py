"""Audits uploaded files in the background. A file is deleted once it is read; its report stays in memory."""

import io
import logging
import os
import re
import secrets
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from werkzeug.datastructures import FileStorage

from dcmn_plugin.api import LoadedModel
from dcmn_plugin.audit.report import Download, report, within_limit
from dcmn_plugin.audit.verdict import verdict_of
from dcmn_plugin.audit.workbook import write_findings
from dcmn_plugin.data import InputError, Note, Passage, Question
from dcmn_plugin.data.fields.plain_rows import is_plain
from dcmn_plugin.data.fields.rows import columns_of
from dcmn_plugin.data.found import counted, listed
from dcmn_plugin.data.readers import PickedFiles
from dcmn_plugin.data.tables import column_key
from dcmn_plugin.data.writers.formats import FORMATS, converted
from dcmn_plugin.web.turns import Busy, Dropped, Job, Turns
from dcmn_plugin.web.wording import in_page_words

logger = logging.getLogger(__name__)

MOST_RUNNING, MOST_KEPT_MB, MOST_SHOWN = 4, 500, 200
# In seconds. A browser lets a tab in the background ask only once a minute.
LONGEST_UNWATCHED, LONGEST_KEPT = 150, 3600
# These would make a name a path or a pattern, or one that Windows refuses.
_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f:*?"<>|\[\]]')
_LONGEST_NAME = 60
_SMALLEST_KEPT_BYTES = 10_000
_NO_ROOM = (
    "The server has no room for another report. Each stays for an hour after it was last opened. "
    "Try again later."
)


@dataclass
class Upload:
    """It ends with either `files` or an `error`."""

    name: str
    choices: dict[str, Any]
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

    @property
    def size(self) -> int:
        return max(_SMALLEST_KEPT_BYTES, len(self.error) + sum(map(len, self.files.values())))

    def is_wanted(self) -> bool:
        return not self.is_cancelled and time.monotonic() - self.last_seen < LONGEST_UNWATCHED


@dataclass
class Preview:
    """What was read, or the `error`. `taken` has those of the `columns` that need no choosing, by role."""

    name: str
    columns: list[str] = field(default_factory=list)
    taken: dict[str, str] = field(default_factory=dict)
    asked: list[tuple[Passage, Question]] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    error: str = ""

    @property
    def shown(self) -> list[tuple[Passage, Question]]:
        return self.asked[:MOST_SHOWN]

    @property
    def summary(self) -> str:
        passages = counted(len({passage.text for passage, _ in self.asked} - {""}), "passage")
        keys = counted(sum(question.answer is not None for _, question in self.asked), "key")
        return f"{passages}, {counted(len(self.asked), 'question')} and {keys}."


class Uploads:
    """Whoever knows an upload's token may see it."""

    def __init__(self, model: LoadedModel, model_name: str, turns: Turns) -> None:
        self._model, self._model_name, self._turns = model, model_name, turns
        self._by_token: dict[str, Upload] = {}
        self._workers = ThreadPoolExecutor(MOST_RUNNING)
        self._lock = threading.Lock()
        self._previews = threading.Semaphore(MOST_RUNNING)

    def start(self, files: Sequence[FileStorage], choices: dict[str, Any]) -> str:
        """Returns the token. `choices` are settings of the reader."""
        contents = _contents(files)
        upload, token = Upload(listed(list(contents), 3), choices), secrets.token_urlsafe()
        with self._lock:
            if sum(each.size for each in self._by_token.values()) >= MOST_KEPT_MB * 2**20:
                raise Busy(_NO_ROOM)
            if sum(not each.has_ended for each in self._by_token.values()) >= MOST_RUNNING:
                raise Busy
            self._workers.submit(self._run, upload, self._turns.admit(upload.is_wanted), contents)
            self._by_token[token] = upload
        return token

    def preview(
        self, files: Sequence[FileStorage], choices: dict[str, Any], is_wanted: Callable[[], bool]
    ) -> Preview:
        """Nothing is kept of it."""
        with ExitStack() as stack:
            if not self._previews.acquire(blocking=False):
                raise Busy
            stack.callback(self._previews.release)
            stack.callback(self._turns.finish, job := self._turns.admit(is_wanted))
            paths = stack.enter_context(_saved(_contents(files)))
            preview = Preview(listed(list(map(os.path.basename, paths)), 3))
            with self._turns.stoppable(job):
                columns, preview.taken = next((each for each in map(columns_of, paths) if each[0]), ([], {}))
            if not is_plain(columns):  # our own are read in one way only
                preview.columns = list(filter(column_key, columns))[:MOST_SHOWN]
            try:
                passages, preview.notes = self._read(job, paths, choices)
                preview.asked = [(each, question) for each in passages for question in each.questions]
            except InputError as error:
                preview.error = str(error)
            return preview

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
            oldest = time.monotonic() - LONGEST_KEPT
            self._by_token = {key: each for key, each in self._by_token.items() if each.last_seen > oldest}

    def _run(self, upload: Upload, job: Job, contents: dict[str, bytes]) -> None:
        try:
            with _saved(contents) as paths:
                passages, notes = self._read(job, paths, upload.choices)
            upload.files = self._audit(upload, job, passages, notes)
        except InputError as error:
            upload.error = str(error)
        except Dropped:
            upload.error = "The audit was stopped, because its page had been closed. Upload the file again."
        except Exception as error:  # otherwise its page would wait for ever
            logger.exception("The audit of an upload failed")
            upload.error = f"The audit failed: {error}"
        finally:
            self._turns.finish(job)

    def _read(self, job: Job, paths: list[str], choices: dict[str, Any]) -> tuple[list[Passage], list[Note]]:
        """The passages and the readers' notes. All name the user's own file, and not our copy of it."""
        notes: list[Note] = []
        folder = os.path.dirname(paths[0])
        path = paths[0] if len(paths) == 1 else folder

        def named(text: str) -> str:
            return text.replace(os.path.join(folder, ""), "").replace(folder, "the upload")

        def shown(message: str) -> str:
            return in_page_words(named(message))

        def renamed(passage: Passage) -> Passage:
            self._turns.wait_for_turn(job)
            questions = tuple(
                replace(each, source=named(each.source), key_fault=each.key_fault and shown(each.key_fault))
                for each in passage.questions
            )
            return replace(passage, questions=questions, source=named(passage.source))

        reader = self._model.reader(**choices)
        try:
            with self._turns.stoppable(job):
                read = self._model.read(PickedFiles(path, paths), reader, notes)
                passages = within_limit(map(renamed, read), path)
            return passages, [replace(note, text=shown(note.text)) for note in notes]
        except InputError as error:
            raise InputError(shown(str(error))) from None

    def _audit(
        self, upload: Upload, job: Job, passages: list[Passage], notes: list[Note]
    ) -> dict[str, bytes]:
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
        audited = self._model.examine(passages, ask=ask, notes=notes)
        upload.task, upload.total, job.size = "writing the report", 0, None
        write_findings(workbook := io.BytesIO(), audited)
        files, downloads = {"findings.xlsx": workbook.getvalue()}, []
        for ending, kind in FORMATS.items():  # now, so that the report can say what each lacks
            self._turns.wait_for_turn(job)
            try:
                files[f"test{ending}"], lacks = converted(passages, ending, Path(upload.name).stem)
                downloads.append(Download(kind.name, f"test{ending}", lacks))
            except InputError as error:
                downloads.append(Download(kind.name, None, [Note(str(error))]))
        verdict = verdict_of(audited)
        page = report(passages, audited, verdict, [self._model_name], upload.name, notes, downloads)
        return files | {"report.html": page, "summary.json": verdict.to_file()}


def _contents(files: Sequence[FileStorage]) -> dict[str, bytes]:
    contents = {_plain_name(file.filename or ""): file.read() for file in files}
    if len(contents) < len(files):
        raise InputError("two of the files have the same name")
    return contents


@contextmanager
def _saved(contents: dict[str, bytes]) -> Iterator[list[str]]:
    """Their paths. The files then leave both the disk and `contents`."""
    with tempfile.TemporaryDirectory() as folder:
        paths = sorted(os.path.join(folder, name) for name in contents)
        for path in map(Path, paths):
            path.write_bytes(contents.pop(path.name))
        yield paths


def _plain_name(name: str) -> str:
    """The last part of the name that the browser sent, in any script. Its suffix chooses the reader."""
    return _NOT_IN_A_NAME.sub("_", re.split(r"[/\\]", name)[-1])[-_LONGEST_NAME:].strip(". ") or "upload"
