"""The markers of a cloze question: `@entityN` for each entity, and `@placeholder` for the blank."""

import re

PLACEHOLDER = "@placeholder"
ENTITY = re.compile(r"@entity\d+", re.IGNORECASE | re.ASCII)


def entities_of(text: str) -> tuple[str, ...]:
    """Each marker once, in order of first mention."""
    return tuple(dict.fromkeys(marker.lower() for marker in ENTITY.findall(text)))


def has_placeholder(question: object) -> bool:
    return isinstance(question, str) and PLACEHOLDER in question.lower()
