"""Every family of encoders with every layout."""

import shutil
from dataclasses import replace
from unittest.mock import Mock

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from safetensors.torch import load_file, save_file
from torch.testing import assert_close
from transformers import AutoTokenizer, GPT2Config

from dcmn_plugin.data import Passage, Question
from tests.helpers import LAYOUTS, build_model, fixture_passages, one_by_one, probabilities
from tests.tiny_encoders import RECIPES, save_encoder, stock_class

PASSAGE = Passage("The cat is red. The dog is blue. " * 3, (Question("Which colour", ("red", "blue green")),))

every_family = pytest.mark.parametrize("family", RECIPES)


def unpadded(text, option=-1):
    return text.vectors[0, option][text.mask[0, option]]


def stock_vectors(encoders, family, token_ids, segments=None):
    model = stock_class(family).from_pretrained(encoders[family])
    has_segments = segments and family in ("bert", "electra", "albert", "xlnet")
    inputs = {"token_type_ids": torch.tensor([segments])} if has_segments else {}
    return model(torch.tensor([token_ids]), **inputs)[0][0]


@every_family
@pytest.mark.parametrize("layout", ["prompt", "per_option"])
def test_joint_layouts_give_the_stock_encoders_vectors(encoders, family, layout):
    embedder = build_model(encoders[family], layout).embedder
    encoded, at = embedder([PASSAGE]), embedder.layout.arrange(PASSAGE)[0].options[1]
    expected = stock_vectors(encoders, family, at.row.token_ids, at.row.segments)
    texts = [encoded.passage, encoded.question, encoded.options]
    for text, span in zip(texts, [at.passage, at.question, at.option], strict=True):
        assert_close(unpadded(text), expected[list(span)])
    assert_close(encoded.summaries[0, 1], expected[at.summary])


@every_family
def test_equation_1_reads_each_text_as_the_stock_encoder_reads_it_alone(encoders, family):
    embedder = build_model(encoders[family], "separate").embedder
    encoded, tokenizer = embedder([PASSAGE]), embedder.layout.tokenizer
    texts = tokenizer.ids(PASSAGE.text, "Which colour", "blue green")
    for text, ids in zip([encoded.passage, encoded.question, encoded.options], texts, strict=True):
        expected = stock_vectors(encoders, family, tokenizer.opening + ids + tokenizer.separator)
        assert_close(unpadded(text), expected[len(tokenizer.opening) : -1])


@every_family
def test_per_option_frames_its_texts_as_the_tokenizer_does(encoders, family):
    tokenizer = AutoTokenizer.from_pretrained(encoders[family])
    at = build_model(encoders[family], "per_option").embedder.layout.arrange(PASSAGE)[0].options[0]
    space = " " if family in ("roberta", "modernbert") else ""
    assert at.row.token_ids == tokenizer(space + PASSAGE.text, space + "Which colour red")["input_ids"]
    assert at.row.token_ids[at.summary] == (
        tokenizer.eos_token_id if family == "t5" else tokenizer.cls_token_id
    )


@every_family
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_pair_trains_and_ignores_padding_order_and_other_questions(encoders, family, layout):
    model = build_model(encoders[family], layout, {"tokens_per_pass": 3000}, add_linear_head=True)
    torch.nn.init.normal_(model.linear_head.scorer.weight, std=0.1)
    passages = fixture_passages()[:2]
    alone = []
    for passage in one_by_one(passages):
        turned = replace(passage.questions[0], options=passage.questions[0].options[::-1])
        alone += probabilities(model, [replace(passage, questions=(turned,))])[::-1]
    assert probabilities(model, passages) == pytest.approx(alone, abs=1e-5)
    assert len({round(each, 4) for each in alone}) > 10
    model.train()(passages[:1])["loss"].backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters())


