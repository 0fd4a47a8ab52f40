"""Flaws that a question's own wording shows. The rules are for English."""

import re
from collections.abc import Callable
from functools import wraps

from dcmn_plugin.audit.findings import Case, Check, joined, option_named, quoted, rule
from dcmn_plugin.audit.wording import equal_options, others_than, spaced
from dcmn_plugin.data import Question
from dcmn_plugin.data.records import letter

# To give itself away, a key must be longer than every other option by this factor and these characters.
STANDS_OUT, STANDS_OUT_BY = 1.25, 10

_NEGATIVE = re.compile(
    r"\b([Nn]ot(?! only)|[Nn]ever|[Ee]xcept|cannot|(?<![Aa]t )least|incorrect|untrue|\w+n['\u2019]t"
    r"|(?<=is )(?:false|wrong)(?! with)|(?<=are )(?:false|wrong))\b"
)
# Text in quotation marks is the passage's. Stars, underscores and tags are emphasis.
_QUOTED_OR_MARKED = re.compile(
    r"[\"\u201c][^\"\u201c\u201d]*[\"\u201d]|\*[^*]+\*|(?<!\w)_[\w'\u2019]{3,12}_|<(b|i|u|em|strong)>[^<]*</\1>"
)
_PICKS_ONE = re.compile(r"\b(which|what|who|whom|whose|where|following|these|except)\b", re.IGNORECASE)
# After one of these, a negative belongs to the facts, as in "What did Tom do when the bus did not come?"
_OPENS_A_CLAUSE = re.compile(r"(?<=\w )(when|if|because|after|before|since|so|while|that)\b", re.IGNORECASE)
_ASKS_A_REASON = re.compile(r"\b(why|because|reason)\b", re.IGNORECASE)
_ALL_OR_NONE = re.compile(
    r"\W*(all|none|both|neither|any)( of)?( the)? (above|below|these|those|them|options|answers|choices)"
    r"( (options|answers|choices|statements))?( (is|are) (correct|right|true))?\W*",
    re.IGNORECASE,
)
_UNHEDGED = r"(?<!not )(?<!n['\u2019]t )(?<!almost )(?<!nearly )\b"
_STRONG_ABSOLUTE = re.compile(
    rf"{_UNHEDGED}(always|never|completely|totally|entirely|absolutely|impossible|forever)\b", re.IGNORECASE
)
_ABSOLUTE = re.compile(
    rf"{_STRONG_ABSOLUTE.pattern}|{_UNHEDGED}(all|none|only|every\w*|nobody|nothing|no one|must)\b",
    re.IGNORECASE,
)
_BEFORE_THE_BLANK = re.compile(r"(?<![\w/(])(an?|An|AN|two|three|four|several|many)\s*(?:_|[.:\u2026?\s]*\Z)")
_VOWEL_SOUND = re.compile(r"(?!uni(?![mn])|us[eu]|ut[ei]|eu|onc?e\b)[aeiou]|hour|hono|honest|heir|8|1[18]\b")
_PLURAL = re.compile(r"[^su]s\b|\b(people|children|men|women|feet|teeth|mice|geese|sheep|fish|deer)\b")


@rule("error", 0.6, "Equal options")
def duplicate_options(case: Case) -> str | None:
    return about_equal_options(case.question)


def about_equal_options(question: Question) -> str | None:
    groups = equal_options(question.options)
    return (
        f"Options {joined(map(letter, groups[0]))} have the same text. Replace all but one."
        if groups
        else None
    )


@rule(
    "advice",
    0.35,
    "All or none of the above",
    habit="an option is all or none of the above. Give each an answer of its own.",
)
def all_or_none_of_the_above(case: Case) -> str | None:
    if not (catch_alls := _catch_alls(case.question)):
        return None
    return (
        f"Option {option_named(case.question, catch_alls[0])} can be judged with only part of the knowledge. "
        "Replace it with an answer of its own."
    )


def _catch_alls(question: Question) -> list[int]:
    return [at for at, option in enumerate(question.options) if _ALL_OR_NONE.fullmatch(spaced(option))]


