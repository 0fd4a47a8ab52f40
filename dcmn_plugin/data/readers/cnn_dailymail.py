from collections.abc import Iterator
from pathlib import Path

from allennlp.data import DatasetReader
from more_itertools import chunked

from dcmn_plugin.data.cloze import cloze_options, is_entity
from dcmn_plugin.data.entities import PLACEHOLDER, has_placeholder
from dcmn_plugin.data.entries import Detail, Entry
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.fields.keys import keyed
from dcmn_plugin.data.files import Source, Syntax, numbered_lines
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers.passage_reader import PassageReader

Line = tuple[int, str]


@DatasetReader.register("cnn_dailymail")
class CnnDailyMailReader(PassageReader):
    """DeepMind's `.question` files, and Chen et al.'s files of question, answer, passage and a blank line."""

    suffixes = (".question", ".txt")

    @classmethod
    def accepts(cls, file: Source) -> float:
        return file.suffix == ".question" or (
            file.syntax is Syntax.TEXT and PLACEHOLDER in file.first_line.lower()
        )

    def scan(self, file: Source) -> Iterator[Entry]:
        yield Detail("CNN and Daily Mail cloze questions; the key is an entity's marker")
        path = file.path
        if ".question" in Path(path.lower()).suffixes:
            if lines := list(numbered_lines(file)):
                yield _question_file(lines, path)
            return
        for lines in chunked(file.lines(), 3):
            if len(lines) < 3:
                cause = (
                    "the file ends early: each question takes three lines, itself, its answer and its passage"
                )
                raise InputError(cause, f"{path}:{lines[-1][0]}")
            question, answer, passage = lines
            yield _passage(passage, question, answer, {}, path, f"{Path(path).name}:{question[0]}")


def _question_file(lines: list[Line], path: str) -> Passage:
    if len(lines) < 3:
        raise InputError(
            "the file ends early: expected a URL, a passage and a question", f"{path}:{lines[-1][0]}"
        )
    _url, passage, question, *rest = lines
    answer = rest.pop(0) if rest and ":" not in rest[0][1] else None
    names = {}
    for number, line in rest:
        marker, colon, name = line.partition(":")
        if not colon or not is_entity(marker.strip()):
            raise InputError(f"expected @entityN:name, not {line.strip()!r:.40}", f"{path}:{number}")
        names[marker.strip().lower()] = name.strip()
    return _passage(passage, question, answer, names, path, Path(path).name.partition(".")[0])


def _passage(
    passage: Line, question: Line, answer: Line | None, names: dict[str, str], path: str, name: str
) -> Passage:
    if not has_placeholder(question[1]):
        cause = f"expected a question with {PLACEHOLDER} in it, not {question[1].strip()!r:.40}"
        raise InputError(cause, f"{path}:{question[0]}")
    key = answer and answer[1].strip().lower()
    if answer and not is_entity(str(key)):
        raise InputError(f"expected an answer such as @entity1, not {key!r:.40}", f"{path}:{answer[0]}")
    try:
        options = cloze_options(passage[1])
    except InputError as error:
        raise InputError(error.cause, f"{path}:{passage[0]}") from None
    source = f"{path}:{question[0]}"
    with located(source):
        asked = Question(question[1].strip(), options, source=source)
        if key:
            fault = InputError(f"the answer, {key}, is not in the passage")
            asked = keyed(asked, options.index(key) if key in options else fault)
        return Passage(passage[1].strip(), (asked,), name, source=source, entity_names=names)
