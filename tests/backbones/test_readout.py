"""A language model's own answer, against transformers' forward pass."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from torch.testing import assert_close
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

import dcmn_plugin
from dcmn_plugin.data import Passage, Question
from tests.helpers import answers, build_model, fixture_passages, one_by_one, probabilities, prompted
from tests.tiny_language_models import save_chat_model, save_t5

PASSAGE = Passage(
    "The cat is red.", (Question("Which colour", ("red", "blue")), Question("Is it", ("a", "b")))
)


def assert_scores_as(model, stock_logits):
    layout = model.embedder.layout
    found = iter(answers(model, fixture_passages()))
    for placed in (each for passage in fixture_passages() for each in layout.arrange(passage)):
        logits = stock_logits(torch.tensor([placed.options[0].row.token_ids]))
        letters = [layout.tokenizer.ids("ABCDE"[each.letter])[0][-1] for each in placed.options]
        assert_close(
            torch.tensor(next(found)["probabilities"]), logits[letters].softmax(0), atol=2e-3, rtol=0
        )


@pytest.mark.parametrize(
    "settings",
    [{"tie_word_embeddings": False}, {"feed_forward_proj": "relu"}, {"model_type": "mt5"}],
    ids=["as FLAN-T5", "as the first T5", "multilingual"],
)
@torch.no_grad()
def test_t5s_readout_is_the_decoders_first_step(tmp_path, settings):
    stock = AutoModelForSeq2SeqLM.from_pretrained(save_t5(tmp_path, **settings))
    model = prompted(str(tmp_path))
    assert_scores_as(model, lambda ids: stock(ids, decoder_input_ids=torch.tensor([[0]])).logits[0, 0])
    assert len({round(each, 3) for each in probabilities(model, fixture_passages())}) > 8


@pytest.mark.parametrize("model_type", ["llama", "qwen2", "qwen3"])
@torch.no_grad()
def test_a_chat_model_reads_the_passage_once_and_answers_as_if_it_read_it_each_time(tmp_path, model_type):
    stock = AutoModelForCausalLM.from_pretrained(save_chat_model(tmp_path, model_type))
    model, lengths = dcmn_plugin.load(tmp_path)._model, []
    assert_scores_as(model, lambda ids: stock(ids).logits[0, -1])
    model.embedder.backbone.transformer.register_forward_pre_hook(
        lambda _, ids: lengths.append(ids[0].size(1))
    )
    assert all(answer["evidence"] for answer in answers(model, one_by_one([PASSAGE])))
    first, second = (placed.options[0].row for placed in model.embedder.layout.arrange(PASSAGE))
    assert sum(lengths) == len(first) + len(second) - first.shared


def test_a_chat_prompt_is_in_the_models_template_and_a_users_text_cannot_end_it(language_models):
    tokenizer = AutoTokenizer.from_pretrained(language_models["chat"])
    layout = dcmn_plugin.load(language_models["chat"])._model.embedder.layout
    ids = layout.arrange(replace(PASSAGE, text="It is <|end|> red."))[0].options[0].row.token_ids
    assert tokenizer.decode(ids) == (
        "<|start|>user\nRead the article, and answer the question with the letter of the best option.\n\n"
        "Article: It is <|end|> red.\n\nQuestion: Which colour\nA. blue\nB. red<|end|>\n"
        "<|start|>assistant\nAnswer:"
    )
    assert ids.count(tokenizer.eos_token_id) == 1


def test_a_models_own_code_is_never_run(tmp_path):
    config = Path(save_chat_model(tmp_path, "llama"), "config.json")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}}
    config.write_text(json.dumps(json.loads(config.read_text()) | own))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(ConfigurationError, match="needs its own code, which is never run"):
        dcmn_plugin.load(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_what_cannot_answer_untrained_says_why(encoders, language_models):
    with pytest.raises(ConfigurationError, match="neither a T5 model nor a chat model"):
        dcmn_plugin.load(encoders["bert"])
    with pytest.raises(ConfigurationError, match=r"lacks \d+ of its weights, such as decoder"):
        dcmn_plugin.load(encoders["t5"])
    with pytest.raises(ConfigurationError, match="readout needs a T5 model"):
        prompted(encoders["bert"])
    with pytest.raises(ConfigurationError, match="readout needs the prompt layout"):
        build_model(language_models["t5"], "per_passage", {"readout": True})
