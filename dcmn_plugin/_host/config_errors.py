"""Turns a mistake in a config into a `ConfigurationError`, and finds its line. Jsonnet keeps no positions."""

import difflib
import importlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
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


_BAD_KEY = re.compile(
    r"(?:unknown key |Extra parameters passed to \S+ \{'|Expected |Failed to construct argument )"
    r"(?:\w+\.)*(\w+)"
)
_BAD_VALUE = re.compile(r"(\S+) not in acceptable choices")
_MISSING_KEY = re.compile(r'key "(\w+)" is required')
_KEY = re.compile(r"(\w+)['\"]?\s*\+?:")
_VALUE = re.compile(r":\s*['\"]([^'\"]+)")
_COMMENT = re.compile(r"(^|\s)(//|#).*")


@contextmanager
def located_in(config_path: str) -> Iterator[None]:
    try:
        yield
    except ConfigurationError as error:
        lines = _suspect_lines(Path(config_path), str(error))
        # With several suspects, or none as for an override, a line would be a guess.
        place = f"{config_path}:{lines[0]}" if len(lines) == 1 else config_path
        raise ConfigurationError(f"{place}: {error}") from error


def _suspect_lines(config: Path, message: str) -> list[int]:
    text = config.read_text("utf-8", errors="replace") if config.is_file() else ""
    lines = [_COMMENT.sub("", line) for line in text.split("\n")]

    def holding(pattern: re.Pattern[str], word: str) -> list[int]:
        return [number for number, line in enumerate(lines, 1) if word in pattern.findall(line)]

    if found := _BAD_KEY.match(message):
        return holding(_KEY, found[1])
    if found := _BAD_VALUE.match(message):
        return holding(_VALUE, found[1])
    if found := _MISSING_KEY.match(message):
        others = set(_KEY.findall("\n".join(lines))) - {found[1]}
        misspelt = difflib.get_close_matches(found[1], others, cutoff=0.8)
        return [number for key in misspelt for number in holding(_KEY, key)]
    return []
