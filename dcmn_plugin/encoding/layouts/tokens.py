"""Turns a passage and its questions into token ids."""

import hashlib
from bisect import bisect_right
from dataclasses import dataclass

from transformers import PreTrainedTokenizerBase

from dcmn_plugin.data.passage import Passage, Question


@dataclass(frozen=True)
class PassageTokens:
    """`sentence_ids` has, for each token, the index of its sentence."""

    ids: list[int]
    sentence_ids: list[int]

    def __len__(self) -> int:
        return len(self.ids)


class TextTokenizer:
    """A pretrained tokenizer that never cuts or pads, and reads `[SEP]` in a user's text as text."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self.pretrained = tokenizer
        # The special tokens before, between and after two texts.
        pair = tokenizer("a", "a")
        texts = [index for index, text in enumerate(pair.sequence_ids()) if text is not None]
        first_end, second_start = texts[len(texts) // 2 - 1] + 1, texts[len(texts) // 2]
        self.opening: list[int] = pair["input_ids"][: texts[0]]
        self.between: list[int] = pair["input_ids"][first_end:second_start]
        self.closing: list[int] = pair["input_ids"][texts[-1] + 1 :]
        # Layouts join texts, and a byte-level tokenizer would glue one's first word to the last before it.
        alone, joined = self._encode(["a", "a a"])["input_ids"]
        self._space = "" if alone * 2 == joined else " "
        # Most layouts need a token that ends each text. A full stop serves where the tokenizer has none.
        self.separator = self.closing[:1] or self.ids(".")[0][-1:]

    def ids(self, *texts: str) -> list[list[int]]:
        return self._encode([text and self._space + text for text in texts])["input_ids"]

    def passage(self, passage: Passage) -> PassageTokens:
        encoded = self._encode(passage.text and self._space + passage.text, return_offsets_mapping=True)
        starts = [len(self._space) + start for start, _ in passage.sentences]
        # Some tokens begin with the space before their word, so go by the last character.
        sentence_ids = [max(0, bisect_right(starts, end - 1) - 1) for _, end in encoded["offset_mapping"]]
        return PassageTokens(encoded["input_ids"], sentence_ids)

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