@every_family
@pytest.mark.parametrize("layout", ["per_passage", "per_question"])
def test_an_options_place_in_its_row_does_not_matter(encoders, family, layout, monkeypatch):
    embedder = build_model(encoders[family], layout).embedder
    passage = replace(PASSAGE, questions=(Question("Which", ("red " * 12, "blue green", "pink")),))
    expected = embedder([passage]).summaries
    for order in (sorted, lambda options: sorted(options, reverse=True)):
        monkeypatch.setattr(
            "dcmn_plugin.encoding.layouts.layout.shown_options", lambda q, f=order: f(q.options)
        )
        assert_close(embedder([passage]).summaries, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("family", [family for family in RECIPES if family != "albert"])
def test_only_the_top_layers_train_and_they_give_the_same_vectors(encoders, family):
    whole = build_model(encoders[family]).embedder
    model = build_model(encoders[family], embedder={"train_top_layers": 1})
    assert_close(model.embedder([PASSAGE]).summaries, whole([PASSAGE]).summaries)
    model.train()(fixture_passages()[:1])["loss"].backward()
    encoder = model.embedder.encoder
    top = torch.nn.ModuleList([encoder.layers[-1], *encoder.ending])
    assert {weight for weight in encoder.parameters() if weight.grad is not None} == set(top.parameters())
    assert (encoder.layers[0].training, encoder.layers[-1].training) == (False, True)


@every_family
def test_checkpointing_keeps_the_gradients_and_bf16_stays_near(encoders, family):
    def step(**settings):
        model = build_model(encoders[family], embedder=settings, sentence_selector=None).train()
        loss = model([replace(PASSAGE, questions=(replace(PASSAGE.questions[0], answer=0),))])["loss"]
        loss.backward()
        return loss.item(), model.embedder.encoder.word_embeddings.weight.grad

    loss, gradient = step()
    assert_close(step(gradient_checkpointing=True)[1], gradient)
    rounded_loss, rounded_gradient = step(gradient_checkpointing=True, bf16=True)
    assert rounded_loss != loss == pytest.approx(rounded_loss, abs=0.05)
    assert rounded_gradient.isfinite().all()


def test_robertas_window_leaves_room_for_its_offset(encoders):
    model = build_model(encoders["roberta"], "per_option")
    assert model.embedder.layout.max_length == 512
    assert model.embedder([replace(PASSAGE, text="The cat is red. " * 200)]).passage.mask.size(-1) > 490


def test_what_cannot_work_is_refused_with_the_reason(encoders, tmp_path):
    with pytest.raises(ConfigurationError, match="albert: its layers share their weights"):
        build_model(encoders["albert"], embedder={"train_top_layers": 1})
    with pytest.raises(ConfigurationError, match="convolution mixes neighbouring tokens"):
        build_model(save_encoder(tmp_path / "v2", "deberta-v2", conv_kernel_size=3))
    GPT2Config().save_pretrained(tmp_path)
    with pytest.raises(ConfigurationError, match="is a gpt2 model; the supported types are albert, bert"):
        build_model(str(tmp_path))


@every_family
@pytest.mark.parametrize("fault", ["missing", "resized"])
def test_a_weight_that_cannot_be_loaded_is_named(encoders, family, fault, tmp_path):
    path = shutil.copytree(encoders[family], tmp_path / "copy") / "model.safetensors"
    weights = load_file(path)
    name = next(name for name in sorted(weights) if ".0." in name)
    weights = {key: each.clone() for key, each in weights.items() if key != name}
    save_file(weights | ({name: torch.ones(3)} if fault == "resized" else {}), path)
    with pytest.raises(ConfigurationError, match=f"lacks 1 of its weights, such as .*{name}"):
        build_model(str(path.parent))


@pytest.mark.parametrize("feed_forward", ["relu", "gated-gelu"])
def test_t5s_layer_for_half_precision_computes_what_transformers_own_does(
    tmp_path, monkeypatch, feed_forward
):
    save_encoder(tmp_path, "t5", feed_forward_proj=feed_forward)
    model = build_model(str(tmp_path), "per_passage", {"tokens_per_pass": 16384}).eval()
    expected = probabilities(model, fixture_passages())
    model.embedder.encoder.layers[0].forward = None
    # In float32, so that rounding hides nothing. Patching torch itself would leave autocast on afterwards.
    as_if_cast = Mock(wraps=torch, contiguous_format=torch.contiguous_format)
    as_if_cast.is_autocast_enabled.return_value = True
    as_if_cast.get_autocast_dtype.return_value = torch.float32
    monkeypatch.setattr("dcmn_plugin.backbones.encoders.t5.torch", as_if_cast)
    assert probabilities(model, fixture_passages()) == pytest.approx(expected, abs=1e-6)
