"""Eq. 2: how close each sentence of a passage comes to another text."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from dcmn_plugin.modules.tokens import Tokens


def closeness(passage: Tokens, sentence_ids: Tensor, *texts: Tokens) -> list[Tensor]:
    """(questions, options or 1, sentences) for each text: one term of eq. 2."""
    unit = _unit(passage.vectors)

    def term(text: Tokens) -> Tensor:
        # einsum, unlike matmul, does not copy a shared passage for each option.
        cosines = torch.einsum("qoph,qoth->qopt", unit, _unit(text.vectors))
        return text.with_vectors(sentence_max(passage.with_vectors(cosines), sentence_ids).mT).mean()

    return list(map(term, texts))


def sentence_max(passage: Tokens, sentence_ids: Tensor) -> Tensor:
    """(questions, options, sentences, features). Sentences that a passage lacks get zeros."""
    count, values = int(sentence_ids.max()) + 1, passage.vectors
    # Padding goes to one extra sentence, which is then dropped.
    index = torch.where(passage.mask, sentence_ids, count)[..., None].expand_as(values)
    maxima = values.new_zeros(*values.shape[:2], count + 1, values.size(-1))
    return maxima.scatter_reduce(2, index, values, "amax", include_self=False)[:, :, :count]


def _unit(vectors: Tensor) -> Tensor:
    return normalize(vectors, dim=-1, eps=torch.finfo(vectors.dtype).eps)
