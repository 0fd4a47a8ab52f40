"""Places questions beside their passages, or beside the best part of a passage that does not fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from more_itertools import chunked, flatten, map_reduce

from dcmn_plugin.backbones.rows import Encoded
from dcmn_plugin.data.parts import Parts
from dcmn_plugin.data.passage import Passage
from dcmn_plugin.encoding.layouts import FittedQuestion, Layout, PassageTokens, PlacedQuestion
from dcmn_plugin.modules.encoded_questions import EncodedQuestions

# Bounds the memory of a search: each of these is one question on one window.
READINGS_AT_A_TIME = 32
# A piece's score counts those of its neighbours this far on each side, so that it brings its context along.
NEIGHBOURS = 4
OWN_SHARE = 0.25

# Places each question beside one part of a long passage.
Search = Callable[[Parts, list[FittedQuestion]], list[PlacedQuestion]]


def arrange(
    passages: Sequence[Passage], layout: Layout, search: Search, window_tokens: int
) -> list[PlacedQuestion]:
    """Passages with the same text are arranged as one, so that a layout can read it once.

    `window_tokens` limits a long passage's parts, where the encoder would take more.
    """

    def arrange_copies(copies: list[Passage]) -> list[PlacedQuestion]:
        tokens = layout.tokenizer.passage(copies[0])
        questions = [question for copy in copies for question in layout.fit(copy, len(tokens))]

        def room(question: FittedQuestion) -> int:
            fits = question.passage_length == len(tokens)
            return len(tokens) if fits else min(question.passage_length, window_tokens)

        placed = {
            length: iter(
                layout.arrange_tokens(tokens, group)
                if length == len(tokens)
                else search(Parts(tokens, length, layout.tokenizer.pretrained.decode), group)
            )
            for length, group in map_reduce(questions, room).items()
        }
        return [next(placed[room(question)]) for question in questions]

    by_text = map_reduce(passages, lambda passage: passage.text)
    placed = {text: iter(arrange_copies(copies)) for text, copies in by_text.items()}
    return [next(placed[passage.text]) for passage in passages for _ in passage.questions]


class Attempt(NamedTuple):
    """A question on one part of its passage, and what a language model made of that row."""

    placed: PlacedQuestion
    encoded: tuple[torch.Tensor, torch.Tensor | None]
    scores: list[float]


@dataclass(frozen=True)
class ScoreSearch:
    """Has a language model answer from the likeliest part and, if it is in doubt, from the others.

    `standing` collects the attempts that were chosen, so that their rows need not be read again.
    """

    layout: Layout
    encode: Callable[[list[PlacedQuestion]], Encoded]
    standing: list[Attempt]

    def __call__(self, parts: Parts, questions: list[FittedQuestion]) -> list[PlacedQuestion]:
        asked = [[*each.tokens.question, *flatten(each.tokens.options)] for each in questions]
        read = parts.read(asked, lambda pairs: self.attempt([(questions[at], part) for at, part in pairs]))
        self.standing.extend(attempt for attempt, _ in read)
        return [replace(attempt.placed, passage_read=share) for attempt, share in read]

    @torch.no_grad()
    def attempt(self, pairs: list[tuple[FittedQuestion, PassageTokens]]) -> list[Attempt]:
        placed = [self.layout.arrange_tokens(part, [question])[0] for question, part in pairs]
        encoded = self.encode(placed)
        assert encoded.option_scores is not None
        letters = (sorted({option.letter for option in each.options}) for each in placed)
        scores = (
            [row[at] for at in own] for row, own in zip(encoded.option_scores.tolist(), letters, strict=True)
        )
        return list(map(Attempt, placed, encoded.by_row(), scores))


@dataclass(frozen=True)
class VectorSearch:
    """Has the encoder read every window with every question, and puts the best sentences together."""

    layout: Layout
    embed: Callable[[list[PlacedQuestion]], EncodedQuestions]

    def __call__(self, parts: Parts, questions: list[FittedQuestion]) -> list[PlacedQuestion]:
        merits = flatten(self._merits(parts, some) for some in chunked(questions, READINGS_AT_A_TIME))
        return [
            self.layout.arrange_tokens(parts.passage.only(parts.best(own)), [question])[0]
            for question, own in zip(questions, merits, strict=True)
        ]

    @torch.no_grad()
    def _merits(self, parts: Parts, questions: list[FittedQuestion]) -> list[list[float]]:
        """For each question and piece: eq. 2, for whichever option suits the piece best."""
        by_window = []
        for windows in chunked(parts.windows, READINGS_AT_A_TIME // len(questions)):
            # Here each piece counts as a sentence.
            numbers = ([number for number, piece in enumerate(each) for _ in piece] for each in windows)
            tokens = map(PassageTokens, (parts.passage.only(each).ids for each in windows), numbers)
            placed = [*flatten(self.layout.arrange_tokens(each, questions) for each in tokens)]
            scores = torch.add(*self.embed(placed).closeness).amax(dim=1).split(len(questions))
            by_window += [own[:, : len(window)] for own, window in zip(scores, windows, strict=True)]
        return list(map(_with_neighbours, torch.cat(by_window, dim=1).tolist()))


def _with_neighbours(scores: Sequence[float]) -> list[float]:
    def merit(number: int) -> float:
        near = scores[max(0, number - NEIGHBOURS) : number + NEIGHBOURS + 1]
        return OWN_SHARE * scores[number] + (1 - OWN_SHARE) * sum(near) / len(near)

    return list(map(merit, range(len(scores))))
