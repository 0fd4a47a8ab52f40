"""Sets cloze models beside Hermann et al.'s frequency baselines, on `benchmarks.race_cloze`'s questions."""

import argparse
from statistics import fmean

import dcmn_plugin
from dcmn_plugin.analysis.statistics import accuracy_interval, difference_interval
from dcmn_plugin.data.cloze import Cloze
from dcmn_plugin.data.readers import CnnDailyMailReader

BASELINE = "The most frequent entity"


def most_frequent(cloze: Cloze, exclusive: bool) -> int:
    """`exclusive` passes over the entities that the question names. A tie goes to the first mention."""
    counts = [
        0 if exclusive and each in cloze.question else cloze.words.count(each) for each in cloze.options
    ]
    return counts.index(max(counts))


def article_of(cloze: Cloze) -> frozenset[str]:
    """Each question takes another sentence out of its article, so only the two together show which it is."""
    return frozenset(word for word in cloze.words + cloze.question if word.isalpha())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--data", default="data/race_cloze/dev.txt")
    args = parser.parse_args()
    passages = list(CnnDailyMailReader().read_passages(args.data))
    clozes = [Cloze.of(each, each.questions[0]) for each in passages]
    keys, articles = [each.questions[0].answer for each in passages], list(map(article_of, clozes))
    choices = {
        BASELINE: [most_frequent(each, exclusive=False) for each in clozes],
        "The same, if not in the question": [most_frequent(each, exclusive=True) for each in clozes],
    }
    for model in args.models:
        choices[model] = [answer["index"] for answer in dcmn_plugin.load(model).answer_all(passages, model)]

    chance = 100 * fmean(1 / len(each.options) for each in clozes)
    print(f"{len(keys):,} questions on {len(set(articles)):,} articles. Chance is {chance:.1f}.")
    print("| System | Accuracy | Against the first | Picks an entity of the question |\n|---|---|---|---|")
    marks = {
        name: [each == key for each, key in zip(own, keys, strict=True)] for name, own in choices.items()
    }
    for name, right in marks.items():
        gain = difference_interval(marks[BASELINE], right, articles).in_points(signed=True)
        # Such an entity is never the answer.
        named = fmean(
            each.options[at] in each.question for each, at in zip(clozes, choices[name], strict=True)
        )
        cells = (
            accuracy_interval(right, articles).in_points(),
            "" if name == BASELINE else gain,
            f"{named:.0%}",
        )
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
