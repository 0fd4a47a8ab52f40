"""Shares one model among the server's jobs. The smallest goes first, and an unwanted one is dropped.

A job gives way between its batches, and between the model's layers too: one long passage is a single batch.
"""

import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType
from typing import Any

from more_itertools import flatten
from torch.nn.modules.module import register_module_forward_pre_hook

from dcmn_plugin.answering.predictor import DEFAULT_BATCH_SIZE
from dcmn_plugin.api import LoadedModel
from dcmn_plugin.data import InputError, Passage, Question

MOST_JOBS = 32
# In seconds. A pause inside the model ends by itself, in case the job holds a lock that another needs.
LONGEST_PAUSE, BETWEEN_CHECKS, LONGEST_STOP = 2.0, 0.2, 20.0


class Busy(Exception):
    """There is no room for another job."""


class Dropped(Exception):
    """Nobody waits for the job any more, or the server is stopping."""


class _Interrupt(BaseException):
    """No reader takes it for a fault of the file."""


@dataclass(eq=False)
class Job:
    """It has no `size`, and so holds nobody up, until its questions are known."""

    is_wanted: Callable[[], bool]
    size: int | None = None

    def measure(self, passages: Sequence[Passage]) -> None:
        """In doublings, so that jobs of much the same length go in the order that they came."""
        self.size = sum(
            len(passage.text) + len(question.text) + sum(map(len, question.options))
            for passage in passages
            for question in passage.questions
        ).bit_length()


# A context, unlike a thread's identity, can be handed on to the workers that a backbone starts.
_running: ContextVar[Job | None] = ContextVar("running", default=None)


class Turns:
    def __init__(self, model: LoadedModel) -> None:
        self._model = model
        self.jobs: list[Job] = []
        self.is_stopping = False
        self._changed = threading.Condition()
        self._is_stateless = model.is_stateless
        self._alone: AbstractContextManager = nullcontext() if self._is_stateless else threading.Lock()

    def admit(self, is_wanted: Callable[[], bool]) -> Job:
        """The caller must `finish` it."""
        with self._changed:
            if len(self.jobs) >= MOST_JOBS or self.is_stopping:
                raise Busy
            self.jobs.append(job := Job(is_wanted))
            return job

    def finish(self, job: Job) -> None:
        with self._changed:
            self.jobs.remove(job)
            self._changed.notify_all()

    def wait_for_turn(self, job: Job, longest: float = float("inf")) -> None:
        end = time.monotonic() + longest
        with self._changed:
            while not self.is_stopping and job.is_wanted():
                first = min(
                    (each for each in self.jobs if each.size), key=lambda each: each.size or 0, default=job
                )
                if not job.size or first is job or self._model.at_once or time.monotonic() >= end:
                    return
                self._changed.wait(BETWEEN_CHECKS)
        raise Dropped

    @contextmanager
    def stoppable(self, job: Job) -> Iterator[None]:
        """Drops the job from inside code that never asks whether it should go on, such as a file's parser."""

        def check(frame: FrameType, event: str, called: object) -> None:
            if event == "c_call" and (self.is_stopping or not job.is_wanted()) and _is_safe_to_leave(frame):
                raise _Interrupt

        try:
            sys.setprofile(check)  # for this thread alone
            try:
                yield
            finally:
                sys.setprofile(None)
        except _Interrupt:
            raise Dropped from None

    def answers(self, job: Job, passages: Sequence[Passage]) -> Iterator[dict[str, Any]]:
        """One for each question."""
        pause = LONGEST_PAUSE if self._is_stateless else 0.0

        def give_way(*unused: object) -> None:
            if _running.get() is job:
                self.wait_for_turn(job, pause)

        @contextmanager
        def turn() -> Iterator[None]:
            self.wait_for_turn(job)
            _running.set(job)  # each batch has a context of its own
            with self._alone, register_module_forward_pre_hook(give_way):
                yield

        batch_size = self._model.at_once or DEFAULT_BATCH_SIZE // 2
        lines = self._model.predict_passages(passages, batch_size, turn=turn)
        return flatten(line["answers"] for line in lines)

    def warm_up(self) -> None:
        """A model's first answer is slow: it may have layers to convert."""
        with suppress(InputError):  # a cloze model takes no such question
            passage = Passage("The shop shuts at five.", (Question("When?", ("At four", "At five")),))
            self._model.answer_all([passage], quiet=True)

    def refuse_all(self) -> None:
        """It takes no lock, so a signal's handler may call it."""
        self.is_stopping = True

    def wait_until_idle(self) -> None:
        """Python aborts if it exits while a thread is inside the model."""
        with self._changed:
            self._changed.wait_for(lambda: not self.jobs, LONGEST_STOP)


def _is_safe_to_leave(frame: FrameType) -> bool:
    """The standard library may be holding a lock, and a half-run import would break the next one."""
    package = frame.f_globals.get("__name__", "").partition(".")[0]
    is_importing = any(each.f_code.co_name == "<module>" for each, _ in traceback.walk_stack(frame))
    return package not in sys.stdlib_module_names and not is_importing
