"""Cuts a long passage into parts that a model can take, and reads on while the model is in doubt."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, Protocol, TypeVar

import numpy
from more_itertools import constrained_batches, flatten, map_reduce, sliced

from dcmn_plugin.data.words import stems, words_of

# A sentence is scored in pieces of at most this share of a part, so text with no stops can be chosen from.
PIECES_PER_PART = 4
# One rare word says more about the place than many common ones.
RARITY_POWER = 3
# A piece counts for its neighbours too, less and less with distance, so that it brings its context along.
_SPREAD = numpy.exp(-numpy.abs(numpy.arange(-50, 51)) / 10)
OWN_WEIGHT = 0.5
# A model that gives one option this probability from the likeliest part reads no further.
SURE = 0.9
# In logits. Another part must tell the model this much more than the likeliest one, to take its place.
HEAD_START = 1.0
# Enough for all of 8,000 words. Of a longer passage, the likeliest windows are read.
MOST_TOKENS_READ = 20_000

# The spans of the pieces that are read together, in passage order.
Part = Sequence[range]


@dataclass(frozen=True)
class PassageTokens:
    """`sentence_ids` has, for each token, the index of its sentence.

    `unknown` is the share of the passage's characters that the tokenizer lacks.
    """

    ids: list[Any]
    sentence_ids: list[int]
    unknown: float = 0.0

    def __len__(self) -> int:
        return len(self.ids)

    def only(self, part: Part) -> "PassageTokens":
        """The tokens keep their own sentences' numbers."""
        ids, sentence_ids = ([each[at] for at in flatten(part)] for each in (self.ids, self.sentence_ids))
        return PassageTokens(ids, sentence_ids, self.unknown)


class Scored(Protocol):
    @property
    def scores(self) -> Sequence[float]:
        """A logit for each option."""


Attempt = TypeVar("Attempt", bound=Scored)


class Parts:
    """Parts of at most `length` tokens. `windows` hold each token once. `decode` gives tokens' text."""

    def __init__(self, passage: PassageTokens, length: int, decode: Callable[[list[Any]], str]) -> None:
        self.passage, self._length, self._decode = passage, length, decode
        self.pieces: list[range] = []
        for _, indices in groupby(range(len(passage)), passage.sentence_ids.__getitem__):
            sentence = list(indices)
            self.pieces += sliced(range(sentence[0], sentence[-1] + 1), max(1, length // PIECES_PER_PART))
        self.windows: list[Part] = list(constrained_batches(self.pieces, length))

    def share(self, pieces: Iterable[range]) -> float:
        """Of the passage's characters."""
        read, whole = (sum(len(self._texts[piece]) or 1 for piece in each) for each in (pieces, self.pieces))
        return read / whole

    def best(self, merits: Sequence[float]) -> Part:
        """The best pieces that fit in one part, given a merit for each."""
        kept, room = [], self._length
        for number in sorted(range(len(self.pieces)), key=merits.__getitem__, reverse=True):
            if len(self.pieces[number]) <= room:
                kept.append(number)
                room -= len(self.pieces[number])
        return [self.pieces[number] for number in sorted(kept)]

    def merits(self, asked: list[Any]) -> list[float]:
        """For each piece, by the words that it shares with the tokens of a question and its options."""
        scores = numpy.zeros(len(self.pieces))
        shared = _terms(asked, self._decode(asked)) & self._holders.keys()
        for term in sorted(shared, key=repr):  # a set's order would move the last bit
            rarity = math.log((len(scores) + 1) / (len(self._holders[term]) + 0.5))
            scores[self._holders[term]] += rarity**RARITY_POWER
        near = numpy.convolve(scores, _SPREAD)[len(_SPREAD) // 2 :][: len(scores)]
        return (near + OWN_WEIGHT * scores).tolist()

    def read(
        self, questions: list[list[Any]], attempt: Callable[[list[tuple[int, PassageTokens]]], list[Attempt]]
    ) -> list[tuple[Attempt, float]]:
        """For each question's tokens, the attempt that stands and the share of the characters read.

        `attempt` asks questions, by their numbers, each on the part beside it.
        """
        merits = list(map(self.merits, questions))
        firsts = list(map(self.best, merits))
        best = attempt([(number, self.passage.only(part)) for number, part in enumerate(firsts)])
        doubtful = {
            at: self._likeliest(merits[at]) for at, each in enumerate(best) if is_in_doubt(each.scores)
        }
        tried = [[(part, each.scores)] for part, each in zip(firsts, best, strict=True)]
        # A window at a time, so that a model can read it once for all its questions.
        for place, window in enumerate(self.windows):
            if asking := [at for at, places in doubtful.items() if place in places]:
                attempts = attempt([(at, self.passage.only(window)) for at in asking])
                for at, each in zip(asking, attempts, strict=True):
                    tried[at].append((window, each.scores))
        for at in doubtful:
            # An attempt may hold vectors, so one is made again rather than all being kept.
            if chosen := most_telling([scores for _, scores in tried[at]]):
                (best[at],) = attempt([(at, self.passage.only(tried[at][chosen][0]))])
        shares = (self.share({piece for part, _ in own for piece in part}) for own in tried)
        return list(zip(best, shares, strict=True))

    def _likeliest(self, merits: list[float]) -> set[int]:
        """The places of the windows that are worth reading."""
        merit = dict(zip(self.pieces, merits, strict=True))
        places, room = set(), MOST_TOKENS_READ
        for place in sorted(
            range(len(self.windows)), key=lambda at: -max(map(merit.__getitem__, self.windows[at]))
        ):
            if room > 0:
                places.add(place)
                room -= sum(map(len, self.windows[place]))
        return places

    @cached_property
    def _texts(self) -> dict[range, str]:
        return {piece: self._decode(self.passage.ids[piece.start : piece.stop]) for piece in self.pieces}

    @cached_property
    def _holders(self) -> dict[Any, list[int]]:
        """For each term, the numbers of the pieces that have it."""
        terms = (_terms(self.passage.ids[at.start : at.stop], text) for at, text in self._texts.items())
        pairs = ((term, number) for number, own in enumerate(terms) for term in own)
        return map_reduce(pairs, lambda pair: pair[0], lambda pair: pair[1])


def is_in_doubt(logits: Sequence[float]) -> bool:
    return 1 / sum(math.exp(each - max(logits)) for each in logits) < SURE


def most_telling(logits: Sequence[Sequence[float]]) -> int:
    """Which part to answer from, given the options' logits for the likeliest part and then for each window.

    Most windows say nothing of the question, so their median shows what the model would guess. The part
    that lifts an option furthest above that has told it something. A model can be sure without being told.
    """
    centred = numpy.array(logits) - numpy.mean(logits, axis=1, keepdims=True)
    lifts = (centred - numpy.median(centred[1:], axis=0)).max(axis=1)
    lifts[0] += HEAD_START
    return int(lifts.argmax())


def _terms(tokens: list[Any], text: str) -> set[Any]:
    """Stems join a word's forms. Tokens serve languages that put no spaces between words."""
    return {*tokens, *stems(words_of(text))}
