import argparse
import json
from typing import Any
from unittest.mock import patch

from allennlp.commands import Subcommand
from allennlp.commands import evaluate as stock
from allennlp.models.archival import Archive, load_archive

from dcmn_plugin.commands.arguments import add_reader_flag, check_batch_size, named_reader
from dcmn_plugin.data.readers import AutoReader, PassageReader
from dcmn_plugin.training.keyed_questions import KeyedQuestions


@Subcommand.register("evaluate", exist_ok=True)
class Evaluate(stock.Evaluate):
    """AllenNLP's `evaluate`, which here chooses its reader, or takes `--reader`, and prints its metrics."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        subparser = super().add_subparser(parser)
        subparser.epilog = "Example: allennlp evaluate accurate data/RACE/dev/middle"
        add_reader_flag(subparser)
        subparser.set_defaults(func=evaluate)
        return subparser


def evaluate(args: argparse.Namespace) -> None:
    check_batch_size(args)
    named = named_reader(args.reader)

    def load_with_reader(*given: Any, **options: Any) -> Archive:
        archive = load_archive(*given, **options)
        reader = named or archive.validation_dataset_reader
        if isinstance(reader, PassageReader):
            reader = KeyedQuestions(named or AutoReader(reader, max_instances=reader.max_instances))
        return archive._replace(validation_dataset_reader=reader)

    # AllenNLP's command has no way to be given a reader that is built around the archive's own.
    with patch.object(stock, "load_archive", load_with_reader):
        print(json.dumps(stock.evaluate_from_args(args), indent=2))
