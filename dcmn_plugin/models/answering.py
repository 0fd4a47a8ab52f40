"""What every model shares: the loss, the metrics and the form of an answer."""

import hashlib
import json
import logging
import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Self

import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import Instance, Vocabulary
from allennlp.models import Model
from allennlp.nn import InitializerApplicator
from torch import Tensor
from torch.nn.functional import cross_entropy

from dcmn_plugin._host.devices import on_host, over_workers
from dcmn_plugin._host.migration import migrate_config, migrate_weights
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.data.limits import check_size
from dcmn_plugin.data.readers import passage_of
from dcmn_plugin.data.sentences import split_sentences
from dcmn_plugin.data.words import stems, words_of
from dcmn_plugin.modules.tokens import hide, pad


class Tally:
    """Counts right answers, overall and by subset and type, and questions that were not all read."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()

    def add(
        self, passage: Passage, question: Question, choice: int, truncated: bool, warnings: list[str]
    ) -> None:
        self._counts["truncated", ""] += truncated
        self._counts["warnings", ""] += bool(warnings)
        if question.answer is not None:
            for name in {_metric_name(group or "") for group in ("", passage.subset, question.type)}:
                self._counts["asked", name] += 1
                self._counts["right", name] += choice == question.answer

    def metrics(self, reset: bool) -> dict[str, float]:
        counts = self._counts
        if reset:
            counts, self._counts = sum(over_workers(counts), Counter()), Counter()
            if truncated := counts["truncated", ""]:
                logger.warning("%d questions were too long for the encoder and were truncated", truncated)
        names = sorted(name for kind, name in counts if kind == "asked")
        accuracies = {name: counts["right", name] / counts["asked", name] for name in names}
        return {
            "accuracy": 0.0,
            **accuracies,
            "questions": counts["asked", "accuracy"],
            "warnings": counts["warnings", ""],
        }


def _metric_name(group: str) -> str:
    """`Main idea` and `main_idea.` are one group."""
    return "_".join(["accuracy", *re.findall(r"[\w-]+", unicodedata.normalize("NFKC", group).lower())])


logger = logging.getLogger(__name__)

Outputs = dict[str, Any]
Asked = list[tuple[Passage, Question]]

EVIDENCE_SENTENCES = 3
_NO_ANSWER = -100
_UNSPACED = "[\u0e01-\u0e4e\u3041-\u30fa\u3400-\u9fff]"  # Thai, Japanese and Chinese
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
    # Whether it knows what an option such as "None of the above" means.
    follows_prompts = False
    # If not, its config alone is a MODEL.
    needs_training = True

    def __init__(self, vocab: Vocabulary, temperature: float = 1.0, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        if temperature <= 0:
            raise ConfigurationError(f"temperature must be above 0, not {temperature}")
        self._tally = Tally()
        # A trainer's callback may leave some here, for the next `get_metrics`.
        self.pending_metrics: dict[str, float] = {}
        self.register_buffer("temperature", torch.tensor(float(temperature)))
        self.register_load_state_dict_pre_hook(migrate_weights)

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
        by_passage = (
            outputs["logits"].detach().softmax(dim=1).split([len(each.questions) for each in passages])
        )
        choices = outputs["logits"].argmax(dim=1).tolist()
        for pair, *answer in zip(asked, choices, outputs["truncated"], outputs["warnings"], strict=True):
            self._tally.add(*pair, *answer)
        return _BatchOutputs(
            {"passages": passages, "probabilities_by_passage": list(by_passage)}
            | outputs
            | _loss(asked, outputs["logits"])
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

    def make_output_human_readable(self, output_dict: Outputs) -> Outputs:
        """For each passage, its `id` and a list of `answers`."""
        passages, loss = output_dict["passages"], output_dict.get("loss")
        # In one go, or a GPU would be waited for again with each question.
        output_dict = on_host({**dict(dict.items(output_dict)), "temperature": self.temperature})
        numbers = iter(range(sum(len(passage.questions) for passage in passages)))
        answers = [
            [self._answer(passage, question, output_dict, next(numbers)) for question in passage.questions]
            for passage in passages
        ]
        lines = {"id": [passage.id for passage in passages], "answers": answers}
        return lines | {"loss": loss} if loss is not None and loss.requires_grad else lines  # for saliency

    def _answer(self, passage: Passage, question: Question, outputs: Outputs, number: int) -> Outputs:
        logits = outputs["logits"][number, : len(question.options)]
        index = int(logits.argmax())
        answer: Outputs = {"index": index, "answer": question.options[index]}
        if question.is_cloze:
            answer.update(
                name=passage.entity_names.get(answer["answer"].lower()), options=list(question.options)
            )
        explained, warnings = self.explain(passage, outputs, number, index), outputs["warnings"][number]
        if (
            len({question.options[at].strip() for at in (logits == logits[index]).nonzero()[:, 0].tolist()})
            > 1
        ):
            explained["evidence"], warnings = [], warnings or [NO_CHOICE]
        return {
            **answer,
            "probabilities": (logits.double() / outputs["temperature"]).softmax(dim=0).tolist(),
            **explained,
            "truncated": outputs["truncated"][number],
            "passage_read": outputs["passage_read"][number],
            "warnings": warnings,
        }

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        pending, self.pending_metrics = self.pending_metrics, {}
        return self._tally.metrics(reset) | pending

    @classmethod
    def from_params(cls, params: Params, *args: Any, **extras: Any) -> Self:
        """Also takes AllenNLP's `initializer`."""
        migrate_config(params)
        initializer = InitializerApplicator.from_params(params.pop("initializer", None) or Params({}))
        initializer(model := super().from_params(params, *args, **extras))
        return model

    @classmethod
    def _load(cls, config: Params, serialization_dir: str | os.PathLike, *args: Any, **kwargs: Any) -> Model:
        return super()._load(config, serialization_dir, *args, **kwargs).eval()


