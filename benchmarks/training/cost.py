"""Questions a second in training: a `tune/` recipe against transformers' `Trainer` with peft.

Both train adapters of one rank on the same matrices, in steps of the same RACE questions. Time is the
process's own, so run this on one thread.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.common import LETTERS, Line, in_new_process, joined, peak_mb, prompt, race_passages

WARM_UP_STEPS = 1


def _rate(ends: list[tuple[float, int]]) -> dict[str, float]:
    """`ends` has the time at which each step ended, and its number of questions."""
    seconds = ends[-1][0] - ends[WARM_UP_STEPS - 1][0]
    return {"rate": sum(count for _, count in ends[WARM_UP_STEPS:]) / seconds, "peak_mb": peak_mb()}


def ours(config: Path, lines: list[Line]) -> dict[str, Any]:
    import dcmn_plugin  # noqa: F401

    # isort: split
    from allennlp.commands.train import TrainModel
    from allennlp.common import Params
    from allennlp.training import TrainerCallback

    from dcmn_plugin._host.devices import gains_by_half
    from dcmn_plugin.backbones.adapters import NAME, adapted
    from dcmn_plugin.backbones.encoders.onednn_linear import limit_kernel_caches
    from dcmn_plugin.models.shared import published_name

    limit_kernel_caches()
    ends, found = [], {}

    @TrainerCallback.register("clock")
    class Clock(TrainerCallback):
        def on_batch(self, trainer: Any, inputs: Any, outputs: Any, *args: Any, **kwargs: Any) -> None:
            ends.append((time.process_time(), sum(int(each["questions"]) for each in outputs)))
            found["peak_mb"] = peak_mb()

    settings = Params.from_file(config).as_dict(quiet=True)
    embedder, batch_size = dict(settings["model"]["embedder"]), settings["data_loader"]["batch_size"]
    batch_size *= settings["trainer"].get("num_gradient_accumulation_steps", 1)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "train.jsonl")).write_text("".join(json.dumps(each) + "\n" for each in lines))
        kept = {key: settings[key] for key in ("vocabulary", "model", "data_loader")}
        kept["trainer"] = settings["trainer"] | {"num_epochs": 1, "callbacks": ["clock"]}
        params = Params(kept | {"dataset_reader": "multiple_choice", "train_data_path": str(path)})
        training = TrainModel.from_params(params, serialization_dir=folder, local_rank=0)
        training.run()
    layers = adapted(training.model)
    return (
        _rate(ends)
        | found
        | {
            "model_name": embedder["model_name"],
            "bf16": gains_by_half(training.trainer.cuda_device),
            "batch_size": batch_size,
            "rank": next(iter(layers.values())).r[NAME],
            "matrices": [published_name(training.model, name) for name in layers],
        }
    )


def peer(like: dict[str, Any], lines: list[Line], rows_in_a_pass: int) -> dict[str, float]:
    import peft
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(like["model_name"])
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        like["model_name"], dropout_rate=0.0, attn_implementation="eager" if like["bf16"] else "sdpa"
    )
    model = peft.get_peft_model(model, peft.LoraConfig(r=like["rank"], target_modules=like["matrices"]))
    letters = tokenizer(list(LETTERS), add_special_tokens=False)["input_ids"]
    rows = [dict(tokenizer(prompt(line)), labels=letters[line["answer"]]) for line in lines]
    ends = []

    class Clock(transformers.TrainerCallback):
        def on_step_end(self, *args: Any, **kwargs: Any) -> None:
            ends.append((time.process_time(), like["batch_size"]))

    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=rows_in_a_pass,
            gradient_accumulation_steps=like["batch_size"] // rows_in_a_pass,
            num_train_epochs=1,
            bf16=like["bf16"],
            use_cpu=True,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        collator = transformers.DataCollatorForSeq2Seq(tokenizer)
        transformers.Trainer(model, arguments, collator, rows, callbacks=[Clock()]).train()
    return _rate(ends)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--config", type=Path, default=Path("training_configs/tune/fast.jsonnet"))
    parser.add_argument("--train", type=Path, default=Path("data/RACE/train"))
    parser.add_argument("--questions", type=int, default=48, help="a multiple of the recipe's batch size")
    parser.add_argument(
        "--peer-rows", type=int, nargs="+", default=[1], help="in a pass; on a CPU, padding makes more slower"
    )
    args = parser.parse_args()
    lines = joined(race_passages(args.train, args.questions))[: args.questions]
    own = in_new_process(ours, args.config, lines)
    results = {args.config.stem: own}
    for rows in args.peer_rows:
        results[f"Trainer with peft, {rows} in a pass"] = in_new_process(peer, own, lines, rows)
    print("| System | Questions a second | Ours, as a multiple | Peak MB |\n|---|---|---|---|")
    for name, each in results.items():
        print(f"| {name} | {each['rate']:.2f} | {own['rate'] / each['rate']:.2f} | {each['peak_mb']:.0f} |")


if __name__ == "__main__":
    main()
