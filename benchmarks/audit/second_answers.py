"""How well the audit tells an item with two right options from one with one, on MultiRC dev.

Each question with two right answers and three wrong gives two items of four options, with the same key.
The second has another right answer in the place of a wrong one.
"""

import hashlib
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from sklearn.metrics import roc_auc_score, roc_curve

from benchmarks.audit.common import audit_parser, audited_by, has_flag, share
from dcmn_plugin.audit.scores import runner_up
from dcmn_plugin.data import Passage, Question

FALSE_ALARMS = 0.05


def pairs(path: Path) -> Iterator[Passage]:
    """A passage for each pair: the item with one right option, and then that with two."""
    for record in json.loads(path.read_bytes())["data"]:
        text = re.sub(r"<b>Sent \d+: </b>", "", record["paragraph"]["text"]).replace("<br>", " ").strip()
        for asked in record["paragraph"]["questions"]:
            marked = {each["text"].strip(): each["isAnswer"] for each in asked["answers"]}
            right, wrong = (
                [each for each in marked if each and marked[each] is kind] for kind in (True, False)
            )
            if len(right) >= 2 and len(wrong) >= 3:
                draw = random.Random(asked["question"])
                (key, second), wrong = draw.sample(right, 2), draw.sample(wrong, 3)
                items = [(key, *wrong), (key, second, *wrong[:2])]
                yield Passage(text, tuple(Question(asked["question"], options, 0) for options in items))


def main() -> None:
    args = audit_parser(__doc__).parse_args()
    passages = sorted(
        pairs(args.data / "MultiRC/dev.json"), key=lambda each: hashlib.sha256(each.text.encode()).digest()
    )
    audited = audited_by(args, passages[: args.questions])
    has_two = [each.number == 2 for each in audited]
    scores = [runner_up(each.question, each.reading).score for each in audited]
    alarms, caught, _ = roc_curve(has_two, scores, drop_intermediate=False)
    print(f"{len(audited) // 2} pairs")
    print(f"AUC of second_answer_score: {roc_auc_score(has_two, scores):.3f}")
    print(f"Caught at {FALSE_ALARMS:.0%} false alarms: {caught[alarms <= FALSE_ALARMS].max():.1%}")
    for number, name in enumerate(("one right option", "two"), 1):
        items = [each for each in audited if each.number == number]
        for flag in ("second_answer", "close_distractor", "wrong_key"):
            print(f"With {name}, {flag}: {share(items, has_flag(flag))}")


if __name__ == "__main__":
    main()