def _loss(asked: Asked, logits: Tensor) -> dict[str, Tensor]:
    keys = [_NO_ANSWER if question.answer is None else question.answer for _, question in asked]
    if not (count := len(keys) - keys.count(_NO_ANSWER)):
        return {}
    loss = cross_entropy(logits, torch.tensor(keys, device=logits.device), ignore_index=_NO_ANSWER)
    return {"loss": loss, "questions": torch.tensor(count)}


def questions_of(passages: Iterable[Passage]) -> Asked:
    return [(passage, question) for passage in passages for question in passage.questions]


def evidence(passage: Passage, scores: dict[int, float], most: int | None = None) -> list[Outputs]:
    """The sentences that `scores` numbers, best first."""
    spans = {at: passage.sentences[at] for at in sorted(scores, key=scores.__getitem__, reverse=True)[:most]}
    return [
        {"start": start, "end": end, "text": passage.text[start:end], "score": scores[at]}
        for at, (start, end) in spans.items()
    ]


def word_scores(
    passage: Passage, sentences: Iterable[int], question: Question, option: int
) -> dict[int, float]:
    """Adds up the stems that each sentence shares with a question and its option. Rare ones count most."""
    by_sentence, counts = _stems_by_sentence(passage.text)
    wanted = _terms(f"{question.text} {question.options[option]}")
    return {
        at: math.fsum(
            math.log((len(by_sentence) + 1) / (counts[stem] + 0.5)) for stem in by_sentence[at] & wanted
        )
        for at in sentences
    }


def _terms(text: str) -> set[str]:
    """Where a script puts no spaces between words, each character and each pair of them counts as one."""
    pairs = re.findall(f"(?=({_UNSPACED}{{2}}))", text)
    return stems(words_of(re.sub(_UNSPACED, r" \g<0> ", text))) | set(pairs)


@lru_cache(4)  # a passage's questions are explained one after another, in each of a few lanes
def _stems_by_sentence(text: str) -> tuple[list[set[str]], Counter[str]]:
    by_sentence = [_terms(text[start:end]) for start, end in split_sentences(text)]
    return by_sentence, Counter(stem for own in by_sentence for stem in own)
