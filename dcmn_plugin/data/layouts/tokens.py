"""Turns a passage and its questions into token ids, and cuts them to an encoder's window."""

import hashlib
from bisect import bisect_right
from dataclasses import dataclass

from transformers import PreTrainedTokenizerBase

from dcmn_plugin.data.passage import Passage, Question


class TextTokenizer:
    """A pretrained tokenizer that never cuts or pads, and reads `[SEP]` in a user's text as text."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self.pretrained = tokenizer
        self.opening: list[int] = [] if tokenizer.cls_token_id is None else [tokenizer.cls_token_id]
        self.separator: list[int] = [
            tokenizer.eos_token_id if tokenizer.sep_token_id is None else tokenizer.sep_token_id
        ]

    def ids(self, *texts: str) -> list[list[int]]:
        return self._encode(list(texts))["input_ids"]

    def passage(self, passage: Passage) -> tuple[list[int], list[int]]:
        """Return the token ids and, for each token, the index of its sentence."""
        encoded = self._encode(passage.text, return_offsets_mapping=True)
        starts = [start for start, _ in passage.sentences]
        # Some tokens begin with the space before their word, so go by the last character.
        sentence_ids = [max(0, bisect_right(starts, end - 1) - 1) for _, end in encoded["offset_mapping"]]
        return encoded["input_ids"], sentence_ids

    def _encode(self, text: str | list[str], **options: bool) -> dict[str, list]:
        return self.pretrained(
            text, add_special_tokens=False, split_special_tokens=True, verbose=False, **options
        )


@dataclass(frozen=True)
class QuestionTokens:
    """A question and its distinct options, in the order of `distinct_options`."""

    question: list[int]
    options: list[list[int]]

    @property
    def longest_option(self) -> int:
        return max(map(len, self.options))

    def cut(self, length: int) -> "QuestionTokens":
        return QuestionTokens(self.question[:length], [option[:length] for option in self.options])


def distinct_options(question: Question) -> list[str]:
    """Order options by a hash of their text, so that neither their given order nor their spelling counts."""
    return sorted(set(question.options), key=lambda option: hashlib.sha256(option.encode()).digest())
