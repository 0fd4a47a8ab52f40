"""DCMN+ for AllenNLP. Importing the package registers every component."""

import gc

# These imports make many lasting objects, and searching them for garbage meanwhile takes seconds.
_was_collecting = gc.isenabled()
gc.disable()
try:
    from dcmn_plugin import _host

    _host.import_allennlp()

    from dcmn_plugin import answering, commands, data, models, modules, training
    from dcmn_plugin.api import LoadedModel, load
finally:
    if _was_collecting:
        gc.enable()

__all__ = ["LoadedModel", "answering", "commands", "data", "load", "models", "modules", "training"]
