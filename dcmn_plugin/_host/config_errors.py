"""Turns a mistake in a config into a `ConfigurationError`, which the console script prints in one line."""

import importlib
import re
from collections.abc import Callable
from typing import Any

from allennlp.common import FromParams
from allennlp.common.checks import ConfigurationError

_UNKNOWN_KEY = re.compile(r"__init__\(\) got an unexpected keyword argument '(.+?)'")
_WRONG_TYPE = re.compile(r"Expected \S+ to be ")


def explain_config_errors() -> None:
    params = vars(importlib.import_module("allennlp.common.params"))
    for name in ("evaluate_file", "evaluate_snippet"):
        params[name] = _explaining_jsonnet(params[name])
    FromParams.from_params = classmethod(_naming_wrong_keys(FromParams.from_params.__func__))


def _explaining_jsonnet(evaluate: Callable[..., str]) -> Callable[..., str]:
    def explained(*args: Any, **kwargs: Any) -> str:
        try:
            return evaluate(*args, **kwargs)
        except RuntimeError as error:
            raise ConfigurationError(f"not valid jsonnet: {' '.join(str(error).split())}") from None

    return explained


def _naming_wrong_keys(from_params: Callable[..., Any]) -> Callable[..., Any]:
    """A value of the wrong type is a TypeError, as is an unknown key of a constructor that has **kwargs."""

    def named(cls: type, params: Any, *args: Any, **extras: Any) -> Any:
        try:
            return from_params(cls, params, *args, **extras)
        except TypeError as error:
            if _WRONG_TYPE.match(str(error)):
                raise ConfigurationError(str(error)) from None
            unknown = _UNKNOWN_KEY.search(str(error))
            if not unknown:
                raise
            raise ConfigurationError(f"unknown key {getattr(params, 'history', '')}{unknown[1]}") from None

    return named
