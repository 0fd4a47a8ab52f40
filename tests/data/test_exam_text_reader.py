import re

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st

from dcmn_plugin.data import InputError
from dcmn_plugin.data.readers import AutoReader
from tests.data.reading import (
    CLEAN,
    FERRY,
    GARDEN,
    WITHOUT_PASSAGES,
    read,
    saved,
)
from tests.helpers import FIXTURES

PAPER = (FIXTURES / "exam_text/paper.txt").read_text()
NO_KEYS = re.sub("Answer: .\n?", "", PAPER)
NO_PASSAGES = re.sub(r"(?m)^(Reading|Passage|The ferry|Noor).*\n+", "", PAPER)
RIGHT = "At seven|Dogs|To keep snails away|Her neighbour"


def edited(pattern, replacement, text=PAPER):
    changed, count = re.subn(pattern, replacement, text, flags=re.MULTILINE)
    assert count
    return changed


def read_paper(folder, text, **settings):
    return read(saved(folder / "paper.txt", text), **settings)


def read_with_warnings(path):
    notes = []
    passages = list(AutoReader().read_passages(path, notes))
    found = [(passage.text, q.text, q.options, q.answer) for passage in passages for q in passage.questions]
    return found, "\n".join(note.text for note in notes if note.is_warning)


def relabelled(labels, text=PAPER):
    return edited(r"^([A-D])\)|(?<=Answer: )([A-D])", lambda match: labels[ord(match[0][0]) - 65], text)


