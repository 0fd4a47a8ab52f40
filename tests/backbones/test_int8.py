from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from torch.testing import assert_close

from dcmn_plugin.backbones import cores
from dcmn_plugin.backbones.fingerprint import Fingerprint, cache_folder
from dcmn_plugin.backbones.int8 import encoder_graph
from dcmn_plugin.backbones.layers import LowPrecision
from dcmn_plugin.encoding.layouts import rows_of
from tests.helpers import REREAD, SHARED_PROMPT, build_model, fixture_passages, probabilities, prompted
from tests.tiny_language_models import save_t5

LOW = {"frozen": True, "low_precision": True}


def rows_for(embedder):
    return rows_of([each for passage in fixture_passages() for each in embedder.layout.arrange(passage)])


@pytest.mark.parametrize(
    ("layout", "settings"),
    [
        ("prompt", {}),
        (SHARED_PROMPT, {}),
        (REREAD, {}),
        (SHARED_PROMPT, {"train_top_layers": 1, "mark_overlap": True}),
        ("per_passage", {"tokens_per_pass": 5000}),
    ],
)
def test_int8_stays_near_the_floats(language_models, layout, settings):
    def vectors(low_precision):
        embedder = build_model(
            language_models["t5"], layout, LOW | settings | {"low_precision": low_precision}
        ).embedder
        return embedder(fixture_passages()).summaries

    exact, rounded = vectors(False), vectors(True)
    assert 0 < (rounded - exact).norm() < 0.05 * exact.norm()


def test_the_first_t5s_feed_forward_converts_too(tmp_path):
    name = save_t5(tmp_path, feed_forward_proj="relu")
    exact, rounded = (
        probabilities(prompted(name, low_precision=low), fixture_passages()) for low in (False, True)
    )
    assert exact != rounded == pytest.approx(exact, abs=0.02)


@pytest.mark.parametrize("layout", [REREAD, "prompt"])
def test_a_rows_vectors_are_the_same_to_the_last_bit_in_any_batch(language_models, layout):
    embedder = build_model(language_models["t5"], layout, LOW).embedder
    rows = rows_for(embedder)
    alone = [embedder.backbone.encode([row]).vectors[0] for row in rows]
    assert_close(embedder.backbone.encode(rows).vectors, alone, atol=0, rtol=0)


def test_rows_side_by_side_come_out_as_they_do_in_turn(language_models, monkeypatch):
    embedder = prompted(language_models["t5"], layout=SHARED_PROMPT, low_precision=True).embedder
    in_turn = embedder.backbone.encode(rows_for(embedder))
    monkeypatch.setattr(cores, "usable_cores", lambda: 6)
    assert_close(embedder.backbone.encode(rows_for(embedder)), in_turn, atol=0, rtol=0)


def test_the_decoder_stays_near_the_floats_and_ignores_the_batch(language_models):
    embedder = prompted(language_models["t5"], low_precision=True).embedder
    rows = rows_for(embedder)
    vectors, together = embedder.backbone.encode(rows)
    exact = embedder.decoder(vectors)
    assert 0 < (together - exact).norm() < 0.02 * exact.norm()
    alone = torch.cat([embedder.backbone.encode([row]).option_scores for row in rows])
    assert_close(together, alone, atol=0, rtol=0)


def test_layers_are_converted_once_and_again_after_a_change(tmp_path, monkeypatch):
    written, write = [], encoder_graph.write_encoder_graph
    monkeypatch.setattr(encoder_graph, "write_encoder_graph", lambda *given: written.append(write(*given)))
    name = save_t5(tmp_path, d_ff=24)
    models = [prompted(name, low_precision=True) for _ in range(3)]
    assert written == []
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(probabilities, models[:2], [fixture_passages()] * 2)
    with monkeypatch.context() as patch:
        patch.setattr(Fingerprint, "_hash", None)  # the weights need not even be read
        assert first == second == probabilities(models[2], fixture_passages())
    assert len(written) == 1

    with torch.no_grad():
        models[0].embedder.encoder.layers[0].layer[1].DenseReluDense.wo.weight[3] += 1
    assert probabilities(models[0], fixture_passages()) != first
    assert (
        probabilities(prompted(save_t5(tmp_path, d_ff=40), low_precision=True), fixture_passages()) != first
    )
    assert len(written) == 3


def test_a_conversion_that_fails_leaves_nothing_that_looks_whole(tmp_path, monkeypatch):
    def fill_the_disk(layers, activation, remembers, path):
        path.write_bytes(b"half")
        raise OSError("No space left on device")

    model, before = (
        prompted(save_t5(tmp_path, d_ff=48), low_precision=True),
        set(cache_folder("int8").glob("*/")),
    )
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(encoder_graph, "write_encoder_graph", fill_the_disk)
        probabilities(model, fixture_passages())
    assert set(cache_folder("int8").glob("*/")) == before
    assert sum(probabilities(model, fixture_passages())) == pytest.approx(5)


@pytest.mark.parametrize(("name", "width"), [("layers.onnx", 56), ("layers.data", 72)])
def test_a_damaged_conversion_is_made_again(tmp_path, name, width):
    model, before = save_t5(tmp_path, d_ff=width), set(cache_folder("int8").glob("*/"))
    first = probabilities(prompted(model, low_precision=True), fixture_passages())
    files = {
        folder / name: (folder / name).read_bytes()
        for folder in set(cache_folder("int8").glob("*/")) - before
    }
    for path, whole in files.items():
        path.write_bytes(bytes([whole[0] ^ 64]) + whole[1:])
    assert probabilities(prompted(model, low_precision=True), fixture_passages()) == first
    assert len(files) == 2 and all(path.read_bytes() == whole for path, whole in files.items())


def test_off_the_cpu_the_floats_run_in_bf16(language_models):
    embedder = build_model(language_models["t5"], SHARED_PROMPT).embedder
    elsewhere = SimpleNamespace(is_cpu=False, device=torch.device("cpu"))
    floats, rows = embedder.backbone._top, rows_for(embedder)
    exact, rounded = (
        torch.cat(each.encode(rows).vectors) for each in (floats, LowPrecision(None, floats, elsewhere))
    )
    assert 0 < (rounded - exact).norm() < 0.05 * exact.norm()


def test_it_needs_frozen_layers_of_t5(encoders):
    for name, frozen in ("bert", True), ("t5", False):
        with pytest.raises(ConfigurationError, match="low_precision needs a T5 encoder"):
            build_model(encoders[name], "prompt", LOW | {"frozen": frozen})
