"""Whether DCMN+ beats a plain head over a fine-tuned encoder, and which of its parts does the work.

Each run leaves a file in FOLDER/runs. The same command trains only those that are missing,
and several copies of it share the work.
"""

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from statistics import fmean, stdev

from allennlp.common import Params
from allennlp.common.params import with_overrides
from filelock import Timeout
from scipy.stats import t

import benchmarks.papers.sharp_start  # noqa: F401 (registers its model)
from dcmn_plugin.study.comparison import compare, in_points
from dcmn_plugin.study.runs import Run, Runs, questions_for, seeded
from dcmn_plugin.study.variants import Config, plain_head

HEADS = ("plain head", "DCMN+")
# Both heads try these, as the encoder's rate and that of the rest.
RATES = list(product((5e-5, 1e-4, 2e-4), (3e-4, 1e-3)))
# A trial trains on this share of the questions, and is judged by its loss on held-out training questions.
TRIAL_SHARE, TRIAL_HELD_OUT = 1 / 6, 1000
# While another copy of this command has the only runs that are left.
SECONDS_BETWEEN_LOOKS = 5

BARE = {
    "model.embedder.mark_overlap": False,
    "model.add_linear_head": False,
    "model.add_selection_score": False,
}
SEPARATE = BARE | {"model.embedder.layout": "separate"}
NO_SELECTION, NO_INTERACTION = {"model.sentence_selector": None}, {"model.option_interaction": None}
SHARP_START = {"model.type": "dcmn_with_sharp_start"}
MARKS_ALONE = "The plain head with `mark_overlap`"
# The overrides of each row's plain head, and how many seeds it has.
ROWS = {
    "DCMN+ as shipped": ({}, 3),
    "DCMN+ without our additions": (BARE, 3),
    MARKS_ALONE: (BARE, 3),
    "Matching alone": (BARE | NO_SELECTION | NO_INTERACTION, 1),
    "Matching and selection": (BARE | NO_INTERACTION, 1),
    "Matching and interaction": (BARE | NO_SELECTION, 1),
    "DCMN+, each text encoded alone": (SEPARATE, 1),
    "DCMN+, attention started sharp": (BARE | SHARP_START, 1),
    "The same, with `difference_product`": (
        BARE | SHARP_START | {"model.matcher.fusion": "difference_product"},
        1,
    ),
}
# Over BERT-base's plain head on RACE dev, from third-party notes on the paper.
PAPERS_GAINS = {
    "DCMN+ without our additions": "+2.8†",
    "Matching alone": "+1.4†",
    "Matching and selection": "+2.0†",
    "Matching and interaction": "+2.2†",
}

# Gives a seeded config's run, or None if it has not been run.
Runner = Callable[[Config], Run | None]


def configured(base: Config, overrides: Config, head: str, rates: tuple[float, float], seed: int) -> Config:
    at_rates = {"trainer.optimizer.parameter_groups.0.1.lr": rates[0], "trainer.optimizer.lr": rates[1]}
    config = seeded(with_overrides(base, overrides | at_rates), seed)
    return config | {"model": plain_head(config["model"])} if head == "plain head" else config


def sides(row: str) -> list[tuple[Config, str]]:
    """The overrides and head of a row's baseline, then its own."""
    overrides = ROWS[row][0]
    return [(overrides, HEADS[0]), ({}, HEADS[0]) if row == MARKS_ALONE else (overrides, HEADS[1])]


def trials(base: Config, head: str, trial: Runner) -> dict[tuple[float, float], float | None]:
    """The held-out loss at each pair of rates."""
    schedule = "trainer.learning_rate_scheduler.warmup_steps"
    shorter = {
        "max_train_questions": round(TRIAL_SHARE * base["max_train_questions"]),
        "held_out_questions": TRIAL_HELD_OUT,
        schedule: round(TRIAL_SHARE * base["trainer"]["learning_rate_scheduler"]["warmup_steps"]),
    }
    runs = {rates: trial(configured(base, shorter, head, rates, seed=0)) for rates in RATES}
    return {rates: run and run.validation_loss for rates, run in runs.items()}


