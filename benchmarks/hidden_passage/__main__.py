"""Accuracy when what answers a question is hidden in a long text, beside its accuracy with that alone."""

from statistics import fmean

from benchmarks.hidden_passage.sets import arguments, samples
from dcmn_plugin import load
from dcmn_plugin.answering.statistics import difference_interval


def main() -> None:
    args = arguments(__doc__)
    model = load(args.model)
    print("| Set | Questions | Alone | Hidden | Difference | Read to the end |\n|---|---|---|---|---|---|")
    for name, alone, hidden in samples(args):
        keys, labels = zip(*((q.answer, each.text) for each in hidden for q in each.questions), strict=True)
        answers = [model.answer_all(passages, name) for passages in (alone, hidden)]
        marks = [[each["index"] == key for each, key in zip(own, keys, strict=True)] for own in answers]
        print(
            f"| {name} | {len(keys)} | {100 * fmean(marks[0]):.1f} | {100 * fmean(marks[1]):.1f} "
            f"| {difference_interval(*marks, labels).in_points(signed=True)} "
            f"| {fmean(each['passage_read'] == 1 for each in answers[1]):.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
