"""Dependency arcs and verbs from spaCy, for text that has markers in place of names."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from allennlp.common.checks import ConfigurationError

from dcmn_plugin.data.cloze import is_entity
from dcmn_plugin.data.entities import PLACEHOLDER

# The parser has never met a marker, so it is shown a name.
_STAND_IN = "Smith"


class Arc(NamedTuple):
    """`marker` is linked to `word`, and is the head of the two if `governs`."""

    marker: str
    word: str
    label: str
    governs: bool


class Parse(NamedTuple):
    arcs: set[Arc]
    verbs: set[str]


class Parser:
    def __init__(self, pipeline: str) -> None:
        self._pipeline = _load(pipeline)

    def __call__(self, sentences: Sequence[list[str]]) -> Iterator[Parse]:
        from spacy.tokens import Doc

        shown = ([_STAND_IN if _is_marker(word) else word for word in words] for words in sentences)
        documents = self._pipeline.pipe(Doc(self._pipeline.vocab, words) for words in shown)
        for words, document in zip(sentences, documents, strict=True):
            links = [
                (words[token.i], words[token.head.i], token.dep_) for token in document if token.head != token
            ]
            arcs = {Arc(child, head, label, False) for child, head, label in links if _is_marker(child)}
            arcs |= {Arc(head, child, label, True) for child, head, label in links if _is_marker(head)}
            yield Parse(arcs, {words[token.i] for token in document if token.pos_ == "VERB"})


def _is_marker(word: str) -> bool:
    return word == PLACEHOLDER or is_entity(word)


@cache
def _load(pipeline: str) -> Any:
    import spacy  # slow to import

    try:
        return spacy.load(pipeline, exclude=["ner", "lemmatizer"])
    except OSError:
        raise ConfigurationError(
            f"the dependency feature needs spaCy's {pipeline}. Install it with `python -m spacy download "
            f"{pipeline}`, or train without it: -o '{{\"model.features.dependency\": false}}'"
        ) from None
