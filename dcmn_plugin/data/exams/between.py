"""Sorts what stands between two questions into a passage, questions with no options, and titles."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import dropwhile

from dcmn_plugin.data.exams.blocks import Block
from dcmn_plugin.data.exams.lines import Line

# Text with no heading is taken for a title if it is shorter than this, or than that when it has a full stop.
FEWEST_PASSAGE_WORDS, FEWEST_SENTENCE_WORDS = 16, 4


@dataclass
class Between:
    passage: list[Line] = field(default_factory=list)
    # Each question that has no options: those above the passage, and those below it.
    open_above: list[Line] = field(default_factory=list)
    open_below: list[Line] = field(default_factory=list)
    left_out: list[Line] = field(default_factory=list)

    @property
    def text(self) -> str:
        pieces = (
            ("\n\n" if line.after_blank else "\n") + _shown(line) for line in self.passage if _shown(line)
        )
        return "".join(pieces).strip()

    def after(self, passage: str) -> str:
        """The passage from here on. A few words with no heading only add to a longer one."""
        words = len(passage.split(maxsplit=2 * FEWEST_PASSAGE_WORDS))
        is_aside = len(self.text.split()) < min(FEWEST_PASSAGE_WORDS, words / 2)
        has_heading = any(line.heading is not None for line in self.passage)
        return f"{passage}\n\n{self.text}" if is_aside and not has_heading else self.text


def _shown(line: Line) -> str:
    return line.text if line.heading is None else line.heading


def sort_between(lines: list[Line], last: Block | None, following: Block | None) -> Between:
    """A numbered line is a question if its number is a missing one. Otherwise it numbers a paragraph."""
    between = Between()
    last_number, next_number = (block.number if block else None for block in (last, following))
    start, end = 0, len(lines)
    while last_number and (at := _past(lines, start, lambda line: line.is_instruction)) < end:
        if lines[at].number != last_number + 1 or lines[at].number == next_number:
            break
        between.open_above.append(lines[at])
        start, last_number = _past(lines, at + 1, _goes_on), last_number + 1
    for at in (at for at in reversed(range(start, end)) if lines[at].number is not None):
        if not next_number or next_number - 1 == last_number or lines[at].number != next_number - 1:
            break
        between.open_below.append(lines[at])
        end, next_number = at, next_number - 1
    between.open_below.reverse()
    lines = lines[start:end]

    # Where blank lines part the questions, text that is not parted from a key explains it.
    explains = (
        last and last.keys and following and last.wording[0].after_blank and following.wording[0].after_blank
    )
    kept = list(dropwhile(lambda line: explains and not line.after_blank and line.heading is None, lines))
    heading = next((at for at, line in enumerate(kept) if line.heading is not None), None)
    if heading is not None and not _is_prose(_trimmed(kept[:heading])):
        kept = kept[heading:]
    if heading is not None or _is_prose(_trimmed(kept)):
        between.passage = _trimmed(kept)
    passage = set(between.passage)
    between.left_out = [line for line in lines if line not in passage]
    return between


def _past(lines: list[Line], start: int, is_passed: Callable[[Line], bool]) -> int:
    return next((at for at in range(start, len(lines)) if not is_passed(lines[at])), len(lines))


def _goes_on(line: Line) -> bool:
    """Whether the line is more of a question with no options."""
    is_space_to_write = not any(map(str.isalnum, line.text))
    is_wrapped = not line.after_blank and (line.is_indented or line.text[0].islower()) and line.number is None
    return line.key is not None or line.is_remark or is_space_to_write or is_wrapped


def _trimmed(lines: list[Line]) -> list[Line]:
    """Without the instructions at either end."""
    kept = [at for at, line in enumerate(lines) if not line.is_instruction]
    return lines[kept[0] : kept[-1] + 1] if kept else []


def _is_prose(lines: list[Line]) -> bool:
    text = " ".join(line.text for line in lines)
    words = max(len(text.split()), sum(map("\u2e80".__le__, text)) // 2)  # Chinese has no spaces
    ends_a_sentence = any(
        line.text.rstrip("\"'\u201d\u2019").endswith((".", "!", "?", "\u3002")) for line in lines
    )
    return words >= (FEWEST_SENTENCE_WORDS if ends_a_sentence else FEWEST_PASSAGE_WORDS)
