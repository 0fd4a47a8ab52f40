import argparse
import json
from collections.abc import Callable
from contextlib import ExitStack
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from allennlp.commands import Subcommand
from allennlp.commands import evaluate as stock
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import DataLoader
from allennlp.evaluation import Evaluator
from allennlp.models import Model
from allennlp.models.archival import Archive, load_archive

from dcmn_plugin.answering.scorecard import Scorecard
from dcmn_plugin.commands.arguments import add_reader_flag, check_batch_size, named_reader
from dcmn_plugin.commands.evaluated_files import by_input, inputs_of
from dcmn_plugin.commands.outputs import check_writable_file
from dcmn_plugin.data.readers import AutoReader, PassageReader
from dcmn_plugin.models import AnsweringModel
from dcmn_plugin.storage.whole_files import whole_file, write_whole
from dcmn_plugin.training.keyed_questions import KeyedQuestions


@Subcommand.register("evaluate", exist_ok=True)
class Evaluate(stock.Evaluate):
    """AllenNLP's `evaluate`, which here chooses its reader, and prints its metrics with their intervals."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        subparser = super().add_subparser(parser)
        subparser.epilog = "Example: allennlp evaluate fast data/RACE/dev/middle --compare accurate"
        add_reader_flag(subparser)
        subparser.add_argument(
            "--compare",
            metavar="MODEL",
            help="a second model, to score on the same questions; -o and --weights-file do not apply to it",
        )
        subparser.set_defaults(func=evaluate)
        return subparser


def evaluate(args: argparse.Namespace) -> None:
    check_batch_size(args)
    named, compare = named_reader(args.reader), getattr(args, "compare", None)
    rival = _answering(load_archive(compare, args.cuda_device).model, compare) if compare else None

    def load_with_reader(*given: Any, **options: Any) -> Archive:
        archive = load_archive(*given, **options)
        if rival is not None:
            _answering(archive.model, args.archive_file)
        reader = named or archive.validation_dataset_reader
        if isinstance(reader, PassageReader):
            reader = KeyedQuestions(named or AutoReader(reader, max_instances=reader.max_instances))
        return archive._replace(validation_dataset_reader=reader)

    scored: list[dict[str, Any]] = []

    def scorer(params: Params) -> Callable[..., dict[str, Any]]:
        evaluator = Evaluator.from_params(params)

        def score(*given: Any, **options: Any) -> dict[str, Any]:
            scored.append(_score(evaluator, rival, *given, **options))
            return scored[-1]

        return score

    # AllenNLP's command cannot be given a reader or an evaluator that is built around the archive's own.
    with patch.multiple(stock, load_archive=load_with_reader, Evaluator=SimpleNamespace(from_params=scorer)):
        stock.evaluate_from_args(args)
    print(json.dumps(by_input(inputs_of(args), scored), indent=2))


def _score(
    evaluator: Evaluator,
    rival: AnsweringModel | None,
    model: Model,
    data_loader: DataLoader,
    batch_weight_key: str | None,
    metrics_output_file: str | None,
    predictions_output_file: str | None,
) -> dict[str, Any]:
    for file in filter(None, [metrics_output_file, predictions_output_file]):
        check_writable_file(file)  # --auto-names has only now chosen them
    scorecard = Scorecard(rival)
    with ExitStack() as stack:
        if isinstance(model, AnsweringModel):
            stack.enter_context(model.register_forward_hook(lambda _, __, outputs: scorecard.add(outputs)))
        predictions = (
            stack.enter_context(whole_file(predictions_output_file)) if predictions_output_file else None
        )
        metrics = evaluator(
            model,
            data_loader,
            batch_weight_key,
            metrics_output_file=None,
            predictions_output_file=predictions,
        )
    metrics |= scorecard.metrics()
    if metrics_output_file:
        write_whole(metrics_output_file, json.dumps(metrics, indent=2))
    return metrics


def _answering(model: Model, name: str) -> AnsweringModel:
    if not isinstance(model, AnsweringModel):
        raise ConfigurationError(
            f"--compare needs models that answer questions with options, and {name} does not"
        )
    return model
