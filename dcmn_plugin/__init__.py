"""DCMN+ for AllenNLP. Importing the package registers every component."""

from dcmn_plugin import _host

_host.import_allennlp()

from dcmn_plugin import _old_names, commands, data, models, modules, predictors, training  # noqa: E402
from dcmn_plugin.api import LoadedModel, load  # noqa: E402

_old_names.restore()

__all__ = ["LoadedModel", "commands", "data", "load", "models", "modules", "predictors", "training"]