def late_loss(run: Run) -> float:
    """Over the last third of training. In one epoch, each question is scored before it is learnt."""
    losses = [loss for _, loss in run.curves["training_loss"]]
    return fmean(losses[2 * len(losses) // 3 :])


def late_difference(own: Sequence[Run], plain: Sequence[Run]) -> str:
    """Paired by seed. The interval is Student's t over the seeds, so one seed has none."""
    by_seed = [late_loss(first) - late_loss(second) for first, second in zip(own, plain, strict=True)]
    mean, seeds = fmean(by_seed), len(by_seed)
    if seeds == 1:
        return f"{mean:+.3f}"
    margin = t.ppf(0.975, seeds - 1) * stdev(by_seed) / seeds**0.5
    return f"{mean:+.3f} ({mean - margin:+.3f} to {mean + margin:+.3f})"


def tables(base: Config, trial: Runner, run: Runner) -> Iterator[str]:
    losses = {head: trials(base, head, trial) for head in HEADS}
    yield f"| Encoder's rate | The rest's | Loss, {HEADS[0]} | Loss, {HEADS[1]} |\n|---|---|---|---|"
    for rates in RATES:
        cells = ["not run" if own[rates] is None else f"{own[rates]:.3f}" for own in losses.values()]
        yield f"| {rates[0]:g} | {rates[1]:g} | {' | '.join(cells)} |"

    # Seed by seed, so that a study that is cut short has something for every row.
    pairs: dict[str, list[list[Run]]] = {name: [] for name in ROWS}
    if not any(None in own.values() for own in losses.values()):
        best = {head: min(own, key=own.get) for head, own in losses.items()}
        wanted = [(seed, name) for name, (_, seeds) in ROWS.items() for seed in range(1, seeds + 1)]
        for seed, name in sorted(wanted, key=lambda each: each[0]):
            pair = [run(configured(base, own, head, best[head], seed)) for own, head in sides(name)]
            pairs[name] += [pair] if all(pair) else []

    yield "\n| Model | Seeds run | Plain head | Accuracy | Difference | The paper's | Late loss, less plain |"
    yield "|---|---|---|---|---|---|---|"
    for name, done in pairs.items():
        accuracies, late = ["not run"] * 3, "not run"
        if done:
            plain, own = zip(*done, strict=True)
            compared = compare(own, plain)
            accuracies = [in_points(compare(plain, plain), "accuracy")]
            accuracies += [in_points(compared, figure) for figure in ("accuracy", "difference")]
            late = late_difference(own, plain)
        cells = [name, f"{len(done)} of {ROWS[name][1]}", *accuracies, PAPERS_GAINS.get(name, ""), late]
        yield f"| {' | '.join(cells)} |"


def finish(base: Config, folder: Path, data: str, most_runs: int | None) -> str:
    """Trains what is missing, and returns the tables."""
    scored_on, read = cache(lambda: questions_for(base, data)), cache(Run.read)
    trained, taken = [], []

    def run_of(config: Config, is_trial: bool = False) -> Run | None:
        finished = map(read, sorted(folder.glob("runs/*.json")))
        found = next((run for run in finished if run.config == config), None)
        if found is None and len(trained) != most_runs:
            try:
                found = Runs(folder, None if is_trial else scored_on()).finish(config, wait=False)
                trained.append(config)
            except Timeout:
                taken.append(config)
        return found

    while True:
        report = "\n".join(tables(base, lambda config: run_of(config, is_trial=True), run_of))
        if not taken:
            return report
        taken.clear()
        time.sleep(SECONDS_BETWEEN_LOOKS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("benchmarks/results/study"))
    parser.add_argument("--config", default="training_configs/cpu/race_fast.jsonnet")
    parser.add_argument("-o", "--overrides", default="", help="as for train")
    parser.add_argument("--data", default="data/RACE/dev/middle")
    parser.add_argument(
        "--most-runs", type=int, help="train no more than this; 0 only reports, and needs no data"
    )
    args = parser.parse_args()
    base = Params.from_file(args.config, args.overrides).as_dict(quiet=True)
    print(finish(base, args.folder, args.data, args.most_runs))


if __name__ == "__main__":
    main()
