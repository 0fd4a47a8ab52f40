from functools import lru_cache
from typing import Any

import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from dcmn_plugin.data import Passage, Question
from dcmn_plugin.data.cloze import Cloze, check_cloze
from dcmn_plugin.data.words import content_words
from dcmn_plugin.models.answering import EVIDENCE_SENTENCES, AnsweringModel, Outputs, evidence, questions_of
from dcmn_plugin.models.cloze.features import EntityFeatures
from dcmn_plugin.modules.cloze import LinearRanker, Ranker

# A set of up to this many questions has its features worked out once, however many epochs run.
REMEMBERED_QUESTIONS = 5000


@Model.register("entity_ranker")
class EntityRanker(AnsweringModel):
    """The entity-centric classifier of Chen, Bolton and Manning (2016): a feature vector for each entity."""

    def __init__(
        self,
        vocab: Vocabulary,
        features: EntityFeatures | None = None,
        ranker: Lazy[Ranker] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.features = features or EntityFeatures()
        self.ranker = (ranker or Lazy(LinearRanker)).construct(input_dim=len(self.features.names))
        self._remembered_features = lru_cache(REMEMBERED_QUESTIONS)(self._features)

    def check(self, passage: Passage) -> None:
        super().check(passage)
        check_cloze(passage)

    def _features(self, text: str, question: Question) -> Tensor:
        return self.features(Cloze.of(Passage(text, ()), question))

    def score(self, passages: list[Passage]) -> Outputs:
        asked = questions_of(passages)
        features = [self._remembered_features(passage.text, question) for passage, question in asked]
        for of_question, (_, question) in zip(features, asked, strict=True):
            if self.training and question.answer is not None:
                self.ranker.observe(of_question, question.answer)
        scores = self.ranker(torch.cat(features).to(next(self.parameters()).device))
        logits = pad_sequence(list(scores.split(list(map(len, features)))), batch_first=True)
        return {"logits": logits, "features": features}

    def explain(self, passage: Passage, outputs: Outputs, number: int, option: int) -> Outputs:
        """The evidence is the entity's sentences, scored by their share of the question's content words."""
        cloze = Cloze.of(passage, outputs["asked"][number])
        wanted = content_words(cloze.question)
        shares = {
            at: len(wanted & set(words)) / max(1, len(wanted))
            for at, words in enumerate(cloze.sentences)
            if cloze.options[option] in words
        }
        deciding = self._deciding_features(outputs["features"][number], outputs["logits"][number], option)
        return {"evidence": evidence(passage, shares, EVIDENCE_SENTENCES), "features": deciding}

    def _deciding_features(self, features: Tensor, logits: Tensor, option: int) -> list[Outputs]:
        """Their contributions add up to the option's lead over its nearest rival."""
        others = [index for index in range(len(features)) if index != option]
        pair = features[[option, max(others, key=logits.tolist().__getitem__, default=option)]]
        own, rival = self.ranker.contributions(pair.to(self.temperature.device))
        columns = zip(self.features.names, *pair.tolist(), (own - rival).tolist(), strict=True)
        keys = ("name", "value", "runner_up_value", "contribution")
        deciding = [dict(zip(keys, column, strict=True)) for column in columns if column[-1]]
        return sorted(deciding, key=lambda feature: feature["contribution"], reverse=True)

    def after_training_epoch(self) -> None:
        self.ranker.fit()
