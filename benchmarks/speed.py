"""Questions a second, peak memory and accuracy on RACE dev, for our models and their peers in one run."""

import argparse
import json
import pkgutil
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.common import Line, in_new_process, interval, joined, race_passages, time_rounds

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
READY = {"fast": "google/flan-t5-base", "accurate": "google/flan-t5-large"}


@dataclass(frozen=True)
class System:
    """`factory` is imported only in the process that measures it. A system with no `peer` is one."""

    name: str
    factory: str
    source: str
    task: str = "predict"
    peer: str | None = None
    onednn: bool = False


def small_systems(runs: Path) -> list[System]:
    """The peer's accuracy means something only after `python -m benchmarks.train_peer`."""
    trained = runs / "peer" if (runs / "peer").is_dir() else MINILM
    config = "training_configs/cpu/race_fast.jsonnet"
    return [
        System("MultipleChoice, training", "peers:MultipleChoicePeer", MINILM, "train"),
        System("cpu/race_fast, training", "ours:Learner", config, "train", "MultipleChoice, training"),
        System("MultipleChoice", "peers:MultipleChoicePeer", str(trained)),
        _ours(runs, "cpu/race_fast", "MultipleChoice"),
        _ours(runs, "cpu/race_fast_int8", "MultipleChoice"),
    ]


def ready_systems(name: str) -> list[System]:
    peer = System(f"{READY[name]} prompted", "peers:PromptedPeer", READY[name])
    return [peer, System(name, "ours:Answerer", name, peer=peer.name)]


def peers_with_onednn(systems: list[System]) -> list[System]:
    """Where our encoders gain by oneDNN, these show how much of a lead is owed to that alone."""
    from dcmn_plugin.backbones.encoders.onednn_linear import ONEDNN_IS_FASTER

    peers = [system for system in systems if ONEDNN_IS_FASTER and not system.peer]
    return [replace(peer, name=f"{peer.name}, oneDNN", onednn=True) for peer in peers]


def _ours(runs: Path, name: str, peer: str) -> System:
    archive = runs / name / "model.tar.gz"
    return System(name, "ours:Answerer", str(archive if archive.exists() else archive.parent), peer=peer)


def _build(system: System, device: str, *batch_size: int) -> Any:
    built = pkgutil.resolve_name(f"benchmarks.{system.factory}")(system.source, *batch_size, device=device)
    if system.onednn:
        from dcmn_plugin.backbones.encoders.onednn_linear import use_onednn

        use_onednn(built.model)
    return built


def measure(system: System, passages: list[list[Line]], device: str, *batch_size: int) -> dict[str, Any]:
    task = getattr(_build(system, device, *batch_size), system.task)
    if device == "cpu":
        return time_rounds(task, passages)
    import torch

    # Waits for the GPU, which would otherwise still be at work when the clock stops.
    result = time_rounds(lambda lines: (task(lines), torch.cuda.synchronize())[0], passages)
    return result | {"peak_mb": torch.cuda.max_memory_allocated() / 2**20}


def best_batch_size(system: System, lines: list[Line], device: str) -> int:
    """Doubles the batch until that has twice failed to help."""
    built = _build(system, device, 1)
    task = getattr(built, system.task)
    task(lines[:2])
    seconds: dict[int, float] = {}
    while built.batch_size <= min(len(lines), 4 * min(seconds, key=seconds.__getitem__, default=1)):
        start = time.perf_counter()
        task(lines)
        seconds[built.batch_size] = time.perf_counter() - start
        built.batch_size *= 2
    return min(seconds, key=seconds.__getitem__)


def compare(systems: list[System], dev: Path, questions: dict[str, int], device: str = "cpu") -> list[dict]:
    """Prints a Markdown row for each system. `questions` has a count for each task, and for the `probe`."""
    print("| System | Questions a second | Against its peer | Peak MB | Accuracy | Against its peer |")
    print("|---|---|---|---|---|---|")
    results: dict[str, dict] = {}
    for system in systems:
        probe = joined(race_passages(dev, questions["probe"]))
        batch_size = [] if system.peer else [in_new_process(best_batch_size, system, probe, device)]
        passages = race_passages(dev, questions[system.task])
        result = in_new_process(measure, system, passages, device, *batch_size)
        results[system.name] = asdict(system) | result | {"batch_size": batch_size}
        print(_row(results[system.name], results.get(system.peer or "")), flush=True)
    return list(results.values())


def _row(own: dict, peer: dict | None) -> str:
    rate, right = own["questions_a_second"], own["right"]
    name = own["name"] if peer else f"{own['name']}, batches of {own['batch_size'][0]}"
    ratio = f"{rate / peer['questions_a_second']:.1f}x" if peer else ""
    accuracy = gap = ""
    if right:
        share = sum(right) / len(right)
        accuracy = f"{100 * share:.1f} ± {100 * interval(share, len(right)):.1f} (n = {len(right)})"
    if right and peer:
        gains = [ours - theirs for ours, theirs in zip(right, peer["right"], strict=True)]
        mean = sum(gains) / len(gains)
        paired = 1.96 * (sum((gain - mean) ** 2 for gain in gains)) ** 0.5 / len(gains)
        gap = f"{100 * mean:+.1f} ± {100 * paired:.1f}"
    return f"| {name} | {rate:.1f} | {ratio} | {own['peak_mb']:.0f} | {accuracy} | {gap} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", choices=["small", *READY], help="MiniLM's systems, or a ready model")
    parser.add_argument("--dev", type=Path, default=Path("data/RACE/dev"))
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--questions", type=int, default=1000, help="how many to predict")
    parser.add_argument("--training-questions", type=int, default=160)
    parser.add_argument("--probe", type=int, default=24, help="how many choose a peer's batch size")
    args = parser.parse_args()
    systems = ready_systems(args.group) if args.group in READY else small_systems(args.runs)
    counts = {"predict": args.questions, "train": args.training_questions, "probe": args.probe}
    results = compare(systems + peers_with_onednn(systems), args.dev, counts)
    (args.runs / f"speed_{args.group}.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main()
