"""ExpMRC's evidence F1 for the first evidence sentence, beside word overlap's, on RACE+ dev."""

import argparse
import json
import re
from collections import Counter
from pathlib import Path
from statistics import fmean

import dcmn_plugin
from dcmn_plugin.answering.statistics import mean_interval
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.data.sentences import split_sentences
from dcmn_plugin.data.words import stems, words_of

# A passage counts as seen if RACE train has this share of its runs of eight words.
SEEN_SHARE = 0.6
BASELINE = "word overlap"


def tokens(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text.lower()) if word not in ("a", "an", "the")]


def f1(found: str, marked: str) -> float:
    ours, theirs = Counter(tokens(found)), Counter(tokens(marked))
    return 2 * (ours & theirs).total() / max(1, ours.total() + theirs.total())


def runs_of_words(text: str) -> set[tuple[str, ...]]:
    words = tokens(text)
    return {tuple(words[start : start + 8]) for start in range(len(words) - 7)}


def most_overlap(passage: str, text: str) -> str:
    wanted = stems(words_of(text))
    sentences = (passage[start:end] for start, end in split_sentences(passage))
    return max(sentences, key=lambda sentence: len(wanted & stems(words_of(sentence))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="fast")
    parser.add_argument("--expmrc", type=Path, default=Path("data/ExpMRC/race/expmrc-race-dev.json"))
    parser.add_argument("--train", type=Path, default=Path("data/RACE/train"))
    args = parser.parse_args()
    records = json.loads(args.expmrc.read_text())["data"]
    runs = {record["article"]: runs_of_words(record["article"]) for record in records}
    unmet = set().union(*runs.values())
    for path in args.train.rglob("*.txt"):
        unmet -= runs_of_words(json.loads(path.read_text())["article"])
    unseen = {text for text, own in runs.items() if len(own - unmet) < SEEN_SHARE * len(own)}

    lines = [
        {"passage": record["article"], "question": question, "options": options, "marked": marked}
        for record in records
        for question, options, marked in zip(
            record["questions"], record["options"], record["evidences"], strict=True
        )
    ]
    scores = []
    # Not through a reader, which would refuse the one question whose options are blank.
    asked = [
        Passage(line["passage"], (Question(line["question"], tuple(line["options"])),)) for line in lines
    ]
    answers = dcmn_plugin.load(args.model).answer_all(asked)
    for line, answer in zip(lines, answers, strict=True):
        baseline = most_overlap(line["passage"], f"{line['question']} {answer['answer']}")
        found = {args.model: answer["evidence"][0]["text"], BASELINE: baseline}
        scores.append(
            {name: max(f1(text, marked) for marked in line["marked"]) for name, text in found.items()}
        )
    for name, texts in {"all": runs.keys(), "unseen": unseen}.items():
        own = [each for each, line in zip(scores, lines, strict=True) if line["passage"] in texts]
        passages = [line["passage"] for line in lines if line["passage"] in texts]
        print(f"\n{name}: {len(texts)} passages, {len(own)} questions")
        print(f"| Source | F1 | Against {BASELINE} |\n|---|---|---|")
        for source in own[0]:
            gain = mean_interval([each[source] - each[BASELINE] for each in own], passages)
            against = "" if source == BASELINE else gain.in_points(signed=True)
            print(f"| {source} | {100 * fmean(each[source] for each in own):.1f} | {against} |")


if __name__ == "__main__":
    main()
