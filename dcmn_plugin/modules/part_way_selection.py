"""Drops all but a question's best sentences above the shared layers, so that the rest have less to read.

A dropped token keeps its place in its row, and its vector is all zeros from then on.
"""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import normalize

from dcmn_plugin.data.layouts import PlacedQuestion, Placement, Row
from dcmn_plugin.modules.row_batches import gather_questions
from dcmn_plugin.modules.sentence_selection import cosine_scores
from dcmn_plugin.modules.tokens import EncodedQuestions, Tokens


def drop_sentences(row: Row, vectors: Tensor) -> Tensor:
    """(tokens, hidden). A sentence is scored by eq. 2, for whichever option suits it best."""
    choice = row.shared and row.shared.choice
    if not choice:
        return vectors
    options = [Placement(row, choice.passage, choice.question, span, span.start) for span in choice.options]
    placed = PlacedQuestion(options, choice.sentence_ids, truncated=False)
    # A few huge dimensions would otherwise decide every cosine.
    unit = normalize(vectors.detach().float(), dim=-1)
    standardised = (unit - unit.mean(dim=0)) / unit.std(dim=0).clamp(min=1e-6)
    scores = cosine_scores(gather_questions([placed], [row], standardised))[0].amax(dim=0).tolist()
    best = set(sorted(dict.fromkeys(choice.sentence_ids), key=lambda number: -scores[number])[: choice.count])
    dropped = [
        at for at, number in zip(choice.passage, choice.sentence_ids, strict=True) if number not in best
    ]
    return vectors.index_fill(0, torch.tensor(dropped, device=vectors.device), 0.0)


def kept_indices(vectors: Tensor) -> Tensor:
    return vectors.any(dim=-1).nonzero()[:, 0]


def put_back(kept: Tensor, indices: Tensor, length: int) -> Tensor:
    return kept.new_zeros(length, kept.size(-1)).index_copy(0, indices, kept)


def hide_dropped(encoded: EncodedQuestions) -> EncodedQuestions:
    vectors, mask = encoded.passage.vectors, encoded.passage.mask
    return replace(encoded, passage=Tokens(vectors, mask & vectors.any(dim=-1)))
