from dcmn_plugin.data.entries import Note
from dcmn_plugin.data.errors import InputError, located
from dcmn_plugin.data.files import Source
from dcmn_plugin.data.passage import Passage, Question
from dcmn_plugin.data.readers import PassageReader

__all__ = ["InputError", "Note", "Passage", "PassageReader", "Question", "Source", "located"]
