"""Whether DCMN+'s head can learn to bring texts together, over fixed vectors of each text read alone.

Every head meets the same questions once, and is judged on the last third, each before it is learnt.
"""

import argparse
from statistics import fmean

import numpy
import torch
from allennlp.common import Params
from allennlp.common.params import with_overrides
from allennlp.data import Vocabulary
from allennlp.models import Model
from more_itertools import chunked

from benchmarks.study import SEPARATE, SHARP_START
from dcmn_plugin.answering.statistics import mean_interval, passage_numbers
from dcmn_plugin.data import Passage
from dcmn_plugin.data.readers import RaceReader
from dcmn_plugin.models.answering import questions_of
from dcmn_plugin.modules import EncodedQuestions
from dcmn_plugin.study.variants import Config, plain_head

COMPARING = {"model.matcher.fusion": "difference_product"}
HEADS = {
    "DCMN+": {},
    "Attention that starts ten times as sharp": SHARP_START,
    "The `difference_product` fusion": COMPARING,
    "Both": SHARP_START | COMPARING,
}
PASSAGES_IN_A_STEP, RATE = 4, 1e-3

Batch = tuple[list[Passage], EncodedQuestions]


def built(config: Config) -> Model:
    torch.manual_seed(0)
    return Model.from_params(Params(config).duplicate(), vocab=Vocabulary())


def losses_while_learning(model: Model, batches: list[Batch]) -> list[float]:
    optimizer, losses = torch.optim.AdamW(model.parameters(), RATE, fused=True), []
    for passages, encoded in batches:
        keys = torch.tensor([question.answer for _, question in questions_of(passages)])
        loss = torch.nn.functional.cross_entropy(model.score_options(encoded)[0], keys, reduction="none")
        optimizer.zero_grad()
        loss.mean().backward()
        optimizer.step()
        losses += loss.tolist()
    return losses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", nargs="?", default="training_configs/cpu/race_fast.jsonnet")
    parser.add_argument("-o", "--overrides", default="", help="as for train")
    parser.add_argument("--data", default="data/RACE/train/middle")
    parser.add_argument("--passages", type=int, default=1500)
    args = parser.parse_args()
    config = with_overrides(Params.from_file(args.config, args.overrides).as_dict(quiet=True), SEPARATE)
    passages = [each for each in RaceReader().read_passages(args.data) if each.questions][: args.passages]
    plain = built(plain_head(config["model"]))
    with torch.no_grad():
        batches = [(some, plain.embedder(some)) for some in chunked(passages, PASSAGES_IN_A_STEP)]
    numbers = passage_numbers(passage.text for passage, _ in questions_of(passages))
    late = slice(2 * len(numbers) // 3, None)
    baseline = losses_while_learning(plain, batches)[late]
    print(f"The last {len(baseline):,} of {len(numbers):,} questions. The plain head: {fmean(baseline):.3f}.")
    print("| Head | Loss, less the plain head's |\n|---|---|")
    for name, overrides in HEADS.items():
        model = built(with_overrides(config, overrides)["model"])
        own = losses_while_learning(model, batches)[late]
        mean, low, high = mean_interval(numpy.subtract(own, baseline), numbers[late])
        print(f"| {name} | {mean:+.3f} ({low:+.3f} to {high:+.3f}) |", flush=True)


if __name__ == "__main__":
    main()