TYPED = {
    "as it is": PAPER,
    "no blank lines": edited("\n\n", "\n"),
    "double spaced": edited("\n", "\n\n"),
    "indented": edited("^", "    "),
    "no headings": edited("^(Passage|Reading).*\n", ""),
    "heading in the line": edited(r"^(Passage \d)\n", r"\1: "),
    "instructions": edited(
        r"^([13])\. ", r"Questions \1-4 are about the text above.\nChoose the best answer.\n\1. "
    ),
    "instructions for headings": edited("^(Passage|Reading).*", "Read the text and answer the questions."),
    "question labels": edited(r"^(\d)\. ", r"Question \1\n"),
    "short labels": edited(r"^(\d)\.", r"Q\1:"),
    "no numbers": edited(r"^\d\. ", ""),
    "lower case in brackets": edited(r"^([A-D])\)", lambda match: f"({match[1].lower()})"),
    "bare letters": edited(r"^([A-D])\)", r"\1"),
    "no space": edited(r"^([A-D]\)|\d\.) ", r"\1"),
    "options in one line": edited(r"\n([B-D])\)", r" \1.", edited(r"^A\)", "A.")),
    "options in two lines": edited(r"\n([BD]\))", r"\t\1"),
    "options in two columns": edited(r"^(A\).*)\n(B.*)\n(C.*)\n(D.*)", r"\1\t\3\n\2    \4"),
    "options beside the question": edited(r"\n([A-D]\))", r" \1"),
    "wrapped": edited(" (away|the path|need a ticket|ferry leave)(?=[?\n])", r"\n\1"),
    "keys with text": edited("Answer: B", "Correct answer: b) at seven", edited("Answer: C", "ANS - Dogs")),
    "explanations": edited(
        "^(Answer: .)", r"\1\nExplanation: The second sentence says so,\nand so does the third."
    ),
    "unlabelled explanations": edited("^(Answer: [BA])", r"\1\nThe second sentence says so."),
    "star before": edited(rf"^(.\) (?:{RIGHT}))$", r"*\1", NO_KEYS),
    "star after": edited(f"({RIGHT})$", r"\1 *", NO_KEYS),
    "key list": NO_KEYS + "\nAnswer key\n1. B\n2. C (the last sentence)\n3) a\n4. Her neighbour\n",
    "key line": NO_KEYS + "\nAnswers: 1-B, 2-C, 3-A, 4-D",
    "key line with brackets": NO_KEYS + "\nAnswers: Q1- (b), Q2- (c), Q3- [a], Q4- (d).",
    "options parted by commas": edited(r"\n([B-D]\))", r", (\1", edited(r"^A\)", "A: (A)")),
    "key after the wording": edited(r"\?((?:\n.*){4})\nAnswer: (.)", r"? ( \2 )\1"),
    "key in square brackets or quotes": edited("Answer: ([A-D])", r"Sol: [\1]", edited(": C", ': "Dogs"')),
    "key list under a longer heading": NO_KEYS
    + "\nAnswers to the quiz\n1. At seven\n2. Dogs\n3. A. It says so.\n4. D",
    "a lone letter for each key": edited("Answer: ", ""),
    "a letter and a reason for each key": edited("Answer: (.)", r"(\1) - The text says so."),
    "keys with no numbers": NO_KEYS + "\nAnswers\nB, C, A, D",
    "options for keys": NO_KEYS
    + "\nAnswers:\nb) At seven\nc) Dogs\na) To keep snails away\nd) Her neighbour",
    "keys that go through the options": NO_KEYS
    + "\nAnswer Key & Explanations\n"
    + "".join(f"{at}. ({key}) It fits. (A) is one, (B) is two.\n" for at, key in enumerate("BCAD", 1)),
    "numbered keys of numbered options": relabelled(["(1)", "(2)", "(3)", "(4)"], NO_KEYS)
    + "\nAnswers:\n1. (2)\n2. (3)\n3. (1)\n4. (4)",
    "key before the number": edited(r"^(\d\..*(?:\n.*){4})\nAnswer: (.)", r"( \2 ) \1"),
    "a rationale": edited("(Answer: .)", r"\1 Rationale\n\nChoice A is incorrect, as the text says."),
    "explanations that echo their questions": edited(
        r"^\d\. (.*)\?\nA\) (.*)(?:\n.*){4}", r"\g<0>\n\nAs to \1, it is not \2."
    ),
    "letters in circles": edited(r"^([A-D])\) ", lambda match: chr(ord(match[1]) - ord("A") + ord("Ⓐ"))),
    "ticks and crosses": edited(
        r"^([A-D]\).*)", r"\1 ❌", edited(rf"^(.\) (?:{RIGHT}))$", r"✅ \1", NO_KEYS)
    ),
    "options parted by bars": edited(r"\n([B-D]\))", r" | \1"),
    "points": edited(r"^(\d)\. ", r"Question \1 of 4 (2 points)\n"),
    "a number that runs on": edited(r"\n+([24])\. ", r" Question \1:\n", NO_KEYS) + "\n1-4 BCAD",
    "an option that runs on": edited(r"^(\d)\. (\w+) (.*)\nA\)", r"\1. \2\n\3 A)"),
    "bold in plain text": edited(rf"({RIGHT})$", r"**\1**", NO_KEYS),
    "key table": NO_KEYS + "\nAnswers\n1\t2\t3\t4\nB\tC\tA\tD",
    "key ranges": NO_KEYS + "\n1-2 BC  3-4 AD",
    "keys after each passage": edited("^Passage 2", "Key: 1 B 2 C\n\nPassage 2", NO_KEYS) + "Key: 3 A 4 D",
    "numbers with no stop": edited(r"^(\d)\.", r"\1"),
    "numbered options": relabelled(["(1)", "(2)", "(3)", "(4)"]),
    "options numbered like the questions": relabelled(["1.", "2.", "3.", "4."]),
    "Roman options": relabelled(["(i)", "(ii)", "(iii)", "(iv)"]),
    "named options": relabelled([f"Option {each}:" for each in "ABCD"], NO_KEYS) + "\n1-4 BCAD",
    "F to J": relabelled("FGHJ"),
    "letters above their options": edited(r"^([A-D]\)) ", r"\1\n"),
    "a spoilt label": edited(r"^C\) ", "C_"),
    "bullets": edited(r"^[A-D]\)", "•"),
    "tick boxes": edited(r"^[A-D]\)", "[ ]", edited(rf"^.\) ({RIGHT})$", r"[x] \1", NO_KEYS)),
    "key beside the last option": edited("\nAnswer:", "  Ans:"),
    "key in brackets": edited("Answer: (.)", r"Answer (\1)"),
    "key under its label": edited("Answer: ", "Answer:\n"),
    "key with a reason": edited("(Answer: .)", r"\1 - the text says so."),
    "key as a sentence": edited("Answer: (.)", r"The correct answer is \1."),
    "explanations in paragraphs": edited(
        "^(Answer: .)", r"\1\n\nExplanation:\n\nThe second sentence says so."
    ),
    "keys with explanations": NO_KEYS
    + "\nReading test: Answer Key\n"
    + "".join(f"Question {at}: ({key})\nExplanation: It says so.\n" for at, key in enumerate("BCAD", 1)),
    "key table with headings": NO_KEYS + "\nAnswer key\nQuestion\t1\t2\t3\t4\nAnswer\tB\tC\tA\tD",
    "key table in columns": NO_KEYS + "\nAnswer key\nQuestion\tAnswer\n1\tB\t3\tA\n2\tC\t4\tD",
    "key list for no numbers": edited(r"^\d\. ", "", NO_KEYS) + "\nAnswers\n1. B 2. C 3. A 4. D",
    "a preface": edited(
        "^Passage 1", "This quiz has four questions. Good luck.\nInstructions:\n1. Be quiet.\nPassage 1"
    ),
    "sections": edited("^Passage (.)", r"Part \1: Reading\nDirections: Choose the best\nanswer to each."),
    "a test bank's fields": edited("Answer: (.)", r"ANS: \1  PTS: 1\nREF: page 4"),
    "options named by number": relabelled([f"Option {each}:" for each in "1234"], NO_KEYS) + "\n1-4 BCAD",
    "parts of numbered tasks": edited(
        r"^Passage (.)",
        r"Q\1. Read the passage below.",
        edited(r"^[24]\.", "(ii)", edited(r"^[13]\.", "(i)")),
    ),
    "a key list that repeats the questions": NO_KEYS
    + "\nAnswers\n1. When? B\n2. Who?\nC) Dogs\n3. A is correct, as it says.\n4. Her neighbour (D)",
    "ids from a bank": edited(r"^(\d)\.", r"Item ID: 7\g<1>000"),
    "numbers start again": edited("^4", "2", edited("^3", "1", NO_KEYS))
    + "\nANSWERS\nPassage 1\n1. B\n2. C\nPassage 2\n1. A\n2. D",
}


