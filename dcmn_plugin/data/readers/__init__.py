from dcmn_plugin.data.readers.multiple_choice import MultipleChoiceReader, parse_passage
from dcmn_plugin.data.readers.passage_reader import PassageReader, PassageSample, passage_of, to_instance
from dcmn_plugin.data.readers.race import RaceReader

__all__ = [
    "MultipleChoiceReader",
    "PassageReader",
    "PassageSample",
    "RaceReader",
    "parse_passage",
    "passage_of",
    "to_instance",
]
