"""How often the 95% intervals hold the truth, on simulated question sets whose true accuracy is known.

A model answers a question rightly if a sum of normal effects passes a threshold. Two models share the effects
of the passage and of the question, and each has a seed's effect and some noise of its own.
"""

import argparse
from typing import NamedTuple

import numpy
from scipy.stats import norm

from dcmn_plugin.answering.statistics import accuracy_interval, difference_interval

# The shares of the variance. These make two models agree on about four questions in five.
OWN_TO_PASSAGE, NOISE = 0.05, 0.15


class Setting(NamedTuple):
    """`passage_share` and `seed_share` are shares of the variance. `gain` is the second model's."""

    passages: int
    questions_each: int = 4
    accuracy: float = 0.55
    gain: float = 0.02
    passage_share: float = 0.2
    seeds: int = 1
    seed_share: float = 0.0


SETTINGS = {
    "360 passages of 4 questions": Setting(360),
    "50 passages": Setting(50),
    "10 passages": Setting(10),
    "50 passages, 93% right": Setting(50, accuracy=0.93),
    "30 passages of 20 questions, much alike": Setting(30, 20, passage_share=0.5),
    "200 independent questions": Setting(200, 1),
    "360 passages, 3 seeds that are equally good": Setting(360, seeds=3),
    "The same, with seeds a point apart": Setting(360, seeds=3, seed_share=0.025**2),
    "The same, with seeds two points apart": Setting(360, seeds=3, seed_share=0.05**2),
    "The same, with seeds five points apart": Setting(360, seeds=3, seed_share=0.125**2),
}


def simulate(setting: Setting, draw: numpy.random.Generator) -> tuple[numpy.ndarray, list[int]]:
    """Marks as (2 models, seeds, questions), and each question's passage."""
    sizes = 1 + draw.binomial(2 * (setting.questions_each - 1), 0.5, setting.passages)
    passages = numpy.repeat(range(setting.passages), sizes)

    def effect(share: float, *shape: int) -> numpy.ndarray:
        return draw.normal(0, share**0.5, shape)

    of_question = 1 - setting.passage_share - setting.seed_share - OWN_TO_PASSAGE - NOISE
    ease = (
        effect(setting.passage_share, setting.passages)[passages]
        + effect(of_question, len(passages))
        + effect(OWN_TO_PASSAGE, 2, 1, setting.passages)[..., passages]
        + effect(setting.seed_share, 2, setting.seeds, 1)
        + effect(NOISE, 2, setting.seeds, len(passages))
    )
    thresholds = norm.isf([setting.accuracy, setting.accuracy + setting.gain])
    return ease > thresholds[:, None, None], passages.tolist()


def coverage(setting: Setting, trials: int) -> numpy.ndarray:
    """In per cent: the accuracy's interval, the difference's, and ± 1.96 standard errors over questions."""
    draw, held = numpy.random.default_rng(0), []
    for _ in range(trials):
        (first, second), passages = simulate(setting, draw)
        accuracy, gain = accuracy_interval(first, passages), difference_interval(first, second, passages)
        naive_margin = 1.96 * first.mean(axis=0).std() / len(passages) ** 0.5
        held.append(
            [
                accuracy.low <= setting.accuracy <= accuracy.high,
                gain.low <= setting.gain <= gain.high,
                abs(accuracy.mean - setting.accuracy) <= naive_margin,
            ]
        )
    return 100 * numpy.mean(held, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    print("| Question set | Accuracy | Difference | Accuracy ± 1.96 standard errors |\n|---|---|---|---|")
    for name, setting in SETTINGS.items():
        print(f"| {name} |", *(f"{each:.1f} |" for each in coverage(setting, trials)), flush=True)


if __name__ == "__main__":
    main()
