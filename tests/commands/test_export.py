import json
import logging
import shutil
import sys

import onnx
import pytest
import torch
from allennlp.commands.train import train_model_from_file
from torch.testing import assert_close

import dcmn_plugin
from dcmn_plugin.backbones.exports import exporting
from dcmn_plugin.backbones.exports.exporting import export_encoder
from dcmn_plugin.backbones.loading import load_encoder
from dcmn_plugin.backbones.rows import Row, arrangement
from dcmn_plugin.encoding.layouts import rows_of
from dcmn_plugin.modules.tokens import pad
from tests.helpers import (
    QUESTIONS,
    REREAD,
    TINY_CONFIG,
    about,
    build_model,
    fixture_passages,
    one_by_one,
    probabilities,
)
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


@pytest.mark.parametrize("family", ["albert", "bert", "distilbert", "modernbert"])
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


@pytest.mark.parametrize("layout", [REREAD, "per_question"])
def test_no_other_question_moves_an_int8_t5s_probabilities(allennlp, encoders, tmp_path, layout):
    train_model_from_file(
        TINY_CONFIG,
        str(tmp_path / "run"),
        {"model.embedder.model_name": encoders["t5"], "model.embedder.layout": layout},
    )
    logging.getLogger().handlers.clear()  # training logs to standard output
    assert allennlp("export", tmp_path / "run", "-s", tmp_path / "int8", "--int8").error is None
    model = dcmn_plugin.load(tmp_path / "int8")._model
    together = probabilities(model, fixture_passages())
    alone = [each for passage in one_by_one(fixture_passages()) for each in probabilities(model, [passage])]
    assert together == pytest.approx(alone, abs=1e-6)
    assert together == pytest.approx(predicted(allennlp, tmp_path / "run"), abs=0.05)
    assert "is an export already" in allennlp("export", tmp_path / "int8", "-s", tmp_path / "again").error


def test_an_export_serves_as_a_model_from_any_folder(allennlp, archive, tmp_path):
    assert allennlp("export", archive, "-s", tmp_path / "first").error is None
    export = shutil.move(tmp_path / "first", tmp_path / "moved")
    assert predicted(allennlp, export) == pytest.approx(predicted(allennlp, archive), abs=1e-5)
    metrics = [json.loads(allennlp("evaluate", model, QUESTIONS).output) for model in (export, archive)]
    assert metrics[0] == about(metrics[1], abs=1e-5)

    assert "already holds something" in allennlp("export", archive, "-s", export).error
    assert "is an export already" in allennlp("export", export, "-s", tmp_path / "again").error
    config = export / "encoder/config.json"
    config.write_text(config.read_text().replace('"format_version": 2', '"format_version": 3'))
    assert "has format 3, and this release reads up to 2" in allennlp("predict", export, QUESTIONS).error


@pytest.mark.parametrize(
    "settings", [{"train_top_layers": 1}, {"frozen": True, "mark_overlap": False, "layout": REREAD}]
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
