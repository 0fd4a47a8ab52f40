"""Finds an exam's questions: each run of options with its wording, and the numbered lines that have none."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from more_itertools import split_before

from dcmn_plugin.data.exams import patterns
from dcmn_plugin.data.exams.lines import Label, Line
from dcmn_plugin.data.exams.options import MOST_OPTIONS

LONGEST_OPTION, LONGEST_WORDING = 10, 60  # lines
# On average. Longer ones are a passage's lettered paragraphs.
MOST_OPTION_WORDS = 60
# In a paragraph that is the wording of a question with no number.
MOST_UNNUMBERED_WORDS = 80


@dataclass
class Option:
    label: Label
    lines: list[Line]
    keeps_star: bool = False

    def text(self, with_underlining: bool = False) -> str:
        first, *others = self.lines
        rest = (line.shown(0, with_underlining) for line in others)
        text = " ".join([first.shown(self.label.end, with_underlining), *rest]).strip()
        is_whole = self.keeps_star or len(text) < 2 or (text.count("*") > 1 and "*" in text[0] + text[-1])
        return (text if is_whole else patterns.STAR.sub("", text)).removesuffix(" ❌")

    @property
    def is_starred(self) -> bool:
        whole = " ".join(line.text for line in self.lines)[self.label.end :].strip()
        return self.label.is_starred or self.text() != whole.removesuffix(" ❌")


@dataclass(eq=False)
class Asked:
    """A question as it is typed. `below` has its key and any explanation."""

    wording: list[Line]
    options: list[Option] = field(default_factory=list)
    below: list[Line] = field(default_factory=list)
    # Why its options cannot be used.
    fault: str = ""
    # Those of a statement that is to be judged true or false.
    verdicts: tuple[str, ...] = ()
    # A key that ends its wording.
    bracketed: str = ""

    @property
    def number(self) -> int | None:
        return self.wording[0].number

    @property
    def place(self) -> int:
        return self.wording[0].place

    @property
    def key(self) -> str:
        """`Answer:` may stand above the key."""
        under = (
            line.text
            for above, line in pairwise(self.below)
            if above.key == "" and line.key is None and not line.is_remark
        )
        before = patterns.KEY_BEFORE_THE_NUMBER.match(self.wording[0].text[: self.wording[0].number_end])
        beside = before[1] if before else self.bracketed
        return next(filter(None, (line.key for line in self.below)), next(under, beside))

    def text(self, with_underlining: bool = False) -> str:
        first, *others = self.wording
        # An assertion's reason is part of its question.
        kept = (line for line in others if not line.is_remark or line.text.startswith("Reason"))
        rest = (
            line.shown(0, with_underlining)
            for line in kept
            if not patterns.OPTIONS_HEADING.fullmatch(line.text)
        )
        text = " ".join([first.shown(first.number_end, with_underlining), *rest]).strip()
        text = patterns.BRACKETED_KEY.sub("", text) if self.bracketed else text
        return patterns.QUESTION_LABEL.sub("", patterns.POINTS.sub("", text).strip())


def parts_of(lines: list[Line]) -> list[Asked | Line]:
    """The questions, among the other lines."""
    parts: list[Asked | Line] = []
    between: list[Line] = []
    last = None
    for part in _with_options(lines):
        if isinstance(part, Line):
            between.append(part)
        else:
            parts += [*_without_options(between, last, part.number), part]
            between, last = [], part.number
    questions = [part for part in parts if isinstance(part, Asked) and part.options]
    _take_bracketed_letters(questions)
    _keep_rare_stars(questions)
    return [*parts, *_without_options(between, last, None)]


def _take_bracketed_letters(questions: list[Asked]) -> None:
    """One such as `(B)` may be anything. They are keys if most wordings end in one, and they differ."""
    matches = ((asked, patterns.BRACKETED_KEY.search(asked.text())) for asked in questions if not asked.key)
    letters = {asked: match[2] for asked, match in matches if match and match[2]}
    if 2 * len(letters) > len(questions) and len({*letters.values()}) > 1:
        for asked, letter in letters.items():
            asked.bracketed = letter


def _keep_rare_stars(questions: list[Asked]) -> None:
    """A star on an option's text, as in `char*`, is part of it, unless most questions have a starred one."""
    if 2 * sum(any(option.is_starred for option in asked.options) for asked in questions) <= len(questions):
        for option in (option for asked in questions for option in asked.options):
            text = option.lines[0].text[option.label.end :][:1] + option.lines[-1].text[-1]
            option.keeps_star = option.is_starred and "*" in text