@pytest.mark.parametrize("text", TYPED.values(), ids=TYPED)
def test_a_paper_as_people_type_it(tmp_path, text):
    assert read_with_warnings(saved(tmp_path / "paper.txt", text)) == (CLEAN, "")


@pytest.mark.parametrize("sign", ["#{}", "{} +", "{} (right)"])
def test_an_unknown_sign_on_one_option_is_named(tmp_path, sign):
    text = edited(f"({RIGHT})$", sign.format(r"\1"), NO_KEYS)
    _, warnings = read_with_warnings(saved(tmp_path / "paper.txt", text))
    assert f"Questions 1 to 4: {sign.format('').strip()!r} may mark the key" in warnings


@pytest.mark.parametrize(
    "form", ["{}. {}\n\n{} Use the text.", "Question {}\nPassage:\n{}\nQuestion:\n{} Use the text.\nOptions:"]
)
def test_a_passage_between_a_number_and_its_wording(tmp_path, form):
    text = "".join(
        form.format(number, passage, asked)
        + "".join(f"\n{'*' * (at == key)}{'ABCD'[at]}) {option}" for at, option in enumerate(options))
        + "\n\n"
        for number, (passage, asked, options, key) in enumerate(CLEAN, 1)
    )
    expected = [(passage, f"{asked} Use the text.", *rest) for passage, asked, *rest in CLEAN]
    assert read_with_warnings(saved(tmp_path / "paper.txt", text)) == (expected, "")


def test_a_long_explanation_in_a_paper_with_no_passages(tmp_path):
    why = "\nThe ferry cannot leave at noon or at nine, since the harbour is dry by then."
    assert read_paper(tmp_path, edited("^Answer: B", f"Answer: B\n{why} A ticket says so.", NO_PASSAGES)) == (
        WITHOUT_PASSAGES
    )


def test_keys_may_be_absent_or_left_to_fill_in(tmp_path):
    unkeyed = [(*rest, None) for *rest, _ in CLEAN]
    assert (
        read_paper(tmp_path, NO_KEYS) == read_paper(tmp_path, edited("Answer: .", "Answer: ____")) == unkeyed
    )
    assert read_paper(tmp_path, edited("Answer: .", "Answer:")) == unkeyed


