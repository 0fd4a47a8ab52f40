from typing import Any

from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor

from dcmn_plugin.encoding import Embedder
from dcmn_plugin.models.multiple_choice import MultipleChoiceModel
from dcmn_plugin.modules import EncodedQuestions
from dcmn_plugin.modules.linear_head import LinearHead


@Model.register("plain_multiple_choice")
class PlainMultipleChoice(MultipleChoiceModel):
    """The paper's baseline: the same encoder and a linear head."""

    def __init__(self, vocab: Vocabulary, embedder: Embedder, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(vocab, embedder, **kwargs)
        self.linear_head = LinearHead(embedder.get_output_dim(), dropout)

    def score_options(self, encoded: EncodedQuestions) -> tuple[Tensor, None]:
        return self.linear_head(encoded), None
