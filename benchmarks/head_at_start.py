"""The scale of a `dcmn` before training: its loss, how sharply it attends, and each part's gradient."""

import argparse
import math
from collections import defaultdict
from itertools import islice
from statistics import fmean

import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor

from dcmn_plugin.data.readers import RaceReader
from dcmn_plugin.modules import Tokens
from dcmn_plugin.modules.attention import TokenAttention


def part_of(weight: str) -> str:
    path = weight.split(".")
    return ".".join(path[: {"embedder": 2, "matcher": 3}.get(path[0], 1)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", nargs="?", default="training_configs/cpu/race_fast.jsonnet")
    parser.add_argument("-o", "--overrides", default="", help="as for train")
    parser.add_argument("--data", default="data/RACE/train/middle")
    parser.add_argument("--passages", type=int, default=16)
    args = parser.parse_args()
    torch.manual_seed(0)
    model = Model.from_params(Params.from_file(args.config, args.overrides)["model"], vocab=Vocabulary())
    figures: dict[str, list[float]] = defaultdict(list)

    def note_attention(module: TokenAttention, given: tuple[Tensor, Tokens], weights: Tensor) -> None:
        evenness = (
            torch.special.entr(weights).sum(-1) / given[1].mask.sum(-1, keepdim=True).clamp(min=2).log()
        )
        figures["Attention's entropy, as a share of an even one's"].append(evenness.mean().item())

    for module in model.modules():
        if isinstance(module, TokenAttention):
            module.register_forward_hook(note_attention)
    for passage in islice(RaceReader().read_passages(args.data), args.passages):
        model.zero_grad()
        outputs = model([passage])
        outputs["loss"].backward()
        figures["Loss, less that of an even guess"].append(outputs["loss"].item() - math.log(4))
        figures["Spread of a question's logits"].append(outputs["logits"].std(dim=1).mean().item())
        squares: dict[str, float] = defaultdict(float)
        for name, weight in model.named_parameters():
            if weight.grad is not None:
                squares[part_of(name)] += weight.grad.square().sum().item()
        for part, total in squares.items():
            figures[f"Gradient's norm, {part}"].append(total**0.5)
    for name, values in figures.items():
        print(f"{name}: {fmean(values):.3g}")


if __name__ == "__main__":
    main()
