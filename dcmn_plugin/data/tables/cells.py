"""The text that a person sees in a cell. A spreadsheet stores a typed `50%` as 0.5 and a format."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction
from typing import Any

from dcmn_plugin.data.errors import InputError

_FORMAT_PART = re.compile(
    r"""
      "(?P<quoted>[^"]*)" | \\(?P<escaped>.) | \[\$(?P<currency>[^-\]]*)[^\]]*\]
    | (?P<unseen>[_*]. | \[(?![hms]+\])[^\]]*\])
    | (?P<fraction>(?:\#\\?\ )?\?+/\?+)
    | (?P<code>[0\#][0\#,]*(?:\.[0\#]*)? | am/pm | y+ | m+ | d+ | h+ | s+ | %)
    | (?P<plain>[^\w\[?@.]|\.(?!0)) | .
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MOMENT_CODES = {
    "yy": "{0:%y}",
    "yyyy": "{0:%Y}",
    "m": "{0.month}",
    "mm": "{0:%m}",
    "mmm": "{0:%b}",
    "mmmm": "{0:%B}",
    "d": "{0.day}",
    "dd": "{0:%d}",
    "ddd": "{0:%a}",
    "dddd": "{0:%A}",
    "h": "{hour}",
    "hh": "{hour:02}",
    "s": "{0.second}",
    "ss": "{0:%S}",
    "am/pm": "{0:%p}",
}
# The built-in short date, which each reader's locale shows in its own order.
_LOCAL_DATE = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd h:mm"}


@dataclass(frozen=True)
class FormattedCell:
    name: str
    value: Any
    number_format: str
    lacks_result: bool
    is_hidden: bool = False


def is_blank(cell: Any) -> bool:
    if isinstance(cell, FormattedCell):
        return is_blank(cell.value) and not cell.lacks_result
    return cell is None or not str(cell).strip() or (isinstance(cell, float) and math.isnan(cell))


def cell_text(cell: Any) -> str:
    if is_blank(cell):
        return ""
    if isinstance(cell, FormattedCell):
        return _shown(cell)
    if isinstance(cell, list | dict | bytes):
        raise InputError(f"expected text or a number in the cell, not {cell!r:.40}")
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def shown_text(cell: Any) -> str:
    """For a cell that may hold anything, such as a title. It never raises."""
    with suppress(InputError):
        return cell_text(cell).strip()
    return ""


def _shown(cell: FormattedCell) -> str:
    value, pattern = cell.value, cell.number_format
    if cell.lacks_result:
        raise InputError(
            f"cell {cell.name} is a formula with no saved result; save the file in a spreadsheet"
        )
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str) or pattern.lower() in ("general", "@"):
        return cell_text(value)
    try:
        if isinstance(value, date | time | timedelta):
            return _moment(value, _LOCAL_DATE.get(pattern, pattern))
        return _number(Decimal(cell_text(value)), pattern)
    except (KeyError, ValueError, ArithmeticError):
        cause = (
            f"cell {cell.name} shows {value} in the format {pattern!r}; format it as Text and type it again"
        )
        raise InputError(cause) from None


def _parts(pattern: str) -> list[tuple[bool, str]]:
    """Each part of a format, and whether it is a code rather than text to copy."""
    parts = []
    for match in _FORMAT_PART.finditer(pattern):
        if match.lastgroup is None:
            raise ValueError(pattern)
        if match.lastgroup in ("code", "fraction"):
            parts.append((True, match[0].lower()))
        elif match.lastgroup != "unseen":
            parts.append((False, match[match.lastgroup]))
    return parts


def _number(value: Decimal, pattern: str) -> str:
    positive, *others = pattern.split(";")
    own_sign = value < 0 and bool(others)
    parts = _parts(others[0] if own_sign else positive)
    (digits,) = [text for is_code, text in parts if is_code and text != "%"]
    size = abs(value) * (100 if (True, "%") in parts else 1)
    shown = _fraction(size, digits) if "/" in digits else _decimal(size, digits)
    sign = "-" if value < 0 and not own_sign else ""
    return sign + "".join(shown if part == (True, digits) else part[1] for part in parts)


def _decimal(size: Decimal, digits: str) -> str:
    if not re.fullmatch(r"[0#,]*[0#](\.[0#]*)?", digits):
        raise ValueError(digits)
    before, _, after = digits.partition(".")
    rounded = size.quantize(Decimal(10) ** -len(after), ROUND_HALF_UP)
    whole, _, decimals = format(rounded, ",f" if "," in before else "f").partition(".")
    decimals = decimals.rstrip("0").ljust(after.count("0"), "0")
    return whole.zfill(before.count("0")) + (f".{decimals}" if decimals else "")


def _fraction(size: Decimal, digits: str) -> str:
    nearest = Fraction(size).limit_denominator(10 ** len(digits.partition("/")[2]) - 1)
    whole, rest = divmod(nearest, 1)
    return f"{whole} {rest}" if whole and rest and digits.startswith("#") else str(nearest)


def _moment(value: date | time | timedelta, pattern: str) -> str:
    if isinstance(value, timedelta):
        raise ValueError(value)
    moment = value if isinstance(value, date) else datetime.combine(date.min, value)
    parts = _parts(pattern.split(";")[0])
    codes = [text for is_code, text in parts if is_code]
    hour = int(f"{moment:%I}" if "am/pm" in codes else f"{moment:%H}")
    shown = []
    for before, code, after in zip(["", *codes], codes, [*codes[1:], ""], strict=False):
        is_minutes = code in ("m", "mm") and (before.startswith("h") or after.startswith("s"))
        shown.append(("{0:%M}" if is_minutes else _MOMENT_CODES[code]).format(moment, hour=hour))
    return "".join(shown.pop(0) if is_code else text for is_code, text in parts)
