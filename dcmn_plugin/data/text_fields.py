"""A passage as AllenNLP's `TextField`s, for a model that takes a `text_field_embedder`."""

import copy
from dataclasses import dataclass
from typing import NamedTuple

from allennlp.data import Field, Instance, Token, TokenIndexer, Tokenizer
from allennlp.data.fields import ListField, MetadataField, TextField
from allennlp.data.token_indexers import SingleIdTokenIndexer
from allennlp.data.tokenizers import PretrainedTransformerTokenizer, SpacyTokenizer
from more_itertools import flatten

from dcmn_plugin.data.parts import Parts, PassageTokens
from dcmn_plugin.data.passage import Passage, Question

# For words, and for a transformer whose tokenizer names no limit.
LONGEST_ROW, USUAL_WINDOW = 2048, 512


class OptionRow(NamedTuple):
    """Which of the instance's `tokens` reads an option, and where its texts lie there."""

    number: int
    passage: range
    question: range
    option: range
    summary: int


@dataclass(frozen=True)
class QuestionRows:
    """`maker` lets a model in training read text that comes without fields."""

    options: list[OptionRow]
    sentence_ids: list[int]
    truncated: bool
    passage_read: float
    maker: "TextFields"


class TextFields:
    """Makes `[CLS] passage [SEP] question option [SEP]` for each option, as the DCMN+ authors' code does.

    Of a passage that does not fit, it keeps the part that shares most words with the question.
    """

    def __init__(self, tokenizer: Tokenizer | None, token_indexers: dict[str, TokenIndexer] | None) -> None:
        self.token_indexers = token_indexers or {"tokens": SingleIdTokenIndexer()}
        self._tokenizer = copy.copy(tokenizer) if tokenizer else SpacyTokenizer()
        self._length = LONGEST_ROW
        if isinstance(self._tokenizer, PretrainedTransformerTokenizer):
            window = self._tokenizer.tokenizer.model_max_length
            # An indexer with a limit has its embedder read a longer row in segments.
            if not any(getattr(each, "_max_length", None) for each in self.token_indexers.values()):
                self._length = USUAL_WINDOW if window > 10**6 else min(window, LONGEST_ROW)
            self._length = self._tokenizer._max_length or self._length
            self._tokenizer._add_special_tokens, self._tokenizer._max_length = False, None
        frame = [each.text for each in self._tokenizer.add_special_tokens([Token("1st")], [Token("2nd")])]
        self._opening, self._between = frame.index("1st"), frame.index("2nd") - frame.index("1st") - 1
        self._length -= len(frame) - 2

    def __call__(self, passage: Passage) -> dict[str, Field]:
        sentences = [self._tokenizer.tokenize(passage.text[start:end]) for start, end in passage.sentences]
        numbers = [number for number, sentence in enumerate(sentences) for _ in sentence]
        whole = PassageTokens(list(flatten(sentences)), numbers)
        rows: list[list[Token]] = []
        placed = [self._add_rows(rows, whole, question) for question in passage.questions]
        tokens = ListField([TextField(row) for row in rows or [self._tokenizer.tokenize(".")]])
        return {"tokens": tokens, "rows": MetadataField(placed)}

    def apply_token_indexers(self, instance: Instance) -> None:
        for row in instance["tokens"]:
            row.token_indexers = self.token_indexers

    def _add_rows(self, rows: list[list[Token]], passage: PassageTokens, question: Question) -> QuestionRows:
        whole = [self._tokenizer.tokenize(question.text)]
        whole += [
            self._tokenizer.tokenize(each) or self._tokenizer.tokenize(".") for each in question.options
        ]
        fits = len(whole[0]) + max(map(len, whole[1:])) <= self._length - min(len(passage), self._length // 4)
        asked, *options = whole if fits else (each[: 3 * self._length // 8] for each in whole)
        share = 1.0
        if len(passage) > (room := self._length - len(asked) - max(map(len, options))):
            parts = Parts(
                PassageTokens([each.text for each in passage.ids], passage.sentence_ids), room, " ".join
            )
            part = parts.best(parts.merits([each.text for each in flatten([asked, *options])]))
            passage, share = passage.only(part), parts.share(part)
        placed, start = [], self._opening + len(passage) + self._between
        for option in options:
            rows.append(self._tokenizer.add_special_tokens(passage.ids, asked + option))
            ends = start + len(asked), start + len(asked) + len(option)
            spans = range(self._opening, start - self._between), range(start, ends[0]), range(*ends)
            placed.append(OptionRow(len(rows) - 1, *spans, 0 if self._opening else len(rows[-1]) - 1))
        return QuestionRows(placed, passage.sentence_ids, not fits, share, self)


def with_row_first(instance: Instance, option: int) -> Instance:
    """For an instance of one question, whose rows it reorders."""
    rows, (placed,) = instance["tokens"].field_list, instance["rows"].metadata
    rows[0], rows[option] = rows[option], rows[0]
    first, chosen = placed.options[0], placed.options[option]
    placed.options[0], placed.options[option] = first._replace(number=option), chosen._replace(number=0)
    return instance
