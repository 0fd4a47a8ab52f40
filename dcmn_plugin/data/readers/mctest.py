import re
from collections.abc import Iterator
from pathlib import Path

from allennlp.data import DatasetReader
from more_itertools import chunked

from dcmn_plugin.data.entries import Entry, Note, attempted, keyed
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.files import numbered_lines
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers.passage_reader import PassageReader
from dcmn_plugin.data.records import letter, letter_index

QUESTIONS, OPTIONS = 4, 4
FIELDS = 3 + QUESTIONS * (1 + OPTIONS)
TYPES = ("one", "multiple")

Key = int | InputError | None


@DatasetReader.register("mctest")
class MCTestReader(PassageReader):
    """MCTest (Richardson et al. 2013): a story on each line of a `.tsv`, with its keys in the `.ans`.

    The subset is `mc160` or `mc500`, and a question's type is `one` or `multiple`.
    """

    suffixes = (".tsv",)

    def scan(self, path: str) -> Iterator[Entry]:
        stories = [attempted(_fields, line, f"{path}:{number}") for number, line in numbered_lines(path)]
        if faults := [story for story in stories if isinstance(story, InputError)]:
            yield from faults
            return
        yield Note("MCTest; the key is a letter in the .ans file")
        for story, keys in zip(stories, _keys(path, len(stories)), strict=True):
            yield attempted(_passage, story, keys)


def _passage(story: tuple[list[str], str], keys: list[Key]) -> Passage:
    (story_id, _, text, *asked), source = story
    subset = re.match("mc(160|500)", story_id.lower())
    with located(source):
        questions = (_question(fields, source) for fields in chunked(asked, 1 + OPTIONS))
        return Passage(text, tuple(map(_keyed, questions, keys)), story_id, subset and subset[0], source)


def _keyed(question: Question, key: Key) -> Question:
    return keyed(
        question, letter_index(letter(key), OPTIONS, question.labels) if isinstance(key, int) else key
    )


def _fields(line: str, source: str) -> tuple[list[str], str]:
    # Not a CSV: a field may start with a quotation mark that belongs to its text.
    fields = line.rstrip("\n").split("\t")
    if len(fields) < FIELDS or "".join(fields[FIELDS:]).strip():
        raise InputError(f"an MCTest story has {FIELDS} tab-separated fields, not {len(fields)}", source)
    return [field.replace("\\newline", "\n").replace("\\tab", "\t") for field in fields[:FIELDS]], source


def _question(fields: list[str], source: str) -> Question:
    text, *options = map(str.strip, fields)
    prefix, _, rest = text.partition(":")
    if prefix.lower() in TYPES:
        return Question(rest.lstrip(), tuple(options), type=prefix.lower(), source=source)
    return Question(text, tuple(options), source=source)


def _keys(stories_path: str, stories: int) -> list[list[Key]]:
    path = _keys_path(stories_path)
    if path is None or not stories:
        return [[None] * QUESTIONS] * stories
    keys: list[list[Key]] = []
    for number, line in numbered_lines(path):
        fault = InputError(
            f"{path}:{number}: expected {QUESTIONS} letters from A to D, not {line.strip()!r:.40}"
        )
        indices = [letter_index(each, OPTIONS) for each in line.split()]
        if len(indices) != QUESTIONS:
            indices = [None] * QUESTIONS
        keys.append([fault if index is None else index for index in indices])
    if len(keys) != stories:
        cause = f"{len(keys)} lines of answers for the {stories} stories of {stories_path}"
        raise InputError(cause, f"{path}:{min(len(keys), stories) + 1}")
    return keys


def _keys_path(stories_path: str) -> str | None:
    """`mc500.dev.tsv.gz` has its keys in `mc500.dev.ans.gz` or `mc500.dev.ans`."""
    stories = Path(stories_path)
    stem, _, compression = stories.name.lower().rpartition(".tsv")
    wanted = {f"{stem or stories.stem.lower()}.ans", f"{stem}.ans{compression}"}
    return next((str(path) for path in sorted(stories.parent.glob("*")) if path.name.lower() in wanted), None)
