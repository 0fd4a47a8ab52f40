"""Turns a passage and its questions into token ids."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate, pairwise
from string import ascii_uppercase

from allennlp.common.checks import ConfigurationError
from transformers import PreTrainedTokenizerBase

from dcmn_plugin.data.parts import PassageTokens
from dcmn_plugin.data.passage import Passage
from dcmn_plugin.encoding.layouts.spelling import Speller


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
        squared, flat = self._encode(["10\u00b2", "102"])["input_ids"]
        self._speller = Speller(self._is_known, flattens=squared == flat)
        # SentencePiece has its special tokens among its words, and finds them even when told not to.
        special = dict(zip(tokenizer.all_special_tokens, tokenizer.all_special_ids, strict=True))
        found = [token for token, number in special.items() if number in self._encode(token)["input_ids"]]
        self._special = re.compile("|".join(map(re.escape, found)) or "(?!)")
        # Most layouts need a token that ends each text. A full stop serves where the tokenizer has none.
        self.separator = self.closing[:1] or self.ids(".")[0][-1:]

    def ids(self, *texts: str) -> list[list[int]]:
        return self._encode([text and self._space + self._respelt(text) for text in texts])["input_ids"]

    def passage(self, passage: Passage) -> PassageTokens:
        cuts = [0, *(start for start, _ in passage.sentences[1:]), len(passage.text)]
        sentences = [self._respelt(passage.text[start:end]) for start, end in pairwise(cuts)]
        encoded = self._encode(passage.text and self._space + "".join(sentences), return_offsets_mapping=True)
        ends = list(accumulate(map(len, sentences[:-1]), initial=len(self._space)))[1:]
        # Some tokens begin with the space before their word, so go by the last character.
        sentence_ids = [bisect_right(ends, end - 1) for _, end in encoded["offset_mapping"]]
        return PassageTokens(
            encoded["input_ids"], sentence_ids, self.unknown_share(passage.text, encoded["input_ids"])
        )

    def unknown_share(self, text: str, ids: list[int]) -> float:
        """The share of the characters of `text`, whose tokens are `ids`, that the tokenizer lacks."""
        if self.pretrained.unk_token_id not in ids:
            return 0.0
        encoded = self._encode(text := self._respelt(text), return_offsets_mapping=True)
        spans = zip(encoded["input_ids"], encoded["offset_mapping"], strict=True)
        unknown = " ".join(
            text[slice(*span)] for token, span in spans if token == self.pretrained.unk_token_id
        )
        return len("".join(unknown.split())) / max(1, len("".join(text.split())))

    def letters(self) -> list[int]:
        """The token by which a model names each option."""
        letters = [ids[-1] for ids in self.ids(*ascii_uppercase)]
        if len(set(letters)) < len(letters):
            raise ConfigurationError(
                "this model's tokenizer cannot spell the letters A to Z, so it cannot answer"
            )
        return letters

    def _respelt(self, text: str) -> str:
        return self._special.sub(lambda token: f"{token[0][0]} {token[0][1:]}", self._speller(text))

    def _is_known(self, text: str) -> bool:
        return self.pretrained.unk_token_id not in self._encode(text)["input_ids"]

    def _encode(self, text: str | list[str], **options: bool) -> dict[str, list]:
        return self.pretrained(
            text, add_special_tokens=False, split_special_tokens=True, verbose=False, **options
        )


@dataclass(frozen=True)
class QuestionTokens:
    """A question and its distinct options, in the order of `shown_options`."""

    question: list[int]
    options: list[list[int]]

    @property
    def longest_option(self) -> int:
        return max(map(len, self.options))

    def cut(self, length: int) -> "QuestionTokens":
        return QuestionTokens(self.question[:length], [option[:length] for option in self.options])
