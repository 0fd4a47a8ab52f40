import json

import pytest
from allennlp.commands.train import train_model_from_file
from allennlp.models import load_archive

from dcmn_plugin.data.readers import MultipleChoiceReader
from tests.helpers import TINY_CONFIG


@pytest.mark.parametrize("lora", [None, {"rank": 2}])
def test_two_workers_with_uneven_shares_see_every_question_once_and_keep_their_groups(
    tmp_path, forked_workers, lora
):
    # Lines are dealt in turn, so one worker gets 24 questions and the other 3.
    asked = [{"question": "Which", "options": ["red", "blue"], "answer": n % 2} for n in range(6)]
    lines = [{"passage": f"It is {n}.", "questions": asked[: 1 if n % 2 else 6]} for n in range(7)]
    data = tmp_path / "data.jsonl"
    data.write_text("".join(json.dumps(line) + "\n" for line in lines))
    overrides = {
        "distributed": {"cuda_devices": [-1, -1]},
        "train_data_path": str(data),
        "validation_data_path": str(data),
        "test_data_path": str(data),
        "evaluate_on_test": True,
        "validation_data_loader.batch_size": 2,
        "model.embedder.train_top_layers": 1,
        "model.embedder.lora": lora,
        "model.embedder.gradient_checkpointing": True,
        "trainer.no_grad": ["^projection"],
        "trainer.optimizer.parameter_groups": [
            [["^linear_head"], {"lr": 0}],
            [["^selection_w"], {"requires_grad": False}],
        ],
        "trainer.checkpointer.save_every_num_seconds": 0.05,
        "trainer.checkpointer.save_every_num_batches": 2,
    }
    train_model_from_file(TINY_CONFIG, str(tmp_path / "run"), overrides)

    metrics = json.loads((tmp_path / "run/metrics.json").read_text())
    assert metrics["training_questions"] == metrics["validation_questions"] == metrics["test_questions"] == 27
    for name in "accuracy", "loss":
        assert metrics[f"test_{name}"] == pytest.approx(metrics[f"best_validation_{name}"])
    model = load_archive(tmp_path / "run/model.tar.gz").model
    assert (model.linear_head.scorer.weight.any(), model.selection_weight) == (False, 2)
    model(list(MultipleChoiceReader().read_passages(data)))
    assert model.get_metrics()["accuracy"] == metrics["best_validation_accuracy"]
    gain = json.loads((tmp_path / "run/gain.json").read_text())
    assert (gain["questions"], gain["after"]["mean"]) == (27, metrics["best_validation_accuracy"])
