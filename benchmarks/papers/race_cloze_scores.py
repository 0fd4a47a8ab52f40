"""Sets cloze models beside Hermann et al.'s frequency baselines, on the questions of `race_cloze`."""

import argparse
from dataclasses import replace
from glob import glob
from statistics import fmean

import torch
from more_itertools import chunked

import dcmn_plugin
from dcmn_plugin.answering.statistics import accuracy_interval, difference_interval
from dcmn_plugin.data import Passage
from dcmn_plugin.data.cloze import Cloze
from dcmn_plugin.data.entities import PLACEHOLDER
from dcmn_plugin.data.readers import CnnDailyMailReader
from dcmn_plugin.models import AnsweringModel

BASELINE = "The most frequent entity"
# For each question, a score for each entity.
Scores = list[list[float]]


def choice(cloze: Cloze, scores: list[float], exclusive: bool) -> int:
    """`exclusive` passes over the entities that the question names. A tie goes to the first mention."""
    allowed = [not (exclusive and each in cloze.question) for each in cloze.options]
    return max(range(len(scores)), key=lambda at: (allowed[at], scores[at]))


def article_of(cloze: Cloze) -> frozenset[str]:
    """Each question takes another sentence out of its article, so only the two together show which it is."""
    return frozenset(word for word in cloze.words + cloze.question if word.isalpha())


@torch.no_grad()
def read(model: AnsweringModel, passages: list[Passage]) -> tuple[Scores, Scores]:
    """Each entity's logit and, from a reader, the attention that its mentions get."""
    logits, attended = [], []
    for batch in chunked(passages, 64):
        outputs = model.score(batch)
        for at, passage in enumerate(batch):
            cloze = Cloze.of(passage, passage.questions[0])
            logits.append(outputs["logits"][at, : len(cloze.options)].tolist())
            if "attention" in outputs:
                weights = outputs["attention"][at]
                attended.append([float(weights[cloze.positions[each]].sum()) for each in cloze.options])
    return logits, attended


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="each a model, or a quoted pattern for its runs by seed")
    parser.add_argument("--against", default=BASELINE, help="one of the models, for the gains")
    parser.add_argument("--data", default="data/race_cloze/dev.txt")
    args = parser.parse_args()
    passages = list(CnnDailyMailReader().read_passages(args.data))
    clozes = [Cloze.of(each, each.questions[0]) for each in passages]
    keys, articles = [each.questions[0].answer for each in passages], list(map(article_of, clozes))
    by_seed = {BASELINE: [[list(map(each.words.count, each.options)) for each in clozes]]}
    by_seed["The first entity"] = [[[0] * len(each.options) for each in clozes]]
    for name in args.models:
        models = [dcmn_plugin.load(each)._model for each in sorted(glob(name)) or [name]]
        by_seed[name], attended = map(list, zip(*(read(each, passages) for each in models), strict=True))
        if attended[0] and name == args.models[0]:
            by_seed[f"{name}, by its attention"] = attended
            # Only the blank is left, so the reader can go by nothing but the passage.
            unasked = [replace(p, questions=(replace(p.questions[0], text=PLACEHOLDER),)) for p in passages]
            by_seed[f"{name}, with no question"] = [read(each, unasked)[0] for each in models]

    def marks(name: str, exclusive: bool) -> list[list[bool]]:
        return [
            [choice(*each, exclusive) == key for *each, key in zip(clozes, scores, keys, strict=True)]
            for scores in by_seed[name]
        ]

    chance = 100 * fmean(1 / len(each.options) for each in clozes)
    print(f"{len(keys):,} questions on {len(set(articles)):,} articles. Chance is {chance:.1f}.")
    print(
        "| System | Accuracy | Gain | Without the question's entities | Gain | By seed |\n" + "|---" * 6 + "|"
    )
    for name in by_seed:
        cells = []
        for exclusive in (False, True):
            right = marks(name, exclusive)
            gain = difference_interval(marks(args.against, exclusive), right, articles).in_points(signed=True)
            cells += [accuracy_interval(right, articles).in_points(), "" if name == args.against else gain]
        cells.append(", ".join(f"{100 * fmean(each):.1f}" for each in marks(name, False)))
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
