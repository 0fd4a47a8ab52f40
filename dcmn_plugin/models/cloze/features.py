"""The ranker's eight feature templates. Each gives one or more numbers for a candidate entity."""

import math
from collections.abc import Callable
from functools import cached_property
from itertools import product

import torch
from allennlp.common import FromParams
from allennlp.common.checks import ConfigurationError
from torch import Tensor

from dcmn_plugin.data.cloze import Cloze, is_entity
from dcmn_plugin.data.entities import PLACEHOLDER
from dcmn_plugin.data.words import content_words
from dcmn_plugin.models.cloze.parser import Arc, Parse, Parser

# How many words match on the left and on the right.
NGRAMS = [pair for pair in product(range(3), repeat=2) if any(pair)]
# A question word that is farther from its place than this, or absent, counts as this far.
FARTHEST = 16

COLUMNS = {
    "in_passage": ["in_passage"],
    "in_question": ["in_question"],
    "frequency": ["frequency"],
    "first_position": ["first_position"],
    "ngram": [f"ngram_left{left}_right{right}" for left, right in NGRAMS],
    "word_distance": ["word_distance"],
    "cooccurrence": ["cooccurrence_entity", "cooccurrence_verb"],
    "dependency": ["dependency_child", "dependency_head"],
}


class EntityFeatures(FromParams):
    """Set a template to false to switch it off. `parser` is the spaCy pipeline for `dependency`."""

    def __init__(
        self,
        in_passage: bool = True,
        in_question: bool = True,
        frequency: bool = True,
        first_position: bool = True,
        ngram: bool = True,
        word_distance: bool = True,
        cooccurrence: bool = True,
        dependency: bool = True,
        parser: str = "en_core_web_sm",
    ) -> None:
        wanted = (
            in_passage,
            in_question,
            frequency,
            first_position,
            ngram,
            word_distance,
            cooccurrence,
            dependency,
        )
        self.templates = [name for name, is_on in zip(COLUMNS, wanted, strict=True) if is_on]
        if not self.templates:
            raise ConfigurationError("every feature template is switched off")
        self.names = [column for name in self.templates for column in COLUMNS[name]]
        self._parser = Parser(parser) if dependency else None

    def __call__(self, cloze: Cloze) -> Tensor:
        """(options, features)"""
        templates = _Templates(cloze, self._parser)
        chosen: list[Callable[[str], list[float]]] = [getattr(templates, name) for name in self.templates]
        rows = [[value for template in chosen for value in template(entity)] for entity in cloze.options]
        return torch.tensor(rows, dtype=torch.float32)


class _Templates:
    """A method for each template. Counts and positions are logarithms, which suit a weight vector."""

    def __init__(self, cloze: Cloze, parser: Parser | None) -> None:
        self._cloze, self._parser = cloze, parser
        self._content = content_words(cloze.question)
        self._sentences = list(map(set, cloze.sentences))

    def in_passage(self, entity: str) -> list[float]:
        return [entity in self._cloze.positions]

    def in_question(self, entity: str) -> list[float]:
        return [entity in self._cloze.question]

    def frequency(self, entity: str) -> list[float]:
        return [math.log1p(len(self._mentions(entity)))]

    def first_position(self, entity: str) -> list[float]:
        return [math.log1p(min(self._mentions(entity), default=len(self._cloze.words)))]

    def ngram(self, entity: str) -> list[float]:
        matched = [(self._run(at, -1), self._run(at, 1)) for at in self._mentions(entity)]
        return [any(before >= left and after >= right for before, after in matched) for left, right in NGRAMS]

    def word_distance(self, entity: str) -> list[float]:
        """From 0 to 1, for the mention that suits the question best."""
        blank = self._cloze.blank
        offsets = [
            (word, at - blank) for at, word in enumerate(self._cloze.question) if word in self._content
        ]

        def distance(word: str, expected: int) -> int:
            return min([FARTHEST, *(abs(at - expected) for at in self._mentions(word))])

        totals = [
            sum(distance(word, at + offset) for word, offset in offsets) for at in self._mentions(entity)
        ]
        return [min(totals) / (FARTHEST * len(offsets)) if totals and offsets else 1.0]

    def cooccurrence(self, entity: str) -> list[float]:
        """With no parser to find the verbs, any content word of the question counts as one."""
        beside = set().union(*(words for words in self._sentences if entity in words)) - {entity}
        entities = set(filter(is_entity, beside & self._content))
        verbs = beside & (self._question_parse.verbs if self._parser else self._content - entities)
        return [bool(entities), bool(verbs)]

    def dependency(self, entity: str) -> list[float]:
        shared = {
            arc.governs for arc in self._blank_arcs if arc._replace(marker=entity) in self._passage_arcs
        }
        return [False in shared, True in shared]

    def _mentions(self, word: str) -> list[int]:
        return self._cloze.positions.get(word, [])

    def _run(self, mention: int, direction: int) -> int:
        """How many words, up to two, are the same on one side of the mention and of the placeholder."""
        words, question, count = self._cloze.words, self._cloze.question, 0
        for step in (direction, 2 * direction):
            here, there = mention + step, self._cloze.blank + step
            if not (0 <= here < len(words) and 0 <= there < len(question) and words[here] == question[there]):
                break
            count += 1
        return count

    @cached_property
    def _question_parse(self) -> Parse:
        assert self._parser
        return next(self._parser([self._cloze.question]))

    @cached_property
    def _blank_arcs(self) -> set[Arc]:
        return {
            arc for arc in self._question_parse.arcs if arc.marker == PLACEHOLDER and arc.label != "punct"
        }

    @cached_property
    def _passage_arcs(self) -> set[Arc]:
        """Parsing is the slow step, so only sentences that could hold a matching arc are parsed."""
        assert self._parser
        linked = {arc.word for arc in self._blank_arcs}
        sentences = [
            each for each in self._cloze.sentences if linked & set(each) and any(map(is_entity, each))
        ]
        return {arc for parse in self._parser(sentences) for arc in parse.arcs}
