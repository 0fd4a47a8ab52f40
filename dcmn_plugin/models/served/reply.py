"""Finds the letters' probabilities in a server's reply."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from itertools import accumulate
from typing import Any

from dcmn_plugin.models.scored import Logits

# Servers write -9999 for a token whose probability they do not know.
_UNKNOWN = -9000
# Rounding can make the listed tokens add up to all of the probability.
_LEAST_UNLISTED = 1e-7
# A limit that stands for a missing letter is worth a warning from this share of the probability.
_NOTICEABLE = 0.02
_OPENS_THOUGHT = re.compile(r"\s*(<think|<thought|<seed:think|\[THINK|<\|channel|<\|START_THINKING)")
_CLOSES_THOUGHT = re.compile(r"</(?:seed:)?(?:think|thinking|thought)>|\[/THINK\]")
# "B", "**B**" or "The answer is B.", but not the first word of "A dog".
_LETTER = re.compile(r"(?:^|\bis\b|[:\uff1a\u662f])\W*(?:[Oo]ption )?([A-Z])(?=[.,)*\]}\u3002]|\s*$)", re.M)
_AROUND_A_LETTER = " \t\n*()[].:\u2581\u0120"


class Reply:
    """`places` has, for each token of the reply, the likeliest tokens and their probabilities."""

    def __init__(self, completion: dict[str, Any]) -> None:
        choice = completion["choices"][0]
        message, places = choice.get("message") or {}, (choice.get("logprobs") or {}).get("content") or []
        self.prompt_tokens = int((completion.get("usage") or {}).get("prompt_tokens") or 0)
        self.is_cut = choice.get("finish_reason") == "length"
        self._tokens: list[str] = [each["token"] for each in places]
        self.places = [_probabilities(each.get("top_logprobs") or []) for each in places]
        said = message.get("content") or ""
        *thoughts, self.text = _CLOSES_THOUGHT.split(said)
        if _OPENS_THOUGHT.match(self.text):
            self.text = ""
        likeliest = max(self.places[0], key=lambda each: each[1], default=("",))[0] if self.places else ""
        thought = thoughts or message.get("reasoning") or message.get("reasoning_content")
        self.thinks = bool(thought or _OPENS_THOUGHT.match(said) or _OPENS_THOUGHT.match(likeliest))

    def place_of_answer(self, letters: str) -> int | None:
        """Of the token by which the reply names an option, after any thinking."""
        text = self.text.strip()
        start = "".join(self._tokens).rfind(text)
        # A reply that was cut short may have been about to go on from "A" to "A dog".
        matches = _LETTER.finditer(f"{text} and" if self.is_cut else text)
        if start < 0 or not (match := next((each for each in matches if each[1] in letters), None)):
            return None
        place = bisect_right(list(accumulate(map(len, self._tokens))), start + match.start(1))
        return place if self.share(place, letters) else None

    def share(self, place: int, letters: str) -> float:
        """How likely the token at this place was to be one of the letters."""
        return sum(self._by_letter(place, letters).values())

    def logits(self, place: int, letters: str) -> Logits:
        """A letter that is not listed is given the most that it can have had."""
        known, listed = self._by_letter(place, letters), [each for _, each in self.places[place]]
        missing = len(letters) - len(known)
        limit = min(*listed, max(1 - sum(listed), _LEAST_UNLISTED) / max(1, missing))
        logits = Logits(math.log(known.get(letter, limit)) for letter in letters)
        if missing * limit > _NOTICEABLE * sum(known.values()):
            logits.warnings = (
                f"The server gave no probability for {missing} of the options, so theirs are upper limits.",
            )
        return logits

    def _by_letter(self, place: int, letters: str) -> dict[str, float]:
        """`B`, ` B` and `(B` are all one letter."""
        totals: dict[str, float] = defaultdict(float)
        for token, probability in self.places[place]:
            totals[token.strip(_AROUND_A_LETTER)] += probability
        return {letter: totals[letter] for letter in letters if letter in totals}


def _probabilities(listed: list[dict[str, Any]]) -> list[tuple[str, float]]:
    known = (each for each in listed if each["logprob"] is not None and each["logprob"] > _UNKNOWN)
    return [(each["token"], math.exp(min(0, max(each["logprob"], -700)))) for each in known]
