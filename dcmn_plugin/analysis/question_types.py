"""DCMN+'s five question types, told apart by their wording. docs/audit.md states the rules."""

import re

_TEXT = "(passage|text|article|story)"
_WORDINGS = {
    "vocabulary": [
        "underlined|closest in meaning|meaning of",
        r"\b(word|phrase|expression|sentence)s?\b.{0,200}\b(mean|refer)",
        r"[\"\u201d].{0,80}\b(means?|refers? to)\b",
    ],
    "attitude": [
        r"attitude|\btone\b|\bfeel(s|ings?)? (about|towards?)",
        "(author|writer)'?s? (opinion|view|think|feel)",
    ],
    "main_idea": [
        "main(ly)? (idea|point|topic|purpose|about|talk|tell|discuss)",
        rf"\btitle\b|headline|\btheme\b|purpose of (the|this) {_TEXT}|{_TEXT} (is )?about",
    ],
    "inference": [
        r"\b(infer\w*|impl(y|ies|ied)|suggests?|conclu\w+|probably|likely|perhaps)\b",
        r"learn(ed|t)? from|\bwe (can )?(know|learn|see)\b|happens? next|^\W*$",
    ],
}
QUESTION_TYPES = ("detail", *reversed(_WORDINGS))


def question_type(question: str) -> str:
    text = " ".join(question.lower().replace("\u2019", "'").split())
    return next((name for name, wording in _WORDINGS.items() if re.search("|".join(wording), text)), "detail")