@pytest.mark.parametrize("between", ["\n", ""])
def test_aiken(tmp_path, between):
    aiken = edited(r"^(Reading|Passage|The ferry|Noor).*\n+|^\d\. ", "").replace("Answer", "ANSWER")
    assert read_paper(tmp_path, aiken.replace("\n\n", f"\n{between}")) == WITHOUT_PASSAGES


@pytest.mark.parametrize(
    "passage",
    [
        "1. Dig the bed.\n2. Plant the beans.\n3. Spread the ash.",
        "A: Did you plant beans?\nB: Yes.\nA: Where?\nB: By the wall.",
        "The Garden\nA. Noor planted beans.\nB. Snails ate them.",
        "Noor told a\nstory. It was about the\ntext.",
        "Mark read the letter.\nDate: 4 May",
        "A bean grew.\nI ate it.\n\n1945 was dry.\n3.5 metres was its height.",
    ],
)
def test_a_passage_may_have_numbers_and_letters_of_its_own(tmp_path, passage):
    assert read_paper(tmp_path, PAPER.replace(GARDEN, passage)) == [
        *CLEAN[:2],
        *((passage, *rest) for _, *rest in CLEAN[2:]),
    ]


@pytest.mark.parametrize("steps", ["1. Buy\n2. Sail\n3. Land", "a. Buy\nb. Sail", "A: Who?\nB: ____"])
def test_a_question_may_have_them_too(tmp_path, steps):
    found = read_paper(tmp_path, edited("needs a ticket.$", f"needs a ticket?\n{steps}"))
    assert found == [
        CLEAN[0],
        (FERRY, " ".join(["Who needs a ticket?", *steps.split()]), *CLEAN[1][2:]),
        *CLEAN[2:],
    ]


def test_a_few_words_between_questions_do_not_replace_the_passage(tmp_path):
    found = read_paper(tmp_path, edited(r"^2\.", "Tom has a dog.\n\n2."))
    assert [passage for passage, *_ in found] == [FERRY, f"{FERRY}\n\nTom has a dog.", GARDEN, GARDEN]


@pytest.mark.parametrize("option", ["/*", "char*", "*args"])
def test_a_star_that_few_questions_have_is_text(tmp_path, caplog, option):
    assert read_paper(tmp_path, edited("At noon", option))[0][2:] == (
        ("At four", "At seven", option, "At nine"),
        1,
    )
    assert read_paper(tmp_path, edited("At noon", option, NO_KEYS))[0][3] is None
    assert "Question 1: '*' may mark the key" in caplog.text


def test_names_and_stars_in_options_stay(tmp_path):
    options = ("John B. Smith", "2 * 3 * 4", "Arthur D. Little")
    text = "1. Who?\n" + "".join(
        f"{letter}. {option}\n" for letter, option in zip("ABC", options, strict=True)
    )
    assert read_paper(tmp_path, text) == [("", "Who?", options, None)]


@pytest.mark.parametrize("number", range(4))
def test_a_question_with_no_options_is_counted_and_is_no_passage(tmp_path, caplog, number):
    text = edited(rf"^({number + 1}\..*\n)(.\).*\n)+Answer: .", r"\1Answer: It says so.")
    assert read_paper(tmp_path, text) == CLEAN[:number] + CLEAN[number + 1 :]
    assert "skipped 1 question: 1 with no lettered options" in caplog.text


