"""Where a test's own numbers repeat or skip."""

import re
from itertools import pairwise
from typing import NamedTuple

from more_itertools import map_reduce, split_when

from dcmn_plugin.models.answering import Asked

_PLAIN_NUMBER = re.compile(r"(?:q(?:uestion)? ?)?(\d{1,4})\.?", re.IGNORECASE)
_LINE = re.compile(r":\d+")


class Numbering(NamedTuple):
    """By a question's place: that of the first with its number, and the number before its gap."""

    repeats: dict[int, int]
    gaps: dict[int, int]


def numbering_of(asked: Asked) -> Numbering:
    """Each file and sheet counts by itself, and starts again at any 1, or where a new passage counts back."""
    matches = {at: _PLAIN_NUMBER.fullmatch(question.number or "") for at, (_, question) in enumerate(asked)}
    numbers = {at: int(match[1]) for at, match in matches.items() if match}

    def starts_again(last: int, at: int) -> bool:
        is_new_passage = asked[last][0].text != asked[at][0].text
        if numbers[at] == 1:
            return is_new_passage or numbers[last] > 1
        return is_new_passage and numbers[at] < numbers[last]

    found = Numbering({}, {})
    for places in map_reduce(numbers, lambda at: _LINE.sub("", asked[at][1].source)).values():
        # A bank's ids, or a sample's, follow no order.
        if 2 * sum(numbers[at] == numbers[last] + 1 for last, at in pairwise(places)) < len(places) - 1:
            continue
        for run in split_when(places, starts_again):
            firsts = {numbers[at]: at for at in reversed(run)}
            found.repeats.update({at: firsts[numbers[at]] for at in run if firsts[numbers[at]] != at})
            for last, number in pairwise(sorted(firsts)):
                # In 1, 2, 2, 4 the repeat is the whole slip. And a question labelled 3a may fill the gap.
                if number - last > max(1, firsts[number] - firsts[last]):
                    found.gaps[firsts[number]] = last
    return found
