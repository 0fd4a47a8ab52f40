"""The papers' studies, as changes to a config's model, and a user's own, as overrides."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

from allennlp.common.checks import ConfigurationError
from allennlp.common.params import with_overrides

from dcmn_plugin.models.cloze.features import COLUMNS
from dcmn_plugin.modules.matching import DEFAULT_PAIRS

Config = dict[str, Any]

PARTS = ("sentence_selector", "option_interaction", "matcher")
TOP_K = (1, 2, 3, 5, 8)
STUDIES = ("parts", "matching", "scorer", "top_k", "templates")
_PLAIN_KEYS = ("embedder", "text_field_embedder", "encoder", "initializer", "dropout", "start_from")


class Variant(NamedTuple):
    study: str
    name: str
    overrides: Config

    def applied_to(self, config: Config) -> Config:
        return with_overrides(config, self.overrides)


def own_variants(config: Config, named_overrides: object) -> list[Variant]:
    """`named_overrides` has, for each name, what `allennlp train` takes after `-o`."""
    named = named_overrides if isinstance(named_overrides, dict) else {}
    if not named or not all(isinstance(overrides, dict) for overrides in named.values()):
        example = "{narrow: {'model.hidden_size': 64}}"
        raise ConfigurationError(f"give each variant a name and its overrides, as in {example}")
    own = [Variant("own", name, overrides) for name, overrides in named.items()]
    for variant in own:
        try:
            variant.applied_to(config)
        except ValueError as error:
            raise ConfigurationError(
                f"the variant {variant.name!r} does not fit the config: {error}"
            ) from None
    return own


def plain_head(model: Config) -> Config:
    """The paper's baseline for a `dcmn`."""
    return {key: model[key] for key in _PLAIN_KEYS if key in model} | {"type": "plain_multiple_choice"}


def variants(model: Config) -> list[Variant]:
    """Those that apply to this model, some of which may equal it."""
    if model.get("type") == "entity_ranker":
        features = model.get("features") or {}
        return [
            Variant("templates", f"no {name}", {"model": model | {"features": features | {name: False}}})
            for name in COLUMNS
            if features.get(name, True)
        ]
    if model.get("type") != "dcmn":
        raise ConfigurationError(
            f"the studies take a dcmn or an entity_ranker, not {model.get('type')}; give --own-variants"
        )
    return list(_dcmn_variants(model))


def _dcmn_variants(model: Config) -> Iterator[Variant]:
    parts = {part: model[part] for part in PARTS if model.get(part)}
    settings = {part: {"type": each} if isinstance(each, str) else each for part, each in parts.items()}

    def changed(part: str, **changes: Any) -> Config:
        return {f"model.{part}": settings[part] | changes}

    for part in parts:
        yield Variant("parts", f"no {part}", {f"model.{part}": None})
    yield Variant("parts", "plain head", {"model": plain_head(model)})

    if settings.get("matcher", {}).get("type") == "bidirectional":
        for pairs in (*combinations(DEFAULT_PAIRS, 2), *combinations(DEFAULT_PAIRS, 1)):
            yield Variant("matching", " + ".join(pairs), changed("matcher", pairs=list(pairs)))
        both_ways = not settings["matcher"].get("both_directions", True)
        name = "both directions" if both_ways else "one direction"
        yield Variant("matching", name, changed("matcher", both_directions=both_ways))
        fusion = (
            "projection"
            if settings["matcher"].get("fusion") == "difference_product"
            else "difference_product"
        )
        yield Variant("matching", fusion, changed("matcher", fusion=fusion))

    if "sentence_selector" in settings:
        scorer = "cosine" if settings["sentence_selector"]["type"] == "bilinear" else "bilinear"
        yield Variant("scorer", scorer, changed("sentence_selector", type=scorer))
        for top_k in TOP_K:
            yield Variant("top_k", f"K = {top_k}", changed("sentence_selector", top_k=top_k))
