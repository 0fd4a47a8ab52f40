"""Three ways to do better than `accurate`, each paired with it on RACE-high dev. `adapters` needs peft."""

import argparse
import tempfile
from pathlib import Path
from unittest.mock import patch

import torch
from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.util import prepare_environment

import dcmn_plugin
from benchmarks.ready import drawn
from dcmn_plugin.answering import MultipleChoicePredictor
from dcmn_plugin.answering.statistics import accuracy_interval, difference_interval, passage_numbers
from dcmn_plugin.data import Passage
from dcmn_plugin.encoding import Embedder, TransformerEmbedder
from dcmn_plugin.encoding.layouts import option_order

TOP_LAYERS = 2


@Embedder.register("with_adapters")
class WithAdapters(TransformerEmbedder):
    """Trains low-rank adapters in the top layers' attention, and not the layers themselves."""

    def __init__(self, **kwargs) -> None:
        from peft import LoraConfig, inject_adapter_in_model

        super().__init__(**kwargs)
        for layer in self.encoder.layers[-TOP_LAYERS:]:
            inject_adapter_in_model(LoraConfig(r=8, lora_alpha=16, target_modules=["q", "v"]), layer)


def trained(trial: str, questions: int, race: Path) -> MultipleChoicePredictor:
    """One epoch with no validation, so that the untrained model cannot be the one that is kept."""
    config = Params.from_file("training_configs/cpu/race_large.jsonnet")
    for key in ("evaluation", "include_in_archive", "validation_data_path", "validation_data_loader"):
        del config[key]
    config["train_data_path"], config["max_train_questions"] = str(race / "train"), questions
    embedder, trainer = config["model"]["embedder"], config["trainer"]
    embedder["train_top_layers"], embedder["dropout"] = TOP_LAYERS, 0
    trainer["num_epochs"], trainer["checkpointer"], config["data_loader"]["batch_size"] = 1, None, 8
    if trial == "adapters":
        embedder["type"] = "with_adapters"
        trainer["optimizer"]["parameter_groups"].append([["lora_"], {"lr": 1e-3}])
    prepare_environment(config)
    with tempfile.TemporaryDirectory() as folder:
        training = TrainModel.from_params(config, serialization_dir=folder, local_rank=0)
        training.run()
    return MultipleChoicePredictor(training.model, None)


def probabilities(model: MultipleChoicePredictor, passages: list[Passage]) -> torch.Tensor:
    return torch.tensor([answer["probabilities"] for answer in model.answer_all(passages)])


def backwards(question):
    return option_order.shown_options(question)[:: 1 if option_order.points_to_others(question) else -1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=["top_layers", "adapters", "two_orders"])
    parser.add_argument("--training-questions", type=int, default=300)
    parser.add_argument("--questions", type=int, default=400)
    parser.add_argument("--data", type=Path, default=Path("data"))
    args = parser.parse_args()
    passages, accurate = drawn("race_high", args.data, args.questions), dcmn_plugin.load("accurate")
    before = probabilities(accurate, passages)
    if args.trial == "two_orders":
        with patch("dcmn_plugin.encoding.layouts.layout.shown_options", backwards):
            after = before + probabilities(accurate, passages)
    else:
        after = probabilities(trained(args.trial, args.training_questions, args.data / "RACE"), passages)
    keys = torch.tensor([question.answer for passage in passages for question in passage.questions])
    was, now = ((each.argmax(dim=1) == keys).tolist() for each in (before, after))
    numbers = passage_numbers(passage.text for passage in passages for _ in passage.questions)
    gain = difference_interval(was, now, numbers).in_points(signed=True)
    print(f"{args.trial}: {accuracy_interval(now, numbers).in_points()}, gain {gain} (n = {len(keys)})")


if __name__ == "__main__":
    main()
