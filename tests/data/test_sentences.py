import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcmn_plugin.data.sentences import split_sentences


@pytest.mark.parametrize(
    "marked",
    [
        "It rained.| We left!| Did you?",
        "It was the end.|Next came spring.|I was glad.",
        'He said, "Go home."| "Why?" she asked.',
        'She said "stop."|Then it stopped.',
        "Mr. Li met Dr.Wu and J. K. Ito at No. 4 School.| It cost $3.50 in the U.S. last year.",
        "So did I.| No.| Never.",
        "Opening hours|\nMonday: closed|\r\n\r\nTuesday: 9 a.m. to noon",
        "This line was wrapped\nby an editor.| This was not.",
        "@entity1 left slowly .| did she ?| yes",
        'noor dug.| snails came!| why?| mr. li left at 9 a.m. with dr. wu, e.g. by bus.| "why?" she asked.',
        "i met Noor.| she had beans.| I had none.",
        "It costs 5 dollars per sq. metre.| That is cheap.| We paid.",
        "he met lt. gen. li .| they left .",
        "The tag <p> opens a paragraph, and </s> closes struck-out text.| Try <br>, too.",
        "1. Boil water.|\n2. Add rice.",
        "See www.example.org for more...| Or not.",
        "\u4e0b\u96e8\u4e86\u3002|\u6211\u4eec\u8d70\u5427\u3002",
    ],
)
def test_splits_at_the_bars(marked):
    text = marked.replace("|", "")
    assert [text[start:end] for start, end in split_sentences(text)] == [s.strip() for s in marked.split("|")]


@pytest.mark.parametrize(
    "text",
    [
        "<p>Noor dug.</p><p>Snails came.</p><p>She left.</p>",
        '<DIV class="a">\n <P>Noor dug. Snails came.<br/>She left.</P>\n</DIV>',
        "<ul><li>Noor dug.</li> <li>Snails came.</li></ul> She left.",
        "<p>noor dug. snails came.</p><p>she left.</p>",
        "Noor dug.</b> Snails came.<br>She left.",
    ],
)
def test_tags_between_sentences_belong_to_none(text):
    sentences = [text[start:end].capitalize() for start, end in split_sentences(text)]
    assert sentences == ["Noor dug.", "Snails came.", "She left."]


def test_a_passage_of_nothing_but_tags_has_a_sentence():
    assert split_sentences("<p></p>") == [(0, 7)]


@given(st.text(alphabet='aB1 .!?"\n\r\t\u3002'))
def test_sentences_hold_all_the_text_once(text):
    sentences = [text[start:end] for start, end in split_sentences(text)]
    assert all(sentence and sentence == sentence.strip() for sentence in sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())


@pytest.mark.parametrize("width", range(36, 80, 3))
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_wrapped_paragraph_has_the_sentences_of_the_unwrapped_one(width, ending):
    sentences = [
        "On Monday Mara Lindqvist took the 6:40 ferry from Orna to Port Ellis with Mr. Bell and I.",
        "It carried 2 cars, the Orna post and 40 crates of Highfield milk.",
        "In January, Captain Reyes says, it never sails on Sundays.",
    ]
    text = ending.join(textwrap.wrap(" ".join(sentences), width))
    assert [" ".join(text[start:end].split()) for start, end in split_sentences(text)] == sentences


def test_the_lines_of_a_list_stay_apart():
    lines = [
        "Opening hours of the town library",
        "Monday to Friday from nine to five",
        "Saturday from ten to two only",
    ]
    assert len(split_sentences("\n".join(lines))) == 3
