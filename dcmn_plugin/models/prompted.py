import os
from pathlib import Path
from typing import Any

from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor

from dcmn_plugin.data import Passage
from dcmn_plugin.data.limits import check_prompts
from dcmn_plugin.encoding import Embedder
from dcmn_plugin.models.answering import EVIDENCE_SENTENCES
from dcmn_plugin.models.multiple_choice import MultipleChoiceModel
from dcmn_plugin.modules import EncodedQuestions


@Model.register("prompted")
class Prompted(MultipleChoiceModel):
    """An instruction-tuned model's own answer, with evidence. It has nothing to train.

    `temperature` divides the logits, to calibrate the probabilities.
    """

    _evidence_candidates, _most_evidence = 5, EVIDENCE_SENTENCES

    def __init__(
        self, vocab: Vocabulary, embedder: Embedder, temperature: float = 1.0, **kwargs: Any
    ) -> None:
        super().__init__(vocab, embedder, **kwargs)
        if not embedder.scores_options:
            raise ConfigurationError("a prompted model needs a chat embedder, or one with readout: true")
        if temperature <= 0:
            raise ConfigurationError(f"temperature must be above 0, not {temperature}")
        self.temperature.fill_(temperature)

    def check(self, passage: Passage) -> None:
        super().check(passage)
        check_prompts(passage)

    def score_options(self, encoded: EncodedQuestions) -> tuple[Tensor, None]:
        return encoded.summaries.new_zeros(encoded.option_mask.shape), None

    @classmethod
    def _load(
        cls,
        config: Params,
        serialization_dir: str | os.PathLike,
        weights_file: Any = None,
        cuda_device: int = -1,
    ) -> Model:
        """An empty file of weights stands for the published ones, which the embedder loads by itself."""
        if weights_file and Path(weights_file).stat().st_size:
            return super()._load(config, serialization_dir, weights_file, cuda_device)
        model = Model.from_params(config["model"], vocab=Vocabulary()).eval()
        return model.cuda(cuda_device) if cuda_device >= 0 else model
