"""Sorts the lines between questions into passages and what is left out, and tells which passage holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise, takewhile

from more_itertools import split_before, split_when

from dcmn_plugin.data.documents.blocks import BLANK
from dcmn_plugin.data.exams import patterns
from dcmn_plugin.data.exams.lines import Line
from dcmn_plugin.data.exams.questions import Asked
from dcmn_plugin.data.sentences import split_sentences
from dcmn_plugin.data.words import content_words, stems, words_of

# Text with no heading is taken for a title if it is shorter than this, or than that when it has a full stop.
FEWEST_PASSAGE_WORDS, FEWEST_SENTENCE_WORDS = 16, 4
# Text that is shorter than this may be a preface, a form or a remark.
SHORT_TEXT_WORDS = 60
# Each aside makes a copy of its passage, so those after this many are all added at once.
MOST_ASIDES = 10
# More questions than this seldom share a passage.
MOST_QUESTIONS = 15


@dataclass(eq=False)
class Reading:
    """A passage, which may be none, and the questions on it. `doubts` complete "Questions 1 to 4 ..."."""

    lines: list[Line] = field(default_factory=list)
    questions: list[Asked] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    is_announced: bool = False
    is_listening: bool = False
    # The last question that the instruction gives it.
    last_number: int | None = None
    asides: int = 0
    # Whether it stood between its first question's number and wording.
    is_own: bool = False

    def text(self, with_underlining: bool = False) -> str:
        pieces = []
        for at, line in enumerate(self.lines):
            is_heading = line.heading is not None and not (
                at and len(line.text) < 4
            )  # not a paragraph's letter
            if text := line.heading if is_heading else line.shown(0, with_underlining):
                pieces += ["\n\n" if line.after_blank else "\n", text]
        return "".join(pieces).strip()

    @cached_property
    def words(self) -> int:
        return word_count(self.lines)

    def share_about_it(self, questions: list[Asked]) -> float:
        """Of these questions, the share that has a word in common with the passage."""
        own = _topic(self.text())
        return sum(bool(own & _topic_of([asked])) for asked in questions) / len(questions)

    def is_too_short_for(self, questions: list[Asked]) -> bool:
        return len(questions) > 4 and self.words < 10 * len(questions)

    @cached_property
    def gaps(self) -> dict[int, str]:
        """The sentence around each numbered gap. A bare number will do, if it stands only once."""
        wanted = {asked.number for asked in self.questions if not asked.text()}
        text = self.text() if wanted else ""
        plain: dict[int, re.Match[str] | None] = {}
        weak: dict[int, re.Match[str] | None] = {}
        for start, end in split_sentences(patterns.GAP.sub(lambda gap: "_" * len(gap[0]), text)):
            sentence = text[start:end]
            for gap in patterns.GAP.finditer(sentence):
                plain.setdefault(int(gap[gap.lastindex or 0]), gap)
            for gap in patterns.WEAK_GAP.finditer(sentence):
                number = int(gap[gap.lastindex or 0])
                weak[number] = None if number in weak else gap
        found = {number: gap for number, gap in (weak | plain).items() if gap and number in wanted}
        if 2 * len(found) <= len(wanted):
            return {}
        return {
            number: " ".join(f"{gap.string[: gap.start()]}{BLANK}{gap.string[gap.end() :]}".split())
            for number, gap in found.items()
        }


def readings_of(parts: list[Asked | Line]) -> tuple[list[Reading], list[list[Line]]]:
    """Also the runs of lines that are left out."""
    runs = [
        ([part for part in run if isinstance(part, Line)], [part for part in run if isinstance(part, Asked)])
        for run in split_when(
            parts, lambda above, below: isinstance(above, Asked) and isinstance(below, Line)
        )
    ]
    _move_echoes(runs)
    groups = [(lines, asked, _found_in(lines, asked[0]) if asked else Reading()) for lines, asked in runs]
    explanations = _explanations(groups)
    readings, left_out = [Reading()], []
    for lines, questions, found in groups:
        found = Reading() if found in explanations else found
        taken = set(found.lines)
        left_out += [list(run) for is_taken, run in groupby(lines, taken.__contains__) if not is_taken]
        others = [line for line in lines if line not in taken]
        if found.lines:
            readings += _with_passage(readings[-1], found, any(line.is_section for line in others))
        elif questions and lines:
            readings += _without_passage(readings[-1], others, questions[0])
        for asked in questions:
            if own := _own_passage(asked, readings[-1]):
                readings.append(Reading(own, is_announced=True, is_own=True))
            elif readings[-1].is_own and len(readings[-1].questions) == 1:
                readings[-1].doubts.append(
                    "the passage stands in the first of these, but is used for them all"
                )
            if (last := readings[-1].last_number) and (asked.number or 0) > last:
                doubt = f"the passage above is for the questions up to {last}, so it is not used"
                readings.append(Reading(doubts=[doubt]))
            readings[-1].questions.append(asked)
    return list(_without_false_passages([each for each in readings if each.questions])), left_out


def _own_passage(asked: Asked, current: Reading) -> list[Line]:
    """Takes from a wording the passage at its start, if the rest asks about it."""
    lines = [line for line in asked.wording if not patterns.OPTIONS_HEADING.fullmatch(line.text)]
    labelled = [at for at, line in enumerate(lines) if patterns.QUESTION_LABEL.match(line.text)]
    paragraphs = [at for at, line in enumerate(lines) if line.after_blank and at > (not lines[0].body)]
    cut = (labelled or paragraphs or [0, *(at for at, line in enumerate(lines) if not line.goes_on)])[-1]
    first, *others = lines[: cut or 1]
    own = [line for line in (first.piece(first.number_end), *others) if line.text]
    if not cut or current.is_listening or not is_prose(own) or any(line.is_code for line in own):
        return []
    asks = " ".join(line.text for line in lines[cut:])
    is_meant = labelled or current.is_own or _mentions_a_text(asks)
    has_room = (current.is_own or not current.lines) and word_count(own) >= FEWEST_PASSAGE_WORDS
    if own[0].heading is None and not (is_meant and has_room):
        return []
    first.text = first.text[: first.number_end]
    asked.wording = [first] * bool(first.text) + lines[cut:]
    return own


def _mentions_a_text(text: str) -> bool:
    return bool(patterns.REFERS_TO_TEXT.search(text) or patterns.MENTIONS_AN_AUTHOR.search(text))


def _move_echoes(runs: list[tuple[list[Line], list[Asked]]]) -> None:
    """Text that echoes the question above more than those below explains it, if most such text does."""
    echoes = []
    for (_, above), (lines, below) in pairwise(runs):
        before, after = _topic_of(above[-1:]), _topic_of(below[:5])
        plain = takewhile(lambda line: not (line.is_frame or line.is_title or line.number), lines)
        leads = ((_lead(line.text, before, after), line) for line in plain)
        echo = list(takewhile(lambda each: each[0] > 0 or each[1].goes_on, leads))
        echoes += [(above[-1], lines, len(echo))] * (sum(lead for lead, _ in echo) > 1)
    if len(echoes) > max(2, (len(runs) - 1) / 2):
        for asked, lines, count in echoes:
            asked.below += lines[:count]
            del lines[:count]


def _without_false_passages(readings: list[Reading]) -> Iterator[Reading]:
    """Readings that start alike are one passage, with more and more asides."""
    for _, alike in groupby(readings, lambda reading: reading.lines[:1]):
        first, *others = alike
        questions = [asked for reading in (first, *others) for asked in reading.questions]
        if first.lines and _is_no_passage(first, questions):
            doubt = f"no passage is used, as this text seems to be none: {first.lines[0].text!r:.50}"
            yield Reading(questions=questions, doubts=[doubt])
        else:
            yield from (first, *others)


def _is_no_passage(reading: Reading, questions: list[Asked]) -> bool:
    """An introduction or a note, which nothing announces and its questions neither mention nor echo."""
    is_mentioned = any(_mentions_a_text(asked.text()) for asked in questions[:MOST_QUESTIONS])
    if reading.is_announced or reading.gaps or is_mentioned:
        return False
    is_crowded = reading.is_too_short_for(questions) or len(questions) > MOST_QUESTIONS
    return reading.share_about_it(questions) < (0.8 if is_crowded else 0.5)


def _topic(text: str) -> set[str]:
    return stems(content_words(words_of(text))) | set(re.findall("[\u2e80-\u9fff]{2}", text))


def _topic_of(questions: list[Asked]) -> set[str]:
    options = (option.text() for asked in questions for option in asked.options)
    return _topic(" ".join([*map(Asked.text, questions), *options]))


def _explanations(groups: list[tuple[list[Line], list[Asked], Reading]]) -> set[Reading]:
    """Prose after most of the keys explains them, unless the first question has the like above it."""
    after_keys = {
        found: any(line.is_remark for line in above[-1].below)
        for (_, above, _), (lines, _, found) in pairwise(groups)
        if above[-1].key and found.lines and not found.is_announced and not lines[0].is_section
    }
    first = groups[0][2] if groups else Reading()
    keyed = sum(bool(asked.key) for _, questions, _ in groups for asked in questions)
    if len(after_keys) > 1 and 2 * len(after_keys) >= keyed - 1 and (first.is_announced or not first.lines):
        return set(after_keys)
    echoes = {
        found
        for (_, above, _), (_, below, found) in pairwise(groups)
        if found.lines
        and not found.is_announced
        and not _mentions_a_text(" ".join(map(Asked.text, below[:5])))
        if _lead(found.text(), _topic_of(above[-1:]), _topic_of(below[:2])) > 0
    }
    return set() if first.lines else echoes | {found for found, is_after in after_keys.items() if is_after}


def _lead(text: str, before: set[str], after: set[str]) -> int:
    own = _topic(text)
    return len(own & before) - len(own & after)


def _with_passage(current: Reading, found: Reading, is_new_section: bool) -> Iterator[Reading]:
    """A few words with no heading are an aside, and add to a longer passage."""
    start = f"{found.lines[0].text!r:.50}"
    if found.is_announced or is_new_section or not current.questions:
        yield found
    elif found.words >= min(FEWEST_PASSAGE_WORDS, current.words / 2):
        follows_a_remark = any(line.is_remark for line in current.questions[-1].below)
        is_short = found.words < SHORT_TEXT_WORDS and (not current.lines or follows_a_remark)
        if is_short or found.words < current.words / 3:
            found.doubts.append(f"this is taken for a new passage, but may be a remark: {start}")
        yield found
    elif current.asides > MOST_ASIDES:
        current.lines += found.lines
    else:
        found.lines[0].after_blank = True
        doubt = f"a few words between questions are added to the passage: {start}"
        yield Reading(
            current.lines + found.lines, doubts=[doubt], is_announced=True, asides=current.asides + 1
        )


def _without_passage(current: Reading, lines: list[Line], following: Asked) -> Iterator[Reading]:
    """The reading that these lines begin, if they do not let the current one go on."""
    headings = [line for line in lines if line.is_section or line.heading is not None]
    # A plain `Questions`, between questions, says only that others begin.
    titles = [line for line in lines if line.is_title and not (line.is_instruction and " " in line.text)]
    if _announces_listening(lines):
        yield Reading(is_listening=True)
    elif _refers_back(lines, following) and not current.is_listening:
        current.last_number = None
    elif headings:
        doubt = f"the section {headings[-1].text!r:.50} has no passage of its own, so none is used"
        yield Reading(doubts=[doubt] * bool(current.lines))
    elif current.lines and titles:
        current.doubts.append(f"the passage is also used for the questions under {titles[-1].text!r:.50}")


def _announces_listening(lines: list[Line]) -> bool:
    """By the last heading or instruction that names a skill."""
    for line in reversed(lines):
        if line.is_section and patterns.NOT_LISTENING.search(line.text):
            return False
        if (line.is_section or line.is_instruction) and patterns.LISTENING.search(line.text):
            return True
    return False


def _refers_back(lines: list[Line], following: Asked) -> bool:
    if any(line.heading is not None for line in lines):
        return False
    texts = [*(line.text for line in lines), following.text()]
    return bool(following.verdicts) or any(patterns.REFERS_TO_TEXT.search(text) for text in texts)


def _found_in(lines: list[Line], following: Asked) -> Reading:
    """The prose of the last section that has any. A heading such as `Passage 1` parts it from a preface."""
    later: list[Line] = []
    for section in reversed(list(split_before(lines, lambda line: line.is_section))):
        if section[0].is_section and patterns.UNUSABLE_SECTION.match(section[0].text):
            break
        own = list(_not_for_others(section, following))
        last = [*filter(_opens, own)][-1:]
        split = ((part[0], _prose(part, part[:1] == last)) for part in split_before(own, _opens))
        if parts := [(first, prose) for first, prose in split if prose]:
            announced = [prose for first, prose in parts if _opens(first)]
            found = Reading(
                [line for prose in announced or [parts[0][1]] for line in prose], is_announced=bool(announced)
            )
            ranges = [match for line in own if _opens(line) and (match := patterns.RANGE.search(line.text))]
            found.last_number = int(ranges[-1][2]) if ranges else None
            if len(announced) > 1:
                found.doubts.append(f"the {len(announced)} texts above are read as one passage")
            if later and section[0].is_section and not patterns.QUESTION_KIND.search(later[0].text):
                found.doubts.append(f"the passage comes from above the heading {later[0].text!r:.50}")
            return found
        later.append(section[0])
    return Reading()


def _not_for_others(lines: list[Line], following: Asked) -> Iterator[Line]:
    """What stands under `Questions 31-35` is no passage of question 36."""
    is_for_others = False
    for line in lines:
        if line.is_instruction and (numbers := patterns.RANGE.search(line.text)):
            is_for_others = (following.number or 0) > int(numbers[2])
        is_for_others &= line.heading is None
        if not is_for_others:
            yield line


def _opens(line: Line) -> bool:
    return line.heading is not None or (
        line.is_instruction and bool(patterns.OPENS_A_PASSAGE.search(line.text))
    )


def _prose(lines: list[Line], is_last: bool) -> list[Line]:
    """From the first stretch of prose to the last. Instructions and titles part the stretches."""

    def is_frame(line: Line) -> bool:
        return line.is_frame and line.heading is None

    stretches = list(split_when(lines, lambda a, b: is_frame(a) or is_frame(b) or b.is_title > a.is_title))
    # Under directions that stand above another heading, the text may still be about the test.
    is_announced = is_last or lines[0].heading is not None
    kept = [
        at
        for at, stretch in enumerate(stretches)
        if not is_frame(stretch[0]) and is_prose(stretch) and (is_announced or not _is_preface(stretch))
    ]
    return [line for stretch in stretches[kept[0] : kept[-1] + 1] for line in stretch] if kept else []


def _is_preface(lines: list[Line]) -> bool:
    """A cover, a few words on the test itself, or a form's fields."""
    words = word_count(lines)
    mentions = sum(len(patterns.ABOUT_THE_TEST.findall(line.text)) for line in lines)
    fields = {match[1] for line in lines if (match := patterns.FIELD.match(line.text))}
    is_form = len(fields) > max(3, len(lines) / 3)
    is_cover = words < min(SHORT_TEXT_WORDS, 12 * len(lines)) and not _ends_a_sentence(lines)
    return is_form or is_cover or (words < 3 * SHORT_TEXT_WORDS and mentions > words / 30)


def word_count(lines: list[Line]) -> int:
    text = " ".join(line.text for line in lines)
    return max(len(text.split()), sum(map("\u2e80".__le__, text)) // 2)  # Chinese has no spaces


def is_prose(lines: list[Line]) -> bool:
    return word_count(lines) >= (FEWEST_SENTENCE_WORDS if _ends_a_sentence(lines) else FEWEST_PASSAGE_WORDS)


def _ends_a_sentence(lines: list[Line]) -> bool:
    ends = (line.text.rstrip("\"'\u201d\u2019")[-1:] for line in lines if not line.is_title)
    return any(end in (".", "!", "?", "\u3002") for end in ends)
