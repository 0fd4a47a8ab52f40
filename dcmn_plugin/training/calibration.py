"""Temperature scaling (Guo et al. 2017), fitted on the validation questions."""

from typing import Any

import torch
from allennlp.training import GradientDescentTrainer, TrainerCallback
from more_itertools import flatten
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from dcmn_plugin._host.workers import over_workers
from dcmn_plugin.models.answering import questions_of

# The spread of a normal prior on the logarithm. Without one, a few right answers would drive it to zero.
PRIOR_DEVIATION = 0.5
TEMPERATURES = torch.logspace(-1.5, 1.5, 301)

Marked = tuple[Tensor, int]


def fit_temperature(marked: list[Marked]) -> float:
    """`marked` has each question's logits and key."""
    logits = pad_sequence([each for each, _ in marked], batch_first=True, padding_value=-torch.inf)
    keys = torch.tensor([key for _, key in marked])
    losses = [
        torch.nn.functional.cross_entropy(logits / each, keys, reduction="sum") for each in TEMPERATURES
    ]
    prior = (TEMPERATURES.log() / PRIOR_DEVIATION).square() / 2
    return float(TEMPERATURES[(torch.stack(losses) + prior).argmin()])


@TrainerCallback.register("calibrate")
class Calibrate(TrainerCallback):
    """Fits after every epoch, because AllenNLP has saved the best weights by the time that training ends."""

    def __init__(self, serialization_dir: str) -> None:
        super().__init__(serialization_dir)
        self._marked: list[Marked] = []

    def on_batch(
        self,
        trainer: GradientDescentTrainer,
        batch_inputs: Any,
        batch_outputs: Any,
        batch_metrics: dict[str, Any],
        epoch: int,
        batch_number: int,
        is_training: bool,
        **kwargs: Any,
    ) -> None:
        for outputs in [] if is_training else batch_outputs:
            for number, (_, question) in enumerate(questions_of(outputs["passages"])):
                if question.answer is not None:
                    self._marked.append(
                        (outputs["logits"][number, : len(question.options)].cpu(), question.answer)
                    )

    def on_epoch(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        marked, self._marked = list(flatten(over_workers(self._marked))), []
        if marked:
            trainer.model.temperature.fill_(fit_temperature(marked))
