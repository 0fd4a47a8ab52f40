"""How well the audit finds real faults, on the questions that ten people answered (Nangia et al. 2021).

A question is faulty if under half of them chose the key, and sound if eight in ten did. Each is judged with
weights and a threshold that were fitted to other passages. The last line has those fitted to all.
"""

import json
from collections import Counter
from unittest.mock import patch

import numpy
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from benchmarks.audit.common import audit_parser, has_flag, readings_by, share
from dcmn_plugin.audit import model_rules, scores
from dcmn_plugin.audit.audited import Audited, audit
from dcmn_plugin.audit.ceiling import ceiling_of
from dcmn_plugin.audit.readings import Reading
from dcmn_plugin.audit.temperature import fitted_temperature
from dcmn_plugin.data import Passage, Question

FOLDS, SAMPLES = 5, 200
# The threshold of `doubtful_key` is the lowest at which no more of the sound questions are above advice.
FALSE_ALARMS = 0.05


def ten_reader_questions(lines: list[dict]) -> tuple[list[Passage], numpy.ndarray, numpy.ndarray]:
    """The passages and, for each question, the shares that chose the key and that found no answer."""
    passages, shares = [], []
    for line in lines:
        questions = []
        for each in line["questions"]:
            if (readers := sum(each["readers"]) + each["unanswerable"]) >= 10:
                questions.append(Question(each["question"], tuple(each["options"]), each["answer"]))
                shares.append((each["readers"][each["answer"]] / readers, each["unanswerable"] / readers))
        if questions:
            passages.append(Passage(line["passage"], tuple(questions), line["id"]))
    return passages, *numpy.array(shares).T


def fitted(audited: list[Audited], of_key: numpy.ndarray) -> tuple[dict, float]:
    signs = [scores.fault_signs(each.question, each.reading) for each in audited]
    regression = LogisticRegression().fit(signs, of_key < 0.5)
    sound = zip(
        numpy.array(audited)[of_key >= 0.8], regression.predict_proba(signs)[of_key >= 0.8, 1], strict=True
    )
    alarms = [
        score if {"doubtful_key", "disputed_key"} & set(each.flags) else float(is_above_advice(each))
        for each, score in sound
    ]
    weights = {"FAULT_WEIGHTS": regression.coef_[0].tolist(), "FAULT_BIAS": regression.intercept_.item()}
    weights["USUAL_FAULTS"] = (of_key < 0.5).mean().item()
    return weights, numpy.quantile(alarms, 1 - FALSE_ALARMS).item()


def is_above_advice(each: Audited) -> bool:
    return each.level in ("error", "warning")


def print_rates(audited: numpy.ndarray, of_key: numpy.ndarray, unanswered: numpy.ndarray) -> None:
    faulty, sound = audited[of_key < 0.5], audited[of_key >= 0.8]
    print(f"{len(faulty)} faulty and {len(sound)} sound questions")
    for name, score in {
        "priority": lambda each: each.priority,
        "fault_score": lambda each: each.fault_score,
        "the key's probability": lambda each: -each.reading.answer["probabilities"][each.question.answer],
    }.items():
        area = roc_auc_score([1] * len(faulty) + [0] * len(sound), list(map(score, [*faulty, *sound])))
        print(f"AUC of {name}: {area:.3f}")
    outcomes = {
        "above advice": is_above_advice,
        "any finding": lambda each: bool(each.findings),
        "any finding or habit": lambda each: bool(each.findings or each.habits),
        **{flag: has_flag(flag) for flag in Counter(flag for each in audited for flag in each.flags)},
    }
    for name, outcome in outcomes.items():
        print(f"{name}: faulty {share(faulty, outcome)}, sound {share(sound, outcome)}")
    without = audited[unanswered >= 0.5]
    found = share(without, has_flag("not_in_passage"))
    print(f"not_in_passage, on the {len(without)} that half of the readers could not answer: {found}")


def print_coverage(
    audited: numpy.ndarray, readings: list[Reading], weights: list[dict], faulty: numpy.ndarray
) -> None:
    """Samples are drawn with replacement, and each gets its own temperature, as a user's file would."""
    draw = numpy.random.default_rng(0)
    for size in (50, 200):
        for part in (0.02, 0.1, 0.2, 0.3):
            ceilings = []
            for _ in range(SAMPLES):
                places = [*draw.choice(faulty.nonzero()[0], count := round(part * size))]
                places += [*draw.choice((~faulty).nonzero()[0], size - count)]
                asked = [(each.passage, each.question) for each in audited[places]]
                temperature = fitted_temperature(asked, [readings[at] for at in places])
                found = []
                for at, pair in zip(places, asked, strict=True):
                    scores.FAULT_WEIGHTS, scores.FAULT_BIAS, _ = weights[at].values()
                    found.append(scores.fault_score(*pair, readings[at].at_temperature(temperature)))
                ceilings.append(ceiling_of(found))
            mean, low, high = numpy.array(ceilings).T
            covered = ((low <= 1 - part) & (1 - part <= high)).mean()
            print(
                f"{size} questions, {part:.0%} faulty: on average {mean.mean():.1%} ({low.mean():.1%} to "
                f"{high.mean():.1%}), which covers {1 - part:.0%} in {covered:.0%}"
            )


def main() -> None:
    args = audit_parser(__doc__).parse_args()
    lines = (args.data / "Readers/questions.jsonl").read_text("utf-8").splitlines()
    passages, of_key, unanswered = ten_reader_questions(list(map(json.loads, lines)))
    readings = readings_by(args, passages)
    as_shipped = numpy.array(audit(passages, readings))
    held_out, weights = as_shipped.copy(), numpy.empty(len(readings), object)
    for others, own in GroupKFold(FOLDS).split(of_key, groups=[each.passage.id for each in as_shipped]):
        weights[own], threshold = fitted(list(as_shipped[others]), of_key[others])
        with patch.multiple(scores, **weights[own[0]]), patch.object(model_rules, "LIKELY_FAULT", threshold):
            held_out[own] = numpy.array(audit(passages, readings))[own]
    print(f"Temperature: {held_out[0].reading.temperature:.2f}")
    print_rates(held_out, of_key, unanswered)
    print_coverage(held_out, readings, list(weights), of_key < 0.5)
    print(*fitted(list(as_shipped), of_key))


if __name__ == "__main__":
    main()
