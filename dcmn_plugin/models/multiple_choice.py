"""What the models over a pretrained encoder share."""

import os
from pathlib import Path
from typing import Any, Self

from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder
from torch import Tensor

from dcmn_plugin._host.archives import whole_weights
from dcmn_plugin._host.partial_weights import is_partial, keep_left_out
from dcmn_plugin.data import Passage
from dcmn_plugin.data.limits import check_work
from dcmn_plugin.encoding.field_embedder import FieldEmbedder, WithFields
from dcmn_plugin.encoding.row_embedder import SAVED_ENCODER_FOLDER, Embedder
from dcmn_plugin.models.answering import EVIDENCE_SENTENCES, AnsweringModel, Outputs, evidence, word_scores
from dcmn_plugin.models.start_from import copy_weights, read_weights
from dcmn_plugin.modules import CosineSelector, EncodedQuestions, Selection

# A reader points to the sentence that gives the answer, more than to the one that the question is about.
QUESTION_WEIGHT = 0.5
WORD_WEIGHT = 0.01


class MultipleChoiceModel(AnsweringModel):
    """A subclass implements `score_options`. Where the embedder scores options too, the two are added."""

    # How many sentences eq. 2 proposes where there is no selector, and how many an answer shows.
    _evidence_candidates = EVIDENCE_SENTENCES
    _most_evidence: int | None = None

    def __init__(
        self,
        vocab: Vocabulary,
        embedder: Embedder | None = None,
        text_field_embedder: TextFieldEmbedder | None = None,
        encoder: Seq2SeqEncoder | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        if (embedder is None) == (text_field_embedder is None) or (embedder and encoder):
            raise ConfigurationError(
                'the model needs either "embedder", or "text_field_embedder" with any "encoder"'
            )
        self.embedder = embedder = embedder or FieldEmbedder(vocab, text_field_embedder, encoder)
        self.starts_trained = self.follows_prompts = embedder.scores_options
        self._evidence_finder = CosineSelector(embedder.get_output_dim(), self._evidence_candidates)
        self.register_load_state_dict_pre_hook(keep_left_out)

    def pretrained_weights(self) -> dict[str, Tensor]:
        """Those that building this model again would read from the same files."""
        return {f"embedder.{name}": each for name, each in self.embedder.pretrained_weights().items()}

    def forward(self, passages: list[Passage], **fields: Any) -> Outputs:
        """`fields` are the `tokens` and `rows` that a reader with a tokenizer adds."""
        return super().forward(WithFields(passages, **fields) if fields else passages)

    def score_options(self, encoded: EncodedQuestions) -> tuple[Tensor, Selection | None]:
        """Return (questions, options) logits, and the sentences behind them if the model selects any."""
        raise NotImplementedError

    def read(self, passages: list[Passage]) -> tuple[EncodedQuestions, Tensor, Selection | None]:
        """The encoder's vectors, and what `score_options` makes of them."""
        encoded = self.embedder(passages)
        return encoded, *self.score_options(encoded)

    def check(self, passage: Passage) -> None:
        super().check(passage)
        self.embedder.check(passage)
        check_work(passage)

    def score(self, passages: list[Passage]) -> Outputs:
        """Except in training, also `sentences` as in `Selection`, and their `sentence_scores`."""
        encoded, logits, selection = self.read(passages)
        if encoded.option_scores is not None:
            logits = logits + encoded.option_scores
        if encoded.first_alike is not None:
            logits = logits.gather(1, encoded.first_alike)
        outputs: Outputs = {"logits": logits, "truncated": encoded.truncated}
        outputs |= {"warnings": encoded.warnings} if encoded.warnings else {}
        outputs |= {"passage_read": encoded.passage_read} if encoded.passage_read else {}
        if not self.training:
            selection = selection or self._evidence_finder(encoded)
            to_option, to_question = encoded.closeness
            scores = (to_option + QUESTION_WEIGHT * to_question).gather(-1, selection.sentences.clamp(min=0))
            outputs.update(sentences=selection.sentences, sentence_scores=scores)
        return outputs

    def explain(self, passage: Passage, outputs: Outputs, number: int, option: int) -> Outputs:
        sentences, scores = (
            outputs[key][number, option].tolist() for key in ("sentences", "sentence_scores")
        )
        closeness = {
            at: each for at, each in zip(sentences, scores, strict=True) if 0 <= at < len(passage.sentences)
        }
        by_words = word_scores(passage, closeness, outputs["asked"][number], option)
        scored = {at: closeness[at] + WORD_WEIGHT * by_words[at] for at in closeness}
        return {"evidence": evidence(passage, scored, self._most_evidence)}

    @classmethod
    def from_params(cls, params: Params, *args: Any, **extras: Any) -> Self:
        """Also takes `start_from`: an archive or a run's folder, whose weights the new model begins with."""
        archive = params.pop("start_from", None)
        # Read first, so that a missing archive is reported before the encoder is fetched.
        weights = None if archive is None else read_weights(archive)
        model = super().from_params(params, *args, **extras)
        if weights is not None:
            copy_weights(weights, model, archive)
        return model

    @classmethod
    def _load(
        cls,
        config: Params,
        serialization_dir: str | os.PathLike,
        weights_file: Any = None,
        cuda_device: int = -1,
    ) -> Model:
        if is_partial(weights_file := weights_file or Path(serialization_dir, "best.th")):
            with whole_weights(serialization_dir, weights_file) as whole:
                return cls._load(config, serialization_dir, whole, cuda_device)
        config["model"].pop("start_from", None)
        saved_encoder = Path(serialization_dir, SAVED_ENCODER_FOLDER)
        if saved_encoder.is_dir():
            config["model"]["embedder"]["saved_encoder"] = str(saved_encoder)
        reader = config.duplicate()["dataset_reader"]
        is_export = any(saved_encoder.glob("*.onnx"))  # whose graphs run on the CPU
        model = super()._load(config, serialization_dir, weights_file, -1 if is_export else cuda_device)
        if isinstance(model.embedder, FieldEmbedder):
            model.embedder.text_fields = DatasetReader.from_params(reader).text_fields
        return model
