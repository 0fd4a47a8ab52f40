"""Flags that commands share."""

import argparse
from pathlib import Path

import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.params import parse_overrides
from allennlp.data import DatasetReader

from dcmn_plugin.storage.whole_files import PARTIAL

MODEL_HELP = "fast, accurate, a model.tar.gz, a run's folder, an export, or an instruction-tuned model's name"


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive_file", help=MODEL_HELP)
    parser.add_argument("--cuda-device", type=int, default=-1, help="the GPU to use, if any")


def add_reader_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reader",
        metavar="NAME",
        help="in place of the one that suits the data: a name, such as race, or settings, as in "
        "\"{type: 'auto', answer_format: 'from_1'}\"",
    )


def named_reader(argument: str | None) -> DatasetReader | None:
    if not argument:
        return None
    try:
        settings = parse_overrides(argument) if argument.lstrip().startswith("{") else {"type": argument}
    except ConfigurationError as error:
        raise ConfigurationError(f"--reader is {error}") from None
    return DatasetReader.from_params(Params(settings))


def add_new_folder_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-s", "--serialization-dir", type=Path, required=True, help="a new or empty folder for the result"
    )


def check_new_folder(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(each.name != PARTIAL for each in folder.iterdir())):
        raise ConfigurationError(f"{folder} already holds something; name a new or empty folder")


def check_batch_size(args: argparse.Namespace) -> None:
    if args.batch_size is not None and args.batch_size < 1:
        raise ConfigurationError(f"--batch-size must be at least 1, not {args.batch_size}")


def check_device(args: argparse.Namespace) -> None:
    if (device := getattr(args, "cuda_device", -1)) >= 0 and device >= (count := torch.cuda.device_count()):
        found = f"the last GPU is number {count - 1}" if count else "torch finds no GPU"
        raise ConfigurationError(f"--cuda-device is {device}, but {found}; leave it out to use the CPU")
