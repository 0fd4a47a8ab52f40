from dcmn_plugin.modules.embedder import Embedder, TransformerEmbedder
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
from dcmn_plugin.modules.tokens import EncodedQuestions, Tokens

__all__ = [
    "BidirectionalMatcher",
    "BilinearSelector",
    "ConcatenatedInteraction",
    "CosineSelector",
    "Embedder",
    "EncodedQuestions",
    "Matcher",
    "OptionInteraction",
    "OrderFreeInteraction",
    "Selection",
    "SentenceSelector",
    "Tokens",
    "TransformerEmbedder",
]
