"""Checks the package on a GPU, then trains the paper's RACE pair for as long as it is given.

It writes FOLDER/report.md, which holds no text from the data. The same command goes on after a stop.
"""

import argparse
import json
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from allennlp.common import Params
from allennlp.common.params import with_overrides
from allennlp.data import Vocabulary
from allennlp.models import Model
from more_itertools import chunked

import dcmn_plugin
from benchmarks.common import joined, race_passages
from dcmn_plugin._host.devices import half_type
from dcmn_plugin.data import Passage
from dcmn_plugin.data.readers import parse_passage
from dcmn_plugin.study.comparison import compare, in_points
from dcmn_plugin.study.runs import Runs, questions_for, seeded
from dcmn_plugin.study.variants import Config, plain_head

# Between probabilities: in float32 on both devices, and in bf16 on one and int8 on the other.
EXACT, ROUNDED = 1e-3, 0.2
CHECKED_QUESTIONS, TIMED_STEPS, HELD_OUT = 24, 3, 400
# Of the time given. Loading, validation and scoring take the rest.
TRAINING_SHARE = 0.7

Check = tuple[str, str, bool]


def built(config: Config, device: torch.device) -> Any:
    return Model.from_params(Params(config["model"]).duplicate(), vocab=Vocabulary()).to(device)


def largest_gap(first: list[dict], second: list[dict]) -> float:
    one, other = (torch.tensor([each["probabilities"] for each in own]) for own in (first, second))
    return float((one - other).abs().max())


