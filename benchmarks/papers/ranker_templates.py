"""Cross-validates the entity ranker, with each feature template removed in turn."""

import argparse
import hashlib
import time
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from dcmn_plugin.answering.statistics import accuracy_interval
from dcmn_plugin.data.cloze import Cloze
from dcmn_plugin.data.entities import ENTITY
from dcmn_plugin.data.readers import CnnDailyMailReader
from dcmn_plugin.models import LambdaMartRanker
from dcmn_plugin.models.cloze.features import COLUMNS, EntityFeatures
from dcmn_plugin.modules.cloze import LinearRanker, Ranker

FOLDS = 10
Example = tuple[Tensor, int]


def linear(examples: list[Example]) -> Ranker:
    """The loss that `allennlp train` descends, solved to the end."""
    features = pad_sequence([each for each, _ in examples], batch_first=True)
    padding = pad_sequence([torch.zeros(len(each)) for each, _ in examples], True, -torch.inf)
    keys = torch.tensor([key for _, key in examples])
    ranker = LinearRanker(features.size(-1))
    optimizer = torch.optim.LBFGS(ranker.parameters(), max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = torch.nn.functional.cross_entropy(ranker(features) + padding, keys)
        value.backward()
        return value

    optimizer.step(loss)
    return ranker


def lambdamart(examples: list[Example]) -> Ranker:
    ranker = LambdaMartRanker(examples[0][0].size(-1), 100, {"num_leaves": 4})
    for example in examples:
        ranker.observe(*example)
    ranker.fit()
    return ranker


def cross_validate(
    train: Callable[[list[Example]], Ranker], examples: list[Example], articles: list[str]
) -> str:
    """Questions on one article stay in one fold."""
    folds = [hashlib.sha256(article.encode()).digest()[0] % FOLDS for article in articles]
    dealt = list(zip(examples, folds, strict=True))
    rankers = {held: train([each for each, fold in dealt if fold != held]) for held in set(folds)}
    right = [int(rankers[fold](features).argmax()) == key for (features, key), fold in dealt]
    return accuracy_interval(right, articles).in_points()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", default="data/cnn/questions/training")
    passages = list(CnnDailyMailReader().read_passages(parser.parse_args().data))
    extract, start = EntityFeatures(), time.perf_counter()
    examples = [(extract(Cloze.of(each, each.questions[0])), each.questions[0].answer) for each in passages]
    print(f"Features for {len(examples)} questions took {time.perf_counter() - start:.1f} s")
    # Each question on an article numbers its entities afresh.
    articles = [ENTITY.sub("", passage.text) for passage in passages]
    print("| Template removed | Weight vector | LambdaMART |\n|---|---|---|")
    for removed in ["none", *COLUMNS]:
        kept = [index for index, name in enumerate(extract.names) if name not in COLUMNS.get(removed, ())]
        cut = [(features[:, kept], key) for features, key in examples]
        cells = [cross_validate(train, cut, articles) for train in (linear, lambdamart)]
        print(f"| {removed} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
