"""What fitting the temperature to a file's keys does for `wrong_key`, when a tenth of them are changed."""

import random
from dataclasses import replace
from statistics import fmean

import dcmn_plugin
from benchmarks.accuracy.ready import SETS, drawn
from benchmarks.audit.common import audit_parser
from dcmn_plugin.audit.model_rules import WRONG_KEY
from dcmn_plugin.audit.readings import Reading
from dcmn_plugin.audit.scores import wrong_key_score
from dcmn_plugin.audit.temperature import fitted_temperature
from dcmn_plugin.models.answering import Asked, questions_of

CHANGED, DRAWS = 0.1, 100


def print_rates(asked: Asked, readings: list[Reading]) -> None:
    draw, temperatures = random.Random(0), []
    flagged: dict[tuple[str, bool], list[bool]] = {}
    for _ in range(DRAWS):
        changed, test = set(draw.sample(range(len(asked)), round(CHANGED * len(asked)))), list(asked)
        for at in changed:
            passage, question = asked[at]
            others = [key for key in range(len(question.options)) if key != question.answer]
            test[at] = passage, replace(question, answer=draw.choice(others))
        temperatures.append(fitted_temperature(test, readings))
        for name, temperature in ("as given", 1.0), ("fitted", temperatures[-1]):
            for at, ((_, question), reading) in enumerate(zip(test, readings, strict=True)):
                score = wrong_key_score(question, reading.at_temperature(temperature))
                flagged.setdefault((name, at in changed), []).append(score >= WRONG_KEY)
    print(f"{len(asked)} questions; the mean temperature is {fmean(temperatures):.2f}")
    for name in ("as given", "fitted"):
        caught, alarms = fmean(flagged[name, True]), fmean(flagged[name, False])
        print(f"{name}: {caught:.1%} of changed keys, {alarms:.1%} of others")


def main() -> None:
    parser = audit_parser(__doc__)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("--surer", type=float, default=1, help="also multiply the model's logits by this")
    args = parser.parse_args()
    passages = drawn(args.set, args.data, args.questions)
    readings = list(map(Reading, dcmn_plugin.load(args.model, cuda_device=-1).answer_all(passages)))
    for factor in dict.fromkeys([1, args.surer]):
        print_rates(questions_of(passages), [each.at_temperature(1 / factor) for each in readings])


if __name__ == "__main__":
    main()
