"""Questions whose answer is hidden in a long text.

race, mc500: a passage among ten others of its set.
facts: model-written facts in 7,000 words of RACE, asked about in other words. The name recurs elsewhere.
"""

import argparse
import csv
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from more_itertools import chunked

from benchmarks.common import race_passages
from dcmn_plugin.data import Passage, Question
from dcmn_plugin.data.readers import MCTestReader

OTHERS, LONG_TEXT_WORDS = 10, 7000
NAMES = ("Zed", "Orlo", "Tavish", "Kasimir", "Bram", "Ignatz", "Ferris", "Lucan")
MENTIONS = ("{} heard about this too.", "Later someone told {}.", "{} said nothing.", "{} was there.")
SETS = ("race", "mc500", "facts")


def hidden_pairs(name: str, data: Path, questions: int, skip: int = 0) -> Iterator[tuple[Passage, Passage]]:
    """Each passage alone and hidden, until there are this many questions."""
    if name == "mc500":
        passages = list(MCTestReader().read_passages(data / "MCTest/mc500.dev.tsv"))
    else:
        passages = [
            Passage(
                own[0]["passage"], tuple(Question(q["question"], (*q["options"],), q["answer"]) for q in own)
            )
            for own in race_passages(data / "RACE/dev/middle", 10**6)
        ]
    texts = [passage.text for passage in passages]
    for number in range(skip, len(passages)):
        if questions <= 0:
            return
        draw = random.Random(number)
        if name == "facts":
            alone, hidden = _facts_among(texts, number, draw)
        else:
            others = draw.sample([text for text in texts if text != texts[number]], OTHERS)
            others.insert(number % (OTHERS + 1), texts[number])
            alone, hidden = passages[number], "\n".join(others)
        questions -= len(alone.questions)
        yield alone, replace(alone, text=hidden)


def _facts_among(texts: list[str], number: int, draw: random.Random) -> tuple[Passage, str]:
    with Path(__file__).with_name("reworded_facts.csv").open() as file:
        groups = list(chunked(list(csv.reader(file))[1:], len(NAMES)))
    paragraphs: list[str] = []
    for text in draw.sample(texts, len(texts)):
        if sum(len(each.split()) for each in paragraphs) < LONG_TEXT_WORDS:
            paragraphs.append(text)
    facts, questions = [], []
    named = zip(draw.sample(NAMES, len(NAMES)), groups[number % len(groups)], strict=True)
    for name, (fact, question, *options) in named:
        facts.append(fact.format(name))
        questions.append(Question(question.format(name), tuple(options), 0))
        for sentence in (fact, *MENTIONS):
            paragraphs.insert(draw.randint(0, len(paragraphs)), sentence.format(name))
    return Passage(" ".join(facts), tuple(questions)), "\n".join(paragraphs)


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("model", nargs="?", default="fast")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--questions", type=int, default=400, help="the facts take a fifth as many")
    parser.add_argument("--skip", type=int, default=0, help="passages to pass over, for a fresh sample")
    return parser.parse_args()


def samples(args: argparse.Namespace) -> Iterator[tuple[str, list[Passage], list[Passage]]]:
    for name in args.sets:
        pairs = hidden_pairs(name, args.data, args.questions // (5 if name == "facts" else 1), args.skip)
        alone, hidden = map(list, zip(*pairs, strict=True))
        yield name, alone, hidden
