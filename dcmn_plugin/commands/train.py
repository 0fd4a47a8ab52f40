import argparse
import json
from pathlib import Path

from allennlp.commands import Subcommand, print_results
from allennlp.commands import train as stock

from dcmn_plugin._host.config_errors import located_in
from dcmn_plugin.study.gain import GAIN_FILE, advice, gain_figures


@Subcommand.register("train", exist_ok=True)
class Train(stock.Train):
    """AllenNLP's `train`, which here names the config that a mistake is in, and says what was gained."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        subparser = super().add_subparser(parser)
        subparser.epilog = "Example: allennlp train training_configs/quickstart.jsonnet -s runs/quickstart"
        subparser.set_defaults(func=train)
        return subparser


def train(args: argparse.Namespace) -> None:
    with located_in(args.param_path):
        stock.train_model_from_args(args)
    if (path := Path(args.serialization_dir, GAIN_FILE)).exists() and not args.dry_run:
        gain = json.loads(path.read_bytes())
        print(f"\nAccuracy on {gain['questions']:,} held-out questions, with 95% intervals")
        print(*gain_figures(gain), advice(gain, str(path.with_name("model.tar.gz"))), sep="\n")


@Subcommand.register("print-results", exist_ok=True)
class PrintResults(print_results.PrintResults):
    """AllenNLP's own fails unless it is given keys."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        subparser = super().add_subparser(parser)
        subparser.set_defaults(keys=["best_epoch", "best_validation_accuracy", "best_validation_loss"])
        return subparser
