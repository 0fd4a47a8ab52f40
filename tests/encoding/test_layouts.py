import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers.processors import TemplateProcessing
from transformers import AutoTokenizer

from dcmn_plugin.backbones.rows import arrangement
from dcmn_plugin.data import InputError, Passage, Question
from dcmn_plugin.encoding.layouts import Layout, TextTokenizer, rows_of
from tests.helpers import FAMILIES, LAYOUTS, fixture_passages
from tests.tiny_encoders import COLOURS

QUESTION = Question("Which colour", ("red", "blue"))


@pytest.fixture(scope="module", params=[*FAMILIES, "roberta"])
def tokenizer(request, encoders):
    return TextTokenizer(AutoTokenizer.from_pretrained(encoders[request.param]))


def arrange(name, tokenizer, passage, max_length=512):
    return Layout.by_name(name)(tokenizer, max_length).arrange(passage)


def letters(tokenizer, token_ids):
    return bare(tokenizer.pretrained.decode(token_ids))


def bare(text):
    return "".join(text.split())


@pytest.mark.parametrize("name", LAYOUTS)
def test_rows_decode_back_to_their_texts_with_case_and_blanks(name, tokenizer):
    for passage in fixture_passages():
        for question, placed in zip(passage.questions, arrange(name, tokenizer, passage), strict=True):
            asked = question.text or ("What happens next?" if name == "prompt" else "")
            assert not placed.truncated
            for option, at in zip(question.options, placed.options, strict=True):
                found = [letters(tokenizer, at.row.ids_at(s)) for s in (at.passage, at.question, at.option)]
                assert found == [bare(passage.text), bare(asked), bare(option)]


def test_each_passage_token_knows_its_sentence(tokenizer):
    passage = Passage("The cat is red.It is 7.\n\n  The dog is blue. ", (QUESTION,))
    tokens = tokenizer.passage(passage)
    sentences = [
        [t for t, s in zip(tokens.ids, tokens.sentence_ids, strict=True) if s == n] for n in range(3)
    ]
    assert [letters(tokenizer, ids) for ids in sentences] == ["Thecatisred.", "Itis7.", "Thedogisblue."]


def test_the_prompt_is_worded_as_the_encoder_was_trained(encoders):
    tokenizer = TextTokenizer(AutoTokenizer.from_pretrained(encoders["t5"]))
    (row,) = rows_of(arrange("prompt", tokenizer, Passage("The cat is red.", (QUESTION,))))
    assert tokenizer.pretrained.decode(row.token_ids) == (
        "Read the article and select the best answer. Article: The cat is red. "
        "Question: Which colour Options: A: blue B: red Answer:</s>"
    )


def test_the_prompt_refuses_more_options_than_letters(tokenizer):
    passage = Passage("Text.", (Question("Which", tuple(map(str, range(27)))),), source="file:4")
    with pytest.raises(InputError, match=r"file:4: .*at most 26 options.*per_passage"):
        arrange("prompt", tokenizer, passage)


@pytest.mark.parametrize("name", LAYOUTS)
def test_special_tokens_in_a_users_text_do_not_end_it(name, tokenizer):
    text = "red [SEP] blue </s> green"
    at = arrange(name, tokenizer, Passage(text, (QUESTION,)))[0].options[0]
    assert letters(tokenizer, at.row.ids_at(at.passage)) == bare(text)


def test_per_passage_reads_the_passage_once_and_bounds_its_rows(tokenizer):
    assert len(rows_of(arrange("per_passage", tokenizer, fixture_passages()[1]))) == 1
    rows = rows_of(arrange("per_passage", tokenizer, Passage("The cat is red.", (QUESTION,) * 500)))
    assert max(map(len, rows)) < 512


def test_what_each_text_sees_under_per_question(tokenizer):
    first, second = arrange("per_question", tokenizer, Passage("The cat is red.", (QUESTION,)))[0].options
    starts = [first.passage.start, first.question.start, first.option.start, second.option.start]
    assert arrangement([first.row], "cpu").visible[0, starts][:, starts].int().tolist() == [
        [1, 1, 1, 1],
        [1, 1, 1, 1],
        [1, 1, 1, 0],
        [1, 1, 0, 1],
    ]


def words(most):
    return st.integers(0, most).map(lambda count: " ".join((COLOURS * most)[:count]))


@pytest.mark.parametrize("name", LAYOUTS)
@settings(max_examples=25)
@given(text=words(150), asked=words(100), options=st.lists(words(60), min_size=2, max_size=4))
def test_cutting_fits_the_window_is_flagged_and_spares_the_question(name, tokenizer, text, asked, options):
    question = Question(f"Which {asked}".strip(), tuple(options))
    (placed,) = arrange(name, tokenizer, Passage(text, (question,)), max_length=96)
    (bare_question,) = arrange(name, tokenizer, Passage("", (question,)))
    first = placed.options[0]
    kept = [len(first.question), *(len(at.option) for at in placed.options)]
    whole = [len(each.split()) for each in (question.text, *options)]

    assert all(max(at.row.positions) < 96 for at in placed.options)
    assert {len(at.passage) for at in placed.options} == {len(placed.sentence_ids)}
    assert placed.truncated == (kept != whole or len(first.passage) < len(text.split()))
    if all(max(at.row.positions) < 95 for at in bare_question.options):
        assert kept == whole


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_tokenizer_with_no_separator_loses_no_token(name, encoders):
    pretrained = AutoTokenizer.from_pretrained(encoders["roberta"])
    pretrained.backend_tokenizer.post_processor = TemplateProcessing("$A", "$A $B:1")
    tokenizer = TextTokenizer(pretrained)
    assert tokenizer.closing == []
    question = Question("Which colour", ("red", "blue cat", ""))
    (placed,) = arrange(name, tokenizer, Passage("The cat is red", (question,)))
    for option, at in zip(question.options, placed.options, strict=True):
        found = [letters(tokenizer, at.row.ids_at(span)) for span in (at.passage, at.question, at.option)]
        assert found == ["Thecatisred", "Whichcolour", bare(option)]
        assert max(at.option.start, at.summary) < len(at.row)
