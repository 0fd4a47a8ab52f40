"""The readers advise on their settings. The page has controls for those, and says so in their words."""

import re

PANEL = "\u201cHow to read it\u201d"
KEY_FORMATS = {
    "letter": "letters",
    "from_1": "numbers from 1",
    "from_0": "numbers from 0",
    "text": "the options' text",
    "true_false": "1 for True, 0 for False",
}
_FORMAT = re.compile(rf"(?:^|(?<= or ))({'|'.join(KEY_FORMATS)})\b")
_ADVICE = {
    r"set the reader's repeat_passage": f"tick \u201cAn empty passage is the one above\u201d under {PANEL}",
    r"set the reader's columns to \{passage: null\}": f"choose \u201cnone\u201d as the passage under {PANEL}",
    r"set the reader's columns(?: to \{[^{}\n]*\})?": f"choose the columns under {PANEL}",
    r"(?:set )?the reader's sheet\b": "keep only that sheet",
    r"; for another format use --reader": "",
}


def in_page_words(message: str) -> str:
    def named(formats: str) -> str:
        return _FORMAT.sub(lambda match: f"\u201c{KEY_FORMATS[match[1]]}\u201d", formats)

    message = re.sub(
        r"set the reader's answer_format to (.*?), as in --reader \"\{[^{}]*\}\"",
        lambda match: f"under {PANEL}, say that the keys are {named(match[1])}",
        message,
    )
    message = re.sub(
        f"answer_format is ({'|'.join(KEY_FORMATS)})",
        lambda match: f"the keys are set to {named(match[1])}",
        message,
    )
    for advice, replacement in _ADVICE.items():
        message = re.sub(advice, replacement, message)
    return message
