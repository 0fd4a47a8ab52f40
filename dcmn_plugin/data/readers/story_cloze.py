import re
from collections.abc import Iterator

from allennlp.data import DatasetReader

from dcmn_plugin.data.entries import Detail, Entry, Note, attempted
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.fields.keys import declared_key, keyed
from dcmn_plugin.data.files import Source, Syntax
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers.passage_reader import POSSIBLE, PassageReader
from dcmn_plugin.data.tables import TABLE_SUFFIXES, TableRow, column_key
from dcmn_plugin.data.tables.table import sheets_of

SENTENCES = [f"InputSentence{number}" for number in range(1, 5)]
ENDINGS = ["RandomFifthSentenceQuiz1", "RandomFifthSentenceQuiz2"]
_COLUMNS = {column_key(name): name for name in SENTENCES + ENDINGS}
_SENTENCE_HEADING = re.compile(r"input[ _]?sentence[ _]?\d", re.IGNORECASE)


@DatasetReader.register("story_cloze")
class StoryClozeReader(PassageReader):
    """The Story Cloze Test of ROCStories (Mostafazadeh et al. 2016): two endings, and an empty question."""

    suffixes = TABLE_SUFFIXES

    @classmethod
    def accepts(cls, file: Source) -> float:
        if file.syntax in (Syntax.CSV, Syntax.TEXT) and _SENTENCE_HEADING.search(file.opening, 0, 5000):
            return True
        return file.syntax in (Syntax.CSV, Syntax.ZIP, Syntax.PARQUET) and POSSIBLE

    def scan(self, file: Source) -> Iterator[Entry]:
        yield Detail('Story Cloze; the key is "AnswerRightEnding", counting from 1')
        tables = [table for sheet in sheets_of(file) if (table := sheet.table(_likeness))]
        has_whole_table = any(_likeness(table.names)[0] for table in tables)
        for table in sorted(tables, key=lambda table: -_likeness(table.names)[1]):
            missing = [name for name in _COLUMNS.values() if not table.has(name)]
            cause = f"no column named {', '.join(missing)} among: {', '.join(table.header):.300}"
            if not missing:
                yield from (attempted(_story, row) for row in table.rows)
            elif has_whole_table and len(missing) == len(_COLUMNS):  # a cover or notes
                yield Note(f"{table.source}: skipped, with {cause}")
            else:
                raise InputError(cause, table.source)


def _likeness(header: list[str]) -> tuple[bool, int]:
    found = len(_COLUMNS.keys() & map(column_key, header))
    return found == len(_COLUMNS), found


def _story(row: TableRow) -> Passage:
    with located(row.source):
        texts = {name: row.text(name).strip() for name in SENTENCES + ENDINGS}
        if empty := [name for name, text in texts.items() if not text]:
            raise InputError(f"{empty[0]} is empty")
        question = Question("", tuple(texts[name] for name in ENDINGS), source=row.source)
        question = keyed(question, declared_key(row.text("AnswerRightEnding"), question, "from_1"))
        story = " ".join(texts[name] for name in SENTENCES)
        return Passage(story, (question,), row.text("InputStoryid").strip() or None, source=row.source)
