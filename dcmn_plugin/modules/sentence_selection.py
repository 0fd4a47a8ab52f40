"""Sentence selection (eqs. 2 to 4): score every sentence for each option, and keep the best."""

from dataclasses import dataclass

import torch
from allennlp.common import Registrable
from allennlp.common.checks import ConfigurationError
from torch import Tensor
from torch.distributions import Gumbel

from dcmn_plugin.modules.encoded_questions import EncodedQuestions
from dcmn_plugin.modules.tokens import Tokens, hide


@dataclass(frozen=True)
class Selection:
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

    A hard top K has no gradient, so a scorer with weights learns by straight-through Gumbel sampling.
    In training, sentences are drawn in proportion to the softmax of their scores, lest an early habit
    hide the right one. The kept tokens are unchanged, but pass their gradient to a blend of all sentences.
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
        noise = Gumbel(0.0, 1.0).sample(scores.shape).to(scores) if learning else 0.0
        ranking = hide(scores + noise, present)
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
            blend = ranking.softmax(dim=-1)[:, :, None] @ encoded.sentence_max(passage.vectors.detach())
            straight_through = blend - blend.detach()
            vectors = vectors + straight_through
        sentences = best.masked_fill(~present.expand_as(scores).gather(-1, best), -1)
        tokens = Tokens(vectors, kept.gather(-1, order))
        return Selection(tokens, sentences, scores.gather(-1, best), straight_through)


@SentenceSelector.register("cosine")
class CosineSelector(SentenceSelector):
    """Eq. 2: how close a sentence comes, on average, to each token of the option and of the question."""

    def score(self, encoded: EncodedQuestions) -> Tensor:
        return torch.add(*encoded.closeness)


@SentenceSelector.register("bilinear")
class BilinearSelector(SentenceSelector):
    """Eqs. 3 and 4. The paper's shapes do not fit together, so tokens are pooled in each dimension apart."""

    def __init__(self, input_dim: int, top_k: int = 5) -> None:
        super().__init__(input_dim, top_k)
        self.pooling = torch.nn.Linear(input_dim, input_dim, bias=False)  # W1
        self.sentence_projection = torch.nn.Linear(input_dim, input_dim, bias=False)  # W2
        self.question_scorer = torch.nn.Linear(input_dim, 1, bias=False)  # W3
        self.option_scorer = torch.nn.Linear(input_dim, 1, bias=False)  # W4

    def score(self, encoded: EncodedQuestions) -> Tensor:
        projected = self.sentence_projection(encoded.passage.vectors)
        highest, lowest = encoded.sentence_max(projected), -encoded.sentence_max(-projected)

        def similarity(text: Tokens) -> Tensor:
            weights = hide(self.pooling(text.vectors), text.mask[..., None]).softmax(dim=-2)
            pooled = (weights * text.vectors).sum(dim=-2, keepdim=True)
            # A product's maximum over tokens lies at one of the two extremes, which all options share.
            return torch.maximum(highest * pooled, lowest * pooled)

        question_score = self.question_scorer(similarity(encoded.question))
        return (question_score + self.option_scorer(similarity(encoded.options)))[..., 0]
