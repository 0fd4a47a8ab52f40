from dcmn_plugin.encoding.layouts.layout import FittedQuestion, Layout, PlacedQuestion, Placement, rows_of
from dcmn_plugin.encoding.layouts.per_passage import PerPassageLayout, SeparateLayout
from dcmn_plugin.encoding.layouts.per_question import PerOptionLayout, PerQuestionLayout
from dcmn_plugin.encoding.layouts.prompt import PromptLayout
from dcmn_plugin.encoding.layouts.tokens import PassageTokens, QuestionTokens, TextTokenizer

__all__ = [
    "FittedQuestion",
    "Layout",
    "PassageTokens",
    "PerOptionLayout",
    "PerPassageLayout",
    "PerQuestionLayout",
    "PlacedQuestion",
    "Placement",
    "PromptLayout",
    "QuestionTokens",
    "SeparateLayout",
    "TextTokenizer",
    "rows_of",
]
