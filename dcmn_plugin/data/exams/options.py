"""Puts each option on a line of its own with a label, however it was typed, and settles weak numbers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise, takewhile

from more_itertools import chunked, split_before, split_when

from dcmn_plugin.data.documents.blocks import Block, numeral
from dcmn_plugin.data.exams import patterns
from dcmn_plugin.data.exams.lines import Label, Line, joined, whole_lines
from dcmn_plugin.data.exams.tables import without_tables
from dcmn_plugin.data.records import letter

MOST_OPTIONS, MOST_UNLETTERED_OPTIONS = 10, 6
# How many lines may stand between a weak number and its options.
LONGEST_WEAK_WORDING = 20
LONGEST_BARE_OPTION = 250  # characters
_ROMAN = {numeral(count, "i"): count for count in range(1, 21)}
_MARKS = (patterns.TICK_BOX, patterns.BULLET, patterns.ROMAN_LABEL, patterns.VERDICT)


def exam_lines(blocks: Iterable[Block]) -> list[Line]:
    lines = list(_divided(_with_lone_letters_joined(list(whole_lines(without_tables(blocks))))))
    _order_columns(lines)
    _repair_labels(lines)
    _label_marked_options(lines)
    _label_announced_options(lines)
    _label_numbered_options(lines)
    _label_bare_options(lines)
    _promote_weak_numbers(lines)
    _number_statements(lines)
    return _with_bare_keys(lines)


def _with_bare_keys(lines: list[Line]) -> list[Line]:
    """One of the options' letters that stands again under them is the key, if most questions have one."""
    keys = {
        line
        for above, line, below in zip(lines, lines[1:], [*lines[2:], Line(0, "")], strict=False)
        if above.is_lettered and above.label and line.label and line.label.index <= above.label.index
        if (line.is_lettered or len(line.text) == 1) and not (below.label and below.label.follows(line.label))
    }
    if len(keys) <= max(1, 0.7 * _count_lettered([line for line in lines if line not in keys])):
        return lines
    return [Line(line.place, f"Answer: {line.text}") if line in keys else line for line in lines]


def _with_lone_letters_joined(lines: list[Line]) -> list[Line]:
    """An option's letter may stand above its text."""
    lone = [line.label if line.label and line.label.end == len(line.text) else None for line in lines]
    above: set[int] = set()
    for at, (first, between, second) in enumerate(zip(lone, lone[1:], lone[2:-1], strict=False)):
        if first and second and not between and second.follows(first) and len(lines[at + 1].text) < 300:
            above |= {at, at + 2}
    return [joined(lines[at : at + 1 + (at in above)]) for at in range(len(lines)) if at - 1 not in above]


def _divided(lines: list[Line]) -> Iterator[Line]:
    starts: list[int] = []
    numbers: set[int | None] = set()
    has_keys = False
    for line, below in pairwise([*lines, Line(0, "")]):
        # The explanation of a listed key may go through the options.
        if (
            has_keys
            and line.number
            and line.number in numbers
            and patterns.LETTER_AND_REMARK.match(line.body)
        ):
            yield line
            continue
        has_keys = (has_keys and not line.is_instruction) or _heads_keys(line)
        numbers.add(line.number)
        starts = _option_starts(
            line, below.label.name if below.label and below.is_lettered else "", bool(starts)
        )
        # `1. A displayed` holds option A, if option B is the next line.
        if (
            not starts
            and line.number is not None
            and line.body[:1] == "A"
            and re.match(r"B[\W_]", below.text)
        ):
            starts = [line.number_end] * (below.is_lettered or line.body[1:2] == ".")
        for run_on in (patterns.KEY_AT_THE_END, patterns.RUN_ON_NUMBER):
            if line.key is None and (last := run_on.search(line.text, line.number_end + 1)):
                starts = [*(start for start in starts if start < last.start()), last.start()]
        # A comma, bar or slash may part the options of one line.
        ends = [*(len(re.sub(r"(?:,| [|/])$", "", line.text[:at].rstrip())) for at in starts), len(line.text)]
        yield from map(line.piece, [0, *starts], ends) if starts else [line]


