"""Whether DCMN+ beats a plain head over `fast`, frozen and tuned. Both have the recipe's rates and epochs.

This trains the runs that are missing on the sets that you name, and prints the table.
"""

import argparse
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy
import torch
from allennlp.common import Params
from allennlp.common.params import with_overrides

from benchmarks.papers.study import SHARP_START
from benchmarks.training.gain import tuned
from benchmarks.training.runs import NAMES, Recipe, Result, finished, marks, run
from dcmn_plugin.answering.statistics import difference_interval
from dcmn_plugin.backbones.encoders.onednn_linear import limit_kernel_caches
from dcmn_plugin.backbones.fingerprint import Fingerprint
from dcmn_plugin.backbones.int8.layers import Int8SharedPassages
from dcmn_plugin.backbones.pretrained import fetch
from dcmn_plugin.backbones.rows import Backbone, Encoded, Row
from dcmn_plugin.encoding.embedder import TransformerEmbedder
from dcmn_plugin.encoding.layouts import PlacedQuestion, rows_of
from dcmn_plugin.encoding.row_embedder import Embedder
from dcmn_plugin.study.variants import plain_head

SEEDS = (1, 2, 3)
TRIALS = ("frozen:300", "tuned:300")
# For each way of training, its recipes' names and labels. The first is the baseline.
HEADS = {
    "frozen": {
        "frozen_plain": "Plain head",
        "frozen": "DCMN+",
        "frozen_sharp": "DCMN+, started sharp, with `difference_product`",
        "frozen_middle_plain": "Plain head on layer 6",
        "frozen_middle": "DCMN+ on layer 6",
    },
    "tuned": {"fast_plain": "Plain head", "fast": "DCMN+"},
}

# By layer and tokens, a row's vectors and option scores.
_remembered: dict[tuple[str, tuple[int, ...]], Any] = {}


@Embedder.register("remembering")
class Remembering(TransformerEmbedder):
    """A frozen T5 that reads a prompt once for all runs. `middle` gives heads its shared layers' output."""

    def __init__(self, model_name: str, middle: bool = False, **kwargs: Any) -> None:
        super().__init__(model_name, **kwargs)
        self._model_name, self._middle = model_name, middle

    @cached_property
    def _shared(self) -> Backbone:
        fingerprint = Fingerprint(self.encoder, torch.nn.Module(), fetch(self._model_name))
        plan = self.backbone.plan
        return Int8SharedPassages(self.encoder, plan.shared_layers, fingerprint, plan.stand_in)

    def _encode(self, questions: list[PlacedQuestion], sources: Sequence[PlacedQuestion] = ()) -> Encoded:
        rows = rows_of(questions)
        vectors, scores = _recall("last", self.backbone, rows)
        if self._middle:
            vectors, _ = _recall("middle", self._shared, rows)
        return Encoded(list(vectors), torch.stack(scores))


def _recall(layer: str, backbone: Backbone, rows: list[Row]) -> Iterator[tuple]:
    keys = {row: (layer, tuple(row.token_ids)) for row in rows}
    if unread := [row for row in rows if keys[row] not in _remembered]:
        _remembered.update(zip(map(keys.get, unread), backbone.encode(unread).by_row(), strict=True))
    return zip(*(_remembered[keys[row]] for row in rows), strict=True)


def recipes() -> dict[str, Recipe]:
    frozen = Params.from_file(Path(__file__).with_name("frozen.jsonnet")).as_dict(quiet=True)
    configs = {
        "fast": tuned("fast").config,
        "frozen": frozen,
        "frozen_middle": with_overrides(frozen, {"model.embedder.middle": True}),
    }
    configs |= {f"{name}_plain": own | {"model": plain_head(own["model"])} for name, own in configs.items()}
    configs["frozen_sharp"] = with_overrides(
        frozen, SHARP_START | {"model.matcher.fusion": "difference_product"}
    )
    return {name: Recipe(name, config) for name, config in configs.items()}


def _pooled(by_set: list[list[Result]]) -> tuple[numpy.ndarray, list[tuple[str, int]]]:
    """Each seed's marks on all the sets' questions, and those questions' passages."""
    passages = [(seeds[0]["set"], number) for seeds in by_set for number in seeds[0]["passages"]]
    return numpy.hstack(list(map(marks, by_set))), passages


def _cell(own: list[list[Result]], plain: list[list[Result]]) -> str:
    if any(len(seeds) < len(SEEDS) for seeds in own + plain):
        return "not run"
    (right, passages), (baseline, _) = _pooled(own), _pooled(plain)
    if own == plain:
        return f"{100 * right.mean():.1f}"
    return difference_interval(baseline, right, passages).in_points(signed=True)


def table() -> Iterator[str]:
    """The plain head's accuracy, and each other head's difference from that."""
    results, columns = finished(), [*([name] for name in NAMES), list(NAMES)]
    yield f"| Encoder | Questions | Head | {' | '.join(NAMES.values())} | All three |\n" + "|---" * 7 + "|"
    for way, count in map(_parsed, TRIALS):
        found = [
            [[results.get((name, head, count), []) for name in sets] for sets in columns]
            for head in HEADS[way]
        ]
        for label, own in zip(HEADS[way].values(), found, strict=True):
            yield f"| {way.capitalize()} | {count:,} | {label} | {' | '.join(map(_cell, own, found[0]))} |"


def _parsed(trial: str) -> tuple[str, int]:
    way, count = trial.split(":")
    return way, int(count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", help=f"any of {', '.join(NAMES)}")
    parser.add_argument("--trials", nargs="+", choices=TRIALS, default=TRIALS)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--folder", type=Path, default=Path("runs/tuning"))
    args = parser.parse_args()
    limit_kernel_caches()
    by_name = recipes()
    for name in args.sets:
        for (way, count), seed in product(map(_parsed, args.trials), SEEDS):
            for head in HEADS[way]:
                run(by_name[head], name, count, seed, args.data, args.folder)
        _remembered.clear()
    print("\n".join(table()))


if __name__ == "__main__":
    main()