WITHOUT_2 = [CLEAN[0], *CLEAN[2:]]
UNKEYED = [(*rest, None) for *rest, _ in CLEAN]
DOUBTFUL = {
    "Question 1.2: no key was found": (
        edited(r"^(\d)\.", r"1.\1", edited("Answer: C", "")),
        [CLEAN[0], UNKEYED[1], *CLEAN[2:]],
    ),
    ":13: Question 2 is left out: 'D) Only the crew' does not": (edited(r"^C\) Dogs\n", ""), WITHOUT_2),
    ":13: Question 2 is left out: its options do not run": (edited(r"^A\) Bicycles\n", ""), WITHOUT_2),
    ":33: Question 7: a key is listed, but no such": (NO_KEYS + "\n1-4 BCAD 7. C", CLEAN),
    ":34: 3 keys with no numbers are not used": (NO_KEYS + "\nAnswers\nB, C, A", UNKEYED),
    ':33: left out, though it looks like a key: "Tutor': (NO_KEYS + "\nTutor's key:\nAt seven", UNKEYED),
    ":33: left out, though it looks like a key": (NO_KEYS + "\n1-4 BCA", UNKEYED),
    ":30: Questions 4 to 5: not found between 3 and 6": (edited("^4", "6"), CLEAN),
    ":30: the number 3 is repeated": (edited("^4", "3"), CLEAN),
    ":13: Question 2: no key was found": (edited("Answer: C", ""), [CLEAN[0], UNKEYED[1], *CLEAN[2:]]),
    "left out 31 words that may be a passage": (f"{PAPER}\n{GARDEN}", CLEAN),
    "the section 'Part 3: Writing' is of a kind": (f"{PAPER}\nPart 3: Writing\nDescribe a trip.", CLEAN),
    ":31: Question 4: the section 'Part 2' has no passage": (
        edited(r"^4\.", "Part 2\n4."),
        [*CLEAN[:3], WITHOUT_PASSAGES[3]],
    ),
    "Question 2: the passage above is for the questions up to 1": (
        edited("^Passage 1", "Questions 1-1 are based on the following passage."),
        [CLEAN[0], WITHOUT_PASSAGES[1], *CLEAN[2:]],
    ),
    "Questions 3 to 4: the passage holds what looks like options": (
        PAPER.replace(GARDEN, GARDEN + "\nB) Peas\nC) Beans"),
        [*CLEAN[:2], *((GARDEN + "\nB) Peas\nC) Beans", *rest) for _, *rest in CLEAN[2:])],
    ),
    ":33: left out, though it looks like a key: 'The key": (NO_KEYS + "\nThe key is first B then C", UNKEYED),
    ":11: not taken for a key": (edited("Answer: (.)", r"Feedback: the answer must be \1"), UNKEYED),
    "Questions 1 to 4: no passage is used, as this text seems to be none": (
        "Our club meets upstairs on Mondays. Bring a pencil.\n\n" + NO_PASSAGES,
        WITHOUT_PASSAGES,
    ),
    ":1: Questions 1 to 4: lines with no letters": (
        edited(
            r"^[B-D]\) ",
            "",
            edited(r"^A\) ", "Select only one\n", edited(r"^(\d)\. ", r"Question \1\n", NO_PASSAGES)),
        ),
        WITHOUT_PASSAGES,
    ),
    "Questions 1 to 4: lines with no letters are taken for options": (edited(r"^[A-D]\) ", ""), CLEAN),
}


@pytest.mark.parametrize("warning", DOUBTFUL)
def test_a_doubt_is_a_warning_and_the_rest_is_read(tmp_path, warning):
    text, expected = DOUBTFUL[warning]
    found, warnings = read_with_warnings(saved(tmp_path / "paper.txt", text))
    assert found == expected
    assert warning in warnings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (edited(r"^A\) At four", "*A) At four"), "keys disagree: B under its question, A starred"),
        (edited("^3", "1", NO_KEYS) + "\n1. B", "the number 1 is given to 2 questions, and to 1 key"),
        (edited("Answer: B", "Answer: B) At noon"), "is not the letter or text"),
    ],
    ids=range(3),
)
def test_a_bad_key_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=f"paper.txt:6: Question 1: .*{message}"):
        read_paper(tmp_path, text)


