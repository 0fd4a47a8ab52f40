from typing import Any

from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor

from dcmn_plugin.data import Passage
from dcmn_plugin.data.limits import check_prompts
from dcmn_plugin.models.answering import EVIDENCE_SENTENCES
from dcmn_plugin.models.multiple_choice import MultipleChoiceModel
from dcmn_plugin.modules import EncodedQuestions


@Model.register("prompted")
class Prompted(MultipleChoiceModel):
    """An instruction-tuned model's own answer, with evidence. It has nothing to train.

    `temperature` divides the logits, to calibrate the probabilities.
    """

    _evidence_candidates, _most_evidence = 5, EVIDENCE_SENTENCES

    needs_training = False

    def __init__(self, vocab: Vocabulary, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        if not self.embedder.scores_options:
            raise ConfigurationError("a prompted model needs a chat embedder, or one with readout: true")

    def check(self, passage: Passage) -> None:
        super().check(passage)
        check_prompts(passage)

    def score_options(self, encoded: EncodedQuestions) -> tuple[Tensor, None]:
        return encoded.summaries.new_zeros(encoded.option_mask.shape), None
