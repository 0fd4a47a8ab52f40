from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A fault in a user's data. `source` is `FILE:LINE`, or as much of that as is known."""

    def __init__(self, cause: str, source: str = "") -> None:
        super().__init__(cause, source)
        self.cause = cause
        self.source = source

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}" if self.source else self.cause


@contextmanager
def located(source: str) -> Iterator[None]:
    """Put `source` in front of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error), source) from None
