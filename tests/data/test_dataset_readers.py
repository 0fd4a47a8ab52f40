"""MCTest, MCScript, Story Cloze and DREAM."""

import gzip
import re
import shutil

import pytest

from dcmn_plugin.data import InputError, Question
from dcmn_plugin.data.readers import DreamReader, MCScriptReader, MCTestReader, StoryClozeReader
from tests.helpers import FIXTURES

MCTEST, ANSWERS = FIXTURES / "mctest/mc500.sample.tsv", FIXTURES / "mctest/mc500.sample.ans"
MCSCRIPT = FIXTURES / "mcscript/semeval.xml"
STORIES = FIXTURES / "story_cloze/cloze sample - val.csv"
DREAM = FIXTURES / "dream/sample.json"
READERS = {MCTEST: MCTestReader, MCSCRIPT: MCScriptReader, STORIES: StoryClozeReader, DREAM: DreamReader}


def read(sample, path=None):
    return list(READERS[sample]().read_passages(path or sample))


def keys(passages):
    return [question.answer for passage in passages for question in passage.questions]


def edited(sample, folder, pattern, replacement):
    text, count = re.subn(pattern, replacement, sample.read_text(), flags=re.MULTILINE)
    assert count
    (folder / sample.name).write_text(text)
    return folder / sample.name


def test_mctest_gives_subsets_types_line_breaks_and_quotation_marks():
    kite, hens, frog = passages = read(MCTEST, MCTEST.parent)
    assert [(each.id, each.subset) for each in (kite, hens)] == [
        ("mc160.sample.0", "mc160"),
        ("mc500.sample.0", "mc500"),
    ]
    assert kite.text.startswith('"Look at my kite!" said Ben.\n\n\tIt was green')
    options = ('"Look at my kite!"', '"Come down," twice', '"Help!', "nothing")
    assert kite.questions[2] == Question("What did Ben say?", options, 0, "one")
    assert [question.type for question in frog.questions] == ["one", "multiple", "multiple", "one"]
    assert frog.questions[3].text == "One: is that how many ducks he met?"
    assert keys(passages) == [1, 2, 0, 3, 1, 0, 2, 3, 0, 1, 2, 3]


def test_mctest_ignores_spaces_and_tabs_at_the_end_of_a_line(tmp_path):
    shutil.copy(ANSWERS, tmp_path)
    assert read(MCTEST, edited(MCTEST, tmp_path, "$", " \t")) == read(MCTEST)


def test_a_pattern_picks_files():
    assert read(MCTEST, MCTEST.parent / "mc5*.tsv") == read(MCTEST)


def test_mctest_finds_the_keys_of_a_compressed_or_upper_case_file(tmp_path):
    (tmp_path / "MC500.TSV.gz").write_bytes(gzip.compress(MCTEST.read_bytes()))
    shutil.copy(ANSWERS, tmp_path / "MC500.ANS")
    assert read(MCTEST, tmp_path / "MC500.TSV.gz") == read(MCTEST)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("A\tB\tC\tD\n", r"ans:2: 1 lines of answers for the 2 stories"),
        ("A\tB\tC\tD\nA\tB\tE\tD\n", r"ans:2: expected 4 letters from A to D"),
    ],
)
def test_mctests_keys_must_fit_its_stories(tmp_path, lines, message):
    (tmp_path / ANSWERS.name).write_text(lines)
    with pytest.raises(InputError, match=message):
        read(MCTEST, shutil.copy(MCTEST, tmp_path))


def test_mcscript_reads_both_releases_and_a_text_without_questions():
    letter, tyre, curtains, rice = read(MCSCRIPT, MCSCRIPT.parent)
    assert letter.questions[0].type == "positive-merged"
    assert "pump & unscrewed" in tyre.text
    assert tyre.questions[1] == Question(
        'What went into the "soft" tyre?', ("Air", "Water"), 0, "commonsense"
    )
    assert curtains.questions == ()
    assert (rice.id, rice.questions[0].answer, rice.questions[0].type) == ("2", 1, None)


def test_story_cloze_has_an_empty_question_and_counts_from_1():
    passages = read(STORIES)
    assert passages[1].text.endswith('hung it on a gate. "There you are," she said.')
    assert passages[1].questions == (Question("", ("June never saw it again.", "June pulled it on."), 1),)
    assert ([passage.id for passage in passages], keys(passages)) == (["s-1", "s-2", "s-3"], [0, 1, 1])


def test_dream_puts_a_turn_on_each_line_and_never_takes_an_answer_for_a_letter():
    pool, mark = passages = read(DREAM)
    assert pool.text == "W: Is the pool open on Sunday?\nM: Only until noon. It's cleaned after that."
    assert (mark.id, mark.source, keys(passages)) == ("1-2", f"{DREAM}:29", [1, 2, 0])


@pytest.mark.parametrize(
    ("sample", "label"),
    [(MCTEST, "$"), (MCSCRIPT, r' correct="\w+"'), (STORIES, r",\w+$"), (DREAM, r',\s+"answer": .*')],
)
def test_unlabelled_files_are_read(tmp_path, sample, label):
    assert keys(read(sample, edited(sample, tmp_path, label, ""))) == [None] * len(keys(read(sample)))


@pytest.mark.parametrize(
    ("sample", "pattern", "replacement", "message"),
    [
        (MCTEST, r"\tyes$", "", ":2: an MCTest story has 23 tab-separated fields, not 22"),
        (MCSCRIPT, r'"False" id="1"', '"True" id="1"', ':11: exactly one <answer> must have correct="True"'),
        (MCSCRIPT, r' text="Air"', "", ":11: <answer> has no text attribute"),
        (MCSCRIPT, "&amp;", "&", ":5: not valid XML"),
        (MCSCRIPT, "&quot;", "&ldquo;", ":11: not valid XML: Entity 'ldquo' not defined"),
        (MCSCRIPT, 'SYSTEM "MCScript.dtd"', '[<!ENTITY a "b">]', ":1: the DOCTYPE declares entities"),
        (MCSCRIPT, "<questions/>", "<questions><q/></questions>", ":19: expected <question> inside"),
        (MCSCRIPT, r"<text>It.*", "", ":17: an <instance> holds one <text>"),
        (STORIES, ",2$", ",0", ":3: answer 0 is out of range: options count from 1 to 2"),
        (STORIES, "He found a spanner.", "", ":4: InputSentence3 is empty"),
        (STORIES, "InputSentence4", "Fourth", ":1: no column named InputSentence4"),
        (DREAM, '"answer": "B"', '"answer": "D"', ":36: answer 'D' is not the text"),
        (DREAM, r',\s+"1-2"', "", ":29: expected a list of turns, questions and an id"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, sample, pattern, replacement, message):
    with pytest.raises(InputError, match=re.escape(sample.name + message)):
        read(sample, edited(sample, tmp_path, pattern, replacement))


@pytest.mark.parametrize("sample", READERS, ids=lambda sample: sample.parent.name)
def test_an_empty_file_and_every_other_format_are_refused(tmp_path, sample):
    (tmp_path / sample.name).touch()
    for path in [tmp_path / sample.name, *(other for other in READERS if other != sample)]:
        with pytest.raises(InputError, match=re.escape(path.name) + r":\d+: "):
            read(sample, path)
