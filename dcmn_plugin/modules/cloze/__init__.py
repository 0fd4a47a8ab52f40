"""The parts of Chen, Bolton and Manning's two systems for CNN/Daily Mail."""

from dcmn_plugin.modules.cloze.bigru import BiGru
from dcmn_plugin.modules.cloze.features import EntityFeatures
from dcmn_plugin.modules.cloze.rankers import LambdaMartRanker, LinearRanker, Ranker

__all__ = ["BiGru", "EntityFeatures", "LambdaMartRanker", "LinearRanker", "Ranker"]
