"""The grammar's one table: every kind of line, or part of one, that an exam may hold."""
# ruff: noqa: RUF001 (Chinese papers have their own punctuation)

import re


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.VERBOSE | re.IGNORECASE)


_DASH, _OPEN, _CLOSE = r"[-–—−~～]", r"[(\[（]", r"[)\]）]"
_COUNT = r"(?:\d{1,3}|[ivx]{1,4}|[Ⅰ-Ⅻ]|[a-z]|one|two|three|four|five|six|seven|eight|nine|ten)\b"
_TEXT = r"(?:passage|text|story|article|poem|excerpt|extract|selection|paragraph|dialogue|letter|information)"
_TRUTH = r"true|false|not\ given|ng|yes|no"
_ANSWER = r"""answer|(?:正确|参考)?答案|(?:respuesta|resposta|réponse)(?:\ cor\w+)?|(?:richtige\ )?antwort
    |(?:kunci\ )?jawaban|đáp\ án(?:\ đúng)?|(?:правильный\ )?ответ"""

# Questions. A weak number counts only where it follows from that of another question.
NUMBER = _pattern(
    rf"""(?:[(（]\s*[)）]\s*|_{{2,9}}\s*|(?:\(\s+|（\s*|_{{1,9}})(?-i:[A-E])(?:\s*[)）]|_{{1,9}})\s*)?
    (?: (?:(?:question|ques|que|q|no|problem|item|mcq|option|op|câu|pregunta|frage)\.?|\#)
        \s*(?:(?:no\.?|id:?)\s*|[\#:-]\s?)?(\d{{1,7}})(?:\ of\ \d+)?
        (?:\s*(?:[.):：]+|{_DASH}(?!\s?\d))|\s(?!(?:{_DASH}|to|and|through)\s?\d)|$)
      | {_OPEN}?(\d{{1,4}})(?:\s?(?:\.?{_CLOSE}|\.(?!\d)|[．、])-?|:\s|\s?{_DASH}\s(?![\d(])|\t) )\s*"""
)
WEAK_NUMBER = _pattern(rf"(\d{{1,3}})(?:\.(?=\d)|{_DASH}(?!\d)|\s+(?![-+*/=×÷])|(?=_|(?-i:[A-Z][a-z]))|$)")
SUBNUMBER = _pattern(r"(?:(?P<dotted>\d{1,2}\.(\d{1,2}))[.)]?|\(?(?-i:(?P<roman>[ivx]{1,4}))[.)])\s+")
QUESTION_LABEL = _pattern(r"^(?:(?:question|q|multiple.choice)\s*[:：]|ques\.)\s*")
POINTS = _pattern(rf"{_OPEN}\d[\d.]{{0,4}}\ ?(?:marks?|points?|pts?|điểm|分){_CLOSE}")
RUN_ON_NUMBER = _pattern(r"(?<=\s)(?-i:Question)\ \d{1,4}:$")
ASKS = _pattern(r".*(?:[?？:]$|__|\.\.\.$)")
ASKS_FOR_SEVERAL = _pattern(
    r"""\b(?:which|select\w*|choos\w+)\ (?:the\ )?(?-i:TWO|THREE)\b | (?-i:TWO|THREE)\ answers
      | all\ that\ apply | \((?:select|choose|pick)\ (?:two|three|[23])\b"""
)
GAP = _pattern(
    rf"""(?<!_)_++\s?{_OPEN}?(\d{{1,3}}){_CLOSE}?\s?_++
      | {_OPEN}?(?<!\d)(\d{{1,3}})(?:{_CLOSE}|\.)?\s?(?:_{{2,}}+|[.…]{{3,}}+)
      | (?<!_)_{{2,}}+\s?{_OPEN}?(\d{{1,3}})\b{_CLOSE}?"""
)
WEAK_GAP = _pattern(r"[(\[（$](\d{1,3})[)\]）$] | (?<![\w$.,])(\d{1,3})(?![\w%]|[.,]\d)")
WRITTEN_PART = _pattern(r"(?:explain|describe|discuss|write|state|define|give)\b.*|.*\d\ ?marks?[)\]]\.?")
WRITTEN_TASK = _pattern(r"(?:explain|describe|discuss|write|talk)\b[^?]*$")
REFERS_TO_TEXT = _pattern(
    r"""\b(?:the|this|same|above)\ (?:passage|story|article|poem|excerpt|narrator)\b
      | \bparagraph\ \d | \b(?:reading\ passage|text\ above|to\ the\ text)\b"""
)
MENTIONS_AN_AUTHOR = _pattern(r"\b(?:author|writer|poet|title|main\ idea|the\ text)\b")
MENTIONS_UNDERLINING = _pattern(r"underline|[划画]线")

