"""Finds an exam's questions, each a run of lettered options, and sorts the lines that stand between them."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import dropwhile

from dcmn_plugin.data.exams.lines import Line, Option

# In lines.
LONGEST_OPTION, LONGEST_WORDING = 6, 60
# Text with no heading is taken for a title if it is shorter than this, or than that when it has a full stop.
FEWEST_PASSAGE_WORDS, FEWEST_SENTENCE_WORDS = 16, 4
# Each aside makes a copy of its passage, so those after this many are all added at once.
MOST_ASIDES = 10


@dataclass
class Block:
    """`before` is all that stands between the question before and this one."""

    before: list[Line]
    wording: list[Line]
    options: list[Option]
    keys: list[Line] = field(default_factory=list)
    # An option whose letter does not follow from the one before it.
    stray: Line | None = None

    @property
    def number(self) -> int | None:
        return self.wording[0].number


def blocks_of(lines: list[Line]) -> tuple[list[Block], list[Line]]:
    """The questions, and the lines after the last."""
    blocks: list[Block] = []
    is_spaced = any(line.after_blank for line in lines)
    unlettered = [*(at for at, line in enumerate(lines) if not line.is_lettered), len(lines)]
    start = at = 0
    while at < len(lines):
        options, end = _options(lines, at)
        if len(options) < 2 or at == start or _is_part_of_wording(lines, end, options):
            at += 1
            continue
        first = _wording_start(lines, start, at, blocks[-1].number if blocks else 0, is_spaced)
        block = Block([], lines[first:at], options)
        if end < len(lines) and _is_stray(lines[end], options):
            block.stray, end = lines[end], unlettered[bisect_left(unlettered, end)]
        end = _read_below(block, lines, end)
        if _is_question(block, blocks):
            block.before = lines[start:first]
            blocks.append(block)
            start = at = end
        else:
            at += 1
    return blocks, lines[start:]


def _options(lines: list[Line], at: int) -> tuple[list[Option], int]:
    """The options from A onwards, and where they end."""
    first = lines[at].option
    if first is None or first.index:
        return [], at
    options, end = [first], at + 1
    while True:
        wrapped, following = _wrapped(lines, end, options[-1])
        text = " ".join([options[-1].text, *(line.text for line in wrapped)]).strip()
        options[-1], end = replace(options[-1], text=text), end + len(wrapped)
        if following is None:
            return options, end
        options.append(following)
        end += 1


def _wrapped(lines: list[Line], at: int, option: Option) -> tuple[list[Line], Option | None]:
    """The further lines of an option, and the next option if there is one."""
    wrapped: list[Line] = []
    for line in lines[at : at + LONGEST_OPTION]:
        if line.option and line.option.index == option.index + 1 and line.option.style[1] == option.style[1]:
            return wrapped, line.option
        if line.key is not None:
            return wrapped, None
        if line.after_blank or line.number is not None or line.is_remark or line.is_lettered:
            break
        wrapped.append(line)
    # After the last option, only a line that plainly goes on belongs to it.
    ends = (place for place, line in enumerate(wrapped) if not (line.is_indented or line.text[0].islower()))
    return wrapped[: next(ends, len(wrapped))], None


def _is_part_of_wording(lines: list[Line], end: int, options: list[Option]) -> bool:
    """Lettered steps or speakers may stand in a question, above its options."""
    below = _options(lines, end)[0] if end < len(lines) else []
    return len(below) > 1 and (below[0].style != options[0].style or options[0].style[1] == ":")


def _wording_start(lines: list[Line], start: int, end: int, last_number: int | None, is_spaced: bool) -> int:
    numbered, start = [], max(start, end - LONGEST_WORDING)
    for at in range(end - 1, start - 1, -1):
        if lines[at].key is not None or lines[at].heading is not None:
            start = at + 1
            break
        if lines[at].number is not None:
            numbered.append(at)
    if numbered and last_number is not None:
        # Numbered steps may stand in a question too: 1, 2 and 3 just under question 7.
        steps = lines[numbered[0]].number or 0
        if 1 < steps < len(numbered) and lines[numbered[steps]].number == last_number + 1 != steps:
            return numbered[steps]
    if numbered:
        return numbered[0]
    paragraph = max((at for at in range(start, end) if lines[at].after_blank), default=None)
    return paragraph if is_spaced and paragraph is not None else end - 1


def _read_below(block: Block, lines: list[Line], at: int) -> int:
    """Takes the key and passes over any explanation. Returns where they end."""
    in_remark = False
    for end in range(at, len(lines)):
        line = lines[end]
        goes_on = in_remark and not line.after_blank and (line.is_indented or line.text[0].islower())
        if line.key is not None and not block.keys:
            block.keys.append(line)
        elif not (line.is_remark or goes_on or line.key):
            return end
        in_remark = line.is_remark or goes_on or in_remark
    return len(lines)


def _is_stray(line: Line, options: list[Option]) -> bool:
    if line.option is None or not line.is_lettered:
        return False
    return not line.after_blank or 0 < line.option.index <= len(options) + 1


def _is_question(block: Block, earlier: list[Block]) -> bool:
    """A passage may have lettered paragraphs or speakers too."""
    if any(line.key for line in block.keys) or any(option.is_starred for option in block.options):
        return True
    if block.options[0].style[1] == ":" and len(block.options) == 2:
        return False
    wording = block.wording[-1].text
    asks = (
        wording.endswith("?")
        or "__" in wording
        or (wording.endswith(":") and block.wording[-1].heading is None)
    )
    is_short = all(len(option.text.split()) < 20 for option in block.options)
    return (
        block.number is not None
        or (asks and is_short)
        or (bool(earlier) and earlier[-1].number is None and is_short)
    )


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

    @property
    def has_heading(self) -> bool:
        return any(line.heading is not None for line in self.passage)


def passage_texts(gaps: Iterable[Between]) -> Iterator[str]:
    """The passage from each gap on. A few words with no heading are an aside, and add to a longer passage."""
    runs: list[list[str]] = []
    words = 0
    for gap in gaps:
        own_words = len(gap.text.split())
        if gap.has_heading or own_words >= min(FEWEST_PASSAGE_WORDS, words / 2):
            runs.append([])
            words = 0
        runs[-1].append(gap.text)
        words += own_words
    for run in runs:
        whole = "\n\n".join(run)
        yield from ("\n\n".join(run[: at + 1]) if at <= MOST_ASIDES else whole for at in range(len(run)))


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
