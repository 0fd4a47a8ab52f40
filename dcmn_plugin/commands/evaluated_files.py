"""`evaluate` takes several inputs. Each has its own outputs, and its own name among the printed metrics."""

import argparse
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from allennlp.common.checks import ConfigurationError
from more_itertools import duplicates_everseen

from dcmn_plugin.storage.whole_files import is_replaceable


def inputs_of(args: argparse.Namespace) -> list[Any]:
    """As AllenNLP splits them: JSON values, or else paths with commas between them."""
    try:
        return json.loads(f"[{args.input_file}]")
    except ValueError:
        return args.input_file.split(",")


def outputs_of(args: argparse.Namespace) -> list[str | Path]:
    """One for each input, and with `--auto-names` named after it. None may take another's place."""
    inputs = inputs_of(args)
    outputs: list[str | Path] = []
    for kind, given, ending in (
        ("METRICS", args.output_file, ".outputs"),
        ("PREDS", args.predictions_output_file, ".preds"),
    ):
        if given and args.auto_names in (kind, "ALL"):
            outputs += [each.parent / (each.stem + ending) for each in map(Path, map(str, inputs))]
        elif given:
            if len(given.split(",")) != len(inputs):  # AllenNLP only asserts this, once the model has loaded
                raise ConfigurationError(
                    f"name one output for each input, with commas between them, not {given}"
                )
            outputs += given.split(",")
    if repeated := list(duplicates_everseen(filter(is_replaceable, outputs), os.path.realpath)):
        raise ConfigurationError(f"two of the outputs would be written to {repeated[0]}; rename one")
    return outputs


def by_input(inputs: Sequence[Any], metrics: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Each input's metrics follow its stem, as in AllenNLP, or its whole path if another has that stem."""
    if len(inputs) == 1:
        return metrics[0]
    stems = [Path(each).stem if isinstance(each, str) else str(index) for index, each in enumerate(inputs)]
    names = [stem if stems.count(stem) == 1 else each for stem, each in zip(stems, inputs, strict=True)]
    return {f"{name}_{key}": own[key] for name, own in zip(names, metrics, strict=True) for key in own}
