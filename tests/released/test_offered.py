"""What each release offered is still there, by the same path and with the same arguments."""

import argparse
import importlib
import inspect
import json
from functools import reduce

import pytest
from allennlp.commands import Subcommand
from allennlp.common import Registrable

from tests.helpers import FIXTURES

RELEASES = [json.loads(path.read_text()) for path in sorted(FIXTURES.glob("released/*/offered.json"))]
every_release = pytest.mark.parametrize("release", RELEASES)


def still_takes(function, released, skip_self):
    """Later arguments may be added, if they have defaults. `...` stands for a default that is an object."""
    parameters = list(inspect.signature(function).parameters.values())[skip_self:]
    named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]

    def spelt(each):
        default = repr(each.default) if isinstance(each.default, int | float | str | None) else "..."
        return each.name if each.default is each.empty else f"{each.name}={default}"

    splits = range(len(named) + 1)
    return any(
        ", ".join(map(spelt, named[:count])) == released
        and all(each.default is not each.empty for each in named[count:])
        for count in splits
    )


@every_release
def test_every_name_imports_and_takes_its_arguments(release):
    changed = []
    for path, arguments in release["names"].items():
        module, _, name = path.partition(":")
        found = reduce(getattr, name.split("."), importlib.import_module(module))
        is_class = inspect.isclass(found)
        if arguments is not None and not still_takes(
            found.__init__ if is_class else found, arguments, is_class or "." in name
        ):
            changed.append(path)
    assert changed == []


@every_release
def test_every_registered_name_takes_its_config_keys(release):
    bases = {base.__name__: base for base, names in Registrable._registry.items() if names}
    for base, names in release["registered"].items():
        for name, arguments in names.items():
            found, constructor = bases[base].resolve_class_name(name)
            assert still_takes(getattr(found, constructor or "__init__"), arguments, not constructor), name


@every_release
def test_every_command_takes_its_flags(release):
    for name, flags in release["flags"].items():
        parser = Subcommand.by_name(name)().add_subparser(argparse.ArgumentParser().add_subparsers())
        assert set(flags.split()) <= set(parser._option_string_actions)