def host_waits(model: Any, passages: list[Passage]) -> int:
    """How often a training step stops for the GPU."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        model(passages)["loss"].backward()
        torch.cuda.set_sync_debug_mode("default")
    return sum("synchroniz" in str(each.message) for each in caught)


def checks(config: Config, ready: str, passages: list[Passage], device: torch.device) -> Iterator[Check]:
    on_gpu, model = device.type == "cuda", built(config, torch.device("cpu")).eval()
    answers = [
        [line["answers"][0] for line in model.to(each).answer(passages[:4])] for each in ("cpu", device)
    ]
    yield "DCMN+ against the CPU", f"{(gap := largest_gap(*answers)):.1e}", gap < EXACT

    loss = model.train()(passages[:2])["loss"]
    loss.backward()
    finite = all(each.grad.isfinite().all() for each in model.parameters() if each.grad is not None)
    yield f"A training step in {half_type(device, True)}", f"loss {loss:.3f}", finite
    if on_gpu:
        few, many = (host_waits(model, passages[:count]) for count in (2, 8))
        yield "Waits for the GPU, with 2 and 8 questions", f"{few}, {many}", many < 2 * few

    passes: list[int] = []
    model.embedder.encoder.register_forward_hook(lambda *_: passes.append(1))
    long_text = " ".join(list(dict.fromkeys(each.text for each in passages))[:4])
    model.eval().answer([Passage(long_text, passages[0].questions)])
    yield "Passes of the encoder for a long passage", str(len(passes)), len(passes) <= 3 or not on_gpu

    loaded = dcmn_plugin.load(ready, None if on_gpu else -1)
    taken = loaded._model.temperature.device
    yield f"`{ready}` takes the GPU unasked", str(taken), taken.type == device.type
    own, on_cpu = loaded.answer_all(passages), dcmn_plugin.load(ready, -1).answer_all(passages)
    yield f"`{ready}` against the CPU", f"{(gap := largest_gap(own, on_cpu)):.1e}", gap < ROUNDED
    cards = [0, torch.cuda.device_count() - 1] if on_gpu else [-1, -1]
    shared = dcmn_plugin.load(ready, cards).answer_all(passages)
    yield f"`{ready}` shared among {cards}", f"{(gap := largest_gap(own, shared)):.1e}", gap < ROUNDED


def seconds_a_question(config: Config, passages: list[Passage], device: torch.device) -> float:
    model, size = built(config, device).train(), config["data_loader"]["batch_size"]
    optimizer, seconds = torch.optim.AdamW(model.parameters(), 0.0), []
    for batch in list(chunked(passages, size))[: 1 + TIMED_STEPS]:
        start = time.perf_counter()
        (loss := model(batch)["loss"]).backward()
        optimizer.step()
        loss.item()  # waits for the GPU
        seconds.append((time.perf_counter() - start) / len(batch))
    return sum(seconds[1:]) / len(seconds[1:])  # the first step warms up


def plan(pair: list[Config], minutes: float, passages: list[Passage], device: torch.device) -> Config:
    """Overrides that fit both runs into the time: some of the questions once, or all of them in epochs."""
    seconds = sum(seconds_a_question(config, passages, device) for config in pair)
    affordable = int(60 * minutes * TRAINING_SHARE / seconds)
    there_are = sum(len(each.questions) for each in questions_for(pair[0], pair[0]["train_data_path"]))
    return {
        "type": "hold_out",
        "validation_data_path": pair[0]["train_data_path"],
        "held_out_questions": max(1, min(HELD_OUT, affordable // 10)),
        "max_train_questions": max(1, min(affordable, there_are)),
        "trainer.num_epochs": max(1, min(affordable // there_are, pair[0]["trainer"]["num_epochs"])),
    }


def report(args: argparse.Namespace) -> Iterator[str]:
    device = torch.device(args.device)
    settings = {"model.embedder.bf16": device.type == "cuda", "trainer.cuda_device": -(device.type == "cpu")}
    config = seeded(with_overrides(Params.from_file(args.config, args.overrides).as_dict(True), settings), 1)
    wanted = max(CHECKED_QUESTIONS, (1 + TIMED_STEPS) * config["data_loader"]["batch_size"])
    passages = list(map(parse_passage, joined(race_passages(args.dev, wanted))))
    name = torch.cuda.get_device_name() if device.type == "cuda" else "No GPU"
    yield f"{name}, torch {torch.__version__}, {config['model']['embedder']['model_name']}"
    yield "\n| Check | Found | |\n|---|---|---|"
    for check, found, passed in checks(config, args.ready, passages[:CHECKED_QUESTIONS], device):
        yield f"| {check} | {found} | {'passed' if passed else 'FAILED'} |"
    if not args.minutes:
        return
    pair = [config | {"model": plain_head(config["model"])}, config]
    # Kept, or a second timing would choose other sizes and so train other runs.
    if not (kept := args.folder / f"plan_{args.minutes:g}.json").exists():
        kept.write_text(json.dumps(plan(pair, args.minutes, passages, device)))
    sizes, runs = json.loads(kept.read_text()), Runs(args.folder, questions_for(config, str(args.dev)))
    plain, own = ([runs.finish(with_overrides(each, sizes))] for each in pair)
    cells = [
        sizes["max_train_questions"],
        sizes["trainer.num_epochs"],
        in_points(compare(plain, plain), "accuracy"),
    ]
    cells += [in_points(compare(own, plain), figure) for figure in ("accuracy", "difference")]
    yield "\n| Training questions | Epochs | Plain head | DCMN+ | Difference |\n|---|---|---|---|---|"
    yield f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60, help="for both runs; 0 only checks")
    parser.add_argument("--folder", type=Path, default=Path("runs/gpu"))
    parser.add_argument("--config", default="training_configs/paper/race_bert_base.jsonnet")
    parser.add_argument("-o", "--overrides", default="", help="as for train")
    parser.add_argument("--dev", type=Path, default=Path("data/RACE/dev"))
    parser.add_argument("--ready", default="fast", help="the model whose answers are checked")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu tries the script out")
    args = parser.parse_args()
    if args.device == "cuda" and not torch.cuda.is_available():
        raise SystemExit("torch finds no GPU")
    args.folder.mkdir(parents=True, exist_ok=True)
    text = ""
    for line in report(args):
        print(line, flush=True)
        (args.folder / "report.md").write_text(text := f"{text}{line}\n")
    if "FAILED" in text:
        raise SystemExit("a check failed")


if __name__ == "__main__":
    main()
