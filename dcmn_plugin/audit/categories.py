"""Chen et al.'s six categories, from the words alone. docs/audit.md has the rules."""

from collections.abc import Sequence

from dcmn_plugin.audit.wording import BLANK, topic_stems
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.data.words import content_words, stems, words_of

CATEGORIES = (
    "exact_match",
    "paraphrase",
    "partial_clue",
    "multiple_sentences",
    "coreference_error",
    "ambiguous_or_hard",
)
# A model that gives the key this much found its way there, though no shared word shows how.
UNDERSTOOD = 0.7


class Categoriser:
    def __init__(self, passage: Passage) -> None:
        self._names = passage.entity_names
        sentences = [words_of(passage.text[start:end]) for start, end in passage.sentences]
        self._spelt = list(map(_spelt, sentences))
        self._stems = list(map(stems, sentences))

    def __call__(self, question: Question, key: int, probability: float = 0.0) -> str:
        """`probability` is a model's, for the key."""
        if not self._spelt:
            return "no_passage"
        answer = question.options[key]
        asked = topic_stems(question.text)
        if close := self._in_one_sentence(question, asked, answer):
            return close
        if any(self._in_one_sentence(question, asked, other) for other in self._namesakes(question, answer)):
            return "coreference_error"
        told = _told(answer, asked)
        holding = [words for words in self._stems if told & words]
        best = max(holding, key=lambda words: len(words & (asked | told)), default=set())
        both = best | max(self._stems, key=lambda words: len(words & (asked | told) - best), default=set())
        if holding and _share(asked | told, both) >= 0.75 and _share(asked | told, best) <= 0.5:
            return "multiple_sentences"
        # An entity is always in its passage, so there that is no clue.
        stated = not question.is_cloze and any(_share(told, words) >= 0.5 for words in holding)
        if stated or any(asked & words for words in holding):
            return "partial_clue"
        return "paraphrase" if probability >= UNDERSTOOD else "ambiguous_or_hard"

    def _in_one_sentence(self, question: Question, asked: set[str], answer: str) -> str | None:
        told, phrases = _told(answer, asked), _exact_phrases(question.text, answer)
        for spelt, words in zip(self._spelt, self._stems, strict=True):
            if any(phrase in spelt for phrase in phrases):
                return "exact_match"
            if (
                not phrases
                and asked
                and told
                and _share(asked, words) == 1
                and _spelt(words_of(answer)) in spelt
            ):
                return "exact_match"
        if told and any(min(_share(asked, words), _share(told, words)) >= 0.5 for words in self._stems):
            return "paraphrase"
        return None

    def _namesakes(self, question: Question, answer: str) -> list[str]:
        """Other entities whose real names lie within the answer's, or hold it."""

        def name(marker: str) -> set[str]:
            return set(words_of(self._names.get(marker.lower(), "")))

        own = name(answer)
        others = {other: name(other) for other in question.options if other != answer}
        return [other for other, words in others.items() if own and words and (own <= words or words <= own)]


def _told(answer: str, asked: set[str]) -> set[str]:
    """What the answer adds to the question."""
    words = words_of(answer)
    return stems(content_words(words)) - asked or stems(words)


def _exact_phrases(question: str, answer: str) -> list[str]:
    """The answer with three of the words around the blank, in each way that they can lie."""
    before, *after = BLANK.split(question, maxsplit=1)
    if not after:
        return []
    left, middle, right = (_spelt(words_of(text)).split() for text in (before, answer, after[0]))
    counts = [count for count in range(4) if count <= len(left) and 3 - count <= len(right)]
    return [_spelt([*left[len(left) - count :], *middle, *right[: 3 - count]]) for count in counts]


def _spelt(words: Sequence[str]) -> str:
    """Without punctuation, and with spaces at the ends, so that `in` finds only whole words."""
    return f" {' '.join(word for word in words if any(map(str.isalnum, word)))} "


def _share(wanted: set[str], found: set[str]) -> float:
    return len(wanted & found) / len(wanted) if wanted else 1.0
