"""Pretrained transformers behind one call that takes position ids and an attention mask."""

from dcmn_plugin.backbones.encoders.bert import (
    AlbertEncoder,
    BertEncoder,
    DistilBertEncoder,
    ElectraEncoder,
    RobertaEncoder,
)
from dcmn_plugin.backbones.encoders.deberta import DebertaEncoder
from dcmn_plugin.backbones.encoders.encoder import Arrangement, Encoder
from dcmn_plugin.backbones.encoders.modernbert import ModernBertEncoder
from dcmn_plugin.backbones.encoders.t5 import T5Encoder
from dcmn_plugin.backbones.encoders.xlnet import XLNetEncoder

__all__ = ["FAMILIES", "Arrangement", "Encoder", "T5Encoder"]

FAMILIES: dict[str, type[Encoder]] = {
    "albert": AlbertEncoder,
    "bert": BertEncoder,
    "deberta-v2": DebertaEncoder,
    "distilbert": DistilBertEncoder,
    "electra": ElectraEncoder,
    "modernbert": ModernBertEncoder,
    "mt5": T5Encoder,
    "roberta": RobertaEncoder,
    "t5": T5Encoder,
    "xlm-roberta": RobertaEncoder,
    "xlnet": XLNetEncoder,
}
