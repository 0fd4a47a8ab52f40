import re
from collections.abc import Iterator

from allennlp.data import DatasetReader
from more_itertools import chunked

from dcmn_plugin.data.entries import Detail, Entry, attempted
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.fields.keys import declared_key, keyed
from dcmn_plugin.data.files import Source, Syntax, numbered_lines
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers.passage_reader import PassageReader

_START = re.compile(r"[a-d]\n(?:.+\n){2}A.*\n(?:.+\n){2}.+(?:\n+[a-d]\n|\s*\Z)")
_LABEL = re.compile(r"([A-Da-d])(?:\s?[.?,:\uff0e\uff0c\u3001\uff1a]|\s|(?=[\u2e80-\u9fff]))\s*(?=\S)")
_LETTERS = tuple("abcd")


@DatasetReader.register("logiqa")
class LogiQaReader(PassageReader):
    """LogiQA (Liu et al. 2020): a line each for the key, the passage, the question and four options."""

    suffixes = (".txt",)

    @classmethod
    def accepts(cls, file: Source) -> float:
        start = "\n".join(line.strip() for line in file.opening.splitlines()[:10])
        return file.syntax is Syntax.TEXT and _START.match(start) is not None

    def scan(self, file: Source) -> Iterator[Entry]:
        yield Detail("LogiQA; the key is the letter above the passage")
        for record in chunked(numbered_lines(file), 7):
            lines, source = [line.strip() for _, line in record], f"{file}:{record[0][0]}"
            if len(lines) < 7 or len(lines[0]) != 1:
                raise InputError(
                    "expected seven lines: a letter, a passage, a question and four options", source
                )
            yield attempted(_passage, lines, source)


def _passage(lines: list[str], source: str) -> Passage:
    """The translation has lost some labels, or moved them into the text. Others come as A, C, B, D."""
    key, text, asked, *options = lines
    labels = [match[1].lower() if (match := _LABEL.match(option)) else "" for option in options]
    if sorted(labels) == list(_LETTERS):
        options = [option for _, option in sorted(zip(labels, options, strict=True))]
    texts = tuple(
        option[match.end() :] if (match := _LABEL.match(option)) and match[1].lower() == letter else option
        for letter, option in zip(_LETTERS, options, strict=True)
    )
    with located(source):
        question = Question(asked, texts, labels=_LETTERS, source=source)
        return Passage(text, (keyed(question, declared_key(key, question, "letter")),), source=source)
