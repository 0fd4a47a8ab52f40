"""Ways to get one answer from the parts of a long passage, on the sets of `hidden_passage`."""

from collections.abc import Callable, Iterator
from statistics import fmean

import torch
from more_itertools import flatten
from torch import Tensor

from benchmarks.hidden_passage.sets import arguments, samples
from dcmn_plugin import load
from dcmn_plugin.data import Passage
from dcmn_plugin.data.parts import Parts, is_in_doubt, most_telling
from dcmn_plugin.encoding.long_passages import ScoreSearch
from dcmn_plugin.encoding.row_embedder import RowEmbedder


def surest(logits: Tensor) -> Tensor:
    return logits[logits.softmax(dim=1).amax(dim=1).argmax()]


# Each takes (parts, options) logits, of the part that shared words choose and then of every window.
WAYS: dict[str, Callable[[Tensor], Tensor]] = {
    "The first part alone": lambda logits: logits[0],
    "The mean of the logits": lambda logits: logits.mean(dim=0),
    "The mean of the probabilities": lambda logits: logits.softmax(dim=1).mean(dim=0),
    "The surest part": surest,
    "The most telling part": lambda logits: logits[most_telling(logits.tolist())],
}


def logits_by_part(embedder: RowEmbedder, passage: Passage) -> Iterator[tuple[Tensor, int]]:
    """For each question, with the place of its key among the options as they are shown."""
    layout, search = embedder.layout, ScoreSearch(embedder.layout, embedder._encode, [])
    tokens = layout.tokenizer.passage(passage)
    parts = Parts(tokens, embedder._window_tokens, layout.tokenizer.pretrained.decode)
    questions = layout.fit(passage, len(tokens))
    asked = ([*each.tokens.question, *flatten(each.tokens.options)] for each in questions)
    rounds = [[parts.best(parts.merits(each)) for each in asked]]
    rounds += [[window] * len(questions) for window in parts.windows]
    scores = [
        [
            each.scores
            for each in search.attempt(list(zip(questions, map(parts.passage.only, own), strict=True)))
        ]
        for own in rounds
    ]
    for question, fitted, *own in zip(passage.questions, questions, *scores, strict=True):
        yield torch.tensor(own), fitted.option_order[question.answer]


def main() -> None:
    args = arguments(__doc__)
    embedder = load(args.model)._model.embedder
    print("| Set | Way | Always reading on | Only in doubt |\n|---|---|---|---|")
    for name, _, hidden in samples(args):
        scored = [each for passage in hidden for each in logits_by_part(embedder, passage)]
        for way, combine in WAYS.items():
            always = fmean(combine(logits).argmax() == key for logits, key in scored)
            in_doubt = fmean(
                (combine(logits) if is_in_doubt(logits[0].tolist()) else logits[0]).argmax() == key
                for logits, key in scored
            )
            print(
                f"| {name} ({len(scored)}) | {way} | {100 * always:.1f} | {100 * in_doubt:.1f} |", flush=True
            )


if __name__ == "__main__":
    main()
