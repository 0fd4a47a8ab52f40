from collections.abc import Sequence
from dataclasses import dataclass

import torch

from dcmn_plugin.backbones.backbone import Backbone, Encoded
from dcmn_plugin.backbones.rows import QUESTION_TOKENS_PER_ROW, SEES_ALL_OPTIONS, Row
from dcmn_plugin.data.batching import by_passage


@dataclass
class SharedPassages:
    """Has `below` read a passage once, in one row with its questions. It is kept from seeing them."""

    below: Backbone
    separator: list[int]

    def encode(self, rows: Sequence[Row]) -> Encoded:
        groups = by_passage(
            rows, Row.opening, QUESTION_TOKENS_PER_ROW, lambda row: len(row) - (row.shared or 0)
        )
        joined, places = zip(*map(self._join, groups), strict=True)
        found = {
            row: (vectors[indices], kept[indices])
            for of_group, vectors, kept in zip(places, *self.below.encode(joined)[:2], strict=True)
            for row, indices in of_group.items()
        }
        return Encoded([found[row][0] for row in rows], [found[row][1] for row in rows])

    def _join(self, rows: list[Row]) -> tuple[Row, dict[Row, list[int]]]:
        """The one row, and where the tokens of each of `rows` lie in it."""
        joined, places = Row(), {}
        end = len(joined.add(rows[0].opening(), option=SEES_ALL_OPTIONS))
        # The encoder expects a separator after a text. Its block hides this one from the questions.
        joined.add(self.separator, option=0)
        for number, row in enumerate(rows):
            places[row] = [*range(end), *joined.add(row.token_ids[end:], position=end, question=number)]
        if marks := [row.marks[end:] for row in rows if row.marks is not None]:
            joined.marks = torch.nn.functional.pad(torch.cat(marks), (0, 0, end + len(self.separator), 0))
        return joined, places
