"""What the platforms have in common: a question's name, and texts that may or may not be passages."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dcmn_plugin.data.entries import Entry, Item, Note, Skipped, Text, grouped
from dcmn_plugin.data.found import listed
from dcmn_plugin.data.passage import Question

FEWEST_PASSAGE_WORDS, MOST_INSTRUCTION_WORDS, LONGEST_NAME = 20, 150, 40
_ABOUT_THE_QUIZ = re.compile(
    r"\b(quiz|exam|test|question|answer|attempt|point|minute|submit|chapter|grade)s?\b", re.IGNORECASE
)
_SCALE = re.compile(r"(?:strongly |somewhat |very )?(?:dis)?(?:agree|satisfied)\W*", re.IGNORECASE)
_UNSEEN_WORDING = re.compile(r"\A(?:\[picture[^]]*\]\s*)+\Z|<img [^<>]*src=")
# In Moodle our own names start with a place, such as Passage 1.02, that keeps them in order.
_QUESTION_WORD = re.compile(
    r"\A(?:(?:passage|part) \d+\.\d+(?:\Z| ))?(?:(?:unnamed )?question(?:\Z| )|.* question (?=\d+\Z))?",
    re.IGNORECASE,
)


def number_in(name: str, wording: str) -> str | None:
    """Platforms need a name, so many are only "Question" or the start of the wording."""
    name = " ".join(name.split())
    repeats_wording = " " in name and " ".join(wording.split()).startswith(name.rstrip(".\u2026"))
    label = _QUESTION_WORD.sub("", name)
    return None if repeats_wording or len(label) > LONGEST_NAME else label or None


def is_long(text: str) -> bool:
    return len(text.split(maxsplit=FEWEST_PASSAGE_WORDS)) >= FEWEST_PASSAGE_WORDS


def preamble(text: str, source: str) -> Text | Note | None:
    """A text above a whole quiz or section, which is more often instructions than a passage."""
    if not is_long(text):
        return None
    if len(text.split()) < MOST_INSTRUCTION_WORDS and len(set(_ABOUT_THE_QUIZ.findall(text.lower()))) > 2:
        return Note(f"{source}: taken for instructions, and left out: {text!r:.60}")
    return Text(text, source)


def passages(asked: Iterable[tuple[Text | None, Item]]) -> Iterator[Entry]:
    """Takes each item with its own passage. A text that is no question's passage is named."""
    texts: list[Text] = []
    used: set[str] = set()
    pictures: list[str] = []

    def items() -> Iterator[Item]:
        shown = None
        for passage, item in _with_repeated_starts(list(asked)):
            if isinstance(item, Text):
                texts.append(item)
                continue
            if isinstance(item, Question) and _asks_an_opinion(item):
                item = Skipped("opinion scale", item.source)
            if isinstance(item, Question) and _UNSEEN_WORDING.search(item.text):
                pictures.append(item.source)
            if isinstance(item, Question) and passage != shown:
                shown = passage
                used.update(passage.text.split("\n") if passage else ())
                yield passage or Text("", item.source)
            yield item

    yield from grouped(items())
    if pictures:
        yield Note(f"{listed(pictures)}: the wording is in a picture, which no model sees")
    for text in texts:
        if is_long(text.text) and not used.issuperset(text.text.split("\n")):
            yield Note(f"{text.source}: no question that was read has this text: {text.text!r:.60}")


def _asks_an_opinion(question: Question) -> bool:
    return question.answer is None and sum(bool(_SCALE.fullmatch(each)) for each in question.options) > 2


def _with_repeated_starts(asked: list[tuple[Text | None, Item]]) -> Iterator[tuple[Text | None, Item]]:
    """So that questions can be shuffled, authors paste the passage above the last line of each."""
    starts = Counter(item.text.rpartition("\n")[0] for _, item in asked if isinstance(item, Question))
    texts: dict[str, Text] = {}
    for passage, item in asked:
        if not passage and isinstance(item, Question):
            start, _, wording = item.text.rpartition("\n")
            if starts[start] > 1 and len(start.split()) >= 2 * FEWEST_PASSAGE_WORDS:
                yield texts.setdefault(start, Text(start, item.source)), replace(item, text=wording)
                continue
        yield passage, item


def in_order(items: Iterable[Item], first: Text | None = None) -> Iterator[tuple[Text | None, Item]]:
    """Each item with the run of texts before it or, before any, with `first`."""
    passage, run = first, []
    for item in items:
        if isinstance(item, Text):
            run.append(item)
        elif run:
            passage, run = joined(run), []
        yield passage, item


def joined(texts: list[Text]) -> Text:
    return Text("\n".join(each.text for each in texts if each.text), texts[0].source)