def _with_options(lines: list[Line]) -> Iterator[Asked | Line]:
    is_spaced = any(line.after_blank for line in lines)
    is_numbered = any(above.number and line.starts_options for above, line in pairwise(lines))
    last_number: int | None = 0
    start = at = 0
    while at < len(lines):
        options, end = _options(lines, at)
        if len(options) < 2 or at == start or _is_part_of_wording(lines, end, options):
            at += 1
            continue
        first = _wording_start(lines, start, at, last_number, is_spaced)
        asked = Asked(lines[first:at], options)
        strays = _strays(lines, end)
        asked.fault = f"{strays[0].text!r:.40} does not follow from the options above it" if strays else ""
        asked.below = _below(lines, end + len(strays), asked)
        if _is_question(asked, is_numbered):
            yield from lines[start:first]
            yield asked
            last_number = asked.number
            start = at = end + len(strays) + len(asked.below)
        else:
            at = end
    yield from lines[start:]


def _options(lines: list[Line], at: int) -> tuple[list[Option], int]:
    """The options from the first onwards, and where they end."""
    options: list[Option] = []
    has_next = at < len(lines) and lines[at].starts_options
    while has_next and (label := lines[at].label):
        wrapped, has_next = _wrapped(lines[at + 1 : at + 1 + LONGEST_OPTION], label, lines[at])
        options.append(Option(label, [lines[at], *wrapped]))
        at += 1 + len(wrapped)
    for option in options:  # text2qti's feedback
        option.lines[:] = [option.lines[0], *(line for line in option.lines[1:] if not line.is_remark)]
    return options, at


def _wrapped(lines: list[Line], label: Label, first: Line) -> tuple[list[Line], bool]:
    """The further lines of an option, and whether another option follows."""
    wrapped: list[Line] = []
    for line in lines:
        if line.label and line.label.follows(label):
            return wrapped, True
        is_code = line.indent > first.indent + 3
        if line.is_lettered or line.key is not None or (line.number is not None and not is_code):
            break
        if line.after_blank and label.style != ".":
            break
        wrapped.append(line)
    # After the last option, only a line that plainly goes on belongs to it.
    for at, line in enumerate(wrapped):
        is_its_text = label.end >= len(first.text) and not at
        goes_on = line.indent > first.indent or (line.text[0].islower() and not line.after_blank)
        if line.is_remark or not (is_its_text or goes_on) or (line.after_blank and len(line.text) > 100):
            return wrapped[:at], False
    return wrapped, False


def _is_part_of_wording(lines: list[Line], end: int, options: list[Option]) -> bool:
    """Lettered steps or speakers may stand in a question, above its options."""
    below = _options(lines, end)[0] if len(options) <= MOST_OPTIONS else []
    labels = {each.lines[0].text[: each.label.end].strip() for each in options[:1] + below[:1]}
    return len(below) > 1 and (options[0].label.style == ":" or len(labels) > 1)


def _wording_start(lines: list[Line], start: int, end: int, last_number: int | None, is_spaced: bool) -> int:
    numbered: list[int] = []
    start = max(start, end - LONGEST_WORDING)
    for at in range(end - 1, start - 1, -1):
        # `Question 1` may stand above the heading of a passage of its own.
        is_own = at > start and not numbered and lines[at - 1].number and not lines[at - 1].body
        if (
            lines[at].key is not None
            or (lines[at].heading is not None and not is_own)
            or lines[at].is_section
        ):
            start = at + 1
            break
        if lines[at].number is not None:
            numbered.append(at)
    if numbered and last_number is not None:
        # Numbered steps may stand in a question too: 1, 2 and 3 just under question 7.
        steps = lines[numbered[0]].number or 0
        if 1 < steps < len(numbered) and (above := lines[numbered[steps]]).number == last_number + 1:
            is_list = [lines[at].number for at in numbered[:steps]] == [*range(steps, 0, -1)]
            if is_list and (steps != above.number or above.number_style != lines[numbered[0]].number_style):
                return numbered[steps]
    if numbered:
        return numbered[0]
    words = 0
    for at in range(end - 1, start - 1, -1):
        words += len(lines[at].text.split())
        if words > MOST_UNNUMBERED_WORDS or (lines[at].is_instruction and at < end - 1) or not is_spaced:
            break
        is_by_code = at > start and (lines[at].is_code or lines[at - 1].is_code)
        is_announcement = at > start and patterns.OPTIONS_HEADING.fullmatch(lines[at].text)
        if (lines[at].after_blank and not is_by_code and not is_announcement) or (
            at == 0 and (end < 3 or lines[1].is_code)
        ):
            return at
    return (
        next((at for at in range(end - 1, start - 1, -1) if not lines[at].text[0].islower()), end - 1)
        if is_spaced
        else end - 1
    )


def _strays(lines: list[Line], at: int) -> list[Line]:
    """Options whose letters do not follow from those before them."""
    strays: list[Line] = []
    for line in lines[at : at + MOST_OPTIONS]:
        if not line.is_lettered or line.is_instruction or (line.label and line.label.name in "IV"):
            break
        if line.after_blank and line.starts_options:
            break
        strays.append(line)
    return strays


