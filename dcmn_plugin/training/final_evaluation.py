"""`evaluate_on_test` with several workers."""

from statistics import fmean
from typing import Any

from allennlp.commands.train import TrainModel
from allennlp.common.util import is_distributed
from allennlp.training.util import evaluate

from dcmn_plugin._host.devices import over_workers
from dcmn_plugin.models.answering import AnsweringModel


@TrainModel.register("default", constructor="from_partial_objects", exist_ok=True)
class EvaluatedByAllWorkers(TrainModel):
    """AllenNLP deals the test set among the workers, and then has only the first score its share."""

    evaluation_data_loader: Any

    def run(self) -> dict[str, Any]:
        metrics, loader = super().run(), self.evaluation_data_loader
        is_ours = isinstance(self.model, AnsweringModel)
        if not (is_ours and is_distributed() and self.evaluate_on_test and loader is not None):
            return metrics
        self.evaluation_data_loader = None  # so that `finish` only writes the figures
        found = evaluate(self.model, loader, self.trainer.cuda_device, self.batch_weight_key)
        # A worker that was dealt no questions has no loss.
        found["loss"] = fmean(each for each in over_workers(found.get("loss")) if each is not None)
        return metrics | {f"test_{name}": value for name, value in found.items()}
