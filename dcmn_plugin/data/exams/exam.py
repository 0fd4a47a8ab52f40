"""Puts an exam's passages, questions and keys together."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from more_itertools import map_reduce

from dcmn_plugin.data.entries import Item, Note, Skipped, Text, attempted, keyed
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.exams.blocks import Between, Block, blocks_of, sort_between
from dcmn_plugin.data.exams.key_lists import ListedKey, without_key_lists
from dcmn_plugin.data.exams.lines import Line, exam_lines
from dcmn_plugin.data.fields.key_column import AnswerCell, by_letter, by_text
from dcmn_plugin.data.found import counted, listed
from dcmn_plugin.data.passage import Question
from dcmn_plugin.data.unread_formats import refuse_gift

_NO_QUESTION = (
    "found no question: expected its wording, and under it options such as A) and B), one on each line"
)


def exam_items(paragraphs: Sequence[str], path: str) -> Iterator[Item]:
    """A paragraph's place, counted from 1, stands for its line."""
    lines, listed_keys = without_key_lists(exam_lines(paragraphs), path)
    blocks, ending = blocks_of(lines)
    if not blocks:
        refuse_gift("\n".join(paragraphs), path)
        if lines:
            raise InputError(_NO_QUESTION, f"{path}:{lines[0].place}")
        return
    between = [*(block.before for block in blocks), ending]
    gaps = [
        sort_between(each, *pair) for each, pair in zip(between, pairwise([None, *blocks, None]), strict=True)
    ]
    keys = _KeyList(listed_keys, [*(block.number for block in blocks), *_open_numbers(gaps)])

    passage = ""
    for gap, gap_lines, block in zip(gaps, between, [*blocks, None], strict=True):
        yield from (_open_question(line, keys, path) for line in gap.open_above)
        yield from _loose_parts(gap, gap_lines, path)
        if gap.text and (block or gap.open_below):
            passage = gap.after(passage)
            yield Text(passage, f"{path}:{gap.passage[0].place}")
        yield from (_open_question(line, keys, path) for line in gap.open_below)
        if block:
            given = _given_keys(block, keys)
            yield from (Note(f"the key is {where}") for where in given)
            yield attempted(_question, block, given, path)
    for key in keys.unasked:
        yield InputError(
            f"a key is listed for question {key.number}, but there is none", f"{path}:{key.place}"
        )
    unused = [*(line for gap in gaps for line in gap.left_out), *gaps[-1].passage]
    if left_out := sorted({line.place for line in unused}):
        yield Note(f"lines left out as titles, instructions or remarks: {listed(left_out)}")


def _open_numbers(gaps: list[Between]) -> list[int | None]:
    return [line.number for gap in gaps for line in gap.open_above + gap.open_below]


class _KeyList:
    """Hands out the listed keys in order, since the numbers may start again under each passage."""

    def __init__(self, keys: list[ListedKey], numbers: list[int | None]) -> None:
        asked = Counter(numbers)
        self.unasked = [key for key in keys if key.number not in asked]
        self._keys = map_reduce(keys, lambda key: key.number)
        self._asked = asked
        self._uneven = {number for number, own in self._keys.items() if len(own) != asked[number]}

    def take(self, number: int | None) -> str | InputError | None:
        if number is None or number not in self._keys:
            return None
        if number in self._uneven:
            asked, keys = counted(self._asked[number], "question"), counted(len(self._keys[number]), "key")
            return InputError(f"the number {number} is given to {asked}, and to {keys} in the list")
        return self._keys[number].pop(0).text


def _open_question(line: Line, keys: _KeyList, path: str) -> Skipped:
    keys.take(line.number)
    return Skipped("with no lettered options", f"{path}:{line.place}")


def _loose_parts(gap: Between, lines: list[Line], path: str) -> Iterator[InputError]:
    """A key or an option here belongs to a question that was not understood, and is no passage."""
    loose = set(gap.passage + gap.left_out)
    for above, line in zip([None, *lines], lines, strict=False):
        is_key = line.key and line.text.lower().startswith(("ans", "correct")) and len(line.key.split()) < 4
        is_option = (
            above and above.number is not None and line.option and line.is_lettered and line.option.index < 5
        )
        if line in loose and (is_key or is_option):
            cause = (
                f"this {'key' if is_key else 'option'} has no question above it with options from A onwards"
            )
            yield InputError(cause, f"{path}:{line.place}")


def _given_keys(block: Block, keys: _KeyList) -> dict[str, str | InputError]:
    """By where each stands."""
    starred = ", ".join(chr(ord("A") + option.index) for option in block.options if option.is_starred)
    given = {
        "under its question": block.keys[0].key if block.keys else None,
        "starred": starred,
        "in a list": keys.take(block.number),
    }
    return {where: key for where, key in given.items() if key}


def _question(block: Block, given: dict[str, str | InputError], path: str) -> Question:
    if block.stray:
        letter = chr(ord("A") + len(block.options))
        raise InputError(
            f"expected option {letter}, not {block.stray.text!r:.40}", f"{path}:{block.stray.place}"
        )
    source = f"{path}:{block.wording[0].place}"
    text = " ".join([block.wording[0].without_number, *(line.text for line in block.wording[1:])]).strip()
    with located(source):
        question = Question(text, tuple(option.text for option in block.options), source=source)
        if "" in question.options:
            raise InputError(f"option {question.options.index('') + 1} is empty")
    return keyed(question, attempted(_key, given, question))


def _key(given: dict[str, str | InputError], question: Question) -> int | None:
    indices = set()
    for key in given.values():
        if isinstance(key, InputError):
            raise key
        cell = AnswerCell(key, question.options, question.source)
        indices.add(index if (index := by_letter(cell)) is not None else by_text(cell))
        if None in indices:
            raise InputError(
                f"answer {key!r:.40} is not the letter or text of one of its {len(cell.options)} options"
            )
    if len(indices) > 1:
        raise InputError("its keys disagree: " + ", ".join(f"{key} {where}" for where, key in given.items()))
    return next(iter(indices), None)