ISLAND = (
    "The ferry to Skerry Island leaves at nine each morning. In winter it runs only on Fridays, "
    "because few people travel then. Bicycles go free, but dogs need a ticket."
)
ORNA = "The ferry leaves Orna at six. It carries post"
WHEN, WHO = "When does the ferry leave?", "Who needs a ticket?"
# Each file's passage, its questions' numbers, wordings and keys, and a warning.
SAMPLES = {
    "aiken_sums.txt": (
        "",
        [
            (None, "1.5 + 2.5 = ?", "4"),
            (None, "12 - 4 = ?", "8"),
            (None, "2.5 Kelvin is colder than which?", "8 K"),
        ],
        "",
    ),
    "from_a_chat_assistant.md": (ISLAND, [("1", WHEN, "At nine"), ("2", WHO, "Dogs")], ""),
    "keys_with_explanations.txt": (ISLAND, [("1", WHEN, "At nine"), ("2", WHO, "Dogs")], ""),
    "numbered_options.txt": (ISLAND, [("1", WHEN, None), ("2", WHO, None)], ""),
    "numbered_rules.md": (f"The ferry\n\n{ISLAND}", [("1", WHEN, None), ("2", WHO, None)], ""),
    "listening_section.txt": (ISLAND, [("4", WHEN, None)], "3 in a listening section (Question 1 at"),
    "passage_after_written_items.txt": (ISLAND, [("3", WHEN, None), ("4", WHO, None)], "Question 2 at"),
    "options_f_to_j.txt": (
        ISLAND,
        [
            ("1", WHEN, None),
            ("2", "On which day does the ferry run in the winter months?", None),
            ("3", WHO, None),
        ],
        "",
    ),
    "true_false_not_given.txt": (
        ISLAND,
        [
            ("1", "The ferry leaves at nine.", "True"),
            ("2", "Dogs travel free.", "False"),
            ("3", "The crossing takes an hour.", "Not Given"),
        ],
        "",
    ),
    "gaps.txt": (
        "Tom missed the bus, so he had to (1) ____ to school. "
        "When he arrived, his shoes were (2) ____ because it had rained all night.",
        [
            ("1", "Tom missed the bus, so he had to ____ to school.", None),
            ("2", "When he arrived, his shoes were ____ because it had rained all night.", None),
        ],
        "",
    ),
    "text2qti.txt": (
        f"{ORNA}, milk and two cars. In winter it does not sail on Sundays.",
        [("1", "When does it leave?", "At six"), ("2", "What does it carry?", "Milk")],
        "",
    ),
    "unnumbered.txt": (
        f"{ORNA} and milk.",
        [
            (None, text, None)
            for text in (
                "The ferry leaves at",
                "What does it carry?",
                "Why do the islanders like it?",
                "Where does it leave from?",
            )
        ],
        "",
    ),
    "word_equations.docx": (
        "",
        [("1", "What is half of 2^3 over √64?", "1/2"), ("2", "What is 10^-3 km, or 5 \u00d7 2^n?", "1 m")],
        "",
    ),
    "word_list_style.docx": ("", [("1", "Which is a metal?", "Copper")], ""),
    "word_tracked_option.docx": ("", [("1", "Which is a metal?", "Copper")], ""),
    "word_tracked_question.docx": (
        "",
        [("1", "Which is a metal?", "Copper"), ("2", "Which is a tree?", "Oak")],
        "",
    ),
    "word_roman_statements.docx": (
        "",
        [("1", "Which are true? I. Ice floats. II. Iron floats.", "I only")],
        "",
    ),
    "word_underlined.docx": (
        "The ferry leaves Orna at six. [underlined: It] carries post.",
        [
            ("1", "The ferry leaves at ____ each day.", "six"),
            ("2", "What does the underlined word refer to?", "The ferry"),
        ],
        "",
    ),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_each_kind_of_paper(name):
    text, expected, warning = SAMPLES[name]
    notes = []
    passages = list(AutoReader().read_passages(FIXTURES / "papers" / name, notes))
    asked = [question for passage in passages for question in passage.questions]
    assert {passage.text for passage in passages} == {text}
    assert [(q.number, q.text, None if q.answer is None else q.options[q.answer]) for q in asked] == expected
    warnings = "\n".join(note.text for note in notes if note.is_warning)
    assert warning in warnings if warning else not warnings


@pytest.mark.parametrize(
    ("statements", "options"),
    [
        ("Part 2: True or False\n3. Dogs pay.\nAnswer: T\n4. Cars pay.\nAnswer: F", ("True", "False")),
        ("3. True or False: Dogs pay.\n4. Cars pay. (T/F)\nAnswers: 3 T 4 F", ("True", "False")),
        ("3. Dogs pay. (True)\n4. Cars pay. [False: it does not say so]", ("True", "False")),
        ("3. Dogs pay.\nTrue\nFalse\nAnswer: True\n4. Cars pay.\nAnswer: False", ("True", "False")),
        (
            "Questions 3-4\nYES if it agrees\nNO if it does not\nNOT GIVEN if it does not say\n"
            "3 Dogs pay.\n4 Cars pay.\nAnswers\n3 YES\n4 NO",
            ("Yes", "No", "Not Given"),
        ),
    ],
)
def test_statements_to_judge(tmp_path, statements, options):
    found = read_with_warnings(saved(tmp_path / "paper.txt", PAPER.partition("Passage 2")[0] + statements))
    assert found == ([*CLEAN[:2], (FERRY, "Dogs pay.", options, 0), (FERRY, "Cars pay.", options, 1)], "")


def test_options_with_no_letters_under_wordings_with_no_numbers(tmp_path):
    asked = [
        ("An hour has", ("1 s", "60 s", "3600 s")),
        ("Which is a metal?", ("Oak", "Tin", "Wool")),
        ("A circle needs", ("π", "∞", "A corner")),
        *((f"What follows {each}?", ("Two", "Three", "Four")) for each in ("one", "two", "three")),
    ]
    text = "\n".join(line for wording, options in asked for line in (wording, *options))
    assert read_paper(tmp_path, text) == [("", *each, None) for each in asked]


def test_a_task_with_prompts_is_no_question(tmp_path, caplog):
    assert read_paper(tmp_path, f"{PAPER}\n5. Describe a trip. Say:\n• where\n• when") == CLEAN
    assert "1 with parts to be written" in caplog.text


def test_an_option_may_run_on_from_the_sentence_before(tmp_path):
    text = "1. Who?\nA. Tom did.\nB. Ann did. C. Noor did."
    assert read_paper(tmp_path, text) == [("", "Who?", ("Tom did.", "Ann did.", "Noor did."), None)]


def test_prose_after_every_key_is_no_passage(tmp_path):
    text = edited("^(Answer: .)", r"\1\n\nThe second sentence says so.", NO_PASSAGES)
    assert read_paper(tmp_path, text) == WITHOUT_PASSAGES


@given(
    lines=st.lists(
        st.sampled_from([*PAPER.splitlines(), "Answers", "1. B", "1", "B", "*", "A.", "Key:"]), max_size=25
    )
)
def test_any_lines_are_read_or_refused_at_a_line(tmp_path_factory, lines):
    try:
        assert read_paper(tmp_path_factory.getbasetemp(), "\n".join(lines))
    except InputError as error:
        assert re.search(r"paper\.txt:\d+", str(error))


def word_list(document, design, *formats):
    levels = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/></w:lvl>'
        for at, kind in enumerate(formats)
    )
    numbering = document.part.numbering_part.element
    numbering.insert(
        0, parse_xml(f'<w:abstractNum {nsdecls("w")} w:abstractNumId="{design}">{levels}</w:abstractNum>')
    )
    return lambda: numbering.add_num(design).numId


