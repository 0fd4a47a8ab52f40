"""What every model shares: the loss, the metrics and the form of an answer."""

import hashlib
import json
import logging
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

import torch
from allennlp.common import Params
from allennlp.data import Instance, Vocabulary
from allennlp.models import Model
from torch import Tensor
from torch.nn.functional import cross_entropy

from dcmn_plugin._host.workers import over_workers
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.data.limits import check_size
from dcmn_plugin.data.readers import passage_of
from dcmn_plugin.modules.tokens import hide, pad


class GroupedAccuracy:
    """Counts right answers overall, and for each subset and question type."""

    def __init__(self) -> None:
        self._asked: Counter[str] = Counter()
        self._right: Counter[str] = Counter()

    def add(self, passage: Passage, question: Question, choice: int) -> None:
        names = {_metric_name(group or "") for group in ("", passage.subset, question.type)}
        self._asked.update(names)
        if choice == question.answer:
            self._right.update(names)

    def get_metrics(self, reset: bool) -> dict[str, float]:
        asked, right = self._asked, self._right
        if reset:
            asked, right = sum(over_workers(asked), Counter()), sum(over_workers(right), Counter())
            self._asked, self._right = Counter(), Counter()
        accuracies = {name: right[name] / asked[name] for name in sorted(asked)}
        return {"accuracy": 0.0, **accuracies, "questions": asked["accuracy"]}


def _metric_name(group: str) -> str:
    """`Main idea` and `main_idea.` are one group."""
    return "_".join(["accuracy", *re.findall(r"[\w-]+", unicodedata.normalize("NFKC", group).lower())])


logger = logging.getLogger(__name__)

Outputs = dict[str, Any]
Asked = list[tuple[Passage, Question]]

EVIDENCE_SENTENCES = 3
_NO_ANSWER = -100
NO_CHOICE = "The model cannot choose: its best options are equally likely, and this is only the first."


class _BatchOutputs(Outputs):
    """AllenNLP walks `items()` for an entry for each instance, so that leaves out what goes by question."""

    def items(self) -> Any:
        return [(key, self[key]) for key in ("passages", "probabilities_by_passage", "loss") if key in self]


