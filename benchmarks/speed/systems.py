"""Our models and their peers, each measured in a process of its own."""

import pkgutil
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.common import Line, cores, in_new_process, joined, race_passages, time_rounds

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
READY = {"fast": "google/flan-t5-base", "accurate": "google/flan-t5-large"}
Draw = Callable[[Path, int], list[list[Line]]]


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
    """The peer's accuracy means something only after `python -m benchmarks.speed.train_peer`."""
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
    import torch

    model, size = READY[name], READY[name].rpartition("-")[2]
    has_bf16 = torch.cpu._is_avx512_bf16_supported()  # with which float32 is over twice as slow
    peers = (
        {"transformers bf16": "peers:Bf16Peer"}
        if has_bf16
        else {"transformers float32": "peers:PromptedPeer"}
    )
    peers["CTranslate2 int8"] = "ctranslate2_peer:CTranslate2Peer"
    systems = [System(f"{peer}, {size}", factory, model) for peer, factory in peers.items()]
    return [*systems, System(name, "ours:Answerer", name, peer=systems[-1].name)]


def peers_with_onednn(systems: list[System]) -> list[System]:
    """Where our encoders gain by oneDNN, these show how much of a lead is owed to that alone."""
    from dcmn_plugin.backbones.encoders.onednn_linear import ONEDNN_IS_FASTER

    peers = [system for system in systems if ONEDNN_IS_FASTER and not system.peer]
    return [replace(peer, name=f"{peer.name}, oneDNN", onednn=True) for peer in peers]


def _ours(runs: Path, name: str, peer: str) -> System:
    archive = runs / name / "model.tar.gz"
    return System(name, "ours:Answerer", str(archive if archive.exists() else archive.parent), peer=peer)


def _build(system: System, device: str, *settings: int) -> Any:
    """A peer's `settings` are its batch size and its number of workers."""
    built = pkgutil.resolve_name(f"benchmarks.speed.{system.factory}")(
        system.source, *settings, device=device
    )
    if system.onednn:
        from dcmn_plugin.backbones.encoders.onednn_linear import use_onednn

        use_onednn(built.model)
    return built


def measure(system: System, passages: list[list[Line]], device: str, *settings: int) -> dict[str, Any]:
    task = getattr(_build(system, device, *settings), system.task)
    if device == "cpu":
        return time_rounds(task, passages)
    import torch

    # Waits for the GPU, which would otherwise still be at work when the clock stops.
    result = time_rounds(lambda lines: (task(lines), torch.cuda.synchronize())[0], passages)
    return result | {"peak_mb": torch.cuda.max_memory_allocated() / 2**20}


def time_batch_sizes(system: System, lines: list[Line], device: str, workers: int) -> dict[int, float]:
    """Seconds for each size. Doubles the batch until that has twice failed to help."""
    built = _build(system, device, 1, workers)
    task = getattr(built, system.task)
    task(lines[:2])
    seconds: dict[int, float] = {}
    while built.batch_size <= min(
        len(lines) // workers, 4 * min(seconds, key=seconds.__getitem__, default=1)
    ):
        start = time.perf_counter()
        task(lines)
        seconds[built.batch_size] = time.perf_counter() - start
        built.batch_size *= 2
    return seconds


def best_settings(system: System, lines: list[Line], device: str) -> tuple[int, int]:
    """Tries one worker with all the cores, and a worker for each core."""
    tried = {
        (batch_size, workers): seconds
        for workers in ({1, cores()} if (system.task, device) == ("predict", "cpu") else {1})
        for batch_size, seconds in in_new_process(time_batch_sizes, system, lines, device, workers).items()
    }
    return min(tried, key=tried.__getitem__)


def compare(
    systems: list[System],
    dev: Path,
    questions: dict[str, int],
    device: str = "cpu",
    draw: Draw = race_passages,
) -> list[dict]:
    """Prints a Markdown row for each system. `questions` has a count for each task, and for the `probe`."""
    print("| System | Questions a second | Against its peer | Peak MB | Accuracy | Against its peer |")
    print("|---|---|---|---|---|---|")
    results: dict[str, dict] = {}
    for system in systems:
        probe = joined(draw(dev, questions["probe"]))
        settings = () if system.peer else best_settings(system, probe, device)
        result = in_new_process(measure, system, draw(dev, questions[system.task]), device, *settings)
        results[system.name] = asdict(system) | result | {"settings": settings}
        print(_row(results[system.name], results.get(system.peer or "")), flush=True)
    return list(results.values())


def first_questions(folder: Path, questions: int) -> list[list[Line]]:
    return [lines[:1] for lines in race_passages(folder, 10**6)[:questions]]


def _row(own: dict, peer: dict | None) -> str:
    # Imported here, or the plugin would count as part of each peer's memory.
    from dcmn_plugin.answering.statistics import accuracy_interval, difference_interval

    rate, right = own["questions_a_second"], own["right"]
    name = own["name"] if peer else "{}, batches of {}, workers {}".format(own["name"], *own["settings"])
    ratio = f"{rate / peer['questions_a_second']:.2f}x" if peer else ""
    accuracy = f"{accuracy_interval(right, own['passages']).in_points()}, n = {len(right)}" if right else ""
    gap = ""
    if right and peer:
        gap = difference_interval(peer["right"], right, own["passages"]).in_points(signed=True)
    return f"| {name} | {rate:.2f} | {ratio} | {own['peak_mb']:.0f} | {accuracy} | {gap} |"
