"""The names that published sets, quiz platforms and people give to each field. A new shape is a row here."""

import re
from dataclasses import dataclass
from functools import lru_cache

from dcmn_plugin.data.tables import column_key


@dataclass(frozen=True)
class Name:
    """It counts only in a record that also has the field `beside`. `counts` is how a key's numbers count."""

    name: str
    beside: str = ""
    counts: str | None = None


# As a question's name: the shape has no question, and its options continue the passage.
NO_QUESTION = ""

# Fields that list only the wrong options, beside the right one's text.
DISTRACTOR_LISTS = ("distractors", "incorrectanswers", "wronganswers")

_KEY_LABELS = ("index", "idx", "id", "key", "letter", "label", "number", "text")

# Of a field's names, the first that a record has is used.
NAMES: dict[str, list[str | Name]] = {
    "passage": [
        *("passage", "passage text", "reading passage", "reading text", "context", "article", "story"),
        *("stimulus", "paragraph", "reading", "dialogue"),
        "flores_passage",  # Belebele
        "premise",  # COPA
        "ctx",  # HellaSwag
        "sent1",  # SWAG
        *(
            f"{thing} {part}"
            for thing in ("passage", "story", "article", "reading", "paragraph", "stimulus")
            for part in ("text", "content", "body", "html")
        ),
        *("excerpt", "comprehension", "source text", "reading material", "文章"),
        *(Name(name, beside="questions") for name in ("body", "content", "paragraphs")),
        Name("body", beside="question"),
        "text",
    ],
    "passage_id": [
        f"{thing} {label}"
        for thing in ("passage", "text", "story", "article", "context", "reading", "stimulus")
        for label in ("id", "code", "number", "no", "ref", "key", "name", "title")
    ],
    "questions": ["questions"],
    "question": [
        *("question", "question text", "question stem", "stem", "item stem", "item text", "query", "prompt"),
        Name("sent2", beside="sent1"),  # SWAG
        Name("goal", beside="sol1"),  # PIQA
        Name("sentence", beside="option1"),  # WinoGrande
        Name(NO_QUESTION, beside="ctx"),  # HellaSwag
        *("question content", "question title", "question description", "statement"),
        *("ques", "qn", "q", "题目", "题干", "text"),
    ],
    "options": [
        *("options", "choices", "answer choices", "answer options", "answers", "endings", "choice", "opts"),
        *("alternatives", "variants", "possible answers"),
        Name("o", beside="q"),
        *DISTRACTOR_LISTS,
    ],
    "answer": [
        Name("answer", beside="sentence", counts="from_1"),  # WinoGrande
        "answer",
        Name("correct_answer_num", counts="from_1"),  # Belebele
        Name("correct_answer_id", counts="from_0"),  # QuAIL
        Name("gold_label", beside="options", counts="from_1"),  # QuALITY
        Name("correct_option", beside="query", counts="from_0"),  # LogiQA
        Name("correct answer", beside="time limit", counts="from_1"),  # Kahoot, Blooket
        Name("correct answer", beside="time in seconds", counts="from_1"),  # Quizizz
        Name("label", beside="answerA", counts="from_1"),  # Social IQa
        Name("label", beside="answers", counts="from_0"),  # ReClor
        Name("label", beside="answer0", counts="from_0"),  # CosmosQA
        Name("label", beside="endings", counts="from_0"),  # HellaSwag
        Name("label", beside="ending0", counts="from_0"),  # SWAG
        Name("label", beside="premise", counts="from_0"),  # COPA
        Name("label", beside="sol1", counts="from_0"),  # PIQA
        *("answer key", "correct answer", "correct answers", "correct option", "correct choice"),
        *("right answer", "answer letter", "correct letter", "answer index", "answer idx", "correct index"),
        *(f"correct {thing} {label}" for thing in ("answer", "option", "choice") for label in _KEY_LABELS),
        *("correct idx", "correct id", "correct key", "correct response", "correct ans", "right option"),
        *("correct opt", "correct op", "true answer", "答案", "正确答案"),
        Name("a", beside="q"),
        *("correct", "key", "ans", "answers", "gold label", "gold", "label", "target", "solution"),
    ],
    "id": [
        "id",
        Name("example_id", beside="article"),  # RACE on the Hugging Face hub
        Name("article_id", beside="article"),  # QuALITY
        Name("id_string", beside="context"),  # ReClor
    ],
    "type": [
        "type",
        Name("question_type", beside="correct_answer_id"),  # QuAIL
        Name("subject", beside="choices"),  # MMLU
    ],
    "category": ["category"],
    "number": [
        "number",
        *(f"{thing} {label}" for thing in ("question", "item", "q") for label in ("number", "no", "num")),
        *("no", "nr", "num", "s no", "sr no", "sl no", "question name", "question id"),
    ],
}
# These also name other things. A field of such a name that holds no key at all is left unused.
NOT_ONLY_KEY_NAMES = ("correct", "key", "gold", "label", "target", "solution")
# What stands before the letter or number when each option has a field of its own.
OPTION_PREFIXES = (
    *("option", "choice", "answer", "answeroption", "answerchoice", "mcanswer", "alternative", "response"),
    *("ending", "opt", "ans", "sol", "", "op", "variant", "选项", "o", "c", "a"),
)
# The same for sets that give the right answer as text, beside the wrong ones.
DISTRACTOR_PREFIXES = ("distractor", "incorrectanswer", "wronganswer", "incorrect", "wrong")
# In an option that is an object, such as {"label": "A", "text": "Oak"}.
OPTION_TEXT_NAMES: tuple[str, ...] = ("text", "option", "choice", "answer", "content")
OPTION_TEXT_NAMES += ("optiontext", "answertext", "choicetext")
OPTION_LABEL_NAMES = ("label", "letter", "key", "id")
OPTION_IS_RIGHT_NAMES = ("correct", "iscorrect", "isright", "isanswer")
_KEY_NAME = re.compile(
    r"(the)?(correct|right|true|gold|answers?|solutions?|keys?(?!\w))"
    r"(answers?|options?|choices?|responses?)?(keys?|index|indices|idx|ids?|letter|text|number|num|label|value)?"
)


@lru_cache(4096)
def is_key_name(name: str) -> bool:
    return _KEY_NAME.fullmatch(column_key(name)) is not None


@lru_cache(4096)
def spellings(heading: str) -> tuple[str, str]:
    """The heading as it is compared, whole and without a remark: `Question - max 120 characters`."""
    spelt = heading.strip().replace("#", " number")
    return column_key(spelt), column_key(re.split(r"\s[-\u2013\u2014]\s|[(\[\n]", spelt)[0])
