from collections.abc import Iterator

from allennlp.data import DatasetReader

from dcmn_plugin.data.entries import Entry, Note, attempted, keyed
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers.passage_reader import PassageReader
from dcmn_plugin.data.tables import TABLE_SUFFIXES, TableRow, read_tables

SENTENCES = [f"InputSentence{number}" for number in range(1, 5)]
ENDINGS = ["RandomFifthSentenceQuiz1", "RandomFifthSentenceQuiz2"]
_ANSWERS = {"": None, "-1": None, "1": 0, "2": 1, "1.0": 0, "2.0": 1}


@DatasetReader.register("story_cloze")
class StoryClozeReader(PassageReader):
    """The Story Cloze Test of ROCStories (Mostafazadeh et al. 2016): two endings, and an empty question."""

    suffixes = TABLE_SUFFIXES

    def scan(self, path: str) -> Iterator[Entry]:
        yield Note('Story Cloze; the key is "AnswerRightEnding", counting from 1')
        for table in read_tables(path, SENTENCES + ENDINGS):
            yield from (attempted(_story, row) for row in table.rows)


def _story(row: TableRow) -> Passage:
    with located(row.source):
        texts = {name: row.text(name).strip() for name in SENTENCES + ENDINGS}
        if empty := [name for name, text in texts.items() if not text]:
            raise InputError(f"{empty[0]} is empty")
        label = row.text("AnswerRightEnding").strip()
        fault = InputError(f"AnswerRightEnding must be 1 or 2, not {label!r:.40}")
        question = Question("", tuple(texts[name] for name in ENDINGS), source=row.source)
        question = keyed(question, _ANSWERS.get(label, fault))
        story = " ".join(texts[name] for name in SENTENCES)
        return Passage(story, (question,), row.text("InputStoryid").strip() or None, source=row.source)
