import argparse
import sys
from contextlib import ExitStack

from allennlp.commands import Subcommand
from allennlp.commands import predict as stock
from allennlp.common import Params, Tqdm
from allennlp.common import logging as allennlp_logging
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader
from more_itertools import peekable

from dcmn_plugin.commands.arguments import add_reader_flag, check_batch_size, reader_settings
from dcmn_plugin.data.files import STANDARD_INPUT
from dcmn_plugin.data.readers import passage_of
from dcmn_plugin.predictors import MultipleChoicePredictor
from dcmn_plugin.predictors.multiple_choice import DEFAULT_BATCH_SIZE


@Subcommand.register("predict", exist_ok=True)
class Predict(stock.Predict):
    """Takes AllenNLP's flags, but prints only the output lines, and names the line of a bad input."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        subparser = super().add_subparser(parser)
        subparser.epilog = "Example: allennlp predict fast questions.jsonl"
        add_reader_flag(subparser)
        subparser.set_defaults(func=predict, batch_size=None)
        flag = subparser._option_string_actions["--batch-size"]
        flag.help = f"questions to read at a time (default = {DEFAULT_BATCH_SIZE}, or 1 from standard input)"
        return subparser


def predict(args: argparse.Namespace) -> None:
    _check_arguments(args)
    allennlp_logging.FILE_FRIENDLY_LOGGING = args.file_friendly_logging
    predictor = stock._get_predictor(args)
    if isinstance(predictor, MultipleChoicePredictor):
        _write_answers(predictor, args)
    elif args.reader:
        raise ConfigurationError("--reader works only with the multiple_choice predictor")
    else:
        stock._PredictManager(
            predictor,
            args.input_file,
            args.output_file,
            args.batch_size or 1,
            not args.silent,
            args.use_dataset_reader,
            args.multitask_head,
        ).run()


def _check_arguments(args: argparse.Namespace) -> None:
    check_batch_size(args)
    if args.silent and not args.output_file:
        raise ConfigurationError("--silent needs --output-file, or the answers would go nowhere")


def _write_answers(predictor: MultipleChoicePredictor, args: argparse.Namespace) -> None:
    if args.use_dataset_reader and not args.reader:
        reader = predictor._dataset_reader
    else:
        reader = DatasetReader.from_params(Params(reader_settings(args.reader or "multiple_choice")))
    passages = peekable(map(passage_of, reader.read(args.input_file)))
    passages.peek(None)  # a wrong path must fail before an earlier output file is emptied
    # Whoever writes to standard input may be waiting for the answer.
    interactive = args.input_file == STANDARD_INPUT
    batch_size = args.batch_size or (1 if interactive else DEFAULT_BATCH_SIZE)

    with ExitStack() as stack:
        outputs = [] if args.silent else [sys.stdout]
        if args.output_file:
            outputs.append(stack.enter_context(open(args.output_file, "w", encoding="utf-8")))
        lines = predictor.predict_passages(
            passages, batch_size, look_ahead=batch_size if interactive else None
        )
        # Printed answers are their own sign of progress.
        for line in Tqdm.tqdm(lines, unit=" passages", disable=None if args.silent else True):
            for output in outputs:
                print(predictor.dump_line(line), end="", file=output, flush=True)
