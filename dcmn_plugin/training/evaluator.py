from typing import Any

from allennlp.data import DataLoader
from allennlp.evaluation import Evaluator, SimpleEvaluator
from allennlp.models import Model


@Evaluator.register("per_question")
class PerQuestionEvaluator(SimpleEvaluator):
    """Averages the loss over questions, not batches, so that the batch size does not change it."""

    def __call__(
        self, model: Model, data_loader: DataLoader, batch_weight_key: str | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        return super().__call__(model, data_loader, batch_weight_key or "questions", **kwargs)