def _heads_keys(line: Line) -> bool:
    return line.key is None and bool(patterns.KEYS_HEADING.fullmatch(line.text[:200]))


def _option_starts(line: Line, name_below: str, is_in_a_grid: bool) -> list[int]:
    """Where more options begin in `A. tea  B. milk`, `A) tea  C) juice` or `4. Which? (a) tea (b) milk`."""
    own, start = (
        (line.label.name, line.label.end) if line.label and line.is_lettered else ("", line.number_end)
    )
    if line.number_style == "(1)" and line.number in (1, 2, 3):
        own = str(line.number)
    if line.key is not None or line.is_remark or (line.is_frame and not own and line.number is None):
        return []
    found: list[re.Match[str]] = []
    are_apart = True
    for match in patterns.INNER_LABEL.finditer(line.text, start):
        last, before = found[-1][1] if found else own, line.text[max(0, match.start() - 2) : match.start()]
        is_apart = before == "  " or "\t" in before or match.start() == line.number_end
        step = ord(match[1]) - ord(last) if last else int(match[1] in "Aa")
        if step == 1 or (step in (2, 3) and is_apart):
            found.append(match)
            follows_a_sentence = re.search(
                r"\w\w[.?!] ?$", line.text[max(0, match.start() - 4) : match.start()]
            )
            are_apart &= is_apart or match[2] != "." or bool(own and follows_a_sentence)
    # A name such as John B. Smith is no option, least of all when the real option B comes next.
    if not found or name_below == found[0][1]:
        return []
    goes_on_below = bool(name_below) and ord(name_below) - ord(found[-1][1]) in (1, -1)
    is_asked = own or line.number is not None or patterns.ASKS.match(line.text[: found[0].start()].rstrip())
    if not is_asked and not (goes_on_below and len(line.text) < LONGEST_BARE_OPTION and found[0].start()):
        return []
    is_enough = len(found) >= (1 if own else 2) + (not are_apart)
    return [match.start() for match in found] if is_enough or goes_on_below or (own and is_in_a_grid) else []


def _order_columns(lines: list[Line]) -> None:
    """Options in two columns come as A, C, B, D."""
    labels = (re.match(r"\*?[(\[]?([A-Fa-f]|(?<=\()\d)[.)\]\uff0e]", line.text) for line in lines)
    names = "".join(match[1].upper() if match else " " for match in labels)
    for match in re.finditer("ACBD|1324|ADBECF?|ACEBDF?|ACB", names):
        group = lines[match.start() : match.end()]
        lines[match.start() : match.end()] = [group[match[0].index(name)] for name in sorted(match[0])]


def _repair_labels(lines: list[Line]) -> None:
    """A slip, or text recognition, may have spoilt one label of a run: `B_record`, or `Cbreaking`."""
    for at, line in enumerate(lines):
        if (
            line.is_lettered
            or line.is_code
            or line.key is not None
            or not (match := patterns.DAMAGED_LABEL.match(line.text))
        ):
            continue
        index = ord(match[1].lower()) - ord("a")
        above, below = (
            lines[near].label if 0 <= near < len(lines) and lines[near].is_lettered else None
            for near in (at - 1, at + 1)
        )
        fits_above = above is not None and ord(above.name) == ord(match[1]) - 1
        fits_below = below is not None and ord(below.name) == ord(match[1]) + 1
        is_last = index > 2 and match.end() > 1 and not (below and below.index == index)
        if (fits_below and (fits_above or index == 0)) or (fits_above and is_last):
            doubt = f"{line.text!r:.40} is taken for option {match[1]}" * (match.end() == 1)
            line.label = Label(match[1], index, match.end(), doubt=doubt)


def _count_lettered(lines: list[Line]) -> int:
    return sum(line.is_lettered and line.starts_options for line in lines)


