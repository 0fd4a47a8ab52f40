"""The one way to evaluate: answer the questions that have keys, and score those answers."""

import logging
import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import tee
from statistics import fmean
from typing import Any

from allennlp.common.util import JsonDict

from dcmn_plugin.answering.predictor import MultipleChoicePredictor
from dcmn_plugin.answering.statistics import accuracy_interval, difference_interval, passage_label
from dcmn_plugin.data import InputError, Passage
from dcmn_plugin.data.found import counted, listed
from dcmn_plugin.models.answering import Tally

logger = logging.getLogger(__name__)


def evaluate(
    model: MultipleChoicePredictor,
    passages: Iterable[Passage],
    rival: MultipleChoicePredictor | None = None,
    batch_size: int | None = None,
    on_line: Callable[[Passage, JsonDict], object] = lambda passage, line: None,
) -> dict[str, Any]:
    """`rival` answers the same questions as they come, so the two are paired and no passage is kept."""
    models = [model] if rival is None else [model, rival]
    own, *copies = tee(_keyed(passages), 1 + len(models))
    lines = (each.predict_passages(copy, batch_size) for each, copy in zip(models, copies, strict=True))
    model._model.get_metrics(reset=True)  # a user's model may count more as it scores
    tally, losses, temperature = Tally(), [], float(model._model.temperature)
    labels: list[Hashable] = []
    right: list[list[bool]] = [[] for _ in models]
    # The answers come first, so that they reach the passages before a bad line ahead of `own`.
    for *of_models, passage in zip(*lines, own, strict=True):
        on_line(passage, of_models[0])
        for question, *answers in zip(
            passage.questions, *(line["answers"] for line in of_models), strict=True
        ):
            tally.add(passage, question, *(answers[0][name] for name in ("index", "truncated", "warnings")))
            losses.append(_loss(answers[0]["probabilities"], question.answer, temperature))
            labels.append(passage_label(passage.text))
            for of_model, answer in zip(right, answers, strict=True):
                of_model.append(answer["index"] == question.answer)
    if not losses:
        raise InputError("there are no questions to evaluate")
    metrics: dict[str, Any] = model._model.get_metrics(reset=True) | tally.metrics(reset=True)
    metrics |= {"loss": fmean(losses), "interval": accuracy_interval(right[0], labels).interval}
    if rival is not None:
        gain = difference_interval(right[0], right[1], labels)
        metrics["compared"] = {
            "accuracy": fmean(right[1]),
            "difference": gain.mean,
            "interval": gain.interval,
        }
    return metrics


def _loss(probabilities: list[float], key: int, temperature: float) -> float:
    """As in training, which takes the logits without their temperature."""
    logits = [temperature * math.log(max(each, 1e-300)) for each in probabilities]
    return math.log(sum(math.exp(each - max(logits)) for each in logits)) + max(logits) - logits[key]


def _keyed(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Names the questions that it leaves out, and refuses a set with no keys."""
    scored, keyless = 0, []
    for passage in passages:
        keyed = tuple(each for each in passage.questions if each.answer is not None)
        keyless += [each.source or passage.source for each in passage.questions if each.answer is None]
        scored += len(keyed)
        if keyed:
            yield replace(passage, questions=keyed)
    if keyless and not scored:
        cause = "question 1 has no answer, nor has any other; `allennlp predict` takes such questions"
        raise InputError(cause, keyless[0])
    if keyless:
        left_out = counted(len(keyless), "question")
        logger.warning("scoring %d, and leaving out %s with no key: %s", scored, left_out, listed(keyless))