# Options
LABEL = _pattern(
    rf"""(?:(?P<star>[*+✓✔✅])(?![a-z]\ =)|❌)?\s*(?:option\ )?{_OPEN}?\s?(?P<name>[a-z])
    (?P<closer>\.\)|\ ?(?:{_CLOSE}\.?(?!\.)|[.．、)])|:|\s{_DASH}\s|-\s|\s|$)\s*"""
)
OPTIONS_HEADING = _pattern(
    r"""(?:select|choose|mark|pick)\ (?:only\ )?one(?:\ (?:answer|option|oval))?[.:]?
      | (?:select|choose)\ only\ one\ [^?]{1,60} | (?:answer\ )?(?:options|choices):? | a:"""
)
DAMAGED_LABEL = _pattern(r"([a-e])[-_/,;:(\s]*(?=\S)")
INNER_LABEL = _pattern(
    rf"(?<![a-z\d(\[])(?<!\b[a-z]\.)\*?{_OPEN}?([a-z]|\d(?=\)))({_CLOSE}|[.．、])(?=\s*[^\s,;])"
)
TICK_BOX = _pattern(r"(?:•\s*)?(?:\[\ ?\]|\(\ \)|[☐○◯❏]|(?P<ticked>\[x\]|[☑☒]))\s*(?=\S)")
BULLET = _pattern(r"(?:[•●▪·\uf0b7*-]|(?-i:o(?=\s+\(?\w[.)])))\s+")
ROMAN_LABEL = _pattern(r"\(?(?-i:(?P<name>i{1,3}|iv|v))[.)]\s+")
VERDICT = _pattern(r"(?=(?:true|false|not\ given)$)")
STAR = _pattern(
    rf"""^(?:\*(?!.*\*|\W*$)|[✓✔✅]\ufe0f?)\s*
      | (?<!\s)\s{{0,9}}(?: \* | [✓✔✅]\ufe0f?(?:\s?\(?correct(?:\ answer)?\)?)?
                          | {_OPEN}(?:correct(?:\ answer)?|answer|[✓✔]){_CLOSE} | (?<=\s)\[x\]
                          | (?:<?{_DASH}+|←)\ ?correct(?:\ answer)? )$"""
)
# Such as `#` or `(right)`, at either end of an option.
SIGN = _pattern(r"^[^\w\s(\['\"“‘]+ | (?<=\s)(?:[^\w\s]+|\W{1,2}[^\W\d]+\W{1,2}(?<=[)\]]))$")
TRUE_OR_FALSE = _pattern(r"\btrue\b.{0,40}\bfalse\b|\bt\ ?(?:/|or)\ ?f\b|^(?:true|false)\s+if\b")
YES_OR_NO = _pattern(r"\byes\W{1,5}no\W{1,5}(?:or\ )?not\ given|^(?:yes|no)\s+if\b")
NOT_GIVEN = _pattern(r"\bnot\ given\b")
OWN_TRUE_OR_FALSE = _pattern(
    r"""^\(?(?:true\ ?(?:or|/)\ ?false|t\ ?/\ ?f)\b[\s:?.)\-]*
      | (?<!\s)\s*\(?\b(?:true\s*+(?:or|/)?\s*false|t\ ?/\ ?f)[?.)\s]*$"""
)
TRUTH = _pattern(rf"({_TRUTH}|t|f)(?:$|\s*(?:[.,(:]|{_DASH}).*)")

