"""Answers by any model that can score options from their text, with no vectors."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from allennlp.common import Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.models import Model
from more_itertools import flatten
from torch.nn.utils.rnn import pad_sequence

from dcmn_plugin.data import InputError, Passage, Question
from dcmn_plugin.data.parts import Parts, PassageTokens
from dcmn_plugin.encoding.layouts.option_order import shown_options
from dcmn_plugin.models.answering import EVIDENCE_SENTENCES, AnsweringModel, Outputs, evidence, word_scores

# A word with the space before it. Text without spaces counts a word to every character or few.
_WORD = re.compile(r"\s*+(?:[^\s\u2e80-\uffff]{1,30}|\S)")

_FEWEST_PART_WORDS = 20


class Prompt(NamedTuple):
    """`passage` may be a part of the user's, or empty. The `options` are in the order to show them."""

    passage: str
    question: str
    options: list[str]


class Logits(list[float]):
    """A scorer may return these in place of a plain list, to add `warnings` to the answer."""

    warnings: Sequence[str] = ()


class Unanswered(Exception):
    """A scorer can give a prompt no logits. The user is told where its question is."""


class TooLong(Unanswered):
    """The passage is then given in smaller parts."""


class Scorer(Registrable):
    """A subclass implements `score`. A passage of over `most_words` comes in parts of `part_words`."""

    most_words, part_words = 1400, 350
    # Whether it knows what an option such as "None of the above" means, which the audit then asks it.
    follows_prompts = False
    most_options: int | None = None
    # For one that mostly waits, as for a server: how many threads call `score`, each with one passage.
    at_once: int | None = None
    # What its answers depend on besides its config. Kept answers are dropped when this changes.
    identity: object = None

    def score(self, prompts: list[Prompt]) -> Sequence[Sequence[float]]:
        """For each prompt, a logit for each of its options."""
        raise NotImplementedError


class _Attempt(NamedTuple):
    scores: Sequence[float]
    sentences: list[int]


@Model.register("scored")
class Scored(AnsweringModel):
    """A scorer's own answer. It has nothing to train. `temperature` divides the logits."""

    needs_training = False

    def __init__(self, vocab: Vocabulary, scorer: Scorer, temperature: float = 1.0, **kwargs: Any) -> None:
        super().__init__(vocab, temperature=temperature, **kwargs)
        self.scorer, self.follows_prompts = scorer, scorer.follows_prompts
        # AllenNLP finds a model's device by its first weight.
        self.no_weights = torch.nn.Parameter(torch.empty(0), requires_grad=False)

    def check(self, passage: Passage) -> None:
        super().check(passage)
        for question in passage.questions:
            if (most := self.scorer.most_options) and len(question.options) > most:
                cause = f"this model takes at most {most} options, not {len(question.options)}"
                raise InputError(cause, question.source or passage.source)

    def score(self, passages: list[Passage]) -> Outputs:
        asked = [(passage, question) for passage in passages for question in passage.questions]
        try:
            read = self._read(passages)
        except Unanswered:  # one question's trouble must not change how its neighbours are read
            read = [self._read_alone(*each) for each in asked]
        logits = [
            torch.tensor(
                [float(attempt.scores[shown_options(question).index(each)]) for each in question.options]
            )
            for (_, question), (attempt, _) in zip(asked, read, strict=True)
        ]
        return {
            "logits": pad_sequence(logits, batch_first=True).to(self.temperature.device),
            "sentences": [attempt.sentences for attempt, _ in read],
            "warnings": [list(getattr(attempt.scores, "warnings", ())) for attempt, _ in read],
            "passage_read": [share for _, share in read],
        }

    def _read(self, passages: list[Passage]) -> list[tuple[_Attempt, float]]:
        asked = [(passage, question) for passage in passages for question in passage.questions]
        words = {passage.text: _words(passage) for passage in passages}
        fits = {text: len(own) <= self.scorer.most_words for text, own in words.items()}
        whole = iter(self._attempt([(each, words[own.text]) for own, each in asked if fits[own.text]]))
        read: list[tuple[_Attempt, float]] = []
        for passage in passages:
            if fits[passage.text]:
                read += [(next(whole), 1.0) for _ in passage.questions]
            else:
                read += self._read_in_parts(words[passage.text], passage.questions, self.scorer.part_words)
        return read

    def _read_alone(self, passage: Passage, question: Question) -> tuple[_Attempt, float]:
        """In ever smaller parts, for as long as the scorer finds them too long."""
        words, length = _words(passage), None
        while True:
            try:
                if length:
                    return self._read_in_parts(words, [question], length)[0]
                return self._read([replace(passage, questions=(question,))])[0]
            except TooLong as error:
                length = min(self.scorer.part_words, (length or len(words)) // 2)
                if length < _FEWEST_PART_WORDS:
                    cause = f"this question is too long for the model: {error}"
                    raise InputError(cause, question.source or passage.source) from None
            except Unanswered as error:
                raise InputError(str(error), question.source or passage.source) from None

    def _read_in_parts(
        self, words: PassageTokens, questions: Sequence[Question], part_words: int
    ) -> list[tuple[_Attempt, float]]:
        asked = [_WORD.findall(" ".join(["", each.text, *each.options])) for each in questions]
        parts = Parts(words, part_words, "".join)
        return parts.read(asked, lambda pairs: self._attempt([(questions[at], part) for at, part in pairs]))

    def _attempt(self, pairs: list[tuple[Question, PassageTokens]]) -> list[_Attempt]:
        prompts = [Prompt("".join(part.ids).strip(), each.text, shown_options(each)) for each, part in pairs]
        scores = self.scorer.score(prompts) if prompts else []
        if [len(each) for each in scores] != [len(each.options) for each in prompts]:
            raise ConfigurationError(f"{type(self.scorer).__name__} must give one score for each option")
        return [_Attempt(own, part.sentence_ids) for own, (_, part) in zip(scores, pairs, strict=True)]

    def explain(self, passage: Passage, outputs: Outputs, number: int, option: int) -> Outputs:
        sentences = dict.fromkeys(outputs["sentences"][number])
        scores = word_scores(passage, sentences, outputs["asked"][number], option)
        return {
            "evidence": evidence(
                passage, {at: each for at, each in scores.items() if each > 0}, EVIDENCE_SENTENCES
            )
        }


def _words(passage: Passage) -> PassageTokens:
    ends = [0, *(end for _, end in passage.sentences)]
    sentences = [_WORD.findall(passage.text, start, end) for start, end in pairwise(ends)]
    return PassageTokens([*flatten(sentences)], [at for at, own in enumerate(sentences) for _ in own])
