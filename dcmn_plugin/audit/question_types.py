"""DCMN+'s five types of question, by their wording. docs/audit.md has the rules."""

import re

from dcmn_plugin.data import Question

_TEXT = r"(passage|text|article|story|poem|excerpt|selection|essay|letter|play|speech|paragraph)s?"
_AUTHOR = "(author|writer|poet|narrator|speaker)"
_WORDINGS = {
    "vocabulary": [
        r"underlined|(closest|nearest|similar|opposite) in meaning|meaning of|\b(synonym|antonym|definition)",
        r"\b(word|phrase|expression|term|sentence)s?\b.{0,200}\b(mean|refer|suggest|replac)",
        r"[\"\u201d].{0,80}\b(means?|refers? to|stands? for)\b|\bas (it is )?used in\b|\bmean[st]? by\b",
        r"\bwhat (does|do)\b.{0,80}\bmean\b(?! for)|\bmeans the (same|opposite)",
        r"\breplaces? the (word|phrase)",
    ],
    "attitude": [
        r"attitude|\b(tone|mood)\b|\bfe(el|els|elings?|lt) (about|towards?)|point of view|perspective",
        rf"{_AUTHOR}'?s? (opinion|view|think|feel|believe)|\bopinion (of|about|on)\b",
        r"\bhow (do|does|did|would)\b.{0,60}\bfeel\b|most likely agree",
    ],
    "main_idea": [
        r"\b(main|central|key|overall|primary) (idea|point|topic|purpose|claim|message|argument|subject)",
        r"\b(mainly|mostly|primarily) (about|talk|tell|discuss|describ|concern|deal)|\bsummar(y|ies|i[sz])",
        rf"\btitle\b|headline|\bthemes?\b|\bmoral\b|purpose (of|in writing|for writing) (the|this) {_TEXT}",
        rf"{_TEXT} is about|\bis (the|this) {_TEXT} about",
        rf"{_TEXT} (is |was )?(written|intended|meant|intends?|aims?) to|what lesson",
        rf"{_AUTHOR}'s purpose|{_AUTHOR} (write|wrote|writes) (the|this) {_TEXT}",
    ],
    "inference": [
        r"\b(infer\w*|impl(y|ies|ied)|suggests?|conclu\w+|probably|likely|perhaps|predict\w*)\b",
        r"(learn(ed|t)?|understood) from|\bwe (can )?(know|learn|see)\b|happens? next|^\W*$",
        r"\b(reveals?|indicates?|illustrates?|symboli[sz]es?|contributes? to|best (describes?|supports?))\b",
        r"\bshows? about\b|\bbest (shows?|explains?)\b",
        r"\b(supports?|develops?) (the|a|his|her) (idea|claim|argument)",
        rf"\bwhy (does|did) the {_AUTHOR} (include|mention|refer|use|begin|end|say)|\bin order to show\b",
        rf"\bhow\b.{{0,40}}\b({_TEXT}|lines?|stanzas?)\b.{{0,40}}\b(relate|connect|organi|develop|support)",
    ],
}
QUESTION_TYPES = ("detail", *reversed(_WORDINGS))

_TERMS_OF_LANGUAGE = re.compile(
    r"\b(figures? of speech|figurative|(literary|poetic|rhetorical|sound) (device|technique|term)|metaphor"
    r"|simile|personification|hyperbole|alliteration|onomatopoeia|idiom|oxymoron|irony|foreshadowing"
    r"|assonance|rhym(e|ing)|syllable|parts? of speech|(pro)?noun|(ad)?verb|adjective|preposition|conjunction"
    r"|(past|present|future) tense|prefix|suffix|root word|plural|synonym|antonym|homophone|comma|apostrophe"
    r"|punctuat(ion|ed)|spel(led|t)|grammatical(ly)?|capitali[sz](ed|ation)|(first|third).person)s?\b",
    re.IGNORECASE,
)


def question_type(question: str) -> str:
    text = " ".join(question.lower().replace("\u2019", "'").split())
    return next((name for name, wording in _WORDINGS.items() if re.search("|".join(wording), text)), "detail")


def is_about_language(question: Question) -> bool:
    """Its answer then rests on terms that the passage does not teach."""
    naming = sum(bool(_TERMS_OF_LANGUAGE.search(option)) for option in question.options)
    return naming > 1 or bool(_TERMS_OF_LANGUAGE.search(question.text))
