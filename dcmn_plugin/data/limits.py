"""Refuses a file or a passage that asks for too much work. docs/limits.md explains the numbers."""

import re
from dataclasses import dataclass
from functools import lru_cache

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.passage import Passage, Question

# Real files grow some tens of times. Small ones may grow as they like.
MAX_GROWTH, SMALL_UNPACKED = 200, 20 * 2**20
# A line, a cell or a tag takes time and memory even when it is empty.
PIECE_BYTES, _PIECE_STARTS = 40, b"\n\r\t,;|<"
MAX_TOKENS = 1_000_000
MAX_SENTENCES = 100_000
MAX_WORK = 40_000_000
MAX_PROMPT_TOKENS = 500_000
# The most that a shipped encoder reads at once.
WINDOW = 2048
# What the shortest question costs, with the prompt's own words and the decoder's step.
_SHORTEST_PROMPT = 100

# Part of a word in Latin letters, of a number, or of a word in another alphabet. Or any other character.
_TOKEN = re.compile(r"[A-Za-z]{1,10}|[0-9]{1,3}|[\u00c0-\u07ff]{1,2}|\S")
# A tokenizer that lacks a symbol or an emoji is given its name.
_SYMBOL = re.compile(r"[<^\u00a2-\u00b1\u00d7\u00f7\u20a0-\u2bff\U0001d000-\U0001ffff]")
_TOKENS_IN_A_NAME = 8
_LETTERS_IN_A_TOKEN = 5
_IN_PARTS = "; give the passage fewer questions at a time, or shorten it"


@dataclass
class Unpacking:
    """Counts what `packed` bytes of a file unpack to, and refuses the file at the limit."""

    path: str
    packed: int
    size: int = 0

    def add(self, size: int, pieces: int = 0) -> None:
        self.size += size + PIECE_BYTES * pieces
        if self.size > max(SMALL_UNPACKED, MAX_GROWTH * self.packed):
            limit = f"{MAX_GROWTH} times its size or {SMALL_UNPACKED // 2**20} MB, whichever is more"
            counting = f"each line, cell or tag counts {PIECE_BYTES} bytes"
            raise InputError(f"it unpacks to more than the limit of {limit} ({counting})", self.path)

    def add_text(self, text: bytes) -> None:
        self.add(len(text), pieces=len(text) - len(text.translate(None, _PIECE_STARTS)))


@lru_cache(64)
def rough_tokens(text: str) -> int:
    """The same for every model, and counted in a fraction of a tokenizer's time and memory."""
    return _TOKEN.subn("", text)[1] + (_TOKENS_IN_A_NAME - 1) * _SYMBOL.subn("", text)[1]


def check_size(passage: Passage) -> None:
    """For every model."""
    _at_most(MAX_TOKENS, rough_tokens(passage.text), "the passage has about {} tokens", passage.source)
    if len(passage.text) > MAX_SENTENCES:
        _at_most(MAX_SENTENCES, len(passage.sentences), "the passage has {} sentences", passage.source)
    for question in passage.questions:
        source = question.source or passage.source
        _at_most(MAX_TOKENS, _tokens(question), "a question with its options has about {} tokens", source)


def check_work(passage: Passage) -> None:
    """For models that compare every option with the passage, the question and the other options."""
    length = rough_tokens(passage.text)
    work = [len(question.options) * (length + _tokens(question)) for question in passage.questions]
    cause = "options times tokens come to about {} here"
    _at_most(MAX_WORK, _together(passage, work), cause, passage.source, _IN_PARTS)


def check_prompts(passage: Passage) -> None:
    """For language models, which read the passage again for each question."""
    length = rough_tokens(passage.text)
    prompts = [min(WINDOW, max(_SHORTEST_PROMPT, length + _tokens(each))) for each in passage.questions]
    cause = f"{len(prompts):,} questions on this passage would take about {{}} tokens to ask"
    _at_most(MAX_PROMPT_TOKENS, _together(passage, prompts), cause, passage.source, _IN_PARTS)


def _together(passage: Passage, sizes: list[int]) -> int:
    """Questions with no passage have nothing in common, though a table puts them all under one."""
    return sum(sizes) if passage.text else max(sizes, default=0)


def _tokens(question: Question) -> int:
    """Stops counting past the limit, because 200 long options would take a minute."""
    total = 0
    for text in (question.text, *question.options):
        # They are tokenised all at once, so long runs of letters must not come cheap.
        total += max(1, rough_tokens(text), len(text) // _LETTERS_IN_A_TOKEN)
        if total > MAX_TOKENS:
            break
    return total


def _at_most(limit: int, found: int, cause: str, source: str, advice: str = "") -> None:
    if found > limit:
        raise InputError(f"{cause.format(f'{found:,}')}, and the limit is {limit:,}{advice}", source)
