"""Changes a tenth of the keys of an audited set at random, and gives the AUC of `wrong_key_score`."""

import argparse
import json
import random
from pathlib import Path
from statistics import fmean

from sklearn.metrics import roc_auc_score

from dcmn_plugin.analysis.flags import FIRM, wrong_key_score
from dcmn_plugin.data import Question

DRAWS = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "audited", type=Path, help="a questions.jsonl; its probabilities do not depend on the keys"
    )
    lines = list(map(json.loads, parser.parse_args().audited.read_text().splitlines()))
    areas, found, false_alarms = [], [], []
    for seed in range(DRAWS):
        draw = random.Random(seed)
        changed, scores = set(draw.sample(range(len(lines)), len(lines) // 10)), []
        for number, line in enumerate(lines):
            probabilities, key = line["probabilities"], line["key"]
            if number in changed:
                key = draw.choice([index for index in range(len(probabilities)) if index != key])
            options = tuple(map(str, range(len(probabilities))))
            scores.append(wrong_key_score(Question("", options, key), probabilities))
            flagged = any(each >= FIRM for index, each in enumerate(probabilities) if index != key)
            (found if number in changed else false_alarms).append(flagged)
        areas.append(roc_auc_score([number in changed for number in range(len(lines))], scores))
    print(f"AUC {fmean(areas):.3f}, from {min(areas):.3f} to {max(areas):.3f} over {DRAWS} draws")
    print(
        f"wrong_key is raised on {fmean(found):.1%} of changed keys and {fmean(false_alarms):.1%} of the rest"
    )


if __name__ == "__main__":
    main()
