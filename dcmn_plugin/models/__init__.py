from dcmn_plugin.models.answering import AnsweringModel
from dcmn_plugin.models.attentive_reader import AttentiveReader
from dcmn_plugin.models.dcmn import Dcmn
from dcmn_plugin.models.ensemble import Ensemble
from dcmn_plugin.models.entity_ranker import EntityRanker
from dcmn_plugin.models.lambdamart import LambdaMartRanker
from dcmn_plugin.models.multiple_choice import MultipleChoiceModel
from dcmn_plugin.models.plain import PlainMultipleChoice

__all__ = [
    "AnsweringModel",
    "AttentiveReader",
    "Dcmn",
    "Ensemble",
    "EntityRanker",
    "LambdaMartRanker",
    "MultipleChoiceModel",
    "PlainMultipleChoice",
]
