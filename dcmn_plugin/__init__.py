"""DCMN+ for AllenNLP. Importing the package registers every component."""

from dcmn_plugin import _host

_host.import_allennlp()

from dcmn_plugin import _old_names, commands, data, models, modules, predictors, training  # noqa: E402

_old_names.restore()

__all__ = ["commands", "data", "models", "modules", "predictors", "training"]
