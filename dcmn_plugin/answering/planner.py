"""The one way to answer: plans batches, has them read side by side, and puts their answers back in order."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice

from allennlp.common.util import JsonDict
from more_itertools import flatten, sliced

from dcmn_plugin.backbones.cores import count_workers, map_in_lanes, usable_cores
from dcmn_plugin.data import Passage
from dcmn_plugin.data.batching import by_passage, fill, slices

Answer = Callable[[list[Passage]], Sequence[JsonDict]]

# A lane holds a passage with all its questions, so smaller shares would add memory beyond the batch size.
QUESTIONS_IN_A_LANE = 4
# However small the batch, this many of a passage's questions stay together, so that it is read once for them.
FEWEST_TOGETHER = 8


def answer_in_order(
    answer: Answer,
    passages: Iterable[Passage],
    batch_size: int,
    look_ahead: int,
    side_by_side: bool = False,
    devices: int = 1,
    waits: bool = False,
) -> Iterator[JsonDict]:
    """Sizes count questions. On an `InputError`, the passages before it are answered first.

    With `side_by_side`, several threads may call `answer` at once, each with a share of a batch.
    With several `devices`, as many threads call it, each with a whole batch.
    If it only `waits` for a server, `batch_size` threads call it, each with some of one passage's questions.
    """
    for ahead in fill(passages, look_ahead, lambda passage: len(passage.questions)):
        copies = [_divided(each, 1 if waits else max(batch_size, FEWEST_TOGETHER)) for each in ahead]
        every = list(flatten(copies))
        if waits:
            batches, lanes = _chains(every, batch_size), batch_size
        else:
            shares = _count_lanes(every, batch_size) if side_by_side and devices == 1 else 1
            batches, lanes = _batches(every, batch_size, batch_size // shares), shares * devices
        with closing(_answer_all(answer, every, batches, lanes)) as lines:
            for of_passage in copies:
                line, *others = islice(lines, len(of_passage))
                for other in others:
                    line["answers"] += other["answers"]
                yield line


def _divided(passage: Passage, size: int) -> list[Passage]:
    """Copies of the passage, with at most `size` of its questions each."""
    if len(passage.questions) <= size:
        return [passage]
    return [replace(passage, questions=tuple(some)) for some in sliced(passage.questions, size)]


def _answer_all(
    answer: Answer, passages: list[Passage], numbered: list[list[int]], lanes: int
) -> Generator[JsonDict]:
    batches = [[passages[number] for number in numbers] for numbers in numbered]
    waiting: dict[int, JsonDict] = {}
    written = 0
    with closing(map_in_lanes(partial(_in_slices, answer), batches, lanes)) as answers:
        for numbers, of_batch in zip(numbered, answers, strict=True):
            waiting.update(zip(numbers, of_batch, strict=True))
            while written in waiting:
                yield waiting.pop(written)
                written += 1


def _in_slices(answer: Answer, batch: list[Passage]) -> list[JsonDict]:
    lines: dict[int, JsonDict] = {}
    for part in slices(batch):
        for at, line in zip(part, answer(list(part.values())), strict=True):
            if lines.setdefault(at, line) is not line:
                lines[at]["answers"] += line["answers"]
    return list(lines.values())


def _count_lanes(passages: list[Passage], batch_size: int) -> int:
    """A batch that holds much of the work is better off with more of the cores."""
    most = min(count_workers(usable_cores()), batch_size, max(2, batch_size // QUESTIONS_IN_A_LANE))
    for lanes in range(most, 1, -1):
        batches = _batches(passages, batch_size, batch_size // lanes)
        work = [
            sum(len(passages[at].text) * len(passages[at].questions) for at in batch) for batch in batches
        ]
        if 2 * lanes * max(work) < sum(work):
            return lanes
    return 1


def _chains(questions: list[Passage], lanes: int) -> list[list[int]]:
    """A passage's questions are asked one after another, so that the server has it cached.

    Towards the end the chains get shorter, so that no lane is left idle.
    """
    chains, left = [], len(questions)
    for same in by_passage(range(left), lambda at: questions[at].text, FEWEST_TOGETHER, lambda at: 1):
        while same:
            length = min(len(same), math.ceil(left / lanes))
            chains.append(same[:length])
            same, left = same[length:], left - length
    return chains


def _batches(passages: list[Passage], together: int, size: int) -> list[list[int]]:
    """A passage's lines stay in one batch until they hold `together` questions."""
    counts = [len(passage.questions) for passage in passages]
    groups = by_passage(range(len(passages)), lambda at: passages[at].text, together, counts.__getitem__)
    return [[*flatten(batch)] for batch in fill(groups, size, lambda group: sum(counts[at] for at in group))]
