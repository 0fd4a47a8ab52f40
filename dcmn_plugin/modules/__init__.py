"""The papers' equations: tensors in, tensors out."""

from dcmn_plugin.modules.encoded_questions import EncodedQuestions
from dcmn_plugin.modules.matching import BidirectionalMatcher, Matcher
from dcmn_plugin.modules.option_interaction import (
    ConcatenatedInteraction,
    OptionInteraction,
    OrderFreeInteraction,
)
from dcmn_plugin.modules.sentence_selection import (
    BilinearSelector,
    CosineSelector,
    Selection,
    SentenceSelector,
)
from dcmn_plugin.modules.tokens import Tokens

__all__ = [
    "BidirectionalMatcher",
    "BilinearSelector",
    "ConcatenatedInteraction",
    "CosineSelector",
    "EncodedQuestions",
    "Matcher",
    "OptionInteraction",
    "OrderFreeInteraction",
    "Selection",
    "SentenceSelector",
    "Tokens",
]