# Keys
KEY = _pattern(
    rf"""[^\w\s]{{0,3}}\s*
    (?: (?:(?:the\ )?(?:correct|right)\ |the\ )?(?:{_ANSWER})(?:\ key|\(s\))?
      | correct(?:\ option|\ op|\ choice|\ ans)? | ans | (?-i:A)\d+(?=:) | key | sol(?:ution)? )
    (?: (?:\ is)?\s*+(?:[:=.：】\]>→]|{_DASH})++\s*(.*) | \s+(?:is\ )?(\(?[a-z](?:[.)].*)?) )
    | \W*+(?:(?:show|view|see|reveal|click\ (?:here\ )?(?:to\ \w+|for))\ (?:the\ )?)?
      (?:correct\ )?answer\W*"""
)
# A test bank's fields, as in `ANS: B PTS: 1`.
AFTER_A_KEY = _pattern(r"\s(?:(?-i:[A-Z]{3}):|(?-i:Rationale|Explanation)\b).*")
KEY_BEFORE_THE_NUMBER = _pattern(r"[(（_]+\s*([a-e])(?:\s*[)）]|_)")
KEY_AT_THE_END = _pattern(
    r"(?<=\s)[(\[]?(?:correct\ )?(?:(?-i:A)|(?<=[(\[])a)ns(?:wer)?\ ?[:.=-]+\ ?\(?[a-e][)\]]?\.?$"
)
# In a question's wording: `Dogs pay. (True)`, or `Dogs pay ( B ).`
BRACKETED_KEY = _pattern(
    rf"""(?<!\s)\s*\*?{_OPEN}\s*+
    (?: (true|false|not\ given|yes|no)(?:\ ?(?:{_DASH}|:)[^()]*)? | (?-i:([A-E]))\s* )
    {_CLOSE}\*?(?=[.。]?$)"""
)
KEYS_HEADING = _pattern(
    rf"""\W*+(?: (?:[\w']+\W{{1,3}}){{0,6}}?(?:answers?\ ?keys?|answers\ (?:and|&|with)\ \w+|and\ answers)
                (?:\ (?:and|&|with|for|to)\ [^:]{{1,40}}$)?
              | answer\ explanations?$ | check\ your\ answers | teacher\W?s\ key
              | (?:answers|solutions|key)\ (?:to|for|and|with)\ [\w\ ]{{1,30}}(?=:?$)
              | (?:correct\ |suggested\ |quiz\ )?answers | answer\ sheet | keys? | solutions
              | mark(?:ing)?\ scheme | \w{{0,30}}?答案(?:\w{{1,6}}$)? | {_ANSWER} )
    (?:\ \([^()]{{3,}}\))? (?:[^\w(]+|$)"""
)
LISTED_KEY = _pattern(
    rf"""[\s,;|]*+(?:q(?:uestion)?\.?\s*)?\(?(\d{{1,4}})
    (?: \s*{_DASH}+\s*(\d{{1,4}})[\s.:)：]*+((?:[a-z]\ ?)+)
      | (?:[\s.:)=．、→]|{_DASH})*+{_OPEN}?({_TRUTH}|[a-z](?:\s?[,/&]\s?[a-z])*)(?![a-z])
        {_CLOSE}?\.? )[\s,;|]*+"""
)
KEY_CELLS = _pattern(
    r"(?:(?:questions?|answers?|keys?|q|no|ans|题号|答案)[.:]?\s+)?((?:(?:\d{1,4}|[a-z])\b[\s.,;|)]*+)+)"
)
LETTER_AND_REMARK = _pattern(
    rf"""(?:option\ )?\(?([a-z])
    (?: \ ?[.)]\s? | \s*(?:[(:【。✓✔✅]|{_DASH})\s? | \t
      | ,?\ (?=because|explanation|is\ (?:the\ )?correct|(?-i:(?<=[A-E]\ )(?:The|This|It|In)\ )) )(.*)"""
)
BARE_KEYS = _pattern(r"[a-e](?:[,;\s]+[a-e])*\.?")
SEVERAL_LETTERS = _pattern(r"\(?[a-h]\)?(?:\W|and)*\b[a-h]\b(?!\ \w{4})|[a-h]{2,}$")
PARAGRAPH_NUMBER = _pattern(r"\bparagraph\ (\d{1,2})\b")
SECOND_LETTER = _pattern(r"(?:^|,\ |\band\ |&\ )\(?[a-h](?:[.)]\ |\)?$)")
LOOKS_LIKE_KEYS = _pattern(
    r"""\b(?:ans|answers?|correct)\b\W+\(?[a-j]\b(?!\ \w) | 答案\W*[a-j] | \d\W*(?-i:[A-E]{3,})\b
      | \b\d+\W{0,3}(?-i:[A-E])\W+\d+\W{0,3}(?-i:[A-E])\b | ^(?-i:[A-E]\W*+){4,}$
      | ^.{0,30}\b(?:(?:answers|key|solutions):|(?-i:Answers|ANSWERS|KEY))$
      | \b(?:ans|answers?|keys?|solutions?)\b.{0,40}?
        (?<![^\s\d(\[:=-])(?:(?-i:[B-E])\b|[a-e](?:[)\],;]|\.?$))"""
)
REMARK = _pattern(
    r"""[^\w\s]{0,3}\s*(?: explanations?|rationale|feedback|reason|hint|points?|marks?|difficulty|topic|type
                         | why|tip|giải\ thích|explicación|pembahasan|reference
                         | 解析|详解|分析|导语|\d+题详解 )\s*(?:[:：】]|$)
      | (?-i:PTS|DIF|REF|OBJ|TOP|NAT|STA|MSC): | \.\.\.\s+\S
      | (?:choice|option|answer)s?\ \(?[a-e]\b.{0,20}?\b(?:is|are)\ (?:the\ |also\ |not\ )?
        (?:(?:in)?correct|best|wrong|right)\b"""
)
FIELD = _pattern(r"([a-z][\w .\#/]{1,40}):")

