"""Flags that `evaluate` and `predict` share."""

import argparse

from allennlp.common.checks import ConfigurationError


def add_reader_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reader", metavar="NAME", help="the registered reader for the data, such as race")


def check_batch_size(args: argparse.Namespace) -> None:
    if args.batch_size is not None and args.batch_size < 1:
        raise ConfigurationError(f"--batch-size must be at least 1, not {args.batch_size}")
