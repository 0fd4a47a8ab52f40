"""Reading fields and answer keys out of parsed JSON, with errors that say what was expected."""

import unicodedata
from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from dcmn_plugin.data.errors import InputError
from dcmn_plugin.data.labels import without_label


class Record:
    """A JSON object whose keys match in any letter case."""

    def __init__(self, value: Any) -> None:
        if not isinstance(value, dict):
            raise InputError(f"expected a JSON object, not {value!r:.40}")
        self.fields = {key.strip().lower(): field for key, field in value.items()}
        if len(self.fields) < len(value):
            raise InputError(f"two keys differ only in case or spacing: {', '.join(value)}")

    def get(self, key: str) -> Any:
        return self.fields.get(key)

    def require(self, key: str) -> Any:
        if self.get(key) is None:
            raise InputError(f'"{key}" is missing or null; the keys are: {", ".join(self.fields) or "none"}')
        return self.fields[key]

    def require_list(self, key: str) -> list[Any]:
        return as_list(self.require(key), f'"{key}"')


def as_list(value: Any, name: str) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f"{name} must be a list, not {value!r:.40}")
    return value


def letter(index: int) -> str:
    """After Z come AA and AB."""
    return (letter(index // 26 - 1) if index >= 26 else "") + ascii_uppercase[index % 26]


def letter_index(text: Any, count: int, labels: Sequence[str] = ()) -> int | None:
    """The index that `B`, `b`, `B.` or `(B)` names among `count` options. Their own `labels` come first."""
    bare = loose(text).strip("(). ") if isinstance(text, str) else ""
    if bare in labels:
        return labels.index(bare)
    letters = list(ascii_lowercase[:count]) if count <= 26 else [letter(at).lower() for at in range(count)]
    return letters.index(bare) if bare in letters else None


def answer_index(answer: Any, options: Sequence[str], labels: Sequence[str] = ()) -> int | None:
    """Resolve a 0-based index, a letter or an option's text. No answer, or a blank one, gives None."""
    if answer is None:
        return None
    if type(answer) is int or (isinstance(answer, float) and answer.is_integer()):
        return int(answer)
    if not isinstance(answer, str):
        raise InputError(f"the answer must be an index, a letter or an option's text, not {answer!r:.40}")
    if not answer.strip():
        return None

    by_letter = letter_index(answer, len(options), labels)
    if by_letter is not None:
        by_text = _exact_indices(answer, options)
        if by_text and by_letter not in by_text:
            raise InputError(
                f"answer {answer!r} is the letter of option {by_letter} and the text of option {by_text[0]}; "
                "give its 0-based index instead"
            )
        return by_letter
    by_text = text_indices(answer, options)
    if len({options[index].strip() for index in by_text}) > 1:
        raise InputError(f"answer {answer!r:.40} matches several options; give its 0-based index instead")
    if not by_text:
        hint = "; write an index without quotes" if answer.strip().isdigit() else ""
        raise InputError(f"answer {answer!r:.40} is neither the letter nor the text of an option{hint}")
    return by_text[0]


def text_indices(answer: str, options: Sequence[str]) -> list[int]:
    """The options with this text or, if there are none, with this text in another case or spacing.

    The answer may still have the label that its option has lost.
    """
    for text in dict.fromkeys([answer, without_label(answer)]):
        alike = (index for index, option in enumerate(options) if loose(option) == loose(text))
        if found := _exact_indices(text, options) or list(alike):
            return found
    return []


def _exact_indices(answer: str, options: Sequence[str]) -> list[int]:
    return [index for index, option in enumerate(options) if option.strip() == answer.strip()]


def loose(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
