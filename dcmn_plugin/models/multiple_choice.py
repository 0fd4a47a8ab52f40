"""What every multiple-choice model shares: the loss, the metrics and the form of an answer."""

import logging
import os
from pathlib import Path
from typing import Any, Self

import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor
from torch.nn.functional import cross_entropy

from dcmn_plugin.data import Passage, Question
from dcmn_plugin.models.metrics import GroupedAccuracy
from dcmn_plugin.models.start_from import copy_weights, read_weights
from dcmn_plugin.modules import CosineSelector, Embedder, EncodedQuestions, Selection
from dcmn_plugin.modules.embedder import SAVED_ENCODER_FOLDER
from dcmn_plugin.modules.row_batches import pad
from dcmn_plugin.modules.tokens import hide

logger = logging.getLogger(__name__)

EVIDENCE_WITHOUT_SELECTOR = 3
_NO_ANSWER = -100


class MultipleChoiceModel(Model):
    """A subclass implements `score_options`."""

    default_predictor = "multiple_choice"

    def __init__(self, vocab: Vocabulary, embedder: Embedder, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self.embedder = embedder
        self._evidence_finder = CosineSelector(embedder.get_output_dim(), EVIDENCE_WITHOUT_SELECTOR)
        self._accuracy = GroupedAccuracy()
        self._truncated = 0

    def score_options(self, encoded: EncodedQuestions) -> tuple[Tensor, Selection | None]:
        """Return (questions, options) logits, and the sentences behind them if the model selects any."""
        raise NotImplementedError

    def read(self, passages: list[Passage]) -> tuple[EncodedQuestions, Tensor, Selection | None]:
        """The encoder's vectors, and what `score_options` makes of them."""
        encoded = self.embedder(passages)
        return encoded, *self.score_options(encoded)

    def check(self, passage: Passage) -> None:
        """Raise an `InputError` if this model cannot take the passage."""
        self.embedder.check(passage)

    def forward(self, passages: list[Passage]) -> dict[str, Any]:
        """
        Returns, for the batch's questions in order:
        logits: (questions, options), at the lowest value for padded options
        sentences, sentence_scores: (questions, options, kept) as in `Selection`; not while training
        truncated: a flag for each question
        loss, questions: the mean loss over the questions that have answers and their count, if any do
        """
        for passage in passages:
            self.check(passage)
        asked = [(passage, question) for passage in passages for question in passage.questions]
        if not asked:
            return {"passages": passages}
        encoded, logits, selection = self.read(passages)
        # Equal options take one logit, so that rounding cannot tell them apart.
        first_equal = pad(
            [[q.options.index(option) for option in q.options] for _, q in asked], logits.device
        )
        logits = hide(logits.float().gather(1, first_equal), encoded.option_mask)
        self._truncated += sum(encoded.truncated)

        outputs = {"passages": passages, "logits": logits, "truncated": encoded.truncated}
        if not self.training:
            selection = selection or self._evidence_finder(encoded)
            outputs.update(sentences=selection.sentences, sentence_scores=selection.scores)
        return outputs | self._mark(asked, logits)

    def _mark(self, asked: list[tuple[Passage, Question]], logits: Tensor) -> dict[str, Tensor]:
        for (passage, question), choice in zip(asked, logits.argmax(dim=1).tolist(), strict=True):
            if question.answer is not None:
                self._accuracy.add(passage, question, choice)
        keys = torch.tensor([_NO_ANSWER if q.answer is None else q.answer for _, q in asked])
        count = (keys != _NO_ANSWER).sum()
        if not count:
            return {}
        loss = cross_entropy(logits, keys.to(logits.device), ignore_index=_NO_ANSWER)
        return {"loss": loss, "questions": count}

    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        """For each passage, its `id` and a list of `answers`."""
        passages = output_dict["passages"]
        numbers = iter(range(sum(len(passage.questions) for passage in passages)))
        answers = [
            [_answer(passage, question, output_dict, next(numbers)) for question in passage.questions]
            for passage in passages
        ]
        return {"id": [passage.id for passage in passages], "answers": answers}

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        if reset and self._truncated:
            logger.warning("%d questions were too long for the encoder and were truncated", self._truncated)
            self._truncated = 0
        return self._accuracy.get_metrics(reset)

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
    def _load(cls, config: Params, serialization_dir: str | os.PathLike, *args: Any, **kwargs: Any) -> Model:
        config["model"].pop("start_from", None)
        saved_encoder = Path(serialization_dir, SAVED_ENCODER_FOLDER)
        if saved_encoder.is_dir():
            config["model"]["embedder"]["saved_encoder"] = str(saved_encoder)
        return super()._load(config, serialization_dir, *args, **kwargs).eval()


def _answer(passage: Passage, question: Question, outputs: dict[str, Any], number: int) -> dict[str, Any]:
    logits = outputs["logits"][number, : len(question.options)]
    index = int(logits.argmax())
    sentences, scores = (outputs[key][number, index].tolist() for key in ("sentences", "sentence_scores"))
    evidence = []
    for sentence, score in zip(sentences, scores, strict=True):
        if 0 <= sentence < len(passage.sentences):
            start, end = passage.sentences[sentence]
            evidence.append({"start": start, "end": end, "text": passage.text[start:end], "score": score})
    return {
        "index": index,
        "answer": question.options[index],
        "probabilities": logits.double().softmax(dim=0).tolist(),
        "evidence": evidence,
        "truncated": outputs["truncated"][number],
    }
