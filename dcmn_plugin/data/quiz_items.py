"""Quizzes and papers are runs of texts and questions. A text is the passage of the questions after it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from dcmn_plugin.data.entries import Entry, Note, Skipped, attempted
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.passage import Passage, Question


@dataclass(frozen=True)
class Text:
    """With an empty `text`, the passage ends and no other begins."""

    text: str
    source: str


Item = Text | Question | InputError | Note | Skipped


def grouped(items: Iterable[Item]) -> Iterator[Entry]:
    """Texts with no question between them are one passage."""
    texts: list[Text] = []
    questions: list[Question] = []
    was_asked = False
    for item in items:
        if questions and isinstance(item, Text | InputError):
            yield attempted(_passage, texts, questions)
            questions = []
        if isinstance(item, Text):
            if was_asked:
                texts, was_asked = [], False
            texts += [item] * bool(item.text.strip())
        elif isinstance(item, Question) and texts:
            questions.append(item)
        elif isinstance(item, Question):
            yield Note("no passage, and so no evidence, for questions with no text before them")
            yield Passage("", (item,), source=item.source)
        else:
            yield item
        was_asked |= isinstance(item, Question | Skipped | InputError)
    if questions:
        yield attempted(_passage, texts, questions)


def _passage(texts: list[Text], questions: list[Question]) -> Passage:
    with located(source := texts[0].source):
        return Passage("\n".join(each.text.strip() for each in texts), tuple(questions), source=source)


def scored(question: Question, scores: Sequence[float]) -> Question:
    """The key is the one option that scores most. Where none scores, as in a survey, there is no key."""
    best = [index for index, score in enumerate(scores) if 0 < score == max(scores)]
    if len(best) > 1:
        numbers = " and ".join(str(index + 1) for index in best)
        return replace(
            question, key_fault=f"options {numbers} are equally right, and there can be only one key"
        )
    return replace(question, answer=best[0] if best else None)
