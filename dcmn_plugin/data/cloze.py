"""Cloze questions, whose options are the passage's entities, and their words."""

from dataclasses import dataclass
from functools import cached_property

from dcmn_plugin.data.entities import ENTITY, PLACEHOLDER, entities_of
from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.words import words_of


def cloze_options(passage: str) -> tuple[str, ...]:
    if not (options := entities_of(passage)):
        raise InputError("a cloze question's options are its passage's @entityN markers, and this has none")
    return options


def check_cloze(passage: Passage) -> None:
    for number, question in enumerate(passage.questions, 1):
        if not question.is_cloze:
            cause = f"this model takes only cloze questions, with {PLACEHOLDER} and @entityN markers"
            raise InputError(f"question {number}: {cause}", passage.source)
        if words_of(question.text).count(PLACEHOLDER) != 1:
            raise InputError(f"question {number} must hold {PLACEHOLDER} just once", passage.source)


def is_entity(word: str) -> bool:
    return word.startswith("@") and ENTITY.fullmatch(word) is not None


@dataclass(frozen=True)
class Cloze:
    """One question in lower-case words. `sentences` match the passage's, one for one."""

    sentences: list[list[str]]
    question: list[str]
    options: list[str]

    @classmethod
    def of(cls, passage: Passage, question: Question) -> "Cloze":
        sentences = [words_of(passage.text[start:end]) for start, end in passage.sentences]
        return cls(sentences, words_of(question.text), [option.lower() for option in question.options])

    @cached_property
    def words(self) -> list[str]:
        return [word for sentence in self.sentences for word in sentence]

    @cached_property
    def positions(self) -> dict[str, list[int]]:
        """Where each word occurs in `words`."""
        positions: dict[str, list[int]] = {}
        for position, word in enumerate(self.words):
            positions.setdefault(word, []).append(position)
        return positions

    @property
    def blank(self) -> int:
        return self.question.index(PLACEHOLDER)
