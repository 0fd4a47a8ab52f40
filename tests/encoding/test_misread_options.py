"""Text that a tokenizer would change the meaning of."""

import pytest
from transformers import AutoTokenizer

from dcmn_plugin.data import Passage, Question
from dcmn_plugin.data.readers import MultipleChoiceReader
from dcmn_plugin.encoding.layouts import TextTokenizer
from dcmn_plugin.encoding.layouts.option_order import points_to_others
from dcmn_plugin.encoding.layouts.spelling import Speller
from tests.helpers import FIXTURES, LAYOUTS, answers, build_model, prompted
from tests.tiny_encoders import RECIPES

CHINESE = "\u732b\u662f\u7ea2\u8272\u7684"


@pytest.fixture(scope="module")
def model(language_models):
    return prompted(language_models["t5"])


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("6 \u00d7 3 \u00f7 2", "6 times 3 divided by 2"),
        ("x\u22642", "x less-than or equal to 2"),
        ("10\u00b2 or 2\u207b\u00b9", "10 to the power 2 or 2 to the power -1"),
        ("1\u00bd", "1 1/2"),
        ("\u201cSe\u00f1or\u201d", '"Senor"'),
        ("2\u03c0r, \u0394t", "2 pi r, Delta t"),
        ("\u03bb\u03cc\u03b3\u03bf\u03c2 " + CHINESE, "\u03bb\u03cc\u03b3\u03bf\u03c2 " + CHINESE),
    ],
)
def test_what_a_tokenizer_lacks_is_respelt_only_where_that_keeps_its_meaning(text, read):
    assert Speller(str.isascii, flattens=True)(text).split() == read.split()
    assert Speller(lambda text: True, flattens=False)(text) == text


def test_options_that_differ_in_a_symbol_are_told_apart(model):
    for answer in answers(model, MultipleChoiceReader().read_passages(FIXTURES / "symbols.jsonl")):
        assert (len(set(answer["probabilities"])), answer["warnings"]) == (2, [])


def test_evidence_keeps_its_place_after_a_respelt_symbol(model):
    tokenizer = model.embedder.layout.tokenizer
    tokens = tokenizer.passage(Passage("It is \u2264 \u2265 red. The cat.", ()))
    second = [token for token, at in zip(tokens.ids, tokens.sentence_ids, strict=True) if at == 1]
    assert tokenizer.pretrained.decode(second) == "The cat."


@pytest.mark.parametrize("family", RECIPES)
def test_a_special_token_in_a_users_text_stays_text(encoders, family):
    pretrained = AutoTokenizer.from_pretrained(encoders[family])
    text, tokenizer = "a " + " ".join(pretrained.all_special_tokens), TextTokenizer(pretrained)
    for ids in tokenizer.ids(text)[0], tokenizer.passage(Passage(text, ())).ids:
        assert not set(ids) & set(pretrained.all_special_ids)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_options_with_the_same_tokens_get_equal_probabilities_and_a_warning(encoders, layout):
    model = build_model(encoders["t5"], layout, option_interaction={"type": "concatenated", "num_options": 3})
    questions = [
        Question("Which", options, 0) for options in (("a\u00f1o", "red", "ano"), ("red", "red", "a"))
    ]
    alike, equal = answers(model, [Passage("It is red.", tuple(questions))])
    assert alike["probabilities"][0] == alike["probabilities"][2] != alike["probabilities"][1]
    assert alike["warnings"] == [
        "The model cannot tell options 1 and 3 apart, and gives them equal probabilities."
    ]
    assert equal["warnings"] == []
    assert [model.get_metrics(reset=True)["warnings"] for _ in range(2)] == [1, 0]


def test_options_that_differ_only_after_the_cut_are_warned_of(encoders):
    question = Question("Which", ("red " * 90 + "cat", "red " * 90 + "dog"))
    (answer,) = answers(
        build_model(encoders["bert"], embedder={"max_length": 64}), [Passage("It", (question,))]
    )
    assert (answer["probabilities"], len(answer["warnings"])) == ([0.5, 0.5], 1)


@pytest.mark.parametrize("max_length", [2048, 80])
def test_text_that_is_largely_unknown_is_warned_of(language_models, max_length):
    model = prompted(language_models["t5"], max_length=max_length)
    unread = Passage(f"{CHINESE}\u3002" * 9 + f" {CHINESE}" * 50, (Question(CHINESE, tuple(CHINESE[:2])),))
    one_word = Passage(f"The cat is red. The dog is blue {CHINESE[0]}.", (Question("Which", ("a", "b")),))
    first, second = answers(model, [unread, one_word])
    assert [each.partition(",")[0].removeprefix("The model cannot ") for each in first["warnings"]] == [
        "read most of the passage",
        "read most of the question",
        "read most of options 1 and 2",
        "tell options 1 and 2 apart",
    ]
    assert (first["probabilities"], second["warnings"]) == ([0.5, 0.5], [])


def test_a_question_whose_options_point_to_others_keeps_their_order(model):
    for passage in MultipleChoiceReader().read_passages(FIXTURES / "options_that_point.jsonl"):
        assert [each.letter for each in model.embedder.layout.arrange(passage)[0].options] == [0, 1, 2, 3]


POINTERS = "Both A and B|a & c|(A) and (B) only|A, B, and C.|Neither B nor C|Options A and B are correct|"
POINTERS += "All of the above|None of the above.|all the above answers|All above is right.|Both 1 and 2"
PLAIN = "A cat and a dog|Vitamins A and C|It is above the door|The room above|I and my dog|All of them|"
PLAIN += "1 and 2|a + b|x and y"


@pytest.mark.parametrize("option", f"{POINTERS}|{PLAIN}".split("|"))
def test_which_options_point_to_others(option):
    assert points_to_others(Question("Which", ("red", option))) == (option in POINTERS.split("|"))
