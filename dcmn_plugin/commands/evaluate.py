import argparse
import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from allennlp.commands import Subcommand
from allennlp.commands import evaluate as stock
from allennlp.common import Tqdm
from allennlp.common import logging as allennlp_logging
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader
from allennlp.models.archival import load_archive

from dcmn_plugin.answering.evaluation import evaluate as score
from dcmn_plugin.api import LoadedModel, load
from dcmn_plugin.commands.arguments import (
    add_device_flag,
    add_reader_flag,
    check_batch_size,
    named_reader,
    other_copies,
)
from dcmn_plugin.commands.outputs import check_writable_file, evaluated_files
from dcmn_plugin.data import Passage
from dcmn_plugin.data.readers import passage_of
from dcmn_plugin.models import AnsweringModel
from dcmn_plugin.storage.whole_files import whole_file, write_whole


@Subcommand.register("evaluate", exist_ok=True)
class Evaluate(stock.Evaluate):
    """Takes AllenNLP's flags, but chooses its reader, and prints its metrics with their intervals."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        subparser = super().add_subparser(parser)
        subparser.epilog = "Example: allennlp evaluate fast data/RACE/dev/middle --compare accurate"
        add_reader_flag(subparser)
        add_device_flag(subparser)
        subparser.add_argument(
            "--compare",
            metavar="MODEL",
            help="a second model, to score on the same questions; -o and --weights-file do not apply to it",
        )
        subparser.set_defaults(func=evaluate)
        return subparser


def evaluate(args: argparse.Namespace) -> None:
    check_batch_size(args)
    allennlp_logging.FILE_FRIENDLY_LOGGING = args.file_friendly_logging
    named, files = named_reader(args.reader), evaluated_files(args)
    for file in filter(None, (each for _, *outputs in files for each in outputs)):
        check_writable_file(file)
    archive = load_archive(args.archive_file, args.cuda_device, args.overrides, args.weights_file)
    if not isinstance(archive.model, AnsweringModel) or args.extend_vocab:
        if args.reader or args.compare:
            cause = (
                "do not go with --extend-vocab"
                if args.extend_vocab
                else "need a model that answers questions with options"
            )
            raise ConfigurationError(f"--reader and --compare {cause}")
        del archive
        print(json.dumps(stock.evaluate_from_args(args), indent=2))
        return
    model = LoadedModel(archive.model, archive.validation_dataset_reader)
    model.copies = other_copies(args)
    rival = load(args.compare, args.cuda_devices) if args.compare else None
    metrics = [_score(model, rival, named or model.reader(), args.batch_size, *each) for each in files]
    print(json.dumps(_by_input([data for data, *_ in files], metrics), indent=2))


def _score(
    model: LoadedModel,
    rival: LoadedModel | None,
    reader: DatasetReader,
    batch_size: int | None,
    data: Any,
    metrics_file: str | None,
    predictions_file: str | None,
) -> dict[str, Any]:
    with ExitStack() as stack:
        file = None
        if predictions_file:
            file = stack.enter_context(stack.enter_context(whole_file(predictions_file)).open("w"))
        progress = stack.enter_context(Tqdm.tqdm(None, unit=" passages"))

        def write(passage: Passage, line: dict[str, Any]) -> None:
            progress.update()
            if file:  # as AllenNLP writes a batch
                print(
                    json.dumps(
                        {name: [each] for name, each in ({"passages": passage.to_json()} | line).items()}
                    ),
                    file=file,
                )

        metrics = score(model, map(passage_of, reader.read(data)), rival, batch_size, write)
    if metrics_file:
        write_whole(metrics_file, json.dumps(metrics, indent=2))
    return metrics


def _by_input(inputs: list[Any], metrics: list[dict[str, Any]]) -> dict[str, Any]:
    """Each input's metrics follow its stem, as in AllenNLP, or its whole path if another has that stem."""
    if len(inputs) == 1:
        return metrics[0]
    stems = [Path(each).stem if isinstance(each, str) else str(index) for index, each in enumerate(inputs)]
    names = [stem if stems.count(stem) == 1 else each for stem, each in zip(stems, inputs, strict=True)]
    return {f"{name}_{key}": own[key] for name, own in zip(names, metrics, strict=True) for key in own}
