"""Pretrained transformers behind one call that takes position ids and an attention mask."""

from allennlp.common.checks import ConfigurationError
from transformers import AutoConfig
from transformers.initialization import no_init_weights

from dcmn_plugin.modules.encoders.bert import (
    AlbertEncoder,
    BertEncoder,
    DistilBertEncoder,
    ElectraEncoder,
    RobertaEncoder,
)
from dcmn_plugin.modules.encoders.deberta import DebertaEncoder
from dcmn_plugin.modules.encoders.encoder import Arrangement, Encoder
from dcmn_plugin.modules.encoders.exported import EXPORT_KEY, ExportedEncoder
from dcmn_plugin.modules.encoders.exporting import export_encoder
from dcmn_plugin.modules.encoders.modernbert import ModernBertEncoder
from dcmn_plugin.modules.encoders.t5 import T5Encoder
from dcmn_plugin.modules.encoders.xlnet import XLNetEncoder

__all__ = ["FAMILIES", "Arrangement", "Encoder", "ExportedEncoder", "export_encoder", "load_encoder"]

FAMILIES: dict[str, type[Encoder]] = {
    "albert": AlbertEncoder,
    "bert": BertEncoder,
    "deberta-v2": DebertaEncoder,
    "distilbert": DistilBertEncoder,
    "electra": ElectraEncoder,
    "modernbert": ModernBertEncoder,
    "roberta": RobertaEncoder,
    "t5": T5Encoder,
    "xlm-roberta": RobertaEncoder,
    "xlnet": XLNetEncoder,
}


def load_encoder(model_name: str, load_weights: bool = True, dropout: float | None = None) -> Encoder:
    """`dropout` replaces every dropout rate in the encoder's own config."""
    config = AutoConfig.from_pretrained(model_name)
    if hasattr(config, EXPORT_KEY):
        return ExportedEncoder(config, model_name)
    if config.model_type not in FAMILIES:
        raise ConfigurationError(
            f"{model_name} is a {config.model_type} model; the supported types are {', '.join(FAMILIES)}"
        )
    if dropout is not None:
        rates = [key for key, rate in config.to_dict().items() if "dropout" in key and rate is not None]
        config.update(dict.fromkeys(rates, float(dropout)))
    family = FAMILIES[config.model_type]
    if load_weights:
        return family(config, model_name)
    with no_init_weights():
        return family(config, None)
