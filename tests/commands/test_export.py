import json
import logging
import shutil
import sys

import onnx
import pytest
import torch
from allennlp.commands.train import train_model_from_file
from torch.testing import assert_close

from dcmn_plugin.backbones.exports import exporting
from dcmn_plugin.backbones.exports.exporting import export_encoder
from dcmn_plugin.backbones.loading import load_encoder
from dcmn_plugin.backbones.rows import Arrangement, Row, arrangement
from dcmn_plugin.encoding.layouts import rows_of
from dcmn_plugin.modules.tokens import pad
from tests.helpers import QUESTIONS, SHARED_PROMPT, TINY_CONFIG, about, build_model, fixture_passages
from tests.tiny_encoders import RECIPES


def predicted(allennlp, model):
    lines = map(json.loads, allennlp("predict", model, QUESTIONS).output.splitlines())
    return [each for line in lines for answer in line["answers"] for each in answer["probabilities"]]


@pytest.mark.parametrize("family", RECIPES)
def test_the_graph_matches_torch_on_padded_rows_with_blocks(encoders, family, tmp_path):
    embedder = build_model(encoders[family]).embedder
    rows = rows_of(
        [question for passage in fixture_passages() for question in embedder.layout.arrange(passage)]
    )
    export_encoder(embedder.encoder, tmp_path, int8=False)
    with torch.no_grad():
        inputs = (
            embedder.encoder.word_embeddings(pad([row.token_ids for row in rows], "cpu")),
            arrangement(rows, "cpu"),
        )
        assert_close(load_encoder(str(tmp_path))(*inputs), embedder.encoder(*inputs), atol=1e-4, rtol=0)


@pytest.mark.parametrize("family", ["albert", "bert", "distilbert", "modernbert", "t5"])
@torch.no_grad()
def test_int8s_fused_attention_is_exact_whatever_the_tokens_see(encoders, family, tmp_path, monkeypatch):
    def keep_floats(source, target):
        onnx.save(onnx.load(source), target, save_as_external_data=True, location=f"{target.name}.data")

    monkeypatch.setattr(exporting, "_quantise", keep_floats)
    embedder = build_model(encoders[family]).embedder
    export_encoder(embedder.encoder, tmp_path, int8=True)
    assert "MultiHeadAttention" in {node.op_type for node in onnx.load(tmp_path / "model.onnx").graph.node}
    exported = load_encoder(str(tmp_path))
    rows = rows_of([each for passage in fixture_passages() for each in embedder.layout.arrange(passage)])
    whole, lone = Row(), Row()
    whole.add(rows[0].token_ids)
    lone.add(rows[0].token_ids[:1])
    for group in rows, rows[:1], [whole], [lone]:
        words = embedder.encoder.word_embeddings(pad([row.token_ids for row in group], "cpu"))
        inputs = words, arrangement(group, "cpu")
        assert_close(exported(*inputs), embedder.encoder(*inputs), atol=1e-4, rtol=0)
    assert sys.float_info.min / 2 > 0, "the caller's arithmetic was left flushing denormals"


@torch.no_grad()
def test_one_tokens_outliers_do_not_spoil_t5s_other_tokens_in_int8(encoders, tmp_path, monkeypatch):
    encoder = load_encoder(encoders["t5"]).eval()
    feed_forward = encoder.layers[0].layer[1]
    # Only the first token has this feature, and it makes that token's hidden units huge.
    words = torch.randn(1, 8, encoder.config.hidden_size, generator=torch.Generator().manual_seed(0)) * 100
    words[0, :, 0], words[0, 0, 0] = 0, 500
    for inner in feed_forward.DenseReluDense.wi_0, feed_forward.DenseReluDense.wi_1:
        inner.weight[0], inner.weight[0, 0] = 0, 20
    feed_forward.DenseReluDense.wo.weight.mul_(100)
    alone = Arrangement(torch.arange(8)[None], torch.zeros(1, 8).long(), torch.eye(8).bool()[None])

    def error(folder):
        folder.mkdir()
        export_encoder(encoder, folder, int8=True)
        return (load_encoder(str(folder))(words, alone) - encoder(words, alone))[0, 1:].abs().mean()

    scaled = error(tmp_path / "scaled")
    monkeypatch.setattr(encoder, "inputs_with_outliers", ())
    assert scaled < error(tmp_path / "plain") / 3


def test_an_export_serves_as_a_model_from_any_folder(allennlp, archive, tmp_path):
    assert allennlp("export", archive, "-s", tmp_path / "first").error is None
    export = shutil.move(tmp_path / "first", tmp_path / "moved")
    assert predicted(allennlp, export) == pytest.approx(predicted(allennlp, archive), abs=1e-5)
    metrics = [json.loads(allennlp("evaluate", model, QUESTIONS).output) for model in (export, archive)]
    assert metrics[0] == about(metrics[1], abs=1e-5)

    assert "already holds something" in allennlp("export", archive, "-s", export).error
    assert "is an export already" in allennlp("export", export, "-s", tmp_path / "again").error
    config = export / "encoder/config.json"
    config.write_text(config.read_text().replace('"format_version": 1', '"format_version": 2'))
    assert "has format 2, and this release reads up to 1" in allennlp("predict", export, QUESTIONS).error


@pytest.mark.parametrize(
    "settings", [{"train_top_layers": 1}, {"frozen": True, "mark_overlap": False, "layout": SHARED_PROMPT}]
)
def test_int8_stays_near_and_shares_no_stored_vectors(allennlp, tmp_path, monkeypatch, settings):
    overrides = {f"model.embedder.{key}": value for key, value in settings.items()}
    train_model_from_file(TINY_CONFIG, str(tmp_path / "run"), overrides)
    logging.getLogger().handlers.clear()  # training logs to standard output
    monkeypatch.setenv("DCMN_VECTOR_STORE", str(tmp_path / "store"))
    allennlp("export", tmp_path / "run", "-s", tmp_path / "float")
    allennlp("export", tmp_path / "run", "-s", tmp_path / "int8", "--int8")
    expected, exact, rounded = (predicted(allennlp, tmp_path / name) for name in ("run", "float", "int8"))
    assert exact == pytest.approx(expected, abs=1e-4)
    assert exact != rounded == pytest.approx(expected, abs=0.05)