# What stands between questions
PASSAGE_HEADING = _pattern(
    rf"""(?=(?-i:[A-Z])|\w+\ ?\d)(?:reading\s(?:comprehension\s)?)?(?:passage|text|reading|story|article)
    (?:\s?(?:[\#.:]|{_DASH})?\s?(?<![a-z]){_COUNT})?(?:\s\([^()]*\))?
    (?:\s*(?:[:.：]|{_DASH}\s)\s*(?P<rest>.*))? | (?-i:\(?[A-F]\)?)"""
)
SECTION = _pattern(
    rf"""(?:part|section|task|exercise)\s*{_DASH}?\s*(?<![a-z]){_COUNT}
        (?:\s*(?:[:.(：]|{_DASH}|$)|\s+(?-i:[A-Z]))
      | 第.{{1,2}}(?:部分|节|卷) | [一二三四五六七八九十]、
      | (?:[ivx]+\.\s*)?(?:listening|writing|speaking|grammar|translation|essay|cloze)
        (?:\ (?:comprehension|section|test))?:?$"""
)
LISTENING = _pattern(r"\blisten|you\ will\ hear|you\ have\ just\ heard|听")
NOT_LISTENING = _pattern(r"reading|grammar|vocabulary|阅读")
UNUSABLE_SECTION = _pattern(
    r"^(?!.*reading).*(?:listening|writing|speaking|translation|essay|听力|写作|表达)"
)
QUESTION_KIND = _pattern(r"question|multiple.choice|comprehension|\bmcq|\bquiz")
OPENS_A_PASSAGE = _pattern(
    rf"\bread\b.{{0,40}}\b{_TEXT}(?!s?\ (?:above|again))|(?:following|next)\ {_TEXT}|{_TEXT}\ below"
)
RANGE = _pattern(rf"(?:questions?|numbers?)\s\(?(\d{{1,4}})\s?(?:{_DASH}|to|through|and)\s?(\d{{1,4}})")
ABOUT_THE_TEST = _pattern(
    r"""\b(?: quiz(?:zes)? | exams? | mcqs? | questions | answers | marks | multiple.choice | test.takers?
            | your\ (?:knowledge|understanding) | this\ (?:test|section|assessment|assignment|worksheet)
            | (?:each|every)\ question | (?:correct|best)\ (?:answer|option)
            | answer\ (?:choices|sheet) )\b"""
)
DIRECTIONS = _pattern(r"(?:general\ )?(?:directions?|instructions?)\b\s*(?:\([^()]*\))?\s*(?:[:：]|$)")
INSTRUCTION = _pattern(
    rf"""(?: time(?:\sallowed|\slimit)? | duration | (?:total|max(?:imum|\.)?)\ (?:marks|points|questions)
           | quiz\ \w+ | (?:text\ )?title )\s*:
      | (?:name|date|class|score)\s*:?\s*(?:__|\.\.|$)
      | (?:[ivx]+\.\s*|[a-z][.)]\s*)?(?:now\s|please\s|carefully\s)?
        (?:read|choose|circle|select|tick|mark|answer|use|refer\sto|write|decide|complete|fill\sin|listen\sto)
        \s(?=the\b|each|this|these|all|one|your|question|passage|text|true|yes|t\b|if\b|whether|and\b|careful)
        .*\b(?:{_TEXT}|question|answer|option|false|given|statement|blank|gap|sentence|summary|following)s?\b
      | (?:for\s|(?:the\ following|this)\ {_TEXT}\ is\ for\ )?questions?\s(?:numbers?\s)?\d+\s?
        (?:{_DASH}|,|to|and|through)
      | (?:on\ the\ basis|based\ on|after\ reading)\b.{{0,80}}\banswer\b.{{0,30}}\bquestions\b
      | (?-i:(?:[A-Z]\w*\ ){{1,3}}Questions):?$
      | (?:(?:reading|comprehension|multiple.choice|true\W+(?:or\ )?false)\W*){{0,3}}
        (?:questions?)?\s*(?:\([^()]*\))?:?$
      | (?:do|are)\ the\ following\ statements | in\ boxes\ \d | (?:true|false|yes|no|not\ given)\s+if\b
      | you\ should\ spend | 阅读下 | 听[下第] | [\W_]+$
      | (?:page\s\d+(?:\sof\s\d+)?|go\ on(?:\ to\ the\ next\ page)?|end\ of\ \w+|good\ luck|options)\W*$"""
)
