from dcmn_plugin.data.layouts.layout import FittedQuestion, Layout
from dcmn_plugin.data.layouts.per_option import PerOptionLayout
from dcmn_plugin.data.layouts.per_passage import PerPassageLayout
from dcmn_plugin.data.layouts.prompt import PromptLayout
from dcmn_plugin.data.layouts.rows import SHARED, PlacedQuestion, Placement, Row, rows_of
from dcmn_plugin.data.layouts.tokens import QuestionTokens, TextTokenizer

__all__ = [
    "SHARED",
    "FittedQuestion",
    "Layout",
    "PerOptionLayout",
    "PerPassageLayout",
    "PlacedQuestion",
    "Placement",
    "PromptLayout",
    "QuestionTokens",
    "Row",
    "TextTokenizer",
    "rows_of",
]
