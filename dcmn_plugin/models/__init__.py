from dcmn_plugin._host.archives import also_build, also_open
from dcmn_plugin.models.answering import AnsweringModel
from dcmn_plugin.models.cloze.attentive_reader import AttentiveReader
from dcmn_plugin.models.cloze.entity_ranker import EntityRanker
from dcmn_plugin.models.cloze.lambdamart import LambdaMartRanker
from dcmn_plugin.models.dcmn import Dcmn, PlainMultipleChoice
from dcmn_plugin.models.ensemble import Ensemble
from dcmn_plugin.models.multiple_choice import MultipleChoiceModel
from dcmn_plugin.models.prompted import Prompted
from dcmn_plugin.models.ready import ready_config, shared_folder
from dcmn_plugin.models.scored import Prompt, Scored, Scorer
from dcmn_plugin.models.served import ServedScorer, ServerError
from dcmn_plugin.models.shared import unpack

also_build(ready_config)
also_open(shared_folder, unpack)

__all__ = [
    "AnsweringModel",
    "AttentiveReader",
    "Dcmn",
    "Ensemble",
    "EntityRanker",
    "LambdaMartRanker",
    "MultipleChoiceModel",
    "PlainMultipleChoice",
    "Prompt",
    "Prompted",
    "Scored",
    "Scorer",
    "ServedScorer",
    "ServerError",
]
