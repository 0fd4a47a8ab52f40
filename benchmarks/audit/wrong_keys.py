"""How often the audit catches a changed key, and how often it raises each finding on an untouched set.

No reading depends on the key. So each question is judged with its own key and with every other, which gives
the rates that changing a tenth of the keys at random would give on average.
"""

from dataclasses import replace
from statistics import fmean

from sklearn.metrics import roc_auc_score

from benchmarks.accuracy.ready import SETS, drawn
from benchmarks.audit.common import audit_parser, audited_by, has_flag, share
from dcmn_plugin.audit.audited import Audited
from dcmn_plugin.audit.findings import RULES, Case, QuestionSet
from dcmn_plugin.audit.model_rules import WRONG_KEY, wrong_key
from dcmn_plugin.audit.scores import wrong_key_score
from dcmn_plugin.data import Question


def with_other_keys(question: Question) -> list[Question]:
    return [replace(question, answer=key) for key in range(len(question.options)) if key != question.answer]


def caught(each: Audited) -> float:
    return fmean(
        bool(wrong_key(Case(each.passage, changed, each.reading, 0, QuestionSet([]))))
        for changed in with_other_keys(each.question)
    )


def main() -> None:
    parser = audit_parser(__doc__)
    parser.add_argument("set", choices=SETS)
    args = parser.parse_args()
    audited = audited_by(args, drawn(args.set, args.data, args.questions))
    own = [wrong_key_score(each.question, each.reading) for each in audited]
    changed = [wrong_key_score(q, each.reading) for each in audited for q in with_other_keys(each.question)]
    print(f"{len(audited)} questions")
    print(f"AUC of wrong_key_score: {roc_auc_score([0] * len(own) + [1] * len(changed), own + changed):.3f}")
    print(
        f"Scores of {WRONG_KEY} or more: {fmean(each >= WRONG_KEY for each in changed):.1%} of changed keys,",
        end=" ",
    )
    print(f"{fmean(each >= WRONG_KEY for each in own):.1%} of unchanged ones")
    print(f"Changed keys caught: {share(audited, caught)}")
    untouched = {
        "the model agrees": lambda each: each.reading.answer["index"] == each.question.answer,
        "asked again": lambda each: each.reading.second is not None,
        "above advice": lambda each: each.level in ("error", "warning"),
        "ambiguous_or_hard": lambda each: each.labels["category"] == "ambiguous_or_hard",
        **{flag: has_flag(flag) for flag in RULES},
    }
    for name, outcome in untouched.items():
        print(f"Untouched, {name}: {share(audited, outcome)}")


if __name__ == "__main__":
    main()
