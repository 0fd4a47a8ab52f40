from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.layouts import Layout
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers import PassageReader

__all__ = ["InputError", "Layout", "Passage", "PassageReader", "Question", "located"]
