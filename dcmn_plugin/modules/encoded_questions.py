from dataclasses import dataclass
from functools import cached_property

from torch import Tensor

from dcmn_plugin.modules.sentence_closeness import closeness, sentence_max
from dcmn_plugin.modules.tokens import Tokens


@dataclass(frozen=True)
class EncodedQuestions:
    """Hp, Hq and Ha (eq. 1) for every question of a batch.

    sentence_ids: (questions, 1, passage tokens), the sentence that each passage token belongs to
    summaries: (questions, options, hidden), the one token that stands for each option
    option_mask: (questions, options), false where a question has fewer options than others
    option_scores: (questions, options), a language model's own logits, if it gives any
    first_alike: (questions, options), the first option that was read as the same tokens
    warnings: for each question, sentences that say what could not be read
    passage_read: for each question, the share of its passage's characters that were read
    """

    passage: Tokens
    question: Tokens
    options: Tokens
    sentence_ids: Tensor
    summaries: Tensor
    option_mask: Tensor
    truncated: list[bool]
    option_scores: Tensor | None = None
    first_alike: Tensor | None = None
    warnings: list[list[str]] | None = None
    passage_read: list[float] | None = None

    @cached_property
    def closeness(self) -> list[Tensor]:
        """Eq. 2's terms for the options and for the question, which both selection and evidence use."""
        return closeness(self.passage, self.sentence_ids, self.options, self.question)

    def sentence_max(self, values: Tensor) -> Tensor:
        """(questions, options, passage tokens, features) → (questions, options, sentences, features)"""
        return sentence_max(self.passage.with_vectors(values), self.sentence_ids)
