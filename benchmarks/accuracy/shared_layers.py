"""What a ready model loses by each number of shared layers, on questions that FLAN-T5 has not seen.

Each setting's answers are kept in FOLDER, so a stopped run goes on.
"""

import argparse
import json
import math
from pathlib import Path
from statistics import fmean

from allennlp.predictors import Predictor

from benchmarks.accuracy.ready import first_drawn
from benchmarks.training.runs import PLACES
from dcmn_plugin.answering.statistics import difference_interval, passage_numbers
from dcmn_plugin.data import Passage
from dcmn_plugin.data.readers import AutoReader
from dcmn_plugin.storage.whole_files import write_whole

QUESTIONS = {"readers": 2000, "reclor": 500}


def probabilities(model: str, layers: int, passages: list[Passage], kept: Path) -> list[list[float]]:
    if not kept.exists():
        predictor = Predictor.from_path(model, overrides={"model.embedder.layout.shared_layers": layers})
        write_whole(kept, json.dumps([each["probabilities"] for each in predictor.answer_all(passages)]))
    return json.loads(kept.read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("layers", type=int, nargs="+", help="each is set against the first")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--folder", type=Path, default=Path("runs/shared_layers"))
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    print("| Shared | Set | n | Accuracy | Difference | Loss |\n|---|---|---|---|---|---|")
    first: dict[str, list[bool]] = {}
    for layers in args.layers:
        for name, count in QUESTIONS.items():
            passages = first_drawn(AutoReader().read_passages(args.data / PLACES[name]), count)
            kept = args.folder / f"{Path(args.model).stem}_{layers}_{name}.json"
            keys = [question.answer for passage in passages for question in passage.questions]
            answered = list(zip(probabilities(args.model, layers, passages, kept), keys, strict=True))
            right = [own.index(max(own)) == key for own, key in answered]
            groups = passage_numbers(passage.text for passage in passages for _ in passage.questions)
            gain = difference_interval(first.setdefault(name, right), right, groups).in_points(signed=True)
            loss = -fmean(math.log(own[key]) for own, key in answered)
            print(
                f"| {layers} | {name} | {len(keys)} | {100 * fmean(right):.1f} | {gain} | {loss:.3f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
