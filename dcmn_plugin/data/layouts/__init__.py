from dcmn_plugin.data.layouts.layout import FittedQuestion, Layout
from dcmn_plugin.data.layouts.per_option import PerOptionLayout
from dcmn_plugin.data.layouts.per_passage import PerPassageLayout
from dcmn_plugin.data.layouts.per_question import PerQuestionLayout
from dcmn_plugin.data.layouts.prompt import PromptLayout
from dcmn_plugin.data.layouts.rows import SEES_ALL_OPTIONS, SHARED, PlacedQuestion, Placement, Row, rows_of
from dcmn_plugin.data.layouts.separate import SeparateLayout
from dcmn_plugin.data.layouts.tokens import PassageTokens, QuestionTokens, TextTokenizer

__all__ = [
    "SEES_ALL_OPTIONS",
    "SHARED",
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
    "Row",
    "SeparateLayout",
    "TextTokenizer",
    "rows_of",
]