def _below(lines: list[Line], start: int, asked: Asked) -> list[Line]:
    """The key and any explanation, up to the wording of the next question."""
    for at in range(start, len(lines)):
        line = lines[at]
        # A page may never close the part that holds a solution.
        is_folded = line.is_solution and at > start and line.number != (asked.number or 0) + 1
        if line.key is not None or line.is_remark or is_folded:
            continue
        has_options = any(each.starts_options and each.is_lettered for each in lines[at + 1 : at + 2])
        if at == start or has_options or line.number is not None or not _is_more(line, lines[at - 1], asked):
            return lines[start:at]
    return lines[start:]


def _is_more(line: Line, above: Line, asked: Asked) -> bool:
    if above.key == "":  # which may be a blank to fill in
        is_letter = line.is_lettered or len(line.text) == 1 or patterns.LETTER_AND_REMARK.match(line.text)
        return bool(is_letter) or any(line.text == option.text() for option in asked.options)
    is_announced = above.is_remark and patterns.REMARK.fullmatch(above.text) is not None
    # Where blank lines part the questions, text that is not parted from a key explains it.
    is_attached = asked.wording[0].after_blank and not line.after_blank
    return not line.is_frame and (is_announced or is_attached or line.goes_on)


def _is_question(asked: Asked, is_numbered: bool) -> bool:
    """A passage may have lettered paragraphs or speakers too, and a task may have a bank of words."""
    options, last = asked.options, asked.wording[-1]
    if asked.key or any(option.is_starred or option.lines[0].is_bare_option for option in options):
        return True
    words = sum(len(option.text().split()) for option in options) / len(options)
    are_speakers = options[0].label.style == ":" and len(options) == 2
    if are_speakers or len(options) > MOST_OPTIONS or words > MOST_OPTION_WORDS:
        return False
    if asked.number is not None:
        return len(options) < 7 or len(asked.wording) < 3
    if last.heading is not None or last.is_section or last.is_lettered or len(options) > 6:
        return False
    is_alone = not is_numbered and options[0].label.style == "."
    return words < 30 and (bool(patterns.ASKS.match(last.text)) or is_alone)


def _without_options(lines: list[Line], last: int | None, following: int | None) -> Iterator[Asked | Line]:
    """A numbered line is a question if it fills a gap in the numbers, asks, or is to be judged.

    Otherwise it numbers a paragraph or a rule.
    """
    numbered = [line for line in lines if line.number is not None and not line.is_instruction]
    missing: set[Line] = set()
    for line in reversed(numbered):
        if following and line.number == following - 1 != last:
            missing.add(line)
            following -= 1
    previous = None
    for line in (line for line in numbered if line not in missing):
        is_in_a_list = previous is not None and previous not in missing and previous.number == last
        if last and line.number == last + 1 != following and not is_in_a_list:
            missing.add(line)
            last += 1
        previous = line

    verdicts: tuple[str, ...] = ()
    for group in split_before(lines, lambda line: line.number is not None):
        head, taken = group[0], 0
        if head.number is not None and not head.is_instruction:
            asked = _open_question(group)
            own = patterns.OWN_TRUE_OR_FALSE.search(asked.text())
            asked.verdicts = verdicts or ("True", "False") * bool(own)
            asks = len(head.text) < 300 and head.text.endswith("?")
            if head in missing or asked.verdicts or asked.key or asks:
                yield asked
                taken = len(asked.wording) + len(asked.below)
        for line in group[taken:]:
            verdicts = _verdicts(line, verdicts)
            yield line


def _open_question(lines: list[Line]) -> Asked:
    def is_more(line: Line) -> bool:
        is_space_to_write = not line.text.strip("_.\u2026 \t")
        is_key = line.key is not None or line.is_remark
        return not is_key and (line.goes_on or line.is_lettered or is_space_to_write)

    first = 1 + (not lines[0].body and len(lines) > 1)
    end = next((at for at in range(first, len(lines)) if not is_more(lines[at])), len(lines))
    asked = Asked(lines[:end])
    asked.below = _below(lines, end, asked)
    asked.bracketed = (match[1] or "") if (match := patterns.BRACKETED_KEY.search(asked.text())) else ""
    if lettered := [line for line in asked.wording if line.is_lettered]:
        asked.fault = f"its options do not run from A onwards: {lettered[0].text!r:.40}"
    return asked


def _verdicts(line: Line, verdicts: tuple[str, ...]) -> tuple[str, ...]:
    """What the statements under this line are to be called. An instruction may take several lines to say."""
    is_told = line.is_instruction or line.is_section or line.is_title or len(line.text) < 60
    if is_told and patterns.TRUE_OR_FALSE.search(line.text):
        verdicts = ("True", "False", *verdicts[2:])
    elif is_told and patterns.YES_OR_NO.search(line.text):
        verdicts = ("Yes", "No", *verdicts[2:])
    elif line.is_frame or line.is_title:
        is_more = patterns.NOT_GIVEN.match(line.text) or "statement" in line.text
        verdicts = verdicts if is_more or not any(map(str.isalnum, line.text)) else ()
    return (*verdicts[:2], "Not Given") if verdicts and patterns.NOT_GIVEN.search(line.text) else verdicts
