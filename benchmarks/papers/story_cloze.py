"""The paper's Story Cloze row at its own size: BERT with a plain head, and with DCMN+.

Each run keeps its best epoch on the held-out fifth, is scored once on the test split, and leaves a file in
FOLDER/runs. The same command trains only those that are missing, and several copies of it share the work.
"""

import argparse
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import torch
from allennlp.common import Params
from allennlp.common.params import with_overrides
from filelock import Timeout
from more_itertools import flatten

from dcmn_plugin.study.comparison import compare, in_points
from dcmn_plugin.study.runs import Run, Runs, questions_for, seeded
from dcmn_plugin.study.variants import Config, plain_head

SEEDS = {"bert_large": 1, "bert_base": 3}
EPOCHS = 3
# The plain head, DCMN+ and their difference, from third-party notes on the paper.
PAPERS = {"bert_base": "", "bert_large": "90.8† to 92.4†, +1.6"}
TEST_SPLIT = "data/StoryCloze/cloze_test_test__spring2016 - cloze_test_ALL_test.csv"


def pair(encoder: str, seed: int, overrides: str) -> list[Config]:
    """The plain head's config, then that of DCMN+."""
    path = f"training_configs/paper/story_cloze_{encoder}.jsonnet"
    config = seeded(Params.from_file(path, overrides).as_dict(quiet=True), seed)
    config = with_overrides(config, {"trainer.num_epochs": EPOCHS})
    return [config | {"model": plain_head(config["model"])}, config]


def on_this_machine(config: Config) -> Config:
    """These settings change a run's speed and its rounding, and so do not tell runs apart."""
    speed = {"bf16": "auto", "gradient_checkpointing": False, "tokens_per_pass": 4096}
    return with_overrides(config, {"model.embedder": config["model"]["embedder"] | speed})


def finished(folder: Path, config: Config) -> Run | None:
    runs = map(Run.read, sorted(folder.glob("runs/*.json")))
    return next((run for run in runs if on_this_machine(run.config) == on_this_machine(config)), None)


def train_missing(folder: Path, data: str, overrides: str, most_runs: int | None) -> None:
    store = cache(lambda: Runs(folder, questions_for({"dataset_reader": "story_cloze"}, data)))
    wanted = [(encoder, seed) for encoder, seeds in SEEDS.items() for seed in range(1, seeds + 1)]
    trained = 0
    for config in flatten(pair(*each, overrides) for each in wanted):
        if trained != most_runs and not finished(folder, config):
            with suppress(Timeout):  # another copy has it
                store().finish(on_this_machine(config), wait=False)
                trained += 1


def table(folder: Path, overrides: str) -> Iterator[str]:
    yield "| Encoder | Seeds run | Plain head | DCMN+ | Difference | The paper's |\n|---|---|---|---|---|---|"
    for encoder, seeds in SEEDS.items():
        runs = [
            [finished(folder, each) for each in pair(encoder, seed, overrides)]
            for seed in range(1, seeds + 1)
        ]
        cells = ["not run"] * 3
        if done := list(filter(all, runs)):
            plain, own = zip(*done, strict=True)
            cells = [in_points(compare(plain, plain), "accuracy")]
            cells += [in_points(compare(own, plain), figure) for figure in ("accuracy", "difference")]
        yield f"| `{encoder}` | {len(done)} of {seeds} | {' | '.join(cells)} | {PAPERS[encoder]} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("benchmarks/results/story_cloze"))
    parser.add_argument("-o", "--overrides", default="", help="as for train")
    parser.add_argument("--data", default=TEST_SPLIT)
    parser.add_argument("--most-runs", type=int, help="train no more than this; 0 needs no data")
    args = parser.parse_args()
    torch.set_float32_matmul_precision("medium")  # scoring too multiplies in bf16, where that is faster
    train_missing(args.folder, args.data, args.overrides, args.most_runs)
    print(*table(args.folder, args.overrides), sep="\n")


if __name__ == "__main__":
    main()
