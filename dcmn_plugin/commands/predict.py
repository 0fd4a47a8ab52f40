import argparse
from collections.abc import Generator, Iterable
from contextlib import closing
from itertools import tee
from pathlib import Path
from typing import Any

from allennlp.commands import Subcommand
from allennlp.commands import predict as stock
from allennlp.common import Tqdm
from allennlp.common import logging as allennlp_logging
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader
from more_itertools import consume, peekable

from dcmn_plugin.answering import MultipleChoicePredictor
from dcmn_plugin.answering.predictor import DEFAULT_BATCH_SIZE
from dcmn_plugin.commands.answer_files import journal_beside, write_lines, write_table
from dcmn_plugin.commands.arguments import (
    add_device_flag,
    add_reader_flag,
    check_batch_size,
    named_reader,
    other_copies,
)
from dcmn_plugin.commands.printing import print_now
from dcmn_plugin.data import Passage
from dcmn_plugin.data.files import STANDARD_INPUT, suffix_of
from dcmn_plugin.data.readers import AutoReader, MultipleChoiceReader, passage_of
from dcmn_plugin.data.writers.answer_table import ANSWER_TABLE_SUFFIXES
from dcmn_plugin.storage.whole_files import is_replaceable


@Subcommand.register("predict", exist_ok=True)
class Predict(stock.Predict):
    """Takes AllenNLP's flags, but prints only the output lines, and names the line of a bad input."""

    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        subparser = super().add_subparser(parser)
        subparser.epilog = "Example: allennlp predict fast questions.jsonl"
        add_reader_flag(subparser)
        add_device_flag(subparser)
        subparser.add_argument(
            "--recover", action="store_true", help="go on from where a run with this --output-file stopped"
        )
        subparser.set_defaults(func=predict, batch_size=None)
        flag = subparser._option_string_actions["--batch-size"]
        flag.help = f"questions to read at a time (default = {DEFAULT_BATCH_SIZE}, or 1 from standard input)"
        return subparser


def predict(args: argparse.Namespace) -> None:
    _check_arguments(args)
    allennlp_logging.FILE_FRIENDLY_LOGGING = args.file_friendly_logging
    predictor = stock._get_predictor(args)
    if isinstance(predictor, MultipleChoicePredictor):
        predictor.copies = other_copies(args)
        _write_answers(predictor, args)
    elif args.reader or args.recover:
        flag = "--reader" if args.reader else "--recover"
        raise ConfigurationError(f"{flag} works only with the multiple_choice predictor")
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
    if args.recover and not (args.output_file and is_replaceable(args.output_file)):
        raise ConfigurationError("--recover needs the --output-file of the run that stopped, not a pipe")


def _reader(args: argparse.Namespace, own: DatasetReader) -> DatasetReader:
    if named := named_reader(args.reader):
        return named
    # The model's own reader may have settings for its kind of file. Input lines never needed any.
    suits_own = suffix_of(args.input_file) in {*getattr(own, "suffixes", ())} - {
        *MultipleChoiceReader.suffixes
    }
    preferred = own if args.use_dataset_reader or suits_own else MultipleChoiceReader()
    limit = own.max_instances if args.use_dataset_reader else None
    return AutoReader(preferred, max_instances=limit).for_prediction()


def _write_answers(predictor: MultipleChoicePredictor, args: argparse.Namespace) -> None:
    reader = _reader(args, predictor._dataset_reader)
    passages = peekable(map(passage_of, reader.read(args.input_file)))
    passages.peek(None)  # a wrong path must fail before an earlier output file is emptied
    lines = _printed(predictor, passages, args)
    if not args.output_file:
        consume(lines)
        return
    with journal_beside(args) as predictor.journal, closing(lines):
        if Path(args.output_file).suffix.lower() in ANSWER_TABLE_SUFFIXES:
            write_table(args.output_file, lines)
        else:
            write_lines(args.output_file, (predictor.dump_line(line) for _, line in lines))


def _printed(
    predictor: MultipleChoicePredictor, passages: Iterable[Passage], args: argparse.Namespace
) -> Generator[tuple[Passage, dict[str, Any]]]:
    """Each passage with its output line, once that has been printed."""
    # Whoever writes to standard input may be waiting for the answer.
    interactive = args.input_file == STANDARD_INPUT
    batch_size = args.batch_size or (1 if interactive else None)
    passages, answered = tee(passages)
    lines = predictor.predict_passages(passages, batch_size, look_ahead=batch_size if interactive else None)
    # Printed answers are their own sign of progress.
    for line in Tqdm.tqdm(lines, unit=" passages", disable=None if args.silent else True):
        if not args.silent:
            print_now(predictor.dump_line(line), goes_on_unread=bool(args.output_file))
        yield next(answered), line