def _against_distractors(check: Callable[[Question, int, list[int]], str | None]) -> Check:
    """For a rule that sets the key against the other options. Nobody wrote a cloze question's."""

    @wraps(check)
    def of_case(case: Case) -> str | None:
        question, key = case.question, case.question.answer
        if key is None or question.is_cloze or key in (catch_alls := _catch_alls(question)):
            return None
        distractors = [at for at in others_than(question, key) if at not in catch_alls]
        return check(question, key, distractors) if distractors else None

    return of_case


@rule("advice", 0.3, "Unmarked negative", habit="a negative is easy to miss. Put each in capitals.")
def unmarked_negative(case: Case) -> str | None:
    """Only one that turns the task round, so that the key is the option that does not hold."""
    asking = re.split(r"(?<=[a-z]{2}[.!])\s+(?=[A-Z])", _QUOTED_OR_MARKED.sub(" ", case.question.text))[-1]
    if case.question.is_cloze or not (picks := _PICKS_ONE.search(asking)) or _ASKS_A_REASON.search(asking):
        return None
    for negative in _NEGATIVE.finditer(asking, picks.start()):
        if negative[0].lower() == "except" or not _OPENS_A_CLAUSE.search(
            asking, picks.end(), negative.start()
        ):
            return (
                f"The question turns on {quoted(negative[0])}, which is easy to miss. Put it in capitals, if "
                "it is not already bold, or ask the question the positive way."
            )
    return None


@rule(
    "advice",
    0.25,
    "Absolutes in distractors",
    habit="only distractors make sweeping claims, which test-takers know to avoid.",
)
@_against_distractors
def absolutes_in_distractors(question: Question, key: int, distractors: list[int]) -> str | None:
    """ "Never" by itself, as an answer to "How often?", makes no sweeping claim."""
    claims = {at: question.options[at] for at in distractors if len(question.options[at].split()) > 1}
    found = {at: match[0].lower() for at, text in claims.items() if (match := _ABSOLUTE.search(text))}
    is_telling = len(found) > 1 or any(map(_STRONG_ABSOLUTE.search, claims.values()))
    if is_telling and not _ABSOLUTE.search(question.options[key]):
        words = joined(f"{quoted(word)} in {letter(at)}" for at, word in found.items())
        return (
            f"Only distractors make sweeping claims ({words}), and test-takers know to avoid those. "
            "Soften the wording."
        )
    return None


@rule("advice", 0.45, "Grammar gives a clue")
@_against_distractors
def grammatical_cue(question: Question, key: int, distractors: list[int]) -> str | None:
    if not (before := _BEFORE_THE_BLANK.search(question.text)):
        return None
    word = before[1].lower()

    def fits(index: int) -> bool:
        option = question.options[index].strip(" \"'\u201c").lower()
        if word in ("a", "an"):
            return bool(_VOWEL_SOUND.match(option)) == (word == "an")
        return bool(_PLURAL.search(option))

    if fits(key) and (misfits := [at for at in distractors if not fits(at)]):
        return (
            f"{joined(option_named(question, at) for at in misfits)} cannot follow {quoted(word)}, so "
            f"grammar alone narrows the choice. Move {quoted(word)} into the options, or make all fit."
        )
    return None


@rule("advice", 0.2, "Key is longest", habit="the key is far the longest option. Shorten those keys.")
@_against_distractors
def longest_option_is_key(question: Question, key: int, distractors: list[int]) -> str | None:
    text, rival = spaced(question.options[key]), max(len(spaced(question.options[at])) for at in distractors)
    is_a_phrase = len(text.split()) > 2 or any(ord(each) >= 0x2E80 for each in text)  # Chinese has no spaces
    if is_a_phrase and len(text) >= max(STANDS_OUT * rival, rival + STANDS_OUT_BY):
        return (
            f"The key, {letter(key)}, has {len(text)} characters and no other option has more than {rival}, "
            "which gives it away. Shorten it, or lengthen the distractors."
        )
    return None
