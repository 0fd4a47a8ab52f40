"""Where a release had what has since moved. Users' imports go on working, and no other file need care."""

import sys
from importlib import import_module

# A package takes its files along.
MOVED_MODULES = {
    "data.layouts": "encoding.layouts",
    "modules.cloze.features": "encoding.entity_features",
    "modules.embedder": "encoding.embedder",
    "modules.encoders": "backbones.encoders",
}
# For each module, the names that it offered and where each is now.
MOVED_NAMES = {
    "data": {"Layout": "encoding.layouts"},
    "data.layouts": dict.fromkeys(["Row", "SEES_ALL_OPTIONS", "SHARED"], "backbones.rows"),
    "modules": dict.fromkeys(["Embedder", "TransformerEmbedder"], "encoding"),
    "modules.cloze": {"EntityFeatures": "encoding.entity_features", "LambdaMartRanker": "models.lambdamart"},
    "modules.encoders": {
        "ExportedEncoder": "backbones.exports.exported",
        "export_encoder": "backbones.exports.exporting",
        "load_encoder": "backbones.loading",
    },
}


def restore() -> None:
    for old, new in MOVED_MODULES.items():
        old, new = f"{__package__}.{old}", f"{__package__}.{new}"
        parent, _, name = old.rpartition(".")
        setattr(import_module(parent), name, import_module(new))
        for each in [each for each in sys.modules if f"{each}.".startswith(f"{new}.")]:
            sys.modules[each.replace(new, old)] = sys.modules[each]
    for old, homes in MOVED_NAMES.items():
        module = import_module(f"{__package__}.{old}")
        for name, home in homes.items():
            setattr(module, name, getattr(import_module(f"{__package__}.{home}"), name))
            module.__all__.append(name)
