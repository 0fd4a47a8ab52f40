"""Writes cloze questions from RACE's passages, anonymised as by Hermann et al. (2015), in the four-line form.

A question is a sentence taken out of its passage, with a blank for an entity that the rest still names.
Entities are found by their capitals, and their markers are shuffled for each question.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from more_itertools import flatten

from dcmn_plugin.data.cloze import is_entity
from dcmn_plugin.data.entities import PLACEHOLDER
from dcmn_plugin.data.readers import RaceReader
from dcmn_plugin.data.words import words_of

Sentence = list[str]
Article = list[Sentence]

WORD = re.compile(r"[A-Za-z]+")
NAME = re.compile(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)*\b")
TITLES = {"Mr", "Mrs", "Ms", "Miss", "Dr"}
# A word is a name if the corpus gives it a capital this often.
CAPITAL_SHARE = 0.9
FEWEST_ENTITIES, QUESTION_WORDS, MOST_WORDS = 4, range(6, 41), 500
# A sentence of this many words that stands in two articles shows that one repeats the other.
TELLING_WORDS = 10


def name_words(texts: Iterable[str]) -> set[str]:
    counts = Counter(flatten(map(WORD.findall, texts)))
    capitals = (word for word in counts if word.istitle() and word not in TITLES)
    return {
        word for word in capitals if counts[word] >= CAPITAL_SHARE * (counts[word] + counts[word.lower()])
    }


def anonymised(sentences: list[str], names: set[str]) -> Article:
    """`Ann Lee`, `Ann` and `Lee` get one marker, unless the short form would fit another name too."""

    def name_in(run: str) -> str:
        """From the first word that is a name: `When Ann Green` gives `Ann Green`."""
        words = run.split()
        return " ".join(words[next((at for at, word in enumerate(words) if word in names), len(words)) :])

    found = list(dict.fromkeys(filter(None, map(name_in, NAME.findall("\n".join(sentences))))))

    def marked(run: re.Match[str]) -> str:
        if not (name := name_in(run[0])):
            return run[0]
        longer = [other for other in found if other != name and f" {name} " in f" {other} "]
        return f"{run[0].removesuffix(name)} @entity{found.index(longer[0] if len(longer) == 1 else name)} "

    return [words_of(NAME.sub(marked, sentence)) for sentence in sentences]


def questions(article: Article, draw: random.Random) -> Iterator[str]:
    markers = list(dict.fromkeys(filter(is_entity, flatten(article))))
    if sum(map(len, article)) > MOST_WORDS:
        return
    for sentence in filter(lambda each: len(each) in QUESTION_WORDS, article):
        rest = list(flatten(other for other in article if other != sentence))
        candidates = set(markers).intersection(rest)
        for at, word in enumerate(sentence if len(candidates) >= FEWEST_ENTITIES else []):
            if word in candidates and sentence.count(word) == 1:
                shuffled = dict(zip(markers, draw.sample(markers, len(markers)), strict=True))
                lines = [*sentence[:at], PLACEHOLDER, *sentence[at + 1 :]], [word], rest
                yield "".join(" ".join(map(shuffled.get, line, line)) + "\n" for line in lines) + "\n"


def without_repeats(articles: Iterable[Article], seen: set[str]) -> list[Article]:
    """RACE repeats passages with small changes, within a split and across them. `seen` grows."""
    kept = []
    for article in articles:
        plain = ([word for word in sentence if word.isalpha()] for sentence in article)
        telling = {" ".join(words) for words in plain if len(words) >= TELLING_WORDS}
        if telling.isdisjoint(seen):
            kept.append(article)
            seen |= telling
    return kept


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a folder for train.txt, held_out.txt and dev.txt")
    parser.add_argument("--race", type=Path, default=Path("data/RACE"))
    parser.add_argument("--held-out-articles", type=int, default=400)
    args = parser.parse_args()
    splits = [list(RaceReader().read_passages(args.race / name)) for name in ("dev", "train")]
    names, seen, draw = name_words(each.text for each in splits[1]), set(), random.Random(0)
    dev, train = (
        without_repeats((anonymised([p.text[a:b] for a, b in p.sentences], names) for p in passages), seen)
        for passages in splits
    )
    draw.shuffle(train)
    parts = {
        "train": train[args.held_out_articles :],
        "held_out": train[: args.held_out_articles],
        "dev": dev,
    }
    args.output.mkdir(parents=True, exist_ok=True)
    for name, articles in parts.items():
        by_article = [asked for article in articles if (asked := list(questions(article, draw)))]
        written = list(flatten(by_article))
        draw.shuffle(written)  # training streams the file, and shuffles only a part at a time
        (args.output / f"{name}.txt").write_text("".join(written), encoding="utf-8")
        print(f"{name}.txt: {len(written):,} questions on {len(by_article):,} articles")


if __name__ == "__main__":
    main()
