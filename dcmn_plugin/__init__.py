"""DCMN+ for AllenNLP. Importing the package registers every component."""

import gc

# These imports make many lasting objects, and searching them for garbage meanwhile takes seconds.
_was_collecting = gc.isenabled()
gc.disable()
try:
    from dcmn_plugin import _host

    _host.import_allennlp()

    from dcmn_plugin import _old_names, commands, data, models, modules, predictors, training
    from dcmn_plugin.api import LoadedModel, load
finally:
    if _was_collecting:
        gc.enable()

_old_names.restore()

__all__ = ["LoadedModel", "commands", "data", "load", "models", "modules", "predictors", "training"]
