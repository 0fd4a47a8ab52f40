"""Chen, Bolton and Manning's two systems for CNN/Daily Mail."""

from dcmn_plugin.models.cloze.attentive_reader import AttentiveReader, ClozeWords
from dcmn_plugin.models.cloze.entity_ranker import EntityRanker
from dcmn_plugin.models.cloze.lambdamart import LambdaMartRanker

__all__ = ["AttentiveReader", "ClozeWords", "EntityRanker", "LambdaMartRanker"]
