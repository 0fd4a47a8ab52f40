"""How often the bilinear selector keeps the evidence that ExpMRC's annotators marked, as it starts to train.

Eq. 2 ranks the same vectors beside it. The selector is in training mode, so its noise counts.
"""

import argparse
import json
from itertools import islice
from pathlib import Path
from statistics import fmean

import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.training.optimizers import Optimizer
from more_itertools import chunked

from benchmarks.accuracy.evidence import f1
from benchmarks.common import LETTERS, joined, race_passages
from dcmn_plugin.answering.statistics import difference_interval
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.data.readers import parse_passage
from dcmn_plugin.models import Dcmn
from dcmn_plugin.modules.sentence_selection import CosineSelector


def marked_questions(path: Path) -> list[tuple[Passage, set[int]]]:
    """Each has only its key for options, which `per_option` reads apart anyway, and its marked sentences."""
    found = []
    for record in json.loads(path.read_text())["data"]:
        asked = zip(*map(record.get, ("questions", "options", "answers", "evidences")), strict=True)
        for text, options, key, spans in asked:
            passage = Passage(record["article"], (Question(text, (options[LETTERS.index(key)],) * 2),))
            sentences = [passage.text[start:end] for start, end in passage.sentences]
            best = {max(range(len(sentences)), key=lambda at: f1(sentences[at], span)) for span in spans}
            found.append((passage, best))
    return found


@torch.no_grad()
def row(model: Dcmn, questions: list[tuple[Passage, set[int]]]) -> str:
    own = model.eval().sentence_selector.train()
    selectors, chance = (CosineSelector(own.input_dim, own.top_k), own), []
    kept: tuple[list[bool], list[bool]] = ([], [])
    for passage, marked in questions:
        encoded = model.embedder([passage])
        for marks, selector in zip(kept, selectors, strict=True):
            marks.append(bool(marked & set(selector(encoded).sentences[0, 0].tolist())))
        draws = torch.rand(100, len(passage.sentences)).argsort()[:, : own.top_k]
        chance.append(fmean(bool(marked & set(each)) for each in draws.tolist()))
    gain = difference_interval(*kept, [passage.text for passage, _ in questions]).in_points(signed=True)
    return " | ".join([*(f"{100 * fmean(each):.1f}" for each in (chance, *kept)), gain])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", default="training_configs/paper/race_bert_base.jsonnet")
    parser.add_argument("-o", "--overrides", default="", help="as for train")
    parser.add_argument("--expmrc", type=Path, default=Path("data/ExpMRC/race/expmrc-race-dev.json"))
    parser.add_argument("--train", type=Path, default=Path("data/RACE/train/middle"))
    parser.add_argument("--every", type=int, default=4, help="take one marked question in this many")
    parser.add_argument("--steps", type=int, default=10, help="at the full rate, with no warm-up")
    parser.add_argument("--batch-size", type=int, default=2)
    args = parser.parse_args()
    torch.manual_seed(1)
    params, questions = (
        Params.from_file(args.config, args.overrides),
        marked_questions(args.expmrc)[:: args.every],
    )
    model = Model.from_params(params["model"], vocab=Vocabulary())
    optimizer = Optimizer.from_params(
        params["trainer"]["optimizer"], model_parameters=list(model.named_parameters())
    )
    print(f"| Steps | At random | Cosine | Bilinear | Difference, n = {len(questions)} |\n|{'---|' * 5}")
    print(f"| 0 | {row(model, questions)} |", flush=True)
    lines = joined(race_passages(args.train, args.steps * args.batch_size))
    for batch in islice(chunked(map(parse_passage, lines), args.batch_size), args.steps):
        model.train()(batch)["loss"].backward()
        optimizer.step()
        optimizer.zero_grad()
    print(f"| {args.steps} | {row(model, questions)} |")


if __name__ == "__main__":
    main()