def add_item(document, text, list_id, level):
    settings = document.add_paragraph(text)._p.get_or_add_pPr().get_or_add_numPr()
    settings.get_or_add_numId().val, settings.get_or_add_ilvl().val = list_id, level


@pytest.mark.parametrize(
    "nested", [True, False], ids=["one list of two levels", "a style, and a list for each question"]
)
def test_words_automatic_numbering(tmp_path, nested):
    document = docx.Document()
    outline, new_letters = (
        word_list(document, 90, "decimal", "lowerLetter")(),
        word_list(document, 91, "upperLetter"),
    )
    for number, (passage, asked, options, _) in enumerate(CLEAN):
        if number % 2 == 0:
            document.add_table(1, 1).cell(0, 0).text = passage
        if nested:
            add_item(document, asked, outline, 0)
        else:
            document.add_paragraph(asked, style="List Number")
        place = (outline, 1) if nested else (new_letters(), 0)
        for option in options:
            add_item(document, option, *place)
    document.add_heading("Answer key")
    for row, key in zip(document.add_table(4, 2).rows, ["1B", "2C", "3A", "4D"], strict=True):
        row.cells[0].text, row.cells[1].text = key
    document.save(tmp_path / "paper.docx")
    assert read(tmp_path / "paper.docx") == CLEAN


def test_word_shows_tracked_changes_as_accepted(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("1. What is 10")
    paragraph.add_run("2").font.superscript = True
    for change in (
        "<w:del {}><w:r><w:delText>!</w:delText></w:r></w:del>",
        "<w:ins {}><w:r><w:t>?</w:t></w:r></w:ins>",
    ):
        paragraph._p.append(parse_xml(change.format(nsdecls("w"))))
    document.add_paragraph("A. 20\n*B. 100")
    document.save(tmp_path / "paper.docx")
    assert read(tmp_path / "paper.docx") == [("", "What is 10^2?", ("20", "100"), 1)]
