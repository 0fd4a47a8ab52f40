"""A language model's own answer, against transformers' forward pass."""

import json
import string
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from torch.testing import assert_close
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer, LlamaTokenizer

import dcmn_plugin
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.encoding.layouts import TextTokenizer, rows_of
from dcmn_plugin.encoding.layouts.prompt import ChatLayout
from tests.helpers import answers, build_model, fixture_passages, one_by_one, probabilities, prompted
from tests.tiny_language_models import save_chat_model, save_t5

PASSAGE = Passage(
    "The cat is red.", (Question("Which colour", ("red", "blue")), Question("Is it", ("a", "b")))
)


def assert_scores_as(model, stock_logits, atol=2e-3):
    layout = model.embedder.layout
    found = iter(answers(model, fixture_passages()))
    for placed in (each for passage in fixture_passages() for each in layout.arrange(passage)):
        logits = stock_logits(torch.tensor([placed.options[0].row.token_ids]))
        letters = [layout.tokenizer.ids("ABCDE"[each.letter])[0][-1] for each in placed.options]
        assert_close(
            torch.tensor(next(found)["probabilities"]), logits[letters].softmax(0), atol=atol, rtol=0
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


MAMBA = {"mamba_d_state": 4, "use_mamba_kernels": False, "num_experts": 1}
CHAT_MODELS = {
    "llama": {},
    "qwen3": {},
    "gemma2": {"sliding_window": 16, "head_dim": 16, "final_logit_softcapping": 2.0},
    "mamba": {"state_size": 4},
    "jamba": MAMBA | {"attn_layer_period": 2, "attn_layer_offset": 1},
    "recurrent_gemma": {"block_types": ["recurrent", "attention"], "attention_window_size": 16},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
}


@pytest.mark.parametrize("model_type", CHAT_MODELS)
@torch.no_grad()
def test_a_chat_model_answers_as_a_plain_pass_does(tmp_path, model_type):
    folder = save_chat_model(tmp_path, model_type, **CHAT_MODELS[model_type])
    stock, embedder = AutoModelForCausalLM.from_pretrained(folder), dcmn_plugin.load(folder)._model.embedder
    rows, letters = rows_of(embedder.layout.arrange(PASSAGE)), embedder.layout.tokenizer.letters()
    expected = [stock(torch.tensor([row.token_ids]), use_cache=False).logits[0, -1, letters] for row in rows]
    assert_close(embedder.backbone.encode(rows).option_scores, torch.stack(expected), atol=1e-4, rtol=0)


def test_a_passage_is_read_once_and_its_questions_together_unless_weights_learn(language_models, monkeypatch):
    embedder, shapes = dcmn_plugin.load(language_models["chat"])._model.embedder, []
    chat, rows = embedder.backbone, rows_of(embedder.layout.arrange(PASSAGE))
    chat.transformer.register_forward_pre_hook(lambda _, ids: shapes.append(ids[0].shape))
    together = chat.encode(rows)
    assert shapes == [(1, rows[0].shared), (2, max(map(len, rows)) - rows[0].shared)]
    monkeypatch.setattr("dcmn_plugin.backbones.chat.TOKENS_PER_PASS", 1)
    assert_close(chat.encode(rows), together)
    weight = chat.transformer.model.layers[0].mlp.up_proj.weight.requires_grad_()
    assert_close(plain := chat.encode(rows), together)
    plain.option_scores.sum().backward()
    assert weight.grad.any()


@pytest.mark.parametrize(("has_bf16", "dtype"), [(True, torch.bfloat16), (False, torch.float32)])
def test_a_chat_model_keeps_its_precision_where_the_device_has_it(tmp_path, monkeypatch, has_bf16, dtype):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_bf16})
    model = dcmn_plugin.load(save_chat_model(tmp_path, "llama", dtype=torch.bfloat16))._model
    stock = AutoModelForCausalLM.from_pretrained(tmp_path, dtype=torch.float32).requires_grad_(False)
    assert_scores_as(model, lambda ids: stock(ids).logits[0, -1], 0.03)
    assert {each.dtype for each in model.embedder.backbone.parameters()} == {dtype}
    alone = [each for passage in one_by_one([PASSAGE]) for each in probabilities(model, [passage])]
    assert probabilities(model, [PASSAGE]) == pytest.approx(alone, abs=1e-4)


def prompt_in(template, tokenizer):
    tokenizer.chat_template = template
    layout = ChatLayout(TextTokenizer(tokenizer), 512, "Article:")
    return rows_of(layout.arrange(PASSAGE))[0].token_ids


@pytest.mark.parametrize(
    ("in_a_reply", "in_a_prompt", "expected"),
    [
        ("", "<think>\n", "<think>\n\n</think>\n\n"),
        ("", "<think></think>", "<think></think>"),
        ("<final>", "", "<final>"),
    ],
)
def test_no_template_leaves_a_thought_open_or_prints_today(
    language_models, in_a_reply, in_a_prompt, expected
):
    tokenizer = AutoTokenizer.from_pretrained(language_models["chat"])
    template = (
        "{{ strftime_now('%Y-%m-%d') }} {{ messages[0].content }}<|end|>{% if add_generation_prompt %}"
        f"{in_a_prompt}{{% else %}}{in_a_reply}{{{{ messages[1].content }}}}{{% endif %}}"
    )
    text = tokenizer.decode(prompt_in(template, tokenizer))
    assert text.startswith("2025-01-01 Article:") and text.endswith(f"<|end|>{expected}Answer:")


def test_sentencepiece_gets_the_tokens_of_the_whole_prompt():
    pieces = ["<unk>", "<s>", "</s>", "\u2581", *string.printable.replace(" ", "")]
    merges = [("\u2581", letter) for letter in string.ascii_letters]
    vocabulary = {piece: at for at, piece in enumerate(pieces + list(map("".join, merges)))}
    tokenizer = LlamaTokenizer(vocab=vocabulary, merges=merges)
    whole = "<s>[INST] Article: The cat is red.\n\nQuestion: Which colour\nA. blue\nB. red [/INST]Answer:"
    expected = tokenizer(whole, add_special_tokens=False)["input_ids"]
    assert prompt_in("<s>[INST] {{ messages[0].content }} [/INST]", tokenizer) == expected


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
