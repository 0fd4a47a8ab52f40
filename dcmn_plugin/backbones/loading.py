from allennlp.common.checks import ConfigurationError
from transformers.initialization import no_init_weights

from dcmn_plugin.backbones.encoders import FAMILIES, Encoder
from dcmn_plugin.backbones.exports.exported import EXPORT_KEY, ExportedEncoder, load_export
from dcmn_plugin.backbones.pretrained import load_config


def load_encoder(
    model_name: str, load_weights: bool = True, dropout: float | None = None
) -> Encoder | ExportedEncoder:
    """`dropout` replaces every dropout rate in the encoder's own config."""
    config = load_config(model_name)
    if hasattr(config, EXPORT_KEY):
        return load_export(config, model_name)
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