def _label_marked_options(lines: list[Line]) -> None:
    """Tick boxes, as in `[x] tea`. Under a numbered question also bullets, `(i) tea`, or True and False."""
    has_letters = _count_lettered(lines) > 1
    marks = groupby(lines, lambda line: next((each for each in _MARKS if each.match(line.text)), None))
    groups = [(mark, list(group)) for mark, group in marks]
    last_size = 0
    for at, (mark, group) in enumerate(groups):
        above, below = groups[at - 1][1] if at else [], groups[at + 1][1] if at + 1 < len(groups) else []
        above = [line for line in above if not line.is_code] or above
        if not (mark and above and 1 < len(group) <= MOST_OPTIONS) or (below and below[0].is_lettered):
            continue
        asks, is_numbered = patterns.ASKS.match(above[-1].text), any(line.number for line in above[-3:])
        is_asked = (asks and is_numbered) if has_letters else (is_numbered or above[-1].text.endswith("?"))
        is_like_the_last = len(group) == last_size and not has_letters
        if mark in (patterns.BULLET, patterns.ROMAN_LABEL) and not (is_asked or is_like_the_last):
            continue
        last_size = len(group)
        matches = [match for line in group if (match := mark.match(line.text))]
        own = [line.piece(match.end()).label for line, match in zip(group, matches, strict=True)]
        are_lettered = all(label and label.index == index for index, label in enumerate(own))
        for index, (line, match, label) in enumerate(zip(group, matches, own, strict=True)):
            end, parts = match.end() + (label.end if label and are_lettered else 0), match.groupdict()
            line.label = Label(
                parts.get("name", letter(index)), index, end, is_starred=bool(parts.get("ticked"))
            )


def _label_numbered_options(lines: list[Line]) -> None:
    """`1) tea` and `2) milk` are options only in a paper that has more of these than of lettered ones."""

    def are_apart(above: Line, line: Line) -> bool:
        is_alike = line.number_style == above.number_style and line.indent >= above.indent
        return not (above.number and line.number == above.number + 1 and is_alike)

    runs: list[list[Line]] = []
    above: Line | None = None
    for group in split_when([line for line in lines if not line.goes_on or line.label], are_apart):
        is_asked = above and (above.number or patterns.ASKS.match(above.text) or above.text[0].isdigit())
        # After four options that are numbered like the questions, question 5 seems to be a fifth.
        if runs and len(group) == len(runs[-1]) + 1 and above and group[-1].number == (above.number or 0) + 1:
            run = group[:-1]
        else:
            run = group
        are_short = 1 < len(run) <= MOST_UNLETTERED_OPTIONS and not any(
            each.text.endswith("?") for each in run
        )
        if is_asked and run[0].number == 1 and are_short and not (above and _heads_keys(above)):
            runs.append(run)
            group = group[len(run) :]
        is_its_wording = above and not above.body and group and group[0].number is None
        above = above if is_its_wording else group[-1] if group else None
    if len(runs) > _count_lettered(lines):
        for run in runs:
            for index, line in enumerate(run):
                line.label, line.number, line.number_end = (
                    Label(str(index + 1), index, line.number_end),
                    None,
                    0,
                )


def _label_announced_options(lines: list[Line]) -> None:
    """Under `Select one:`, options need no letters. Blank lines may part those of several lines."""
    for head, *rest in split_before(lines, lambda line: patterns.OPTIONS_HEADING.fullmatch(line.text)):
        run = list(takewhile(_may_be_an_option, rest))
        if not patterns.OPTIONS_HEADING.fullmatch(head.text) or not run or _count_runs(run):
            continue
        groups = list(split_before(run, lambda line: line.after_blank))
        are_parted = len(groups) > 1 and len({*map(len, groups)}) == 1
        firsts = [group[0] for group in groups] if are_parted else groups[0]
        _label_as_bare(firsts if 1 < len(firsts) <= MOST_UNLETTERED_OPTIONS else [])


