"""The order in which a model is shown a question's options."""

import hashlib
import re

from dcmn_plugin.data.passage import Question

# The audit adds this option, which must stay last.
DOES_NOT_SAY = "The passage does not say"
_LETTER = r"\(?[a-h]\b[).]?"
_POINTS_TO_OTHERS = re.compile(
    rf"""
      \b(the|all|none|both|neither|either|any|of)\s+(mentioned\s+|listed\s+)?(above|below)\b
        \s*(options?|answers?|choices?|statements?|(is|are)\b.*)?\W*$
    | \b(options?|answers?|choices?|statements?)\s+(above|below)\b
    | ^\W*((both|either|neither|only|all\s+of|options?|answers?|choices?)\s+)*
        {_LETTER}(\s*(,|&|and|n?or|but\s+not|,\s*and|,\s*or)\s*{_LETTER})+
        (\s+(only|both|(is|are)\b.*))?\W*$
    | ^\W*(both|either|neither|options|answers|choices)\s+\(?\d\)?(\s*(,|&|and|n?or)\s*\(?\d\)?)+\W*$
    | ^{re.escape(DOES_NOT_SAY)}$
    """,
    re.IGNORECASE | re.VERBOSE,
)
# No option that points to others is longer, and the search stays quick.
_LONGEST_POINTER = 100


def shown_options(question: Question) -> list[str]:
    """Each option once, sorted by a hash of its text, so that the order they came in cannot count.

    An option such as "Both A and B" or "All of the above" needs that order, and then all stay as they are.
    """
    if points_to_others(question):
        return list(question.options)
    return sorted(set(question.options), key=lambda option: hashlib.sha256(option.encode()).digest())


def points_to_others(question: Question) -> bool:
    return any(_POINTS_TO_OTHERS.search(each) for each in question.options if len(each) <= _LONGEST_POINTER)
