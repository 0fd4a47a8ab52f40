"""The equations of Chen, Bolton and Manning's two systems for CNN/Daily Mail."""

from dcmn_plugin.modules.cloze.bigru import BiGru
from dcmn_plugin.modules.cloze.rankers import LinearRanker, Ranker

__all__ = ["BiGru", "LinearRanker", "Ranker"]
