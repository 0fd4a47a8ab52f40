"""Flags that commands share."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.common.params import parse_overrides
from allennlp.data import DatasetReader
from allennlp.models.archival import load_archive

from dcmn_plugin._host.devices import chosen_devices
from dcmn_plugin.models.served.address import check_one_keyholder
from dcmn_plugin.storage.whole_files import PARTIAL

MODEL_HELP = "fast, accurate, a model.tar.gz, a run's folder, an export, a hub name, or a server's [NAME@]URL"


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive_file", help=MODEL_HELP)
    parser.add_argument("--cuda-device")
    add_device_flag(parser)


def add_device_flag(parser: argparse.ArgumentParser) -> None:
    """Changes the flag that AllenNLP's commands have already."""
    flag = parser._option_string_actions["--cuda-device"]
    flag.dest, flag.default, flag.metavar, flag.type = "cuda_devices", None, "N[,N...]", device_numbers
    flag.help = "GPUs that share the questions, as in 0,1, or -1 for the CPU (default: the first GPU, if any)"


def device_numbers(text: str) -> list[int]:
    return list(map(int, text.strip("[]").split(",")))


def other_copies(args: argparse.Namespace) -> list[Any]:
    """The model again, on each device after the first."""
    load = partial(load_archive, args.archive_file, overrides=args.overrides, weights_file=args.weights_file)
    return [load(device).model for device in args.cuda_devices[1:]]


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


def guard_the_key(args: argparse.Namespace) -> None:
    check_one_keyholder(*(getattr(args, name, None) or "" for name in ("archive_file", "compare")))


def choose_devices(args: argparse.Namespace) -> None:
    if "cuda_devices" in args:
        args.cuda_devices = chosen_devices(args.cuda_devices)
        args.cuda_device = args.cuda_devices[0]
