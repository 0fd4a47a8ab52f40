"""Cuts a long passage into windows, and chooses the pieces of it that are read together."""

from collections.abc import Sequence
from itertools import groupby

from more_itertools import constrained_batches, sliced

from dcmn_plugin.encoding.layouts.tokens import PassageTokens

# A sentence is scored in pieces of at most this share of a window, so text with no stops can be chosen from.
PIECES_PER_WINDOW = 4
# A piece's score counts those of its neighbours this far on each side, so that it brings its context along.
NEIGHBOURS = 4
OWN_SHARE = 0.25


def split_windows(passage: PassageTokens, length: int) -> list[Sequence[range]]:
    """Windows of at most `length` tokens, each as the spans of its pieces. Every token is in one."""
    pieces: list[range] = []
    for _, indices in groupby(range(len(passage)), passage.sentence_ids.__getitem__):
        sentence = list(indices)
        pieces += sliced(range(sentence[0], sentence[-1] + 1), max(1, length // PIECES_PER_WINDOW))
    return list(constrained_batches(pieces, length))


def window_tokens(passage: PassageTokens, window: Sequence[range]) -> PassageTokens:
    """The window as a passage whose sentences are its pieces."""
    numbers = [number for number, piece in enumerate(window) for _ in piece]
    return PassageTokens(passage.ids[window[0].start : window[-1].stop], numbers)


def with_neighbours(scores: Sequence[float]) -> list[float]:
    def merit(number: int) -> float:
        near = scores[max(0, number - NEIGHBOURS) : number + NEIGHBOURS + 1]
        return OWN_SHARE * scores[number] + (1 - OWN_SHARE) * sum(near) / len(near)

    return list(map(merit, range(len(scores))))


def best_excerpt(
    passage: PassageTokens, pieces: Sequence[range], merits: Sequence[float], length: int
) -> PassageTokens:
    """The best pieces that fit in `length` tokens, in passage order and with their own sentence numbers."""
    kept: list[int] = []
    for number in sorted(range(len(pieces)), key=merits.__getitem__, reverse=True):
        if len(kept) + len(pieces[number]) <= length:
            kept += pieces[number]
    kept.sort()
    return PassageTokens(
        [passage.ids[at] for at in kept], [passage.sentence_ids[at] for at in kept], passage.unknown
    )
