"""Places questions beside their passages, or beside the best part of a passage that does not fit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from more_itertools import chunked, flatten, map_reduce

from dcmn_plugin.data.passage import Passage
from dcmn_plugin.encoding.layouts import FittedQuestion, Layout, PassageTokens, PlacedQuestion
from dcmn_plugin.encoding.layouts.windows import best_excerpt, split_windows, window_tokens, with_neighbours
from dcmn_plugin.modules.encoded_questions import EncodedQuestions

# Bounds the memory that scoring one window takes.
QUESTIONS_AT_A_TIME = 32

# Gives each question a merit for each piece of the passage's windows.
Search = Callable[[PassageTokens, list[Sequence[range]], list[FittedQuestion]], Iterator[list[float]]]


@dataclass(frozen=True)
class WindowedLayout:
    """`window_tokens` limits a long passage's windows and its excerpt, where the encoder would take more."""

    layout: Layout
    search: Search
    window_tokens: int

    def arrange(self, passages: Sequence[Passage]) -> list[PlacedQuestion]:
        """Passages with the same text are arranged as one, so that a layout can read it once."""
        by_text = map_reduce(passages, lambda passage: passage.text)
        placed = {text: iter(self._arrange_copies(copies)) for text, copies in by_text.items()}
        return [next(placed[passage.text]) for passage in passages for _ in passage.questions]

    def _arrange_copies(self, copies: list[Passage]) -> list[PlacedQuestion]:
        tokens = self.layout.tokenizer.passage(copies[0])
        questions = [question for copy in copies for question in self.layout.fit(copy, len(tokens))]

        def room(question: FittedQuestion) -> int:
            fits = question.passage_length == len(tokens)
            return len(tokens) if fits else min(question.passage_length, self.window_tokens)

        placed = {
            length: iter(self._arrange_in(length, tokens, group))
            for length, group in map_reduce(questions, room).items()
        }
        return [next(placed[room(question)]) for question in questions]

    def _arrange_in(
        self, length: int, passage: PassageTokens, questions: list[FittedQuestion]
    ) -> list[PlacedQuestion]:
        if length == len(passage):
            return self.layout.arrange_tokens(passage, questions)
        windows = split_windows(passage, length)
        pieces = list(flatten(windows))
        return [
            self.layout.arrange_tokens(best_excerpt(passage, pieces, merits, length), [question])[0]
            for question, merits in zip(questions, self.search(passage, windows, questions), strict=True)
        ]


@dataclass(frozen=True)
class VectorSearch:
    """Has the encoder read every window with every question."""

    layout: Layout
    embed: Callable[[list[PlacedQuestion]], EncodedQuestions]

    def __call__(
        self, passage: PassageTokens, windows: list[Sequence[range]], questions: list[FittedQuestion]
    ) -> Iterator[list[float]]:
        for some in chunked(questions, QUESTIONS_AT_A_TIME):
            scores = torch.cat([self._score(window_tokens(passage, each), some) for each in windows], dim=1)
            yield from map(with_neighbours, scores.tolist())

    @torch.no_grad()
    def _score(self, window: PassageTokens, questions: list[FittedQuestion]) -> torch.Tensor:
        """(questions, pieces): eq. 2, for whichever option suits the piece best."""
        return torch.add(*self.embed(self.layout.arrange_tokens(window, questions)).closeness).amax(dim=1)
