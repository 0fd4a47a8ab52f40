import argparse
import json

from allennlp.commands import Subcommand
from allennlp.commands import evaluate as stock
from allennlp.common.params import parse_overrides

from dcmn_plugin.commands.arguments import add_reader_flag, check_batch_size, reader_settings


@Subcommand.register("evaluate", exist_ok=True)
class Evaluate(stock.Evaluate):
    """AllenNLP's `evaluate`, which here also takes `--reader` and prints its metrics."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        subparser = super().add_subparser(parser)
        subparser.epilog = "Example: allennlp evaluate accurate data/RACE/dev --reader race"
        add_reader_flag(subparser)
        subparser.set_defaults(func=evaluate)
        return subparser


def evaluate(args: argparse.Namespace) -> None:
    check_batch_size(args)
    if args.reader:
        reader = {"validation_dataset_reader": reader_settings(args.reader)}
        args.overrides = parse_overrides(args.overrides) | reader
    print(json.dumps(stock.evaluate_from_args(args), indent=2))
