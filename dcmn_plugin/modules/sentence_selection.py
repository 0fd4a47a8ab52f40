"""Sentence selection (eqs. 2 to 4): score every sentence for each option, and keep the best."""

from dataclasses import dataclass

import torch
from allennlp.common import Registrable
from allennlp.common.checks import ConfigurationError
from torch import Tensor

from dcmn_plugin.modules.encoded_questions import EncodedQuestions
from dcmn_plugin.modules.tokens import Inspectable, Tokens, hide


@dataclass(frozen=True)
class Selection(Inspectable):
    """
    passage: the kept sentences' tokens for each option, in passage order
    sentences, scores: (questions, options, kept), best first; `sentences` is -1 past a short passage's end
    straight_through: (questions, options, 1, hidden) zeros that carry a gradient to the scorer, if it learns;
        `passage` has them added already
    """

    passage: Tokens
    sentences: Tensor
    scores: Tensor
    straight_through: Tensor | float = 0.0


class SentenceSelector(torch.nn.Module, Registrable):
    """Keeps the vectors of the `top_k` best sentences. A subclass implements `score`.

    A hard top K has no gradient, so a scorer with weights learns by straight-through Gumbel sampling: the
    kept tokens are unchanged, but pass their gradient to a blend of all sentences. Lest an early habit hide
    the right sentence, training draws the last of the K at random, with noise no wider than the scores.
    """

    def __init__(self, input_dim: int, top_k: int = 5) -> None:
        super().__init__()
        if top_k < 1:
            raise ConfigurationError(f"top_k must be at least 1, not {top_k}")
        self.input_dim = input_dim
        self.top_k = top_k

    def score(self, encoded: EncodedQuestions) -> Tensor:
        """(questions, options, sentences). What it gives for sentences that a passage lacks is ignored."""
        raise NotImplementedError

    def forward(self, encoded: EncodedQuestions) -> Selection:
        passage = encoded.passage
        # (questions, options or 1, sentences)
        present = encoded.sentence_max(torch.ones_like(passage.vectors[..., :1]))[..., 0] > 0
        scores = self.score(encoded)
        learning = self.training and any(weight.requires_grad for weight in self.parameters())
        ranking = hide(scores, present)
        if learning:
            noise = (
                -torch.empty_like(scores, dtype=torch.float32).exponential_().clamp(min=1e-20).log()
            )  # Gumbel's
            drawn = hide(scores + noise * _spread(scores.detach(), present).clamp(max=1), present)
            places = ranking.argsort(descending=True, stable=True).argsort()
            ranking = torch.where(
                (places < self.top_k - 1) & present, drawn.amax() + self.top_k - places, drawn
            )
        # A stable sort gives ties to the earlier sentence, whatever else is in the batch.
        best = ranking.argsort(descending=True, stable=True)[..., : self.top_k]
        chosen = torch.zeros_like(scores, dtype=torch.bool).scatter(-1, best, True)

        # (questions, options, tokens)
        sentence_ids = encoded.sentence_ids.expand(-1, scores.size(1), -1)
        kept = chosen.gather(-1, sentence_ids) & passage.mask
        order = (~kept).byte().argsort(stable=True)[..., : int(kept.sum(dim=-1).max())]
        questions = torch.arange(order.size(0), device=order.device)[:, None, None]
        readings = torch.arange(passage.vectors.size(1), device=order.device)[None, :, None]
        vectors = passage.vectors[questions, readings, order]

        straight_through: Tensor | float = 0.0
        if learning:
            blend = drawn.softmax(dim=-1)[:, :, None].to(vectors.dtype) @ encoded.sentence_max(
                passage.vectors.detach()
            )
            straight_through = blend - blend.detach()
            vectors = vectors + straight_through
        sentences = best.masked_fill(~present.expand_as(scores).gather(-1, best), -1)
        tokens = Tokens(vectors, kept.gather(-1, order))
        return Selection(tokens, sentences, scores.gather(-1, best), straight_through)


def _spread(scores: Tensor, present: Tensor) -> Tensor:
    """The standard deviation over a passage's sentences."""
    weights, scores = present / present.sum(dim=-1, keepdim=True), torch.where(present, scores, 0).float()
    centred = scores - (scores * weights).sum(dim=-1, keepdim=True)
    return (centred.square() * weights).sum(dim=-1, keepdim=True).sqrt().clamp(min=1e-6)


@SentenceSelector.register("cosine")
class CosineSelector(SentenceSelector):
    """Eq. 2: how close a sentence comes, on average, to each token of the option and of the question."""

    def score(self, encoded: EncodedQuestions) -> Tensor:
        return torch.add(*encoded.closeness)


@SentenceSelector.register("bilinear")
class BilinearSelector(SentenceSelector):
    """Eqs. 3 and 4. The paper's shapes do not fit together, so tokens are pooled in each dimension apart.

    They learn a correction to eq. 2, since random weights would keep random sentences for the first epochs.
    """

    cosine_weight: Tensor

    def __init__(self, input_dim: int, top_k: int = 5) -> None:
        super().__init__(input_dim, top_k)
        self.pooling = torch.nn.Linear(input_dim, input_dim, bias=False)  # W1
        self.sentence_projection = torch.nn.Linear(input_dim, input_dim, bias=False)  # W2
        self.question_scorer = torch.nn.Linear(input_dim, 1, bias=False)  # W3
        self.option_scorer = torch.nn.Linear(input_dim, 1, bias=False)  # W4
        for scorer in self.question_scorer, self.option_scorer:
            torch.nn.init.zeros_(scorer.weight)
        self.register_buffer("cosine_weight", torch.ones(()))

    def score(self, encoded: EncodedQuestions) -> Tensor:
        projected = self.sentence_projection(encoded.passage.vectors)
        highest, lowest = encoded.sentence_max(projected), -encoded.sentence_max(-projected)

        def similarity(text: Tokens) -> Tensor:
            weights = hide(self.pooling(text.vectors), text.mask[..., None]).softmax(dim=-2)
            pooled = (weights * text.vectors).sum(dim=-2, keepdim=True)
            # A product's maximum over tokens lies at one of the two extremes, which all options share.
            return torch.maximum(highest * pooled, lowest * pooled)

        question_score = self.question_scorer(similarity(encoded.question))
        bilinear = (question_score + self.option_scorer(similarity(encoded.options)))[..., 0]
        return bilinear + self.cosine_weight * torch.add(*encoded.closeness)
