"""Flaws that a question's own wording shows. The rules are for English."""

import re
from collections.abc import Iterator

from dcmn_plugin.audit.findings import Finding, joined, option_named, quoted
from dcmn_plugin.audit.wording import equal_options, others_than, spaced, topic_stems, topic_words
from dcmn_plugin.data import Question
from dcmn_plugin.data.records import letter
from dcmn_plugin.data.words import stems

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
_SETS_THE_TASK = re.compile(r"\b(main (idea|point)|best (title|answer|describes?))\b", re.IGNORECASE)
_BEFORE_THE_BLANK = re.compile(r"(?<![\w/(])(an?|An|AN|two|three|four|several|many)\s*(?:_|[.:\u2026?\s]*\Z)")
_VOWEL_SOUND = re.compile(r"(?!uni(?![mn])|us[eu]|ut[ei]|eu|onc?e\b)[aeiou]|hour|hono|honest|heir|8|1[18]\b")
_PLURAL = re.compile(r"[^su]s\b|\b(people|children|men|women|feet|teeth|mice|geese|sheep|fish|deer)\b")


def duplicate_options(question: Question) -> Iterator[Finding]:
    for group in equal_options(question.options)[:1]:
        letters = joined(map(letter, group))
        yield Finding("duplicate_options", f"Options {letters} have the same text. Replace all but one.")


def writing_findings(question: Question) -> Iterator[Finding]:
    yield from duplicate_options(question)
    if question.is_cloze:  # nobody wrote its options
        return
    yield from _unmarked_negative(question.text)
    catch_alls = [at for at, option in enumerate(question.options) if _ALL_OR_NONE.fullmatch(spaced(option))]
    if catch_alls:
        yield Finding(
            "all_or_none_of_the_above",
            f"Option {option_named(question, catch_alls[0])} can be judged with only part of the knowledge. "
            "Replace it with an answer of its own.",
        )
    if (key := question.answer) is not None and key not in catch_alls:
        distractors = [at for at in others_than(question, key) if at not in catch_alls]
        for check in (_absolutes, _grammatical_cue, _echo, _longest_key) if distractors else ():
            yield from check(question, key, distractors)


def _unmarked_negative(stem: str) -> Iterator[Finding]:
    """Only one that turns the task round, so that the key is the option that does not hold."""
    asking = re.split(r"(?<=[a-z]{2}[.!])\s+(?=[A-Z])", _QUOTED_OR_MARKED.sub(" ", stem))[-1]
    if not (picks := _PICKS_ONE.search(asking)) or _ASKS_A_REASON.search(asking):
        return
    for negative in _NEGATIVE.finditer(asking, picks.start()):
        if negative[0].lower() == "except" or not _OPENS_A_CLAUSE.search(
            asking, picks.end(), negative.start()
        ):
            yield Finding(
                "unmarked_negative",
                f"The question turns on {quoted(negative[0])}, which is easy to miss. Put it in capitals, if "
                "it is not already bold, or ask the question the positive way.",
            )
            return


def _absolutes(question: Question, key: int, distractors: list[int]) -> Iterator[Finding]:
    """ "Never" by itself, as an answer to "How often?", makes no sweeping claim."""
    claims = {at: question.options[at] for at in distractors if len(question.options[at].split()) > 1}
    found = {at: match[0].lower() for at, text in claims.items() if (match := _ABSOLUTE.search(text))}
    is_telling = len(found) > 1 or any(map(_STRONG_ABSOLUTE.search, claims.values()))
    if is_telling and not _ABSOLUTE.search(question.options[key]):
        words = joined(f"{quoted(word)} in {letter(at)}" for at, word in found.items())
        yield Finding(
            "absolutes_in_distractors",
            f"Only distractors make sweeping claims ({words}), and test-takers know to avoid those. "
            "Soften the wording.",
        )


def _grammatical_cue(question: Question, key: int, distractors: list[int]) -> Iterator[Finding]:
    if not (before := _BEFORE_THE_BLANK.search(question.text)):
        return
    word = before[1].lower()

    def fits(index: int) -> bool:
        option = question.options[index].strip(" \"'\u201c").lower()
        if word in ("a", "an"):
            return bool(_VOWEL_SOUND.match(option)) == (word == "an")
        return bool(_PLURAL.search(option))

    if fits(key) and (misfits := [at for at in distractors if not fits(at)]):
        yield Finding(
            "grammatical_cue",
            f"{joined(option_named(question, at) for at in misfits)} cannot follow {quoted(word)}, so "
            f"grammar alone narrows the choice. Move {quoted(word)} into the options, or make all fit.",
        )


def _echo(question: Question, key: int, distractors: list[int]) -> Iterator[Finding]:
    in_distractors = topic_stems(" ".join(question.options[at] for at in distractors))
    only_asked = topic_stems(_SETS_THE_TASK.sub(" ", question.text)) - in_distractors
    if echoed := sorted(word for word in topic_words(question.options[key]) if stems([word]) & only_asked):
        yield Finding(
            "stem_word_in_key",
            f"Only the key repeats {joined(map(quoted, echoed[:3]))} from the question, which points to it. "
            "Reword the key, or repeat the same in a distractor.",
        )


def _longest_key(question: Question, key: int, distractors: list[int]) -> Iterator[Finding]:
    text, rival = spaced(question.options[key]), max(len(spaced(question.options[at])) for at in distractors)
    is_a_phrase = len(text.split()) > 2 or any(ord(each) >= 0x2E80 for each in text)  # Chinese has no spaces
    if is_a_phrase and len(text) >= max(STANDS_OUT * rival, rival + STANDS_OUT_BY):
        yield Finding(
            "longest_option_is_key",
            f"The key, {letter(key)}, has {len(text)} characters and no other option has more than {rival}, "
            "which gives it away. Shorten it, or lengthen the distractors.",
        )
