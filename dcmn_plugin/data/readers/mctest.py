import re
from collections.abc import Iterator
from pathlib import Path

from allennlp.data import DatasetReader
from more_itertools import chunked

from dcmn_plugin.data.entries import Detail, Entry, attempted
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.fields.keys import declared_key, keyed, new_question
from dcmn_plugin.data.files import Source, Syntax, numbered_lines
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers.passage_reader import PassageReader

QUESTIONS, OPTIONS = 4, 4
FIELDS = 3 + QUESTIONS * (1 + OPTIONS)
TYPES = ("one", "multiple")
_STORY_START = re.compile(r"mc\d+\.[^\t\n]*\t|[^\n]*\t(?:one|multiple):", re.IGNORECASE)

Letter = str | InputError | None


@DatasetReader.register("mctest")
class MCTestReader(PassageReader):
    """MCTest (Richardson et al. 2013): a story on each line of a `.tsv`, with its keys in the `.ans`.

    The subset is `mc160` or `mc500`, and a question's type is `one` or `multiple`.
    """

    suffixes = (".tsv",)

    @classmethod
    def accepts(cls, file: Source) -> float:
        return file.syntax in (Syntax.CSV, Syntax.TEXT) and _STORY_START.match(file.first_line) is not None

    def scan(self, file: Source) -> Iterator[Entry]:
        stories = [attempted(_fields, line, f"{file}:{number}") for number, line in numbered_lines(file)]
        if faults := [story for story in stories if isinstance(story, InputError)]:
            yield from faults
            return
        yield Detail("MCTest; the key is a letter in the .ans file")
        for story, keys in zip(stories, _keys(file.path, len(stories)), strict=True):
            yield attempted(_passage, story, keys)


def _passage(story: tuple[list[str], str], keys: list[Letter]) -> Passage:
    (story_id, _, text, *asked), source = story
    subset = re.match("mc(160|500)", story_id.lower())
    with located(source):
        questions = (_question(fields, source) for fields in chunked(asked, 1 + OPTIONS))
        return Passage(text, tuple(map(_keyed, questions, keys)), story_id, subset and subset[0], source)


def _keyed(question: Question, key: Letter) -> Question:
    return keyed(question, declared_key(key, question, "letter") if isinstance(key, str) else key)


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
        return new_question(rest.lstrip(), options, type=prefix.lower(), source=source)
    return new_question(text, options, source=source)


def _keys(stories_path: str, stories: int) -> list[list[Letter]]:
    path = _keys_path(stories_path)
    if path is None or not stories:
        return [[None] * QUESTIONS] * stories
    keys: list[list[Letter]] = []
    for number, line in numbered_lines(path):
        fault = InputError(
            f"{path}:{number}: expected {QUESTIONS} letters from A to D, not {line.strip()!r:.40}"
        )
        letters = line.split() if len(line.split()) == QUESTIONS else [""] * QUESTIONS
        keys.append([each if each.strip("().").upper() in tuple("ABCD") else fault for each in letters])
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