def _label_bare_options(lines: list[Line]) -> None:
    """In a paper with hardly a label, most questions may have the same number of lines under them."""
    above, *groups = split_before(
        [Line(0, "."), *lines], lambda line: line.number is not None or line.text.endswith("?")
    )
    # `Question 1` may stand above its wording.
    runs = [_unparted(rest[not head.body :]) for head, *rest in groups if rest]
    runs = [run for run in runs if run]
    size, times = max(Counter(map(len, runs)).items(), key=lambda each: each[1], default=(0, 0))
    if not 2 < size < MOST_UNLETTERED_OPTIONS or times <= max(2, len(runs) / 2, 4 * _count_runs(lines)):
        return
    # Questions with neither a number nor a question mark show only by the count of their lines.
    if groups[0][0].number is None and _unparted(above[2:]) == above[2:]:
        runs.append(above[2:])
    for run in runs:
        if len(run) % (size + 1) == size:
            for options in chunked(run, size + 1):
                _label_as_bare(options[:size])


def _may_be_an_option(line: Line) -> bool:
    is_other = line.is_lettered or (line.is_frame and len(line.text) > 2) or line.is_remark or line.is_title
    return line.number is None and line.key is None and not is_other and len(line.text) < LONGEST_BARE_OPTION


def _unparted(lines: list[Line]) -> list[Line]:
    """The first lines that may be options, as far as they are spaced alike."""
    run = list(takewhile(_may_be_an_option, lines))
    return run[:1] + list(takewhile(lambda line: line.after_blank <= run[1].after_blank, run[1:]))


def _count_runs(lines: list[Line]) -> int:
    labels = ((line.label, below.label) for line, below in pairwise(lines) if line.starts_options)
    return max(
        _count_lettered(lines), sum(bool(own and below and below.follows(own)) for own, below in labels)
    )


def _label_as_bare(lines: list[Line]) -> None:
    for index, line in enumerate(lines):
        line.label = Label(letter(index), index, 0, doubt="lines with no letters are taken for options")


def _promote_weak_numbers(lines: list[Line]) -> None:
    """`2 Who?` is question 2 if the options before or after belong to question 1 or 3."""
    starts = [
        at
        for at, (line, below) in enumerate(pairwise(lines))
        if line.starts_options and (line.is_lettered or below.label)
    ]
    candidates: list[dict[int, tuple[Line, int, str]]] = []
    for previous, at in pairwise([0, *starts]):
        candidates.append({})
        for line in lines[max(previous, at - LONGEST_WEAK_WORDING) : at]:
            if line.number is not None:
                candidates[-1] = {line.number: (line, line.number_end, "")}
                continue
            if not line.label and (weak := patterns.WEAK_NUMBER.match(line.text)):
                candidates[-1][int(weak[1])] = line, weak.end(), ""
            if line is lines[at - 1] and (part := patterns.SUBNUMBER.match(line.text)):
                number = int(part[2]) if part["dotted"] else _ROMAN.get(part["roman"], 0)
                candidates[-1][number] = line, part.end(), part["dotted"] or part["roman"]
    for before, own, after in zip([{}, *candidates], candidates, [*candidates[1:], {}], strict=False):
        fits = {}
        for number, (_, _, name) in own.items():
            near = [each for each in (before.get(number - 1), after.get(number + 1)) if each]
            # Parts follow only from parts, so that statements i and ii in a question stay there.
            fits[number] = sum(bool(name) == bool(each[2]) for each in near)
        if any(fits.values()):
            number = max(fits, key=fits.__getitem__)
            line, line.number_end, line.number_name = own[number]
            line.number, line.label = number, None


def _number_statements(lines: list[Line]) -> None:
    """Under an instruction to write True or False, a weak number is enough."""
    are_judged = False
    for line in lines:
        if line.is_frame:
            is_told = patterns.TRUE_OR_FALSE.search(line.text) or patterns.YES_OR_NO.search(line.text)
            are_judged = bool(is_told or (are_judged and patterns.NOT_GIVEN.match(line.text)))
        elif are_judged and line.number is None and (weak := patterns.WEAK_NUMBER.match(line.text)):
            line.number, line.number_end = int(weak[1]), weak.end()
