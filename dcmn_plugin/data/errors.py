from collections.abc import Iterator
from contextlib import contextmanager

from dcmn_plugin.data.places import TABLE_ROW


class InputError(ValueError):
    """A fault in a user's data. `source` is `FILE:LINE`, or as much of that as is known."""

    def __init__(self, cause: str, source: str = "") -> None:
        super().__init__(cause, source)
        self.cause = cause
        self.source = source

    def __str__(self) -> str:
        first, *rest = self.cause.split("\n")
        row = f" (row {match[2]})" if (match := TABLE_ROW.match(self.source)) else ""
        return "\n".join([f"{self.source}: {first}{row}", *rest]) if self.source else self.cause


@contextmanager
def located(source: str) -> Iterator[None]:
    """Put `source` in front of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error), source) from None
