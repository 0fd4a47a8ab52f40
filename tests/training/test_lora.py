import random

import pytest
import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.models import Model, load_archive

from dcmn_plugin.backbones.adapters import Lora, adapted, is_adapter, merged_weight
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.models.start_from import copy_weights
from tests.helpers import REREAD, build_model, fixture_passages, probabilities, prompted
from tests.tiny_encoders import RECIPES

READOUT = {"readout": True, "lora": {"rank": 2}}


def moved(model):
    """With adapters that are no longer nothing."""
    with torch.no_grad():
        for layer in adapted(model).values():
            layer.lora_B["default"].weight.normal_(std=0.1)
    return model


@pytest.mark.parametrize("family", RECIPES)
def test_only_adapters_train_and_all_of_them_do(encoders, family):
    settings = {"lora": {"rank": 2}, "gradient_checkpointing": True, "bf16": True}
    model = moved(build_model(encoders[family], embedder=settings)).train()
    model(fixture_passages())["loss"].backward()
    weights = dict(model.embedder.named_parameters())
    trained = {name for name, weight in weights.items() if weight.requires_grad}
    assert trained == set(filter(is_adapter, weights)) != set()
    assert all(weights[name].grad.any() for name in trained)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_chat_model_trains_its_adapters_alone(language_models, dtype):
    embedder = {
        "type": "chat",
        "model_name": language_models["chat"],
        "lora": {},
        "gradient_checkpointing": True,
    }
    model = Model.from_params(Params({"type": "dcmn", "embedder": embedder}), vocab=Vocabulary())
    for weight in model.pretrained_weights().values():
        weight.data = weight.data.to(dtype)
    moved(model).train()(fixture_passages())["loss"].backward()
    learning = {
        name for name, each in model.embedder.named_parameters() if each.grad is not None and each.grad.any()
    }
    assert learning == set(filter(is_adapter, dict(model.embedder.named_parameters()))) != set()


@pytest.mark.parametrize("top_layers", [None, 1])
def test_untrained_adapters_answer_as_the_ready_model(language_models, top_layers):
    ready = {"layout": dict(REREAD), "low_precision": True}
    expected = probabilities(prompted(language_models["t5"], **ready), fixture_passages())
    settings = READOUT | {"low_precision": True, "train_top_layers": top_layers}
    model = build_model(language_models["t5"], REREAD, settings)
    assert probabilities(model, fixture_passages()) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("top_layers", [None, 1])
def test_the_int8_layers_follow_the_adapters(language_models, top_layers):
    def build(**changes):
        settings = READOUT | {"train_top_layers": top_layers} | changes
        return build_model(language_models["t5"], REREAD, settings)

    model, in_floats = build(low_precision=True), build()
    before = probabilities(model, fixture_passages())
    model.train()
    optimizer = torch.optim.AdamW(model.embedder.parameters(), lr=0.1, fused=True)
    model(fixture_passages())["loss"].backward()
    optimizer.step()
    in_floats.load_state_dict(model.state_dict())
    expected = probabilities(in_floats, fixture_passages())
    assert before != pytest.approx(expected, abs=0.04)
    assert probabilities(model.eval(), fixture_passages()) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("has_onednn", [True, False])
def test_an_adapted_layer_computes_its_merged_matrix_in_either_precision(monkeypatch, has_onednn):
    if not has_onednn:
        monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: False)
    torch.manual_seed(0)
    Lora().add_to(layers := torch.nn.Sequential(torch.nn.Linear(8, 12)))
    layer = moved(layers)[0]
    inputs = torch.randn(2, 3, layer.in_features, requires_grad=True)

    def with_gradient(outputs):
        return outputs.float(), *torch.autograd.grad(outputs.float().sum(), inputs)

    for _ in range(2):
        expected = with_gradient(inputs @ merged_weight(layer).T + layer.bias)
        torch.testing.assert_close(with_gradient(layer(inputs)), expected)
        with torch.autocast("cpu", torch.bfloat16):
            outputs = layer(inputs)
        torch.testing.assert_close(with_gradient(outputs), expected, atol=0.03, rtol=0.02)
        layer.weight.neg_()  # as loading other weights does, which a kept copy must follow


@pytest.mark.parametrize("bf16", [False, True])
def test_a_heavy_batch_keeps_less_for_the_same_gradients(language_models, monkeypatch, bf16):
    settings = READOUT | {"train_top_layers": 1, "bf16": bf16}
    model = moved(build_model(language_models["t5"], REREAD, settings)).train()
    weights = [each for each in model.embedder.parameters() if each.requires_grad]

    def step(tokens_kept):
        monkeypatch.setattr("dcmn_plugin.backbones.layers.CPU_TOKENS_KEPT", tokens_kept)
        random.seed(0)
        torch.manual_seed(0)
        kept = []
        with torch.autograd.graph.saved_tensors_hooks(
            lambda each: kept.append(each.numel()) or each, lambda each: each
        ):
            loss = model(fixture_passages())["loss"]
        return sum(kept), torch.autograd.grad(loss, weights)

    (all_kept, expected), (some_kept, gradients), (least_kept, _) = map(step, (10**6, 300, 0))
    assert least_kept < some_kept < all_kept
    torch.testing.assert_close(gradients, expected)


def test_an_adapter_is_scaled_to_its_matrix(encoders):
    for layer in adapted(build_model(encoders["t5"], embedder={"lora": {"scale": 2}})).values():
        assert layer.scaling["default"] == pytest.approx(2 * layer.weight.square().mean().sqrt().item())


@pytest.mark.parametrize(("last", "orders"), [("green", 6), ("All of the above", 1)])
def test_training_shows_the_options_in_fresh_orders(language_models, last, orders):
    model = build_model(language_models["t5"], "prompt", READOUT)
    passage, layout = (
        Passage("It is red.", (Question("Which", ("red", "blue", last), 0),)),
        model.embedder.layout,
    )

    def seen():
        placed = [layout.arrange(passage)[0].options for _ in range(60)]
        for options in placed:
            assert options[0].row.ids_at(options[0].option) == layout.tokenizer.ids("red")[0]
        return len({tuple(each.letter for each in options) for options in placed})

    assert seen() == 1
    model.train()
    assert seen() == orders


@pytest.mark.parametrize("settings", [{"lora": {"rank": 0}}, {"lora": {}, "train_top_layers": 0}])
def test_adapters_that_could_learn_nothing_are_refused(encoders, settings):
    with pytest.raises(ConfigurationError, match="lora needs"):
        build_model(encoders["bert"], embedder=settings)


def test_adapters_start_from_a_trained_encoder_and_are_never_dropped(encoders, archive):
    trained = load_archive(archive)
    settings = trained.config["model"].as_dict(quiet=True)
    settings["embedder"]["lora"] = {}
    model = Model.from_params(Params(settings | {"start_from": str(archive)}), vocab=Vocabulary()).eval()
    expected = probabilities(trained.model, fixture_passages())
    assert probabilities(model, fixture_passages()) == pytest.approx(expected, abs=1e-6)
    with pytest.raises(ConfigurationError, match="has adapters that this model lacks"):
        copy_weights(model.state_dict(), trained.model, "tuned")
