from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers import PassageReader

__all__ = ["InputError", "Passage", "PassageReader", "Question", "located"]