class AnsweringModel(Model):
    """A subclass implements `score` and `explain`.

    Probabilities come from the logits divided by `temperature`. The loss takes them as they are.
    """

    default_predictor = "multiple_choice"
    temperature: Tensor
    # Whether it answers well before any training. The trainer then counts it as epoch zero.
    starts_trained = False

    def __init__(self, vocab: Vocabulary, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self._accuracy = GroupedAccuracy()
        self._truncated = self._warned = 0
        self.register_buffer("temperature", torch.ones(()))

    def _load_from_state_dict(self, state_dict: dict[str, Tensor], prefix: str, *args: Any) -> None:
        state_dict.setdefault(f"{prefix}temperature", torch.ones(()))  # weights that were never calibrated
        super()._load_from_state_dict(state_dict, prefix, *args)

    def score(self, passages: list[Passage]) -> Outputs:
        """`logits` as (questions, options), whatever `explain` needs, and any more that `forward` lists."""
        raise NotImplementedError

    def explain(self, passage: Passage, outputs: Outputs, number: int, option: int) -> Outputs:
        """`evidence`, and any other fields of the answer, for an option of the `number`th question."""
        raise NotImplementedError

    def check(self, passage: Passage) -> None:
        """Raise an `InputError` if this model cannot take the passage."""
        check_size(passage)

    @staticmethod
    def stamp_of(instances: Iterable[Instance]) -> str:
        """A hash of the questions and their keys, in any order. The trainer keeps it with each checkpoint."""
        asked = (
            (each.text, q.text, q.options, q.answer)
            for each in map(passage_of, instances)
            for q in each.questions
        )
        return hex(sum(int(hashlib.sha256(json.dumps(each).encode()).hexdigest(), 16) for each in asked))

    def forward(self, passages: list[Passage]) -> Outputs:
        """
        Returns what `score` does and, for the batch's questions in order:
        logits: (questions, options), at the lowest value for padded options
        asked, truncated, warnings, passage_read: each question, a flag, a list of sentences and a share
        loss, questions: the mean loss over the questions that have answers and their count, if any do
        """
        for passage in passages:
            self.check(passage)
        if not (asked := questions_of(passages)):
            return {"passages": passages}
        outputs = self.score_questions(passages)
        self._truncated += sum(outputs["truncated"])
        self._warned += sum(map(bool, outputs["warnings"]))
        by_passage = (
            outputs["logits"].detach().softmax(dim=1).split([len(each.questions) for each in passages])
        )
        marks = self._mark(asked, outputs["logits"])
        return _BatchOutputs(
            {"passages": passages, "probabilities_by_passage": list(by_passage)} | outputs | marks
        )

    @torch.no_grad()
    def answer(self, passages: list[Passage]) -> list[Outputs]:
        """An output line for each checked passage. It counts no metrics, so threads may call it at once."""
        outputs = self.score_questions(passages) if questions_of(passages) else {}
        lines = self.make_output_human_readable({"passages": passages} | outputs)
        return [dict(zip(lines, line, strict=True)) for line in zip(*lines.values(), strict=True)]

    def score_questions(self, passages: list[Passage]) -> Outputs:
        """`score`, with padding hidden. Equal options take one logit, so rounding cannot tell them apart."""
        questions = [question for _, question in questions_of(passages)]
        outputs: Outputs = {"asked": questions, "truncated": [False] * len(questions)}
        outputs |= {"warnings": [[] for _ in questions], "passage_read": [1.0] * len(questions)}
        outputs |= self.score(passages)
        first_equal = [list(map(question.options.index, question.options)) for question in questions]
        columns = pad(first_equal, outputs["logits"].device, -1)
        return outputs | {
            "logits": hide(outputs["logits"].float().gather(1, columns.clamp(min=0)), columns >= 0)
        }

    def _mark(self, asked: Asked, logits: Tensor) -> dict[str, Tensor]:
        for (passage, question), choice in zip(asked, logits.argmax(dim=1).tolist(), strict=True):
            if question.answer is not None:
                self._accuracy.add(passage, question, choice)
        keys = torch.tensor([_NO_ANSWER if q.answer is None else q.answer for _, q in asked])
        count = (keys != _NO_ANSWER).sum()
        if not count:
            return {}
        loss = cross_entropy(logits, keys.to(logits.device), ignore_index=_NO_ANSWER)
        return {"loss": loss, "questions": count}

    def make_output_human_readable(self, output_dict: Outputs) -> Outputs:
        """For each passage, its `id` and a list of `answers`."""
        passages = output_dict["passages"]
        numbers = iter(range(sum(len(passage.questions) for passage in passages)))
        answers = [
            [self._answer(passage, question, output_dict, next(numbers)) for question in passage.questions]
            for passage in passages
        ]
        return {"id": [passage.id for passage in passages], "answers": answers}

    def _answer(self, passage: Passage, question: Question, outputs: Outputs, number: int) -> Outputs:
        logits = outputs["logits"][number, : len(question.options)]
        index = int(logits.argmax())
        answer: Outputs = {"index": index, "answer": question.options[index]}
        if question.is_cloze:
            answer.update(
                name=passage.entity_names.get(answer["answer"].lower()), options=list(question.options)
            )
        explained, warnings = self.explain(passage, outputs, number, index), outputs["warnings"][number]
        if len({question.options[at].strip() for at in (logits == logits[index]).nonzero()[:, 0]}) > 1:
            explained["evidence"], warnings = [], warnings or [NO_CHOICE]
        return {
            **answer,
            "probabilities": (logits.double() / self.temperature).softmax(dim=0).tolist(),
            **explained,
            "truncated": outputs["truncated"][number],
            "passage_read": outputs["passage_read"][number],
            "warnings": warnings,
        }

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        if reset and self._truncated:
            logger.warning("%d questions were too long for the encoder and were truncated", self._truncated)
            self._truncated = 0
        warned = sum(over_workers(self._warned)) if reset else self._warned
        self._warned = 0 if reset else warned
        return self._accuracy.get_metrics(reset) | {"warnings": warned}

    @classmethod
    def _load(cls, config: Params, serialization_dir: str | os.PathLike, *args: Any, **kwargs: Any) -> Model:
        return super()._load(config, serialization_dir, *args, **kwargs).eval()


def questions_of(passages: Iterable[Passage]) -> Asked:
    return [(passage, question) for passage in passages for question in passage.questions]


def evidence(passage: Passage, scores: dict[int, float], most: int | None = None) -> list[Outputs]:
    """The sentences that `scores` numbers, best first."""
    spans = {at: passage.sentences[at] for at in sorted(scores, key=scores.__getitem__, reverse=True)[:most]}
    return [
        {"start": start, "end": end, "text": passage.text[start:end], "score": scores[at]}
        for at, (start, end) in spans.items()
    ]
